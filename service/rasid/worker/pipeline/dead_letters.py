"""A dead letter is the original record, with the cause and the record's position added to its headers."""

import logging
from collections.abc import Sequence

from aiokafka import TopicPartition

from rasid.intake.limits import BadRecord
from rasid.kafka.batches import Headers, Message, Record
from rasid.worker.monitoring.metrics import Metrics
from rasid.worker.pipeline.writer import TooLarge, Writer, size_of

PREFIX = "rasid."
_CUT_BYTES = 64 * 2**10
_CUT_KEY_BYTES = 2**10
_MESSAGE_CHARS = 2000
log = logging.getLogger(__name__)

Fault = tuple[Message, BadRecord]


class DeadLetters:
    """Writes and counts them."""

    def __init__(self, topic: str, writer: Writer, metrics: Metrics) -> None:
        self._topic = topic
        self._writer = writer
        self._metrics = metrics

    async def write(self, place: TopicPartition, faults: Sequence[Fault]) -> None:
        """If the topic takes less than it did at the worker's start, the letters are written again, cut."""
        if not faults:
            return
        try:
            await self._write(place, faults, self._writer.room(self._topic))
        except TooLarge:
            await self._write(place, faults, 2 * _CUT_BYTES)
        for record, fault in faults:
            self._metrics.dead_letters.labels(place.topic, fault.code).inc()
            where = {"topic": place.topic, "partition": place.partition, "offset": record.offset}
            log.warning("dead letter", extra={"reason": fault.code, **where})

    async def _write(self, place: TopicPartition, faults: Sequence[Fault], room: int) -> None:
        await self._writer.write_keyed({self._topic: [_letter(place, *fault, room) for fault in faults]})


def as_bad_record(error: BaseException, doing: str) -> BadRecord:
    """An unexpected error's own message may quote the article, so only its kind is kept."""
    if isinstance(error, BadRecord):
        return error
    log.error("a record raised an unexpected error; please report it", exc_info=error)
    return BadRecord("failed", f"{doing} raised {type(error).__name__}; this is a fault in Rasid")


def headers_of(**values: object) -> Headers:
    """Rasid's own headers."""
    return [(PREFIX + name.replace("_", "-"), str(value).encode(errors="replace")) for name, value in values.items()]


def _letter(place: TopicPartition, record: Message, fault: BadRecord, room: int) -> Record:
    """One that is larger than `room` keeps only the start of its key and value."""
    ours = headers_of(
        reason=fault.code,
        message=fault.message[:_MESSAGE_CHARS],
        topic=place.topic,
        partition=place.partition,
        offset=record.offset,
        timestamp=record.timestamp,
    )
    # A dead letter that was fed in again has headers of ours already.
    theirs = [(name, value) for name, value in record.headers if not name.startswith(PREFIX)]
    whole = (record.key, record.value, [*theirs, *ours])
    if size_of(whole) <= room and record.size == len(record.value or b""):
        return whole
    key, value = record.key and record.key[:_CUT_KEY_BYTES], record.value and record.value[:_CUT_BYTES]
    return key, value, [*ours, *headers_of(cut_from_bytes=record.size)]
