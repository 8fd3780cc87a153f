"""Writes that return only once the broker has every record."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError, MessageSizeTooLargeError, RecordListTooLargeError, TopicAuthorizationFailedError

from rasid.errors import RasidError
from rasid.kafka.aiokafka_overrides import BuiltBatch
from rasid.kafka.batches import Record, build
from rasid.kafka.client import RETRY_SECONDS, is_passing
from rasid.kafka.partitioning import partition_of
from rasid.kafka.topics import BATCH_BYTES, Topic
from rasid.worker.monitoring.metrics import Metrics

# More than Kafka adds to a batch, and to each record or header in it.
BATCH_OVERHEAD = 100
RECORD_OVERHEAD = 32
log = logging.getLogger(__name__)


def size_of(record: Record) -> int:
    """An upper bound on the bytes that a record takes in a batch."""
    size = len(record[0] or b"") + len(record[1] or b"") + RECORD_OVERHEAD
    if len(record) == 3:
        size += sum(len(name.encode()) + len(value or b"") + RECORD_OVERHEAD for name, value in record[2])
    return size


class TooLarge(RasidError):
    """The broker refused a batch for its size."""


class Writer:
    """A partition's next batch leaves only when the one before it is on the broker, so records keep their order.

    Records for an `optional` topic are dropped if it is not among `topics`, or once the broker has refused it.
    """

    def __init__(
        self, options: Mapping[str, Any], topics: Mapping[str, Topic], optional: Collection[str], metrics: Metrics
    ) -> None:
        self._producer = AIOKafkaProducer(**options, acks="all")
        self._topics = dict(topics)
        self._optional = optional
        self._metrics = metrics
        for topic in optional:
            metrics.unwritable.labels(topic).set(topic not in topics)

    async def start(self) -> None:
        await self._producer.start()

    def writes(self, topic: str) -> bool:
        return topic in self._topics

    def partitions(self, topic: str) -> int:
        return self._topics[topic].partitions

    def room(self, topic: str) -> int:
        """The size of the largest record that a topic takes."""
        return self._topics[topic].max_bytes - BATCH_OVERHEAD

    async def write_keyed(self, records: Mapping[str, Iterable[Record]]) -> None:
        """Write each topic's records to the partitions that their keys give."""
        routed: defaultdict[tuple[str, int], list[Record]] = defaultdict(list)
        for topic in filter(self.writes, records):
            partitions = self.partitions(topic)
            for record in records[topic]:
                routed[topic, partition_of(record[0] or b"", partitions)].append(record)
        await asyncio.gather(*(self.write(*place, each) for place, each in routed.items()))

    async def write(self, topic: str, partition: int, records: Iterable[Record]) -> range | None:
        """Write to one partition, and return the offsets from the first record to the last, if there were any.

        An error that Kafka's Java client would retry is retried without end. A refusal raises `RasidError`.
        """
        written = None
        try:
            for batch in _batches(records):
                offset = await self._send_until_taken(topic, partition, batch)
                written = range(offset if written is None else written.start, offset + len(batch))
        except RasidError as error:
            if topic not in self._optional:
                raise
            log.warning("running without a topic of the console", extra={"topic": topic, "error": str(error)})
            self._metrics.unwritable.labels(topic).set(1)
            self._topics.pop(topic, None)
        return written

    async def _send_until_taken(self, topic: str, partition: int, records: Sequence[Record]) -> int:
        while True:
            try:
                return await self._send(topic, partition, records)
            except KafkaError as error:
                if not is_passing(error):
                    forbidden = isinstance(error, TopicAuthorizationFailedError)
                    cause = "the ACLs do not allow Write" if forbidden else type(error).__name__
                    too_large = isinstance(error, MessageSizeTooLargeError | RecordListTooLargeError)
                    kind = TooLarge if too_large else RasidError
                    raise kind(f"the broker refused a write to {topic}: {cause}") from None
                self._metrics.write_retries.inc()
                log.warning("write failed; trying again", extra={"topic": topic, "error": type(error).__name__})
                await asyncio.sleep(RETRY_SECONDS)

    async def _send(self, topic: str, partition: int, records: Sequence[Record]) -> int:
        batch = BuiltBatch(build(records, int(time.time() * 1000)), len(records))
        return int((await (await self._producer.send_batch(batch, topic, partition=partition))).offset)


def _batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    """Runs that fit `BATCH_BYTES`. A larger record, which only a dead letter can be, travels alone."""
    batch: list[Record] = []
    total = BATCH_OVERHEAD
    for record in records:
        size = size_of(record)
        if batch and total + size > BATCH_BYTES:
            yield batch
            batch, total = [], BATCH_OVERHEAD
        batch.append(record)
        total += size
    if batch:
        yield batch
