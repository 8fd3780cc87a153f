"""The first stage: from an input topic to the internal one and the dead letters. It keeps no state."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from aiokafka import TopicPartition

from rasid.engine import Measurer
from rasid.intake.reader import Reader
from rasid.kafka.batches import Message, Record
from rasid.records import Article, Position
from rasid.worker.monitoring.health import Health
from rasid.worker.monitoring.metrics import Metrics
from rasid.worker.pipeline import wire
from rasid.worker.pipeline.dead_letters import DeadLetters, Fault, as_bad_record
from rasid.worker.pipeline.slices import Slice
from rasid.worker.pipeline.writer import Writer

# The event loop gets a turn after this much input or this long, so that health, rebalances and SIGTERM are served.
PORTION_BYTES = 2**20
PORTION_SECONDS = 0.1
# After a slow portion, one turn is not enough: an answer from Kafka takes several, in two threads.
PAUSE_SECONDS = 0.01
log = logging.getLogger(__name__)

Read = tuple[Slice, Message, Article]
Faults = defaultdict[TopicPartition, list[Fault]]


class Measuring:
    """`handle` returns only when all that its slices lead to is on the broker.

    They are taken together, because many small batches cost more to measure and to write than a few large ones.
    """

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

    async def handle(self, pieces: Sequence[Slice]) -> None:
        forwards: list[Record] = []
        faults: Faults = defaultdict(list)
        started = time.monotonic()
        for portion in self._read(pieces, faults):
            forwards += self._measure(portion, faults)
            for piece in pieces:
                self._health.progress(piece.place)
            await asyncio.sleep(PAUSE_SECONDS if time.monotonic() - started > PORTION_SECONDS else 0)
            started = time.monotonic()
        await asyncio.gather(
            self._writer.write_keyed({self._topic: forwards}),
            *(self._dead_letters.write(place, each) for place, each in faults.items()),
        )
        for piece in pieces:
            self._metrics.records.labels(piece.place.topic).inc(len(piece.records))
            self._metrics.bytes.labels(piece.place.topic).inc(sum([record.size for record in piece.records]))

    def _read(self, pieces: Sequence[Slice], faults: Faults) -> Iterator[list[Read]]:
        """The slices' articles, in portions. A record that cannot be read is added to `faults`."""
        portion: list[Read] = []
        size, deadline = 0, time.monotonic() + PORTION_SECONDS
        for piece in pieces:
            topic, partition = piece.place
            reader, hinted = self._readers[topic], False
            for record in piece.records:
                try:
                    timestamp = record.timestamp if record.timestamp >= 0 else None
                    article = reader.read(record.value, Position(topic, partition, record.offset), timestamp)
                    if not (article.text or hinted) and (hint := reader.missing_text(record.value or b"")):
                        where, hinted = {"topic": topic, "offset": record.offset}, True
                        log.warning("no text; is the format right?", extra=where | {"error": hint})
                    portion.append((piece, record, article))
                except Exception as error:
                    faults[piece.place].append((record, as_bad_record(error, "reading the record")))
                size += record.size
                if size >= PORTION_BYTES or time.monotonic() > deadline:
                    yield portion
                    portion, size, deadline = [], 0, time.monotonic() + PORTION_SECONDS
        yield portion

    def _measure(self, portion: Sequence[Read], faults: Faults) -> list[Record]:
        """The forwards of some articles. If they raise, each half is tried alone, until the cause is found."""
        try:
            measured = self._measurer.measure([article for _, _, article in portion]) if portion else ()
            forwards: list[Record] = []
            for (piece, record, _), measurement in zip(portion, measured, strict=True):
                cursor = piece.cursor
                forward = wire.Forward(cursor.topic_id, cursor.since, cursor.offset, record.epoch, measurement)
                forwards.append((measurement.source.encode(), wire.encode(forward)))
            return forwards
        except Exception as error:
            if len(portion) == 1:
                piece, record, _ = portion[0]
                faults[piece.place].append((record, as_bad_record(error, "measuring the record")))
                return []
        half = len(portion) // 2
        return self._measure(portion[:half], faults) + self._measure(portion[half:], faults)
