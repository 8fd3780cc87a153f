"""How long a source usually pauses between new articles, by Kafka's timestamps."""

from typing import Any

from msgspec import Struct, convert

from rasid.checks.check import Check
from rasid.incidents.case import Case
from rasid.records import SourceHealth

_DAY = 86_400_000
_DAYS_KEPT = 15
_ENOUGH = 20


class Rhythm(Struct, gc=False):
    """The longest pause of each recent day on which the source published, in milliseconds."""

    first: int = 0
    last: int | None = None
    articles: int = 0
    pauses: list[int] = []

    def note(self, timestamp: int) -> None:
        """A new article came. One that is out of order ends no pause."""
        last = self.last
        if last is None:
            self.first, self.last, self.pauses = timestamp, timestamp, [0]
        elif timestamp > last:
            self.last = timestamp
            if timestamp // _DAY > last // _DAY:
                self.pauses = [*self.pauses, timestamp - last][-_DAYS_KEPT:]
            elif timestamp - last > self.pauses[-1]:
                self.pauses[-1] = timestamp - last
        self.articles += 1

    @property
    def usual_pause(self) -> float | None:
        """In seconds, once a whole day and night have been seen.

        With two weeks known it is the second longest: weekends come twice, and an outage once.
        """
        if self.last is None or self.articles < _ENOUGH or self.last - self.first < _DAY:
            return None
        return sorted(self.pauses)[-2 if len(self.pauses) == _DAYS_KEPT else -1] / 1000


class Silence(Check[None, Rhythm]):
    """Flags nothing. The judge has no clock, so an alert compares what this reports with the time."""

    name, order, screens = "silence", 90, True

    def new_state(self) -> Rhythm:
        return Rhythm()

    def learn(self, case: Case, part: None, finding: None) -> None:
        if case.article.timestamp is not None and case.status != "duplicate":
            self.state.note(case.article.timestamp)

    def report(self, health: SourceHealth) -> None:
        last = self.state.last
        health.last_article, health.usual_pause = None if last is None else last / 1000, self.state.usual_pause

    def migrate(self, version: int, stored: dict[str, Any]) -> None:
        self.state = convert(stored["rhythm"], Rhythm)
