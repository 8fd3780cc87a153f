"""Which sources have changed since their health was last written to the topic of sources."""

from collections.abc import Collection, Container, Iterable, Iterator
from itertools import islice


class Unreported:
    """The names in the order in which they changed. One that is taken still counts until `done`.

    A source that is forgotten before it was ever written needs no tombstone. So a flood of new names, which evict
    one another, does not pile up here.
    """

    def __init__(self) -> None:
        self._waiting: dict[str, None] = {}
        self._taken: list[str] = []
        self._written: set[str] = set()

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(self._taken) | self._waiting)

    def __bool__(self) -> bool:
        return bool(self._waiting or self._taken)

    def note(self, changed: Iterable[str], kept: Container[str]) -> None:
        """Take in sources whose change is in the journal."""
        for name in changed:
            if name in self._written or name in kept:
                self._waiting[name] = None
            else:
                self._waiting.pop(name, None)

    def doubt(self, sources: Collection[str]) -> None:
        """Take in sources that the topic may show in any state."""
        self._written.update(sources)
        self._waiting.update(dict.fromkeys(sources))

    def take(self, most: int | None, kept: Container[str]) -> list[str]:
        """Those that have waited longest, after any that were taken and never written."""
        names = list(islice(self._waiting, most))
        for name in names:
            del self._waiting[name]
            if name in kept:
                self._written.add(name)
            else:
                self._written.discard(name)
        self._taken = list(dict.fromkeys(self._taken + names))
        return self._taken

    def done(self) -> None:
        """What was taken is written."""
        self._taken = []
