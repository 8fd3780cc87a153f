"""One internal partition's state: its judge and replay marks, and the changelog records that keep them. No I/O."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec
from msgspec import Struct

from rasid.engine import Judge, Measurement
from rasid.errors import RasidError
from rasid.kafka import changelog
from rasid.kafka.changelog import Contents, Entry, EntryKind, Record
from rasid.policy import Policy
from rasid.records import Correction, Incident, Receipt, Verdict
from rasid.worker.pipeline import wire
from rasid.worker.state.replays import Marks

# A checkpoint is due when the journal weighs this much, and half as much as the snapshots that it would write.
# So checkpoints cost at most twice what the journal does, however many sources take turns.
MIN_JOURNAL_BYTES = 2 * 2**20
# What an entry weighs besides its bytes, so that a trickle of articles does not pile up entries.
ENTRY_BYTES = 1000

Row = tuple[int, bytes]


class Journal(Struct, array_like=True):
    """The offset and value of each record from `start` up to the entry's offset."""

    start: int
    rows: Sequence[Row]


class Checkpoint(Struct, array_like=True):
    """Each of `sources` is as its newest snapshot up to the entry's offset has it."""

    sources: list[str]
    marks: Marks


class Snapshot(NamedTuple):
    """The offset and size of the whole snapshot that a source's state rests on."""

    offset: int
    size: int


@dataclass
class Outcome:
    """What a run of records led to. `timestamps` are the Kafka times of the verdicts' inputs."""

    verdicts: list[Verdict] = field(default_factory=list)
    incidents: list[Incident] = field(default_factory=list)
    timestamps: list[int] = field(default_factory=list)
    receipts: dict[int, Receipt] = field(default_factory=dict)
    replays: int = 0
    evictions: int = 0


class Shard:
    """The state after all records of its partition before `offset`."""

    def __init__(self, policy: Policy, partitions: int) -> None:
        self.judge = Judge(policy)
        self.offset = 0
        self._partitions = partitions
        self._marks = Marks()
        self._entries: set[Entry] = set()
        self._journal_bytes = 0
        self._snapshots: dict[str, Snapshot] = {}
        self._changed: set[str] = set()
        self._changed_bytes = 0

    def apply(self, rows: Sequence[Row], end: int) -> tuple[Outcome, list[Record]]:
        """Judge the records from `offset` up to `end`. Write the outputs first, and then the records returned."""
        journal = wire.encode(Journal(self.offset, rows))
        outcome = self._advance(rows, end, len(journal))
        records = self._store("journal", end, journal)
        for offset, receipt in outcome.receipts.items():
            records += self._store("receipt", offset, wire.encode(receipt))
        return outcome, records

    @property
    def checkpoint_due(self) -> bool:
        return self._journal_bytes >= max(MIN_JOURNAL_BYTES, self._changed_bytes / 2)

    def snapshots(self) -> Iterator[Record]:
        """A checkpoint's first step: the sources that changed. Apply nothing until its last."""
        for source in sorted(self._changed):
            dump = self.judge.dump(source)
            if dump is None:
                self._snapshots.pop(source, None)
            else:
                self._snapshots[source] = Snapshot(self.offset, len(dump))
                yield from self._store("snapshot", self.offset, dump, source)
        self._changed = set()
        self._changed_bytes = self._journal_bytes = 0

    def checkpoint(self) -> list[Record]:
        """The second step, once the snapshots are on the broker: the entry that makes them count."""
        checkpoint = Checkpoint(sorted(self.judge.sources()), self._marks)
        return self._store("checkpoint", self.offset, wire.encode(checkpoint))

    def sweep(self) -> list[Record]:
        """The last step, once the checkpoint is on the broker: tombstones for what it replaces."""
        obsolete = sorted(filter(self._is_replaced, self._entries))
        self._entries.difference_update(obsolete)
        return changelog.tombstones(obsolete, self._partitions)

    def restore(self, contents: Contents) -> Iterator[None]:
        """Rebuild a new shard from the newest checkpoint and the journal after it, yielding after each small step."""
        self._entries = contents.entries()
        if others := {entry.partitions for entry in self._entries} - {self._partitions}:
            raise RasidError(
                f"it was written when there were {min(others)} partitions, and now there are {self._partitions}; "
                "the number cannot change, so for another one use a new prefix and group"
            )
        if newest := max(contents.whole("checkpoint"), default=None):
            yield from self._load(contents, newest)
        for entry in contents.whole("journal"):
            value = contents.take(entry)
            journal = msgspec.msgpack.decode(value, type=Journal)
            # What lies past a gap is read from the internal topic again, and gives the same verdicts.
            if journal.start <= self.offset < entry.offset:
                self._advance([row for row in journal.rows if row[0] >= self.offset], entry.offset, len(value))
            yield

    def _is_replaced(self, entry: Entry) -> bool:
        """An entry that is newer than ours is another worker's, which may yet need it for its own checkpoint."""
        if entry.kind == "snapshot" and entry.source in self._snapshots:
            return entry.offset < self._snapshots[entry.source].offset
        if entry.kind == "checkpoint":
            return entry.offset < self.offset
        return entry.kind != "end" and entry.offset <= self.offset

    def _load(self, contents: Contents, entry: Entry) -> Iterator[None]:
        checkpoint = msgspec.msgpack.decode(contents.take(entry), type=Checkpoint)
        self.offset, self._marks = entry.offset, checkpoint.marks
        snapshots: dict[str, Entry] = {}
        for each in contents.whole("snapshot"):
            if each.offset <= entry.offset:
                snapshots[each.source] = each
        for source in checkpoint.sources:
            if source not in snapshots:
                raise RasidError(f"the state of {source!r} is missing; was the topic's cleanup.policy ever delete?")
            dump = contents.take(snapshots[source])
            self.judge.load(dump)
            self._snapshots[source] = Snapshot(snapshots[source].offset, len(dump))
            yield
        self.judge.take_changed()

    def _advance(self, rows: Sequence[Row], end: int, weight: int) -> Outcome:
        outcome = Outcome()
        evictions = self.judge.evictions
        run: list[Measurement] = []
        for offset, value in rows:
            item = wire.decode(value)
            if isinstance(item, Correction):
                self._judge(run, outcome)
                run = []
                outcome.receipts[offset] = self._correct(item, outcome)
            elif self._marks.admit(item):
                run.append(item.measurement)
            else:
                outcome.replays += 1
        self._judge(run, outcome)
        outcome.evictions = self.judge.evictions - evictions
        self.offset = end
        self._journal_bytes += weight + ENTRY_BYTES
        for source in self.judge.take_changed() - self._changed:
            self._changed.add(source)
            self._changed_bytes += self._snapshots[source].size if source in self._snapshots else 0
        return outcome

    def _judge(self, run: list[Measurement], outcome: Outcome) -> None:
        if run:
            judgement = self.judge.judge(run)
            outcome.verdicts += judgement.verdicts
            outcome.incidents += judgement.incidents
            outcome.timestamps += [measurement.timestamp or -1 for measurement in run]

    def _correct(self, correction: Correction, outcome: Outcome) -> Receipt:
        judge, source = self.judge, correction.source
        before = judge.health(source) if source in judge.sources() else None
        outcome.incidents += judge.judge([correction]).incidents
        if before is None:
            return Receipt(correction, False, 0, 0)
        held = judge.health(source).held if source in judge.sources() else 0
        return Receipt(correction, True, before.records, before.held - held)

    def _store(self, kind: EntryKind, offset: int, value: bytes, source: str = "") -> list[Record]:
        entry, records = changelog.split(kind, offset, source, self._partitions, value)
        self._entries.add(entry)
        return records
