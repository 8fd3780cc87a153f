"""The group's aiokafka consumer, as seen from the worker's own thread. It uses private parts of aiokafka."""

import asyncio
import base64
import logging
from collections.abc import Awaitable, Callable, Collection, Coroutine, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from aiokafka import AIOKafkaConsumer, OffsetAndMetadata, TopicPartition, errors
from aiokafka.protocol.commit import OffsetFetchRequest

from rasid.kafka.aiokafka_overrides import Budget, budget
from rasid.kafka.batches import NO_EPOCH, Message
from rasid.kafka.protocol import NO_TOPIC_ID, EpochEndRequest, TopicIdRequest

# One fetch returns no more records than this, and stops once they have this many bytes, decompressed.
FETCH_RECORDS = 1024
FETCH_BYTES = 8 * 2**20
# After this long, a question goes to another broker.
ANSWER_SECONDS = 5
RETRY_SECONDS = 0.5
# Questions have connections of their own: on the usual one, they would wait behind a fetch.
_QUESTIONS = "questions"
_UNSUPPORTED = (NotImplementedError, errors.IncompatibleBrokerVersion)
_FOR_THE_CALLER = (
    errors.OffsetOutOfRangeError,
    errors.TopicAuthorizationFailedError,
    errors.GroupAuthorizationFailedError,
)
log = logging.getLogger(__name__)


class Fetched(NamedTuple):
    """A partition's next records. `end` is the offset after them and any markers; `epoch` is that of the last one."""

    records: list[Message]
    end: int
    epoch: int


def is_passing(error: errors.KafkaError) -> bool:
    """Whether the same request may succeed later."""
    return bool(error.retriable) or isinstance(error, errors.KafkaTimeoutError)


async def patiently[T](request: Callable[[], Awaitable[T]]) -> T:
    """Repeat a request for as long as the brokers are away."""
    while True:
        try:
            return await request()
        except (errors.KafkaError, TimeoutError) as error:
            if isinstance(error, errors.KafkaError) and not is_passing(error):
                raise
            log.warning("no answer from Kafka; trying again", extra={"error": type(error).__name__})
            await asyncio.sleep(RETRY_SECONDS)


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

    async def fetch(self, places: Collection[TopicPartition], seconds: float) -> dict[TopicPartition, Fetched]:
        """What each partition has next."""
        assert places, "aiokafka takes no partitions for all"

        async def fetch() -> dict[TopicPartition, Fetched]:
            budget.set(room := Budget(FETCH_BYTES))
            try:
                found = await self._consumer.getmany(*places, timeout_ms=seconds * 1000, max_records=FETCH_RECORDS)
            except _FOR_THE_CALLER:
                raise
            except errors.KafkaError as error:
                # aiokafka hands the group's errors to whoever fetches.
                log.warning("trouble in the consumer group; joining again", extra={"error": type(error).__name__})
                self._consumer._coordinator.request_rejoin()
                found = {}
                await asyncio.sleep(RETRY_SECONDS)
            position = self._consumer.position
            return {
                place: Fetched(found.get(place, []), await position(place), room.epochs.get(place, NO_EPOCH))
                for place in places
            }

        return await self.call(fetch())

    async def beginning(self, place: TopicPartition) -> int:
        offsets = await self._patiently(lambda: self._consumer.beginning_offsets([place]))
        return int(offsets[place])

    async def ends(self, places: Collection[TopicPartition]) -> dict[TopicPartition, int]:
        """Where each partition ends, or where its first open transaction begins."""
        listed = list(places)
        return dict(await self._patiently(lambda: self._consumer.end_offsets(listed)))

    def knows(self, topic: str) -> bool:
        """Whether a topic was in the latest metadata."""
        return bool(self._consumer.partitions_for_topic(topic))

    async def topic_id(self, place: TopicPartition) -> str | None:
        """The id of a partition's topic, in Base64, or None if it does not exist. One made again has another id."""

        async def ask(node: int) -> str | None:
            try:
                code, _, found = (await self._ask(node, TopicIdRequest(place.topic))).topics[0]
            except _UNSUPPORTED:
                code, found = 0, NO_TOPIC_ID
            if code == errors.UnknownTopicOrPartitionError.errno:
                return None
            _raise(code, place.topic)
            return base64.b64encode(found).decode().rstrip("=")

        async def ask_any() -> str | None:
            """The leader first, since it served the records, but never only the leader, since it may be down."""
            cluster = self._consumer._client.cluster
            leader = cluster.leader_for_partition(place)
            *others, last = sorted((each.nodeId for each in cluster.brokers()), key=lambda node: node != leader)
            for node in others:
                with suppress(errors.KafkaError, TimeoutError):
                    return await ask(node)
            return await ask(last)

        return await self._patiently(ask_any)

    async def epoch_end(self, place: TopicPartition, epoch: int) -> tuple[int, int] | None:
        """The last leader epoch up to `epoch` in a partition's log, and the offset after its records.

        None if the broker cannot tell.
        """

        async def ask() -> tuple[int, int] | None:
            leader = self._consumer._client.cluster.leader_for_partition(place)
            try:
                answer = await self._ask(leader, EpochEndRequest(place.topic, place.partition, epoch))
            except _UNSUPPORTED:
                return None
            code, _, found, end = answer.topics[0][1][0]
            if code and errors.for_code(code).retriable:
                self._consumer._client.force_metadata_update()
                _raise(code, place.topic)
            return None if code or end < 0 else (found, end)

        return None if epoch == NO_EPOCH else await self._patiently(ask)

    async def committed(self, place: TopicPartition) -> OffsetAndMetadata | None:
        """aiokafka's own leaves out the metadata, and takes a coordinator's refusal for a group with no offsets."""

        async def ask() -> OffsetAndMetadata | None:
            coordinator = self._consumer._coordinator
            await coordinator.ensure_coordinator_known()
            request = OffsetFetchRequest(coordinator.group_id, [(place.topic, [place.partition])])
            answer = await coordinator._send_req(request)
            code = getattr(answer, "error_code", 0) or answer.topics[0][1][0][3]
            if code in (errors.NotCoordinatorForGroupError.errno, errors.GroupCoordinatorNotAvailableError.errno):
                coordinator.coordinator_dead()
            _raise(code, coordinator.group_id)
            _, offset, metadata, _ = answer.topics[0][1][0]
            return OffsetAndMetadata(offset, metadata or "") if offset >= 0 else None

        return await self._patiently(ask)

    async def commit(self, offsets: Mapping[TopicPartition, OffsetAndMetadata]) -> None:
        await self.call(self._consumer.commit(dict(offsets)))

    async def take_group_error(self) -> errors.KafkaError | None:
        """The error that the group's coordination has stopped on, if there is one. It then joins again."""

        async def take() -> errors.KafkaError | None:
            coordinator = self._consumer._coordinator
            if coordinator._coordination_task.done() and (error := coordinator._coordination_task.exception()):
                raise RuntimeError("aiokafka's group coordination has ended") from error
            try:
                coordinator.check_errors()
            except errors.KafkaError as refusal:
                # After an error in a heartbeat, aiokafka would send no more of them.
                coordinator.request_rejoin()
                return refusal
            return None

        return await self.call(take())

    async def call[T](self, call: Coroutine[Any, Any, T]) -> T:
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(call, self._loop))

    async def _patiently[T](self, request: Callable[[], Coroutine[Any, Any, T]]) -> T:
        return await patiently(lambda: self.call(request()))

    async def _ask(self, node: int | None, request: Any) -> Any:
        async with asyncio.timeout(ANSWER_SECONDS):
            return await self._consumer._client.send(node, request, group=_QUESTIONS)


def _raise(code: int, about: str) -> None:
    if code:
        raise errors.for_code(code)(about)
