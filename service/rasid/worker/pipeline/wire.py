"""The records of the internal topic. Each is a MessagePack array that starts with a letter and its format's number."""

import re
from typing import cast

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from rasid.engine import Measurement
from rasid.intake.limits import BadRecord
from rasid.kafka.batches import NO_EPOCH
from rasid.kafka.changelog import FORMAT, newer_format
from rasid.kafka.corrections import SentCorrection
from rasid.kafka.topics import BATCH_BYTES
from rasid.records import Action, Correction
from rasid.sources.migrations import Format1Measurement
from rasid.worker.pipeline.packing import pack, unpack

# With its key and Kafka's own bytes, a record of this size fits a batch.
MAX_FORWARD_BYTES = BATCH_BYTES - 2000
_TAG = re.compile(r"[a-z]([0-9]{1,4})")


class Forward(Struct, array_like=True, gc=False):
    """A measurement, with what tells whether it is a replay.

    `topic_id` is that of its input topic, and `epoch` the leader epoch of its input record. Before it was sent, every
    record of its input partition from the offset `since` up to, but not including, `settled` had been forwarded or
    dead-lettered.
    """

    topic_id: str
    since: int
    settled: int
    epoch: int
    measurement: Measurement


class _Forward2(Struct, array_like=True, tag="f2", gc=False):
    """The measurement's text is packed into `units` and `text`, unless that takes over two bytes a character."""

    topic_id: str
    since: int
    settled: int
    epoch: int
    measurement: Measurement
    units: int = 0
    text: bytes = b""


class _Forward1(Struct, array_like=True, tag="f1", gc=False):
    topic_id: str
    since: int
    settled: int
    measurement: Format1Measurement


class _Correction1(Struct, array_like=True, tag="c", gc=False):
    action: Action
    source: str
    id: str | None = None


_pack = msgspec.msgpack.Encoder().encode
_unpack = msgspec.msgpack.Decoder(_Forward2 | SentCorrection | _Forward1 | _Correction1).decode


def encode(forward: Forward) -> bytes:
    """A record that fits Kafka's default message size, for which the end of a text may be dropped; or `BadRecord`."""
    measurement = forward.measurement
    record = _Forward2(forward.topic_id, forward.since, forward.settled, forward.epoch, measurement)
    units, packed = pack(measurement.text)
    if len(packed) <= 2 * len(measurement.text):
        record.measurement, record.units, record.text = replace(measurement, text=""), units, cast(bytes, packed)
    value = _pack(record)
    if len(value) > MAX_FORWARD_BYTES and (tail := measurement.tail.encode()):
        kept = tail[: max(len(tail) + MAX_FORWARD_BYTES - len(value), 0)].decode(errors="ignore")
        record.measurement = replace(record.measurement, tail=kept, cut=True)
        value = _pack(record)
    if len(value) > MAX_FORWARD_BYTES:
        raise BadRecord("too_large", f"the article's measurement is larger than {MAX_FORWARD_BYTES:,} bytes")
    return value


def decode(value: bytes) -> Forward | Correction | None:
    """What a record holds, or None if Rasid did not write it. One of a later format raises `RasidError`."""
    try:
        record = _unpack(value)
        if isinstance(record, _Forward2):
            measurement = record.measurement
            measurement.text = measurement.text or unpack(record.units, record.text)
            forward = Forward(record.topic_id, record.since, record.settled, record.epoch, measurement)
        elif isinstance(record, _Forward1):
            forward = Forward(record.topic_id, record.since, record.settled, NO_EPOCH, record.measurement.upgraded())
        else:
            return Correction(**asdict(record))
    except msgspec.DecodeError, ValueError, RecursionError:
        if (version := _format_of(value)) > FORMAT:
            raise newer_format(version) from None
        return None
    return forward if forward.measurement.input else None


class _Tagged(Struct, array_like=True):
    tag: str


def _format_of(value: bytes) -> int:
    try:
        match = _TAG.fullmatch(msgspec.msgpack.decode(value, type=_Tagged).tag)
    except msgspec.DecodeError, UnicodeDecodeError, RecursionError:
        return 0
    return int(match[1]) if match else 0
