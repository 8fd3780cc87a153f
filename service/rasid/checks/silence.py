"""When a source sends new articles, by Kafka's timestamps: how long it usually pauses, and how many come each hour.

A producer's clock can be wrong, and the judge has none. So a timestamp far ahead of the others is believed only once a
second one confirms it, and a clock that was believed is given up when enough later articles are far behind it.
"""

from typing import Any

from msgspec import Struct, convert

from rasid.checks.check import Check
from rasid.checks.volume import HOURS_KEPT, volume
from rasid.incidents.case import Case
from rasid.records import SourceHealth

_HOUR = 3_600_000
_DAY = 24 * _HOUR
# Two weekends and a day.
_DAYS_KEPT = 15
# Articles before the pauses mean anything.
_ENOUGH = 20
# A timestamp is far ahead after this many of the longest pauses, and a day at least: when the source counts as silent.
_FAR_PAUSES = 3
# Partitions that are read one after another can be out of order by a topic's retention, a week by default.
_FAR_BEHIND = 8 * _DAY
# However long a wrong clock was believed, this many articles in a row outvote it.
_MAX_SUPPORT = 200


class Rhythm(Struct, gc=False):
    """Times are in milliseconds.

    `pauses` has the longest pause of each recent day with articles, and `hourly` the articles of each hour up to that
    of `last`. `support` counts the articles since `last` made a jump, and `behind` those in a row that are far behind.
    """

    first: int = 0
    last: int | None = None
    articles: int = 0
    pauses: list[int] = []
    hourly: list[int] = []
    unconfirmed: int | None = None
    support: int = 0
    behind: int = 0

    def note(self, timestamp: int) -> None:
        """A new article came."""
        self.articles += 1
        if self.unconfirmed is not None and timestamp > self.unconfirmed - _DAY and self._is_far_ahead(timestamp):
            self.support = 0
            self._count(self.unconfirmed)
        if self.last is None:
            self.first, self.last, self.pauses = timestamp, timestamp, [0]
        elif self._is_far_ahead(timestamp):
            self.unconfirmed = timestamp
            return
        elif timestamp < self.last - _FAR_BEHIND:
            self.behind += 1
            if self.behind <= min(self.support, _MAX_SUPPORT):
                return
            self._go_back(timestamp, self.last - timestamp)
        self._count(timestamp)

    def doubt_last_jump(self) -> None:
        """For a state that believed every timestamp: take back the latest, if it came far ahead of the others."""
        if self.last is not None and len(self.pauses) > 1:
            *before, jump = self.pauses
            if jump > max(_FAR_BEHIND, _FAR_PAUSES * max(before)):
                self.unconfirmed, self.last, self.pauses = self.last, self.last - jump, before

    @property
    def usual_pause(self) -> float | None:
        """In seconds, once a whole day and night have been seen.

        With two weeks known it is the second longest: weekends come twice, and an outage once.
        """
        if self.last is None or self.articles < _ENOUGH or self.last - self.first < _DAY:
            return None
        return sorted(self.pauses)[-2 if len(self.pauses) == _DAYS_KEPT else -1] / 1000

    def _is_far_ahead(self, timestamp: int) -> bool:
        pause = 0 if self.last is None else timestamp - self.last
        return pause > _DAY and pause > _FAR_PAUSES * max(self.pauses)

    def _count(self, timestamp: int) -> None:
        """Believe a timestamp. One that is out of order ends no pause, but counts for its own hour."""
        last = self.last
        assert last is not None
        self.support, self.behind = self.support + 1, 0
        if timestamp > last:
            self.last, self.unconfirmed = timestamp, None
            if timestamp // _DAY > last // _DAY:
                self.pauses = [*self.pauses, timestamp - last][-_DAYS_KEPT:]
            elif timestamp - last > self.pauses[-1]:
                self.pauses[-1] = timestamp - last
        hours = timestamp // _HOUR - last // _HOUR
        if not self.hourly or hours >= HOURS_KEPT:
            self.hourly = [0]
        elif hours > 0:
            self.hourly = (self.hourly + [0] * hours)[-HOURS_KEPT:]
        if -hours < len(self.hourly):
            self.hourly[min(hours, 0) - 1] += 1

    def _go_back(self, timestamp: int, distance: int) -> None:
        """Give up the clock, and the pause that its jump made."""
        self.first, self.last, self.unconfirmed = min(self.first, timestamp), timestamp, None
        self.pauses = [pause for pause in self.pauses if pause < distance // 2] or [0]
        self.hourly, self.support = [], 0


class Silence(Check[None, Rhythm]):
    """Flags nothing. The judge has no clock, so an alert compares what this reports with the time."""

    name, order, screens = "silence", 90, True

    def new_state(self) -> Rhythm:
        return Rhythm()

    def learn(self, case: Case, part: None, finding: None) -> None:
        if case.article.timestamp is not None and case.status != "duplicate":
            self.state.note(case.article.timestamp)

    def report(self, health: SourceHealth) -> None:
        rhythm = self.state
        health.last_article, health.unconfirmed_article = _seconds(rhythm.last), _seconds(rhythm.unconfirmed)
        health.usual_pause, health.volume = rhythm.usual_pause, volume(rhythm.hourly)

    def migrate(self, version: int, stored: dict[str, Any]) -> None:
        self.state = convert(stored["rhythm"], Rhythm)
        self.state.doubt_last_jump()


def _seconds(milliseconds: int | None) -> float | None:
    return None if milliseconds is None else milliseconds / 1000
