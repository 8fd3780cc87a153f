"""Writes record batches, and reads them with memory that does not depend on how well they were compressed.

Kafka limits a batch's compressed size only, and one megabyte of zstd can hold gigabytes. The layout is that of
https://kafka.apache.org/documentation/#recordbatch.
"""

import gzip
import io
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from compression import zstd
from functools import lru_cache
from typing import Any

import google_crc32c
import numpy as np
from aiokafka.codec import lz4_decode, snappy_decode
from aiokafka.errors import CorruptRecordException
from aiokafka.record.control_record import ABORT_MARKER, ControlRecord
from aiokafka.record.memory_records import MemoryRecords
from msgspec import Struct

from rasid.intake.limits import MAX_RECORD_BYTES

NO_EPOCH = -1
# A batch that is larger than this when decompressed is read one record at a time, which is slower.
WHOLE_BYTES = 4 * 2**20
# Of a longer key, value or header only this much is read. It is enough for a reader to refuse the value.
FIELD_BYTES = MAX_RECORD_BYTES + 1

_START = struct.Struct(">qiib")  # base offset, length of the rest, leader epoch, magic
_HEADER = struct.Struct(">qiibIhiqqqhii")
_LENGTH_END = 12
_CRC, _CHECKED = struct.Struct(">17xI"), struct.Struct(">hiqqqhii")  # the checksum, and the header's fields after it
_CODEC_BITS, _LOG_APPEND_TIME = 0b111, 0b1000
# Snappy and LZ4 expand at most 21 and 255 times, and their libraries give no stream.
_OPENERS: dict[int, Callable[[bytes], io.BufferedIOBase]] = {
    0: io.BytesIO,
    1: lambda data: gzip.GzipFile(fileobj=io.BytesIO(data)),
    2: lambda data: io.BytesIO(snappy_decode(data)),
    3: lambda data: io.BytesIO(lz4_decode(data)),
    4: lambda data: zstd.ZstdFile(io.BytesIO(data)),
}


Headers = Sequence[tuple[str, bytes | None]]
Record = tuple[bytes | None, bytes | None] | tuple[bytes | None, bytes | None, Headers]


class Message(Struct, gc=False):
    """A record as it was fetched. `epoch` is that of the leader that appended it; `size` is its whole value's."""

    offset: int
    timestamp: int
    epoch: int
    key: bytes | None
    value: bytes | None
    headers: Headers
    size: int


class Batches:
    """The committed records of one partition in a fetch, from the offset `position` on.

    As they are taken, `position` moves past them, and `epoch` is the leader epoch of the offset before it.
    `aborted` has the producer id and first offset of each aborted transaction.
    """

    def __init__(self, data: bytes, position: int, aborted: Iterable[tuple[int, int]] = ()) -> None:
        self.position = position
        self.epoch = NO_EPOCH
        self._aborted = sorted(aborted, key=lambda transaction: -transaction[1])
        self._aborting: set[int] = set()
        self._messages = self._read(data)

    def __iter__(self) -> Iterator[Message]:
        return self._messages

    def _read(self, data: bytes) -> Iterator[Message]:
        batches = MemoryRecords(data)
        for raw in split(data):
            _, _, epoch, magic = _START.unpack_from(raw)
            batch = batches.next_batch()
            if not (_is_intact(raw) if magic == 2 else batch.validate_crc()):
                raise CorruptRecordException(f"a batch at offset {self.position} fails its checksum")
            if magic < 2:
                epoch, messages = NO_EPOCH, _messages(batch, NO_EPOCH)
            else:
                messages = () if self._is_skipped(batch) else _unpack(raw, batch, epoch)
            for message in messages:
                if message.offset >= self.position:
                    self.position, self.epoch = message.offset + 1, epoch
                    yield message
            self.position, self.epoch = max(self.position, batch.next_offset), epoch

    def _is_skipped(self, batch: Any) -> bool:
        """Whether a batch is a transaction's marker, or belongs to a transaction that was aborted."""
        while self._aborted and self._aborted[-1][1] <= batch.base_offset:
            self._aborting.add(self._aborted.pop()[0])
        if batch.is_control_batch:
            if any(ControlRecord.parse(record.key) == ABORT_MARKER for record in batch):
                self._aborting.discard(batch.producer_id)
            return True
        return bool(batch.is_transactional) and batch.producer_id in self._aborting


def build(records: Sequence[Record], timestamp: int) -> bytes:
    """An uncompressed batch. aiokafka's builder gives the same bytes, but its checksum is ten times as slow."""
    parts = [_CHECKED.pack(0, len(records) - 1, timestamp, timestamp, -1, -1, -1, len(records))]
    for number, record in enumerate(records):
        value = record[1]
        # No attributes, and no time since the batch's first record.
        start = b"\0\0" + _to_varint(number) + _sized(record[0]) + _to_varint(-1 if value is None else len(value))
        end, value = _headers(record[2]) if len(record) == 3 else b"\0", value or b""
        parts += _to_varint(len(start) + len(value) + len(end)), start, value, end
    checked = b"".join(parts)
    length = _CRC.size - _LENGTH_END + len(checked)
    return _START.pack(0, length, NO_EPOCH, 2) + int(google_crc32c.value(checked)).to_bytes(4) + checked


def split(data: bytes) -> Iterator[memoryview]:
    """The whole batches in a fetch, whose last one may be cut short."""
    start = 0
    while start + _START.size <= len(data):
        end = start + _LENGTH_END + _START.unpack_from(data, start)[1]
        if not start < end <= len(data):
            return
        yield memoryview(data)[start:end]
        start = end


def _is_intact(raw: memoryview) -> bool:
    """The library takes an array without a copy, but no memoryview."""
    return bool(google_crc32c.value(np.frombuffer(raw, np.uint8, offset=_CRC.size)) == _CRC.unpack_from(raw)[0])


def _unpack(raw: memoryview, batch: Any, epoch: int) -> Iterable[Message]:
    """aiokafka's compiled reader is the quick way, but it decompresses without a limit."""
    if batch.compression_type:
        body = _OPENERS[batch.compression_type](bytes(raw[_HEADER.size :])).read(WHOLE_BYTES + 1)
        if len(body) > WHOLE_BYTES:
            return _stream(raw)
        base, _, _, magic, crc, attributes, *rest = _HEADER.unpack_from(raw)
        length = _HEADER.size - _LENGTH_END + len(body)
        header = _HEADER.pack(base, length, epoch, magic, crc, attributes & ~_CODEC_BITS, *rest)
        batch = MemoryRecords(header + body).next_batch()
    try:
        return _messages(batch, epoch)
    except UnicodeDecodeError:  # in a header's name
        return _stream(raw)


def _messages(batch: Any, epoch: int) -> Iterable[Message]:
    return [
        Message(each.offset, each.timestamp or -1, epoch, each.key, each.value, each.headers, len(each.value or b""))
        for each in batch
    ]


def _stream(raw: memoryview) -> Iterator[Message]:
    base, _, epoch, _, _, attributes, _, first_time, last_time, _, _, _, count = _HEADER.unpack_from(raw)
    body = _OPENERS[attributes & _CODEC_BITS](bytes(raw[_HEADER.size :]))
    for _ in range(count):
        end = _varint(body) + body.tell()
        body.read(1)  # attributes, which are unused
        timestamp, offset = first_time + _varint(body), base + _varint(body)
        (key, _), (value, size) = _field(body), _field(body)
        headers = []
        # Headers of more bytes than any dead letter keeps are left out.
        for _ in range(_varint(body) if end - body.tell() <= WHOLE_BYTES else 0):
            headers.append(((_field(body)[0] or b"").decode(errors="replace"), _field(body)[0]))
        body.seek(end)
        yield Message(
            offset, last_time if attributes & _LOG_APPEND_TIME else timestamp, epoch, key, value, headers, size
        )


def _field(body: io.BufferedIOBase) -> tuple[bytes | None, int]:
    """The next bytes that start with their length, cut to `FIELD_BYTES`, and that length."""
    size = _varint(body)
    if size < 0:
        return None, 0
    kept = body.read(min(size, FIELD_BYTES))
    body.seek(size - len(kept), io.SEEK_CUR)
    return kept, size


def _varint(body: io.BufferedIOBase) -> int:
    """A zigzag-encoded integer of seven bits to the byte."""
    number = shift = 0
    while byte := body.read(1):
        number |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            return (number >> 1) ^ -(number & 1)
        shift += 7
    raise CorruptRecordException("a batch ends in the middle of a record")


@lru_cache(maxsize=2**14)
def _to_varint(number: int) -> bytes:
    rest, encoded = number << 1 ^ number >> 63, bytearray()
    while rest >= 0x80:
        encoded.append(rest & 0x7F | 0x80)
        rest >>= 7
    return bytes([*encoded, rest])


def _sized(field: bytes | None) -> bytes:
    return _to_varint(-1) if field is None else _to_varint(len(field)) + field


def _headers(headers: Headers) -> bytes:
    return _to_varint(len(headers)) + b"".join(_sized(name.encode()) + _sized(value) for name, value in headers)
