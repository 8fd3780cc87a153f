"""A dead letter is the original record, with the cause and the record's position added to its headers."""

from aiokafka import ConsumerRecord

from rasid.intake.limits import BadRecord
from rasid.worker.pipeline.writer import Headers, Record, size_of

PREFIX = "rasid."
_CUT_BYTES = 64 * 2**10
_CUT_KEY_BYTES = 2**10
_MESSAGE_CHARS = 2000


def dead_letter(record: ConsumerRecord, fault: BadRecord, room: int) -> Record:
    """The dead letter for a record. One that is larger than `room` keeps only the start of its key and value."""
    ours = _headers(
        reason=fault.code,
        message=fault.message[:_MESSAGE_CHARS],
        topic=record.topic,
        partition=record.partition,
        offset=record.offset,
        timestamp=record.timestamp,
    )
    # A dead letter that was fed in again has headers of ours already.
    theirs = [(name, value) for name, value in record.headers if not name.startswith(PREFIX)]
    whole = (record.key, record.value, theirs + ours)
    if size_of(whole) <= room:
        return whole
    key, value = record.key and record.key[:_CUT_KEY_BYTES], record.value and record.value[:_CUT_BYTES]
    return key, value, ours + _headers(cut_from_bytes=len(record.value or b""))


def _headers(**values: object) -> Headers:
    return [(PREFIX + name.replace("_", "-"), str(value).encode(errors="replace")) for name, value in values.items()]
