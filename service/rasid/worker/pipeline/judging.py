"""The second stage: from the internal topic to the outputs and the changelog.

The order of the writes here is the commit order of `docs/delivery.md`.
"""

import logging
import time

from rasid.errors import RasidError
from rasid.intake.limits import BadRecord
from rasid.kafka.topics import Names
from rasid.worker.monitoring.metrics import Metrics, tally
from rasid.worker.monitoring.source_metrics import SourceMetrics
from rasid.worker.pipeline import outputs
from rasid.worker.pipeline.dead_letters import DeadLetters
from rasid.worker.pipeline.slices import Slice
from rasid.worker.pipeline.writer import Writer
from rasid.worker.state.entries import Bookmark
from rasid.worker.state.shard import Outcome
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
    ) -> None:
        self._names = names
        self._store = store
        self._writer = writer
        self._dead_letters = dead_letters
        self._metrics = metrics
        self._sources = sources

    async def handle(self, piece: Slice) -> None:
        store, partition, cursor = self._store, piece.place.partition, piece.cursor
        shard = store.shards[partition]
        rows = [(record.offset, record.value or b"") for record in piece.records]
        try:
            outcome, journal = shard.apply(rows, cursor.offset, Bookmark(piece.end, piece.epoch, cursor.topic_id))
        except RasidError as error:
            raise RasidError(f"cannot read {piece.place.topic}[{partition}] from {cursor.offset}: {error}") from None

        await self._write_verdicts(piece, outcome)
        self._metrics.latency.observe(outcome.timestamps, time.time())
        await store.keep(partition, journal)
        shard.unreported.note(outcome.changed, shard.judge.sources())
        await store.announce(partition, shard, outcome)
        self._count(outcome)
        if shard.checkpoint_due:
            await store.checkpoint(partition, shard)

    async def _write_verdicts(self, piece: Slice, outcome: Outcome) -> None:
        names, verdicts = self._names, outputs.keyed(outcome.verdicts)
        flagged = [record for record, verdict in zip(verdicts, outcome.verdicts, strict=True) if verdict.flagged]
        records = {names.verdicts: verdicts, names.flagged: flagged}
        if names.clean:
            records[names.clean] = outputs.clean(outcome.clean)
        await self._writer.write_keyed(records)
        if strays := set(outcome.strays):
            await self._dead_letters.write(
                piece.place, [(each, _STRAY) for each in piece.records if each.offset in strays]
            )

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
