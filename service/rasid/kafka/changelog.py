"""How one partition's state is laid out as records of a compacted topic.

State is a function of the internal partition's records up to an offset, and each entry of state is named after that
offset and its own digest. So a worker that has lost its partition without knowing it cannot overwrite another's state.
"""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import msgspec
from xxhash import xxh3_64_intdigest

from rasid.errors import RasidError

FORMAT = 2
CHUNK_BYTES = 900_000

EntryKind = Literal["journal", "snapshot", "checkpoint", "receipt", "published", "policy", "group", "position", "end"]
Record = tuple[bytes | None, bytes | None]
_decode_key = msgspec.msgpack.Decoder(tuple[int, list[object], int]).decode


class Entry(NamedTuple):
    """The name of a value that takes `chunks` records, and is true of the internal partition before `offset`.

    | Kind | Holds |
    |---|---|
    | `journal` | The records that led up to the offset, and the incidents that they opened or closed |
    | `published` | Nothing: the incidents of the journal entry at this offset are in their topic |
    | `snapshot` | The state of one `source` |
    | `checkpoint` | The names of all sources, the applied offsets and the open incidents |
    | `receipt` | What the correction at the offset did, for the command that sent it |
    | `policy` | Settings that records were judged under. Other entries name it by its digest. |
    | `group` | Nothing: `source` is the consumer group that this state belongs to |
    | `position` | How far the partition `offset` of the input `source` was read. It is overwritten. |

    `partitions` is how many the topic had, since sources would be looked for in the wrong one if that changed.
    """

    kind: EntryKind
    offset: int
    source: str
    partitions: int
    digest: int
    chunks: int
    format: int = FORMAT

    def keys(self) -> list[bytes]:
        return [msgspec.msgpack.encode((self.format, self[:-1], index)) for index in range(self.chunks)]


def split(kind: EntryKind, offset: int, source: str, partitions: int, value: bytes) -> tuple[Entry, list[Record]]:
    """A value's entry and its records."""
    chunks = [value[start : start + CHUNK_BYTES] for start in range(0, len(value), CHUNK_BYTES)]
    entry = Entry(kind, offset, source, partitions, xxh3_64_intdigest(value), len(chunks))
    return entry, list(zip(entry.keys(), chunks, strict=True))


def position_key(topic: str, partition: int, partitions: int) -> bytes:
    """The key under which the progress of an input partition is kept."""
    return Entry("position", partition, topic, partitions, 0, 1).keys()[0]


def tombstones(entries: Iterable[Entry], partitions: int) -> list[Record]:
    """The records that delete entries, and one more: some readers never reach the end of a log that ends in one."""
    return [*((key, None) for entry in entries for key in entry.keys()), *split("end", 0, "", partitions, b".")[1]]  # noqa: SIM118


def parse_key(key: bytes | None) -> tuple[Entry, int] | None:
    """The entry that a record belongs to, and which of its chunks it is; None if Rasid did not write it."""
    try:
        version, name, index = _decode_key(key or b"")
        if version > FORMAT:
            raise newer_format(version)
        return msgspec.convert([*name, version], Entry), index
    except msgspec.DecodeError, ValueError, RecursionError:
        return None


def newer_format(version: int) -> RasidError:
    """The error for a record that a later Rasid wrote."""
    return RasidError(f"it is in format {version}, and this version of Rasid reads up to {FORMAT}; upgrade Rasid")


class Contents:
    """What a partition of the changelog holds. It comes out the same whether or not Kafka has compacted it.

    `strays` counts the records that Rasid did not write. `group` is the first group that claimed the partition.
    """

    def __init__(self) -> None:
        self.strays = 0
        self.group: str | None = None
        self._chunks: dict[Entry, dict[int, bytes]] = {}

    def add(self, key: bytes | None, value: bytes | None) -> None:
        """Take the next record."""
        if not (parsed := parse_key(key)):
            self.strays += 1
            return
        entry, index = parsed
        if entry.kind == "group":
            self.group = self.group or entry.source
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
