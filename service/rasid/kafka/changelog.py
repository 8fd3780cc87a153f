"""How one partition's state is laid out as records of a compacted topic.

State is a function of the internal partition's records up to an offset, and each entry is named after that offset
and its own digest. No key ever takes a second meaning, so a worker that has lost its partition without knowing it
can only write what is true.
"""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import msgspec
from xxhash import xxh3_64_intdigest

from rasid.errors import RasidError

FORMAT = 1
CHUNK_BYTES = 900_000

EntryKind = Literal["journal", "snapshot", "checkpoint", "receipt", "end"]
Record = tuple[bytes | None, bytes | None]


class Entry(NamedTuple):
    """The name of a value that takes `chunks` records, and is true of the internal partition before `offset`.

    A `journal` holds the records that led up to the offset, a `snapshot` the state of one `source`, and a `checkpoint`
    the replay marks and the names of all sources. A `receipt` tells a command what its correction did.
    `partitions` is how many the topic had, since sources would be looked for in the wrong one if that changed.
    """

    kind: EntryKind
    offset: int
    source: str
    partitions: int
    digest: int
    chunks: int

    def keys(self) -> list[bytes]:
        return [msgspec.msgpack.encode((FORMAT, self, index)) for index in range(self.chunks)]


def split(kind: EntryKind, offset: int, source: str, partitions: int, value: bytes) -> tuple[Entry, list[Record]]:
    """A value's entry and its records."""
    chunks = [value[start : start + CHUNK_BYTES] for start in range(0, len(value), CHUNK_BYTES)]
    entry = Entry(kind, offset, source, partitions, xxh3_64_intdigest(value), len(chunks))
    return entry, list(zip(entry.keys(), chunks, strict=True))


def tombstones(entries: Iterable[Entry], partitions: int) -> list[Record]:
    """The records that delete entries, and one more: some readers never reach the end of a log that ends in one."""
    return [*((key, None) for entry in entries for key in entry.keys()), *split("end", 0, "", partitions, b".")[1]]  # noqa: SIM118


def parse_key(key: bytes | None) -> tuple[Entry, int]:
    """The entry that a record belongs to, and which of its chunks it is."""
    try:
        version, *_ = msgspec.msgpack.decode(key or b"", type=list[object])
        if isinstance(version, int) and version > FORMAT:
            raise RasidError(f"it is in format {version}, and this version of Rasid reads {FORMAT}; upgrade Rasid")
        return msgspec.msgpack.decode(key or b"", type=tuple[Literal[1], Entry, int])[1:]
    except (msgspec.DecodeError, ValueError):
        raise RasidError("it holds a record that Rasid did not write") from None


class Contents:
    """What a partition of the changelog holds. It comes out the same whether or not Kafka has compacted it."""

    def __init__(self) -> None:
        self._chunks: dict[Entry, dict[int, bytes]] = {}

    def add(self, key: bytes | None, value: bytes | None) -> None:
        """Take the next record."""
        entry, index = parse_key(key)
        chunks = self._chunks.setdefault(entry, {})
        if value is not None:
            chunks[index] = value
        else:
            chunks.pop(index, None)
            if not chunks:
                del self._chunks[entry]

    def entries(self) -> set[Entry]:
        """Every entry of which anything is left, whole or not."""
        return set(self._chunks)

    def whole(self, kind: EntryKind) -> Iterator[Entry]:
        """The entries of a kind that have all their chunks, oldest first."""
        return iter(sorted(e for e, chunks in self._chunks.items() if e.kind == kind and len(chunks) == e.chunks))

    def take(self, entry: Entry) -> bytes:
        """An entry's value, which is dropped here so that state is not in memory twice."""
        value = b"".join(chunk for _, chunk in sorted(self._chunks.pop(entry).items()))
        if xxh3_64_intdigest(value) != entry.digest:
            raise RasidError(f"its {entry.kind} at {entry.offset} is damaged")
        return value
