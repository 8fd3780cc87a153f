"""What a worker's process changes in aiokafka, whose version is pinned for that reason."""

import logging
from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import Any, get_args

from aiokafka import TopicPartition, client, conn, errors
from aiokafka.consumer import fetcher
from aiokafka.protocol.metadata import MetadataRequest
from aiokafka.protocol.produce import ProduceRequestStruct
from aiokafka.protocol.types import Int32, String

from rasid.kafka.batches import Batches, Message, split

# The error codes whose exceptions extend RetriableException in Kafka's Java client. Those in the first set also
# extend InvalidMetadataException. aiokafka takes several for fatal, and knows none of them after 79.
STALE_METADATA_CODES = frozenset({3, 5, 6, 9, 13, 56, 72, 74, 80, 83, 84, 100, 103})
RETRIABLE_CODES = STALE_METADATA_CODES | {2, 7, 14, 15, 16, 19, 20, 41, 51, 70, 71, 75, 78, 88, 89, 106}
# A connection stops reading each time that it holds twice this much. The default is a small part of one fetch.
_READER_BYTES = 8 * 2**20
_TOPIC = String("utf-8")
log = logging.getLogger(__name__)


@dataclass
class Budget:
    """How many bytes one call of `getmany` may still return. It notes each partition's `epochs` too."""

    left: int
    epochs: dict[TopicPartition, int] = field(default_factory=dict)


budget: ContextVar[Budget] = ContextVar("budget")


def install() -> None:
    """Call it before any aiokafka client is made. A consumer then needs a `budget`, and returns `Message`s."""
    for code in RETRIABLE_CODES:
        unknown = type(f"BrokerError{code}", (errors.BrokerResponseError,), {"errno": code, "message": str(code)})
        kind = errors.kafka_errors.setdefault(code, unknown)
        kind.retriable = True
        kind.invalid_metadata |= code in STALE_METADATA_CODES
    # Otherwise, asking about a missing topic makes a broker with auto.create.topics.enable create it.
    client.MetadataRequest = partial(MetadataRequest, allow_auto_topic_creation=False)
    fetcher.MemoryRecords, fetcher.PartitionRecords, fetcher.FetchResult = _Data, _Records, _Result
    conn.READER_LIMIT = _READER_BYTES
    for version in get_args(ProduceRequestStruct):
        version.encode = encode_produce


def encode_produce(request: Any) -> bytes:
    """The same bytes as aiokafka gives, which copies the batches once for each level of the request."""
    *before, topics = map(request.get_item, request.SCHEMA.names)
    parts = [request.SCHEMA.encode([*before, []]).removesuffix(Int32.encode(0)), Int32.encode(len(topics))]
    for topic, partitions in topics:
        parts += _TOPIC.encode(topic), Int32.encode(len(partitions))
        for partition, batch in partitions:
            parts += Int32.encode(partition), Int32.encode(len(batch)), batch
    return b"".join(parts)


class BuiltBatch:
    """What the producer's `send_batch` needs of a `BatchBuilder`, for a batch that `batches.build` has made."""

    def __init__(self, data: bytes, count: int) -> None:
        self._data = data
        self._count = count

    def _build(self) -> bytes:
        return self._data

    def size(self) -> int:
        return len(self._data)

    def record_count(self) -> int:
        return self._count

    def closed(self) -> bool:
        return True

    def close(self) -> None:
        """It is closed from the start."""


def _weight(message: Message) -> int:
    """The bytes that a record takes in memory."""
    size = len(message.value or b"") + len(message.key or b"")
    for name, value in message.headers:
        size += len(name) + len(value or b"") + 100
    return size


class _Data:
    def __init__(self, data: bytes | None) -> None:
        self.data = data or b""

    def has_next(self) -> bool:
        return any(split(self.data))

    def size_in_bytes(self) -> int:
        """aiokafka skips an offset if a fetch has bytes and no whole batch; the next fetch brings it whole."""
        return 0


class _Records(Batches):
    def __init__(
        self, _: TopicPartition, data: _Data, aborted: Iterable[tuple[int, int]] | None, offset: int, *__: Any
    ) -> None:
        super().__init__(data.data, offset, aborted or ())

    @property
    def next_fetch_offset(self) -> int:
        return self.position


class _Result(fetcher.FetchResult):  # type: ignore[misc]
    """aiokafka limits a call by its number of records only, and loses those it has taken if a later one raises."""

    _partition_records: _Records | None

    def getall(self, max_records: int) -> list[Message]:
        place, batches, room = self._topic_partition, self._partition_records, budget.get()
        if batches is None or not self.check_assignment(place) or room.left <= 0:
            return []
        taken, start, finished = [], batches.position, True
        try:
            for message in batches:
                taken.append(message)
                room.left -= _weight(message)
                if room.left <= 0 or len(taken) >= max_records:
                    finished = False
                    break
        except errors.CorruptRecordException as error:
            where = {"topic": place.topic, "partition": place.partition}
            log.warning("a damaged batch; fetching it again", extra=where | {"error": error.args[0]})
        if batches.position != start:
            room.epochs[place] = batches.epoch
            self._update_position()
        if finished:
            self._partition_records = None
        return taken
