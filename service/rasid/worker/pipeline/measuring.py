"""The first stage: from an input topic to the internal one and the dead letters. It keeps no state."""

import asyncio
import logging
import time
from collections.abc import Iterator, Mapping, Sequence

from rasid.engine import Measurer
from rasid.intake.reader import Reader
from rasid.kafka.batches import Message
from rasid.records import Article, Position
from rasid.worker.monitoring.health import Health
from rasid.worker.monitoring.metrics import Metrics
from rasid.worker.pipeline import wire
from rasid.worker.pipeline.dead_letters import DeadLetters, Fault, as_bad_record
from rasid.worker.pipeline.slices import Slice
from rasid.worker.pipeline.writer import Record, Writer

# The event loop gets a turn after this much input or this long, so that health, rebalances and SIGTERM are served.
PORTION_BYTES = 2**20
PORTION_SECONDS = 0.1
# After a slow portion, one turn is not enough: an answer from Kafka takes several, in two threads.
PAUSE_SECONDS = 0.01
log = logging.getLogger(__name__)

Read = tuple[Message, Article]


class Measuring:
    """`handle` returns only when all that a slice leads to is on the broker."""

    def __init__(
        self,
        topic: str,
        readers: Mapping[str, Reader],
        measurer: Measurer,
        writer: Writer,
        dead_letters: DeadLetters,
        metrics: Metrics,
        health: Health,
    ) -> None:
        self._topic = topic
        self._readers = readers
        self._measurer = measurer
        self._writer = writer
        self._dead_letters = dead_letters
        self._metrics = metrics
        self._health = health

    async def handle(self, piece: Slice) -> None:
        forwards: list[Record] = []
        faults: list[Fault] = []
        started = time.monotonic()
        for portion in self._read(piece, faults):
            forwards += self._measure(piece, portion, faults)
            self._health.progress(piece.place)
            await asyncio.sleep(PAUSE_SECONDS if time.monotonic() - started > PORTION_SECONDS else 0)
            started = time.monotonic()
        await asyncio.gather(
            self._writer.write_keyed({self._topic: forwards}), self._dead_letters.write(piece.place, faults)
        )
        self._metrics.records.labels(piece.place.topic).inc(len(piece.records))
        self._metrics.bytes.labels(piece.place.topic).inc(sum(record.size for record in piece.records))

    def _read(self, piece: Slice, faults: list[Fault]) -> Iterator[list[Read]]:
        """The slice's articles, in portions. A record that cannot be read is added to `faults`."""
        topic, partition = piece.place
        reader, hinted = self._readers[topic], False
        portion: list[Read] = []
        size, deadline = 0, time.monotonic() + PORTION_SECONDS
        for record in piece.records:
            try:
                timestamp = record.timestamp if record.timestamp >= 0 else None
                article = reader.read(record.value, Position(topic, partition, record.offset), timestamp)
                if not (article.text or hinted) and (hint := reader.missing_text(record.value or b"")):
                    where, hinted = {"topic": topic, "offset": record.offset}, True
                    log.warning("no text; is the format right?", extra=where | {"error": hint})
                portion.append((record, article))
            except Exception as error:
                faults.append((record, as_bad_record(error, "reading the record")))
            size += record.size
            if size >= PORTION_BYTES or time.monotonic() > deadline:
                yield portion
                portion, size, deadline = [], 0, time.monotonic() + PORTION_SECONDS
        yield portion

    def _measure(self, piece: Slice, portion: Sequence[Read], faults: list[Fault]) -> list[Record]:
        """The forwards of some articles. If they raise, each half is tried alone, until the cause is found."""
        cursor = piece.cursor
        try:
            measured = self._measurer.measure([article for _, article in portion]) if portion else ()
            return [
                (
                    measurement.source.encode(),
                    wire.encode(wire.Forward(cursor.topic_id, cursor.since, cursor.offset, record.epoch, measurement)),
                )
                for (record, _), measurement in zip(portion, measured, strict=True)
            ]
        except Exception as error:
            if len(portion) == 1:
                faults.append((portion[0][0], as_bad_record(error, "measuring the record")))
                return []
        half = len(portion) // 2
        return self._measure(piece, portion[:half], faults) + self._measure(piece, portion[half:], faults)
