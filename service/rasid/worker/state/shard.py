"""One internal partition's state, and the changelog records that keep it. No I/O."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec
from xxhash import xxh3_64_intdigest

from rasid.engine import Judge, Measurement, Measurer
from rasid.errors import RasidError
from rasid.kafka import changelog
from rasid.kafka.changelog import FORMAT, Contents, Entry, EntryKind, Record
from rasid.policy import Policy
from rasid.records import CleanArticle, Correction, Incident, Receipt, Verdict
from rasid.worker.pipeline import wire
from rasid.worker.state.entries import Bookmark, Checkpoint, Journal, Row
from rasid.worker.state.published import Published, open_incidents
from rasid.worker.state.replays import AppliedInputs
from rasid.worker.state.reports import Unreported

# A checkpoint is due when the journal weighs this much, and as much as the snapshots that it would write.
# So checkpoints cost no more than the journal does, however many sources take turns.
MIN_JOURNAL_BYTES = 16 * 2**20
# What an entry weighs besides its bytes, so that a trickle of articles does not pile up entries.
ENTRY_BYTES = 1000
_NEVER_REPLACED = ("policy", "group", "position", "end")
_encode = msgspec.msgpack.Encoder(order="deterministic").encode


class JudgeFailed(Exception):
    """The judge raised an unexpected error, so the shard's state is no longer to be trusted."""


class Snapshot(NamedTuple):
    """The offset and size of the whole snapshot that a source's state rests on."""

    offset: int
    size: int


@dataclass
class Outcome:
    """What a run of records led to.

    `timestamps` are the Kafka times of the verdicts' inputs. `receipts` go by their corrections' offsets in the
    internal topic, and `strays` are the offsets of records that Rasid did not write. `changed` names sources.
    """

    verdicts: list[Verdict] = field(default_factory=list)
    incidents: list[Incident] = field(default_factory=list)
    clean: list[CleanArticle] = field(default_factory=list)
    timestamps: list[int] = field(default_factory=list)
    receipts: dict[int, Receipt] = field(default_factory=dict)
    strays: list[int] = field(default_factory=list)
    changed: set[str] = field(default_factory=set)
    replays: int = 0
    evictions: int = 0


class Shard:
    """The state after all records of its partition before `bookmark`.

    `offset` names the changelog's entries. It equals the bookmark's, unless the internal topic was once truncated or
    made again: it never goes back.
    """

    def __init__(self, policy: Policy, measurer: Measurer, partitions: int) -> None:
        self.judge = Judge(policy, measurer)
        self.offset = 0
        self.bookmark = Bookmark(0)
        self.unreported = Unreported()
        self._policy = policy
        self._policy_digest = xxh3_64_intdigest(_encode(policy))
        self._measurer = measurer
        self._partitions = partitions
        self._applied = AppliedInputs()
        self._published = Published()
        self._entries: set[Entry] = set()
        self._policy_stored = False
        self._journal_bytes = 0
        self._snapshots: dict[str, Snapshot] = {}
        self._changed: set[str] = set()
        self._changed_bytes = 0
        # What a recovery found: events and receipts that may not have been written, and whether format 1 is left.
        self.unpublished = Outcome()
        self.has_format_1 = False

    def apply(self, rows: Sequence[Row], start: int, end: Bookmark) -> tuple[Outcome, list[Record]]:
        """Judge the records from `start` up to `end`. Write the verdicts, the records returned, and the incidents."""
        first, shift = self.offset, self.offset - start
        if shift:
            rows = [(offset + shift, value) for offset, value in rows]
        outcome = self._advance(rows, end.offset + shift, end)
        self._published.note(outcome.incidents)
        journal = _encode(Journal(first, rows, end, self._policy_digest, outcome.incidents))
        self._journal_bytes += len(journal) + ENTRY_BYTES
        return outcome, [*self._policy_records(), *self._store("journal", self.offset, journal)]

    def confirm(self, outcome: Outcome) -> list[Record]:
        """The records that follow an outcome's incidents: its receipts, and the note that all is published."""
        records = [
            record
            for offset, receipt in outcome.receipts.items()
            for record in self._store("receipt", offset, _encode(receipt))
        ]
        return records + self._store("published", self.offset, b".")

    @property
    def checkpoint_due(self) -> bool:
        return self._journal_bytes >= max(MIN_JOURNAL_BYTES, self._changed_bytes)

    def forget_stored(self) -> None:
        """The changelog has lost records, so the next checkpoint must write everything."""
        self._policy_stored = False
        self._note_changed(self.judge.sources())

    def snapshots(self) -> Iterator[Record]:
        """A checkpoint's first step: the sources that changed. Apply nothing until its last."""
        yield from self._policy_records()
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
        sources = self.judge.sources()
        checkpoint = Checkpoint(
            sorted(sources),
            self._applied,
            self.bookmark,
            self._policy_digest,
            list(self._published.open.values()),
            sorted(name for name in self.unreported if name not in sources),
        )
        # Not in a set order, which msgspec cannot give to keys that are tuples.
        return self._store("checkpoint", self.offset, msgspec.msgpack.encode(checkpoint))

    def sweep(self) -> list[Record]:
        """The last step, once the checkpoint is on the broker: tombstones for what it replaces."""
        obsolete = sorted(filter(self._is_replaced, self._entries))
        self._entries.difference_update(obsolete)
        return changelog.tombstones(obsolete, self._partitions)

    def restore(self, contents: Contents, history: Iterable[Incident] = ()) -> Iterator[None]:
        """Rebuild a new shard from the newest checkpoint and the journal after it, yielding after each small step.

        Records are judged again under the policy that they were first judged under. Format 1 does not store the
        incidents that it published, so `history` should have them, from their topic.
        """
        self._entries = contents.entries()
        if others := {entry.partitions for entry in self._entries} - {self._partitions}:
            raise RasidError(
                f"it was written when there were {min(others)} partitions, and now there are {self._partitions}; "
                "the number cannot change, so for another one use a new prefix and group"
            )
        policies = {entry.digest: contents.take(entry) for entry in contents.whole("policy")}
        self._policy_stored = self._policy_digest in policies

        def policy_of(digest: int | None) -> Policy:
            known = digest in policies and digest != self._policy_digest
            return msgspec.msgpack.decode(policies[digest or 0], type=Policy) if known else self._policy

        if newest := max(contents.whole("checkpoint"), key=lambda entry: (entry.offset, entry.format), default=None):
            yield from self._load(contents, newest, policy_of)
        given = list(self._published.open.values())
        confirmed = {entry.offset for entry in contents.whole("published")}
        for entry in contents.whole("journal"):
            value = contents.take(entry)
            journal = msgspec.msgpack.decode(value, type=Journal)
            # What lies past a gap is read from the internal topic again, and gives the same verdicts.
            if journal.start <= self.offset < entry.offset:
                yield from self._change_policy(policy_of(journal.policy))
                rows = [row for row in journal.rows if row[0] >= self.offset]
                outcome = self._advance(rows, entry.offset, journal.bookmark or Bookmark(entry.offset))
                self._journal_bytes += len(value) + ENTRY_BYTES
                self._published.note(journal.incidents)
                self.unreported.doubt(outcome.changed)
                given += outcome.incidents
                self.has_format_1 |= entry.format == 1
                if entry.format > 1 and entry.offset not in confirmed:
                    self.unpublished.incidents += journal.incidents
                    self.unpublished.receipts |= outcome.receipts
            yield
        yield from self._change_policy(self._policy)
        if self.has_format_1:
            self._published.note(history)
        self.unpublished.incidents += self._published.reconcile(self.judge, given)
        self.unreported.doubt(self.judge.sources())

    def _is_replaced(self, entry: Entry) -> bool:
        """An entry that is newer than ours is another worker's, which may yet need it for its own checkpoint."""
        if entry.kind == "snapshot" and entry.source in self._snapshots:
            return entry.offset < self._snapshots[entry.source].offset
        if entry.kind == "checkpoint":
            return (entry.offset, entry.format) < (self.offset, FORMAT)
        return entry.kind not in _NEVER_REPLACED and entry.offset <= self.offset

    def _load(self, contents: Contents, entry: Entry, policy_of: Callable[[int | None], Policy]) -> Iterator[None]:
        checkpoint = msgspec.msgpack.decode(contents.take(entry), type=Checkpoint)
        self.offset, self.bookmark = entry.offset, checkpoint.bookmark or Bookmark(entry.offset)
        self._applied, self.judge = checkpoint.applied, Judge(policy_of(checkpoint.policy), self._measurer)
        snapshots = {each.source: each for each in contents.whole("snapshot") if each.offset <= entry.offset}
        for source in checkpoint.sources:
            if source not in snapshots:
                raise RasidError(f"the state of {source!r} is missing; was the topic's cleanup.policy ever delete?")
            dump = contents.take(snapshots[source])
            self.judge.load(dump)
            self._snapshots[source] = Snapshot(snapshots[source].offset, len(dump))
            yield
        self.judge.take_changed()
        self.unreported.doubt(checkpoint.unreported)
        self.has_format_1 = entry.format == 1
        self._published = Published(open_incidents(self.judge) if self.has_format_1 else checkpoint.incidents)

    def _change_policy(self, policy: Policy) -> Iterator[None]:
        """Move every source to a judge with another policy. Their snapshots no longer show them as they are."""
        if policy != self.judge.policy:
            dumps = [self.judge.dump(source) or b"" for source in self.judge.sources()]
            self.judge = Judge(policy, self._measurer)
            while dumps:
                self.judge.load(dumps.pop())
                yield
            self._note_changed(self.judge.sources())

    def _advance(self, rows: Sequence[Row], end: int, bookmark: Bookmark) -> Outcome:
        outcome, shift, evictions = Outcome(), end - bookmark.offset, self.judge.evictions
        items: list[Measurement | Correction] = []
        corrected = []
        for offset, value in rows:
            item = wire.decode(value)
            if item is None:
                outcome.strays.append(offset - shift)
            elif isinstance(item, Correction):
                items.append(item)
                corrected.append(offset - shift)
            elif self._applied.admit(item):
                items.append(item.measurement)
                outcome.timestamps.append(item.measurement.timestamp or -1)
            else:
                outcome.replays += 1
        try:
            outputs = self.judge.judge(items)
        except MemoryError:
            raise
        except Exception as error:
            raise JudgeFailed from error
        outcome.verdicts, outcome.incidents, outcome.clean = outputs.verdicts, outputs.incidents, outputs.clean
        outcome.receipts = dict(zip(corrected, outputs.receipts, strict=True))
        outcome.evictions = self.judge.evictions - evictions
        self.offset, self.bookmark = end, bookmark
        outcome.changed = self.judge.take_changed()
        self._note_changed(outcome.changed)
        return outcome

    def _note_changed(self, sources: Iterable[str]) -> None:
        for source in set(sources) - self._changed:
            self._changed.add(source)
            self._changed_bytes += self._snapshots[source].size if source in self._snapshots else 0

    def _policy_records(self) -> list[Record]:
        stored, self._policy_stored = self._policy_stored, True
        return [] if stored else self._store("policy", 0, _encode(self._policy))

    def _store(self, kind: EntryKind, offset: int, value: bytes, source: str = "") -> list[Record]:
        entry, records = changelog.split(kind, offset, source, self._partitions, value)
        self._entries.add(entry)
        return records
