"""The records of the internal topic. Each is a MessagePack array that starts with a letter and its format's number."""

import re

import cramjam
import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from rasid.engine import Measurement
from rasid.intake.limits import BadRecord
from rasid.kafka.batches import NO_EPOCH, Message
from rasid.kafka.changelog import FORMAT, newer_format
from rasid.kafka.client import weight_of
from rasid.kafka.corrections import SentCorrection
from rasid.kafka.topics import BATCH_BYTES
from rasid.records import Action, Correction
from rasid.sources.migrations import Format1Measurement

# With its key and Kafka's own bytes, a record of this size fits a batch.
MAX_FORWARD_BYTES = BATCH_BYTES - 2000
# The end of a text is dropped to keep a measurement under this size, so that it fits even if it does not compress.
_PLAIN_BYTES = 980_000
_MAX_PLAIN_BYTES = 8 * 2**20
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


class _Compressed(Struct, array_like=True, tag="f2", gc=False):
    """A `Forward` of `size` bytes, as an LZ4 block. On Arabic news, zstd saves a third more at three times the cost."""

    size: int
    block: memoryview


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
_unpack = msgspec.msgpack.Decoder(_Compressed | SentCorrection | _Forward1 | _Correction1).decode
_unpack_forward = msgspec.msgpack.Decoder(Forward).decode
_unpack_compressed = msgspec.msgpack.Decoder(_Compressed).decode


def encode(forward: Forward) -> bytes:
    """A record that fits Kafka's default message size, or `BadRecord`."""
    plain = _pack(forward)
    if len(plain) > _PLAIN_BYTES and (tail := forward.measurement.tail.encode()):
        kept = tail[: max(len(tail) + _PLAIN_BYTES - len(plain), 0)].decode(errors="ignore")
        plain = _pack(replace(forward, measurement=replace(forward.measurement, tail=kept, cut=True)))
    value = _pack(_Compressed(len(plain), memoryview(cramjam.lz4.compress_block(plain, store_size=False))))
    if len(value) > MAX_FORWARD_BYTES or len(plain) > _MAX_PLAIN_BYTES:
        raise BadRecord("too_large", f"the article's measurement is larger than {MAX_FORWARD_BYTES:,} bytes")
    return value


def decode(value: bytes) -> Forward | Correction | None:
    """What a record holds, or None if Rasid did not write it. One of a later format raises `RasidError`."""
    try:
        match _unpack(value):
            case _Compressed(size, block) if 0 < size <= _MAX_PLAIN_BYTES:
                forward = _unpack_forward(cramjam.lz4.decompress_block(block, output_len=size))
                return forward if forward.measurement.input else None
            case _Forward1(topic_id, since, settled, measurement) if measurement.input:
                return Forward(topic_id, since, settled, NO_EPOCH, measurement.upgraded())
            case SentCorrection() | _Correction1() as correction:
                return Correction(**asdict(correction))
    except (msgspec.DecodeError, cramjam.DecompressionError, UnicodeDecodeError, RecursionError):
        if (version := _format_of(value)) > FORMAT:
            raise newer_format(version) from None
    return None


def weight(message: Message) -> int:
    """The bytes that a record comes to when it is decoded."""
    try:
        return min(max(_unpack_compressed(message.value or b"").size, message.size), _MAX_PLAIN_BYTES)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return weight_of(message)


class _Tagged(Struct, array_like=True):
    tag: str


def _format_of(value: bytes) -> int:
    try:
        match = _TAG.fullmatch(msgspec.msgpack.decode(value, type=_Tagged).tag)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return 0
    return int(match[1]) if match else 0
