"""The group's aiokafka consumer, as seen from the worker's own thread."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection, Coroutine, Mapping
from typing import Any, TypeVar

from aiokafka import AIOKafkaConsumer, ConsumerRecord, OffsetAndMetadata, TopicPartition
from aiokafka.errors import KafkaError, KafkaTimeoutError

T = TypeVar("T")
FETCH_RECORDS = 1024
log = logging.getLogger(__name__)


async def patiently(request: Callable[[], Awaitable[T]]) -> T:
    """Repeat a request for as long as the brokers are away."""
    while True:
        try:
            return await request()
        except (KafkaError, TimeoutError) as error:
            if isinstance(error, KafkaError) and not (error.retriable or isinstance(error, KafkaTimeoutError)):
                raise
            log.warning("no answer from Kafka; trying again", extra={"error": type(error).__name__})
            await asyncio.sleep(0.5)


class Client:
    """The consumer has a thread and a loop of its own, so its heartbeat does not wait for a slow page.

    Cancelling a call here cancels it there.
    """

    def __init__(self, consumer: AIOKafkaConsumer, loop: asyncio.AbstractEventLoop) -> None:
        self._consumer = consumer
        self._loop = loop

    async def pause(self, places: Collection[TopicPartition]) -> None:
        async def pause() -> None:
            self._consumer.pause(*places)

        await self.call(pause())

    async def read_from(self, place: TopicPartition, offset: int) -> None:
        async def seek() -> None:
            self._consumer.seek(place, offset)
            self._consumer.resume(place)

        await self.call(seek())

    async def fetch(
        self, places: Collection[TopicPartition], seconds: float
    ) -> dict[TopicPartition, tuple[list[ConsumerRecord], int]]:
        """For each partition, its next records and the offset after them and any markers that follow."""
        assert places, "aiokafka takes no partitions for all"

        async def fetch() -> dict[TopicPartition, tuple[list[ConsumerRecord], int]]:
            records = await self._consumer.getmany(*places, timeout_ms=seconds * 1000, max_records=FETCH_RECORDS)
            return {place: (records.get(place, []), await self._consumer.position(place)) for place in places}

        return await self.call(fetch())

    async def beginning(self, place: TopicPartition) -> int:
        offsets = await patiently(lambda: self.call(self._consumer.beginning_offsets([place])))
        return int(offsets[place])

    async def ends(self, places: Collection[TopicPartition]) -> dict[TopicPartition, int]:
        """Where each partition ends, or where its first open transaction begins."""
        return dict(await patiently(lambda: self.call(self._consumer.end_offsets(list(places)))))

    async def commit(self, offsets: Mapping[TopicPartition, OffsetAndMetadata]) -> None:
        await self.call(self._consumer.commit(dict(offsets)))

    async def call(self, call: Coroutine[Any, Any, T]) -> T:
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(call, self._loop))
