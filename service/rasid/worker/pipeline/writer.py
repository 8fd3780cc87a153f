"""Writes that return only once the broker has every record."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError, KafkaTimeoutError, TopicAuthorizationFailedError

from rasid.errors import RasidError
from rasid.kafka.partitioning import partition_of
from rasid.kafka.topics import BATCH_BYTES, Topic
from rasid.worker.monitoring.metrics import Metrics

Headers = list[tuple[str, bytes]]
Record = tuple[bytes | None, bytes | None] | tuple[bytes | None, bytes | None, Headers]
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


class Writer:
    """A partition's next batch leaves only when the one before it is on the broker, so records keep their order."""

    def __init__(self, options: Mapping[str, Any], topics: Mapping[str, Topic], metrics: Metrics) -> None:
        # Batches are sized here; the producer's own limit would only get in the way.
        self._producer = AIOKafkaProducer(**options, acks="all", max_batch_size=2**30)
        self._topics = topics
        self._metrics = metrics

    async def start(self) -> None:
        await self._producer.start()

    async def stop(self) -> None:
        await self._producer.stop()

    def room(self, topic: str) -> int:
        """The size of the largest record that a topic takes."""
        return self._topics[topic].max_bytes - BATCH_OVERHEAD

    async def write_keyed(self, records: Mapping[str, Iterable[Record]]) -> None:
        """Write each topic's records to the partitions that their keys give."""
        routed: defaultdict[tuple[str, int], list[Record]] = defaultdict(list)
        for topic, each in records.items():
            partitions = self._topics[topic].partitions
            for record in each:
                routed[topic, partition_of(record[0] or b"", partitions)].append(record)
        await asyncio.gather(*(self.write(*place, each) for place, each in routed.items()))

    async def write(self, topic: str, partition: int, records: Iterable[Record]) -> None:
        """Write to one partition. Trouble that may pass is waited out; a refusal raises `RasidError`."""
        for batch in _batches(records):
            while True:
                try:
                    await self._send(topic, partition, batch)
                    break
                except KafkaError as error:
                    if not (error.retriable or isinstance(error, KafkaTimeoutError)):
                        forbidden = isinstance(error, TopicAuthorizationFailedError)
                        cause = "the ACLs do not allow Write" if forbidden else type(error).__name__
                        raise RasidError(f"the broker refused a write to {topic}: {cause}") from None
                    self._metrics.write_retries.inc()
                    log.warning("write failed; trying again", extra={"topic": topic, "error": type(error).__name__})
                    await asyncio.sleep(0.5)

    async def _send(self, topic: str, partition: int, records: Sequence[Record]) -> None:
        batch = self._producer.create_batch()
        append = batch.append
        for record in records:
            append(timestamp=None, key=record[0], value=record[1], headers=record[2] if len(record) == 3 else [])
        # Closed, so that the producer adds nothing to it.
        batch.close()
        await (await self._producer.send_batch(batch, topic, partition=partition))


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
