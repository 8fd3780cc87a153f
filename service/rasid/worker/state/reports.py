"""Which sources have changed since their health was last written to the topic of sources."""

from collections.abc import Iterable, Iterator
from itertools import islice


class Unreported:
    """The names in the order in which they changed. One that is taken still counts until `done`."""

    def __init__(self) -> None:
        self._waiting: dict[str, None] = {}
        self._taken: list[str] = []

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(self._taken) | self._waiting)

    def __bool__(self) -> bool:
        return bool(self._waiting or self._taken)

    def add(self, sources: Iterable[str]) -> None:
        self._waiting.update(dict.fromkeys(sources))

    def take(self, most: int | None) -> list[str]:
        """Those that have waited longest, after any that were taken and never written."""
        names = list(islice(self._waiting, most))
        for name in names:
            del self._waiting[name]
        self._taken = list(dict.fromkeys(self._taken + names))
        return self._taken

    def done(self) -> None:
        """What was taken is written."""
        self._taken = []
