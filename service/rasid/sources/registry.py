"""The sources that one judge keeps, and which of them gives way at the cap."""

from collections import OrderedDict
from collections.abc import Iterator

from rasid.policy import WARM_UP
from rasid.sources.source import Source


class Registry:
    """Newcomers make room for one another, so a flood of one-off names cannot push established sources out.

    The one evicted is the newcomer that has been silent longest. Only when newcomers hold under a tenth of the
    places is it the established source that has. The order follows from each source's `turn` and `records` alone.
    """

    def __init__(self, cap: int) -> None:
        self._cap = cap
        self._newcomers: OrderedDict[str, Source] = OrderedDict()
        self._established: OrderedDict[str, Source] = OrderedDict()
        self._turn = 0
        self._in_order = True

    def __len__(self) -> int:
        return len(self._newcomers) + len(self._established)

    def __iter__(self) -> Iterator[str]:
        yield from self._established
        yield from self._newcomers

    def __contains__(self, name: object) -> bool:
        return name in self._established or name in self._newcomers

    def get(self, name: str) -> Source | None:
        """A source, if it is kept."""
        return self._established.get(name) or self._newcomers.get(name)

    def touch(self, source: Source) -> None:
        """Note that a source, new or kept, has just had a record."""
        source.turn = self._turn = self._turn + 1
        if source.records == WARM_UP:
            self._newcomers.pop(source.name, None)
        group = self._established if source.records >= WARM_UP else self._newcomers
        group[source.name] = source
        group.move_to_end(source.name)

    def restore(self, source: Source) -> None:
        """Put back a stored source. They may come in any order."""
        self.remove(source.name)
        (self._established if source.records >= WARM_UP else self._newcomers)[source.name] = source
        self._turn, self._in_order = max(self._turn, source.turn), False

    def remove(self, name: str) -> Source | None:
        """Forget a source."""
        return self._established.pop(name, None) or self._newcomers.pop(name, None)

    def make_room(self) -> list[Source]:
        """Evict until there is a free place; returns those evicted."""
        if not self._in_order and len(self) >= self._cap:
            self._newcomers, self._established = (
                OrderedDict(sorted(group.items(), key=lambda item: item[1].turn))
                for group in (self._newcomers, self._established)
            )
            self._in_order = True
        evicted = []
        while len(self) >= self._cap:
            group = self._newcomers if len(self._newcomers) * 10 >= self._cap else self._established
            evicted.append(group.popitem(last=False)[1])
        return evicted
