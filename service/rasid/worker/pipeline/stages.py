"""The two stages. Each returns only when all that a slice leads to is on the broker; then the slice is acknowledged.

The order of the writes here is the commit order of `docs/delivery.md`.
"""

import logging
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence

import msgspec

from rasid.engine import Measurer
from rasid.errors import RasidError
from rasid.intake.limits import BadRecord
from rasid.intake.reader import Reader
from rasid.kafka.changelog import Record
from rasid.kafka.topics import Names
from rasid.records import Incident, Position, Verdict
from rasid.worker.monitoring.metrics import Metrics, tally
from rasid.worker.monitoring.source_metrics import SourceMetrics
from rasid.worker.pipeline import wire
from rasid.worker.pipeline.dead_letters import dead_letter
from rasid.worker.pipeline.slices import Slice
from rasid.worker.pipeline.writer import Writer
from rasid.worker.state.shard import Outcome, Shard
from rasid.worker.state.store import Store

_to_json = msgspec.json.Encoder().encode
log = logging.getLogger(__name__)


class Measuring:
    """From an input topic to the internal one and the dead letters. It keeps no state, so any worker can do it."""

    def __init__(
        self, names: Names, readers: Mapping[str, Reader], measurer: Measurer, writer: Writer, metrics: Metrics
    ) -> None:
        self._names = names
        self._readers = readers
        self._measurer = measurer
        self._writer = writer
        self._metrics = metrics

    async def handle(self, piece: Slice) -> None:
        topic, partition = piece.place
        read = self._readers[topic].read
        articles, originals, faults = [], [], []
        for record in piece.records:
            try:
                timestamp = record.timestamp if record.timestamp >= 0 else None
                articles.append(read(record.value, Position(topic, partition, record.offset), timestamp))
                originals.append(record)
            except BadRecord as fault:
                faults.append((record, fault))

        empty = next((record for record, article in zip(originals, articles, strict=True) if not article.text), None)
        if empty and (hint := self._readers[topic].missing_text(empty.value)):
            log.warning("no text; is the format right?", extra={"topic": topic, "offset": empty.offset, "error": hint})

        cursor, forwards = piece.cursor, []
        for record, measurement in zip(originals, self._measurer.measure(articles) if articles else (), strict=True):
            value = wire.encode(wire.Forward(cursor.topic_id, cursor.since, cursor.offset, measurement))
            if len(value) <= wire.MAX_FORWARD_BYTES:
                forwards.append((measurement.source.encode(), value))
            else:
                message = f"the article's measurement is larger than the limit of {wire.MAX_FORWARD_BYTES:,} bytes"
                faults.append((record, BadRecord("too_large", message)))

        room = self._writer.room(self._names.dead_letters)
        letters = [dead_letter(record, fault, room) for record, fault in faults]
        await self._writer.write_keyed({self._names.measurements: forwards, self._names.dead_letters: letters})

        self._metrics.records.labels(topic).inc(len(piece.records))
        self._metrics.bytes.labels(topic).inc(sum(len(record.value or b"") for record in piece.records))
        for record, cause in faults:
            self._metrics.dead_letters.labels(topic, cause.code).inc()
            where = {"topic": topic, "partition": partition, "offset": record.offset}
            log.warning("dead letter", extra={"reason": cause.code, **where})


class Judging:
    """From the internal topic to the outputs and the changelog."""

    def __init__(self, names: Names, store: Store, writer: Writer, metrics: Metrics, sources: SourceMetrics) -> None:
        self._names = names
        self._store = store
        self._writer = writer
        self._metrics = metrics
        self._sources = sources

    async def handle(self, piece: Slice) -> None:
        names, partition = self._names, piece.place.partition
        shard = self._store.shards[partition]
        assert shard.offset == piece.cursor.offset, "a slice was dropped"
        try:
            outcome, journal = shard.apply(
                [(record.offset, record.value or b"") for record in piece.records], piece.end
            )
        except RasidError as error:
            raise RasidError(f"cannot read {names.measurements}[{partition}] from {shard.offset}: {error}") from None

        verdicts = _keyed(outcome.verdicts)
        flagged = [record for record, verdict in zip(verdicts, outcome.verdicts, strict=True) if verdict.flagged]
        outputs = {names.verdicts: verdicts, names.flagged: flagged, names.incidents: _keyed(outcome.incidents)}
        await self._writer.write_keyed(outputs)
        self._metrics.latency.observe(outcome.timestamps, time.time())
        await self._keep(partition, journal)
        self._report(outcome)
        if shard.checkpoint_due:
            await self._checkpoint(partition, shard)

    async def _checkpoint(self, partition: int, shard: Shard) -> None:
        await self._keep(partition, shard.snapshots())
        await self._keep(partition, shard.checkpoint())
        await self._keep(partition, shard.sweep())
        self._metrics.checkpoints.inc()

    async def _keep(self, partition: int, records: Iterable[Record]) -> None:
        await self._writer.write(self._names.changelog, partition, self._counted(partition, records))

    def _counted(self, partition: int, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            self._store.ends[partition] += 1
            self._metrics.changelog_bytes.inc(len(record[1] or b""))
            yield record

    def _report(self, outcome: Outcome) -> None:
        counts = tally(outcome.verdicts)
        self._metrics.count(counts, outcome.incidents)
        self._sources.count(counts, outcome.incidents)
        self._metrics.replays.inc(outcome.replays)
        self._metrics.evictions.inc(outcome.evictions)
        for incident in outcome.incidents:
            details = {"source": incident.source, "cause": incident.cause, "incident": incident.id}
            log.info(f"incident {incident.event}", extra=details)
        for receipt in outcome.receipts.values():
            correction = receipt.correction
            self._metrics.corrections.labels(correction.action).inc()
            log.info("correction", extra={"action": correction.action, "source": correction.source})


def _keyed(outputs: Sequence[Verdict] | Sequence[Incident]) -> list[Record]:
    return [(output.source.encode(), _to_json(output)) for output in outputs]
