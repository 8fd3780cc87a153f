"""How long a source usually pauses between new articles, by Kafka's timestamps."""

from msgspec import Struct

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
