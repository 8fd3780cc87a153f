"""The second stage: from the internal topic to the outputs and the changelog.

The order of the writes here is the commit order of `docs/delivery.md`.
"""

import logging
import time
from collections.abc import Sequence

from rasid.errors import RasidError
from rasid.intake.limits import BadRecord
from rasid.kafka.batches import Message
from rasid.kafka.topics import Names
from rasid.worker.monitoring.health import Health
from rasid.worker.monitoring.metrics import Metrics, tally
from rasid.worker.monitoring.source_metrics import SourceMetrics
from rasid.worker.pipeline import outputs, wire
from rasid.worker.pipeline.dead_letters import DeadLetters, as_bad_record
from rasid.worker.pipeline.slices import Slice
from rasid.worker.pipeline.writer import Writer
from rasid.worker.state.entries import Bookmark
from rasid.worker.state.shard import JudgeFailed, Outcome
from rasid.worker.state.store import Store

_STRAY = BadRecord("stray", "Rasid did not write this record; articles belong in an input topic")
log = logging.getLogger(__name__)


class Judging:
    """`handle` returns only when all that a slice leads to is on the broker."""

    def __init__(
        self,
        names: Names,
        store: Store,
        writer: Writer,
        dead_letters: DeadLetters,
        metrics: Metrics,
        sources: SourceMetrics,
        health: Health,
    ) -> None:
        self._names = names
        self._store = store
        self._writer = writer
        self._dead_letters = dead_letters
        self._metrics = metrics
        self._sources = sources
        self._health = health

    async def handle(self, piece: Slice) -> None:
        cursor = piece.cursor
        end = Bookmark(piece.end, piece.epoch, cursor.topic_id)
        if await self._judge(piece, piece.records, cursor.offset, end) is None:
            return
        # The judge raised. So each record is judged alone, and one that raises again becomes a dead letter.
        start = cursor.offset
        for record in piece.records:
            after = end if record is piece.records[-1] else Bookmark(record.offset + 1, record.epoch, cursor.topic_id)
            if error := await self._judge(piece, [record], start, after):
                await self._dead_letters.write(piece.place, [(record, as_bad_record(error, _judging(record)))])
                await self._judge(piece, [], start, after)
            start = after.offset
            self._health.progress(piece.place)

    async def _judge(self, piece: Slice, records: Sequence[Message], start: int, end: Bookmark) -> BaseException | None:
        """Judge and write. If the judge raises, the state is put back as it was, and the error is returned."""
        store, partition = self._store, piece.place.partition
        shard = store.shards[partition]
        before = shard.bookmark
        try:
            outcome, journal = shard.apply([(record.offset, record.value or b"") for record in records], start, end)
        except RasidError as error:
            raise RasidError(f"cannot read {piece.place.topic}[{partition}] from {start}: {error}") from None
        except JudgeFailed as failure:
            if not records:
                raise
            await store.reload(partition, before)
            self._sources.watch({number: each.judge for number, each in store.shards.items()})
            return failure.__cause__

        await self._write_verdicts(outcome)
        self._metrics.latency.observe(outcome.timestamps, time.time())
        if strays := set(outcome.strays):
            await self._dead_letters.write(piece.place, [(each, _STRAY) for each in records if each.offset in strays])
        await store.keep(partition, journal)
        shard.unreported.note(outcome.changed, shard.judge.sources())
        await store.announce(partition, shard, outcome)
        self._count(outcome)
        if shard.checkpoint_due:
            await store.checkpoint(partition, shard)
        return None

    async def _write_verdicts(self, outcome: Outcome) -> None:
        names, verdicts = self._names, outputs.keyed(outcome.verdicts)
        flagged = [record for record, verdict in zip(verdicts, outcome.verdicts, strict=True) if verdict.flagged]
        records = {names.verdicts: verdicts, names.flagged: flagged}
        if names.clean:
            records[names.clean] = outputs.clean(outcome.clean)
        await self._writer.write_keyed(records)

    def _count(self, outcome: Outcome) -> None:
        counts = tally(outcome.verdicts)
        self._metrics.count(counts, outcome.incidents)
        self._sources.count(counts, outcome.incidents)
        self._metrics.clean.inc(len(outcome.clean))
        self._metrics.replays.inc(outcome.replays)
        self._metrics.evictions.inc(outcome.evictions)
        for receipt in outcome.receipts.values():
            if not (correction := receipt.correction).dry_run:
                self._metrics.corrections.labels(correction.action).inc()
                log.info("correction", extra={"action": correction.action, "source": correction.source})


def _judging(record: Message) -> str:
    """A measurement cannot be sent to an input again, so its dead letter says where the original is."""
    item = wire.decode(record.value or b"")
    if isinstance(item, wire.Forward) and (origin := item.measurement.input):
        return f"judging the article of {origin.topic}[{origin.partition}] at offset {origin.offset}"
    return "applying the correction"
