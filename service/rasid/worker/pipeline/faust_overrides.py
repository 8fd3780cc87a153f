"""Every use of the private API of Faust, whose version is pinned for that reason.

Faust keeps the group, assigns each changelog partition with its internal one, and runs the agents. Its fetcher,
recovery and commits lose or stall records, so a `Flow` takes their place. `tests/worker/test_faust_overrides.py`
shows, for each override, what stock Faust does.
"""

import asyncio
import time
from collections.abc import Callable, Mapping
from typing import Any, cast

import faust
from aiokafka import AIOKafkaConsumer, TopicPartition
from faust.app import base
from faust.assignor import PartitionAssignor
from faust.tables import TableManager
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, Message
from faust.types.tuples import ConsumerMessage
from mode import Service

from rasid.kafka.client import Client
from rasid.kafka.cluster import GROUP_PROTOCOL
from rasid.worker.pipeline import group
from rasid.worker.pipeline.flow import Flow
from rasid.worker.pipeline.parts import Parts
from rasid.worker.pipeline.slices import Slice

REBALANCE_SECONDS = 60
# A fetch that waits holds up the others to its broker, and Faust would let it wait 1.5 s.
FETCH_WAIT_SECONDS = 0.1
# What one answer of a broker may hold, as it is stored. A larger record still comes, on its own.
ANSWER_BYTES = 4 * 2**20


class BootStrategy(base.BootStrategy):
    # Faust's producer reports a record as sent before the broker has it; a `Writer` does the writing.
    enable_kafka_producer = False


class Assignor(PartitionAssignor):
    @property
    def name(self) -> str:
        return GROUP_PROTOCOL


class Tables(TableManager):
    """Has the changelog assigned, but leaves reading it to the flow."""

    async def on_start(self) -> None:
        await self._update_channels()

    async def on_rebalance(self, *args: Any, **kwargs: Any) -> None:
        """Would start Faust's recovery, which can hang for good, and drops the first records after it."""


class ConsumerThread(driver.AIOKafkaConsumerThread):
    def _create_worker_consumer(self, transport: Any) -> AIOKafkaConsumer:
        """Faust's would read aborted transactions, and pass in silence over what retention has deleted."""
        app = cast(App, self.app)
        return AIOKafkaConsumer(
            **app.kafka_options,
            group_id=app.conf.id,
            partition_assignment_strategy=[app.assignor],
            enable_auto_commit=False,
            isolation_level="read_committed",
            auto_offset_reset="none",
            fetch_max_wait_ms=int(FETCH_WAIT_SECONDS * 1000),
            fetch_max_bytes=ANSWER_BYTES,
            session_timeout_ms=int(app.conf.broker_session_timeout * 1000),
            heartbeat_interval_ms=int(min(app.conf.broker_session_timeout / 4, 2) * 1000),
            rebalance_timeout_ms=REBALANCE_SECONDS * 1000,
            # Health tells a stuck worker from one that has no partitions to poll; aiokafka cannot.
            max_poll_interval_ms=2**31 - 1,
        )


class Consumer(driver.Consumer):
    """Runs one flow for each assignment, and makes one Faust event of the slices of each of its rounds."""

    _current: tuple[Flow, asyncio.Task[None]] | None = None
    _halting: asyncio.Task[None] | None = None

    def _new_consumer_thread(self) -> ConsumerThread:
        return ConsumerThread(self, loop=self.loop, beacon=self.beacon)

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        app = cast(App, self.app)
        await super().on_partitions_assigned(assigned, generation_id)
        app.flow_control.resume()
        app.on_rebalance_end()
        if not app.leaving:
            places = [TopicPartition(*place) for place in sorted(assigned)]
            group.joined(app.parts, places, generation_id)
            flow = Flow(app.parts, self._client(), self._deliver, places)
            task = asyncio.create_task(flow.run())
            task.add_done_callback(app.watch)
            self._current = flow, task

    async def on_partitions_revoked(self, revoked: set[TP]) -> None:
        """Finish and commit first: Faust empties the agents' queues and forgets what they acknowledged."""
        group.joining(cast(App, self.app).parts)
        await self.halt("rebalancing")
        await super().on_partitions_revoked(revoked)

    async def halt(self, phase: str) -> None:
        """Stop fetching, and return when all that was fetched is handled and committed."""
        if self._current:
            self._halting = asyncio.create_task(self._finish(*self._current))
            self._halting.add_done_callback(cast(App, self.app).watch)
            self._current = None
        cast(App, self.app).parts.health.phase = phase
        if self._halting:
            await asyncio.wait([self._halting])

    async def leave(self) -> None:
        """Leave the group, so that the others need not wait for the session to end."""
        if self._thread._consumer is not None:
            await self._client().call(self._thread._consumer.stop())

    def ack(self, message: Message) -> bool:
        """Faust counts offsets one by one, and so cannot commit a slice or pass a gap."""
        message.acked = True
        self._unacked_messages.discard(message)
        for piece in cast(list[Slice], message.value):
            piece.acknowledge()
        return True

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust's watchdog goes by its own commits, and would report every partition as stalled."""

    @Service.task
    async def _collect_group_errors(self) -> None:
        """aiokafka stops trying to join until somebody takes its error, and Faust never does."""
        app = cast(App, self.app)
        try:
            while not self.should_stop:
                await self.sleep(1)
                if self._thread._consumer is not None and (error := await self._client().take_group_error()):
                    await group.refused(app.parts, error)
        except Exception as error:
            app.fail(error)

    def _client(self) -> Client:
        return Client(self._thread._ensure_consumer(), self._thread.thread_loop)

    async def _deliver(self, pieces: list[Slice]) -> None:
        """An event costs Faust about as much as Rasid spends on a whole article."""
        (topic, partition), offset, value = pieces[0].place, pieces[0].end - 1, cast(bytes, pieces)
        message = ConsumerMessage(topic, partition, offset, time.time(), 0, [], None, value, None, 0, 0)
        message.generation_id = self.app.consumer_generation_id
        await self.callback(message)

    @staticmethod
    async def _finish(flow: Flow, task: asyncio.Task[None]) -> None:
        task.cancel()
        await asyncio.wait([task])
        await flow.finish()


class Transport(driver.Transport):
    Consumer = Consumer


class SliceSchema(faust.Schema):  # type: ignore[type-arg]
    """Leaves slices as they are. With a codec, one bad record would end the agent."""

    def loads_key(self, app: Any, message: Message, **kwargs: Any) -> Any:
        return None

    def loads_value(self, app: Any, message: Message, **kwargs: Any) -> Any:
        return message.value


class App(faust.App):
    """A Faust app whose streams carry slices. `fail` is told of any error, and must end the process."""

    BootStrategy = BootStrategy
    leaving = False

    def __init__(self, parts: Parts, kafka_options: Mapping[str, Any], fail: Callable[[BaseException], None]) -> None:
        settings = parts.cluster.settings
        super().__init__(
            settings.group,
            TableManager=Tables,
            PartitionAssignor=Assignor,
            # Faust would take BROKER_URL, WEB_BIND and the like from the environment, over these.
            env_prefix="RASID_FAUST_",
            broker_session_timeout=settings.session_timeout,
            table_standby_replicas=0,
            topic_allow_declare=False,
            topic_disable_leader=True,
            web_enabled=False,
        )
        self.parts = parts
        self.kafka_options = kafka_options
        self.fail = fail
        self.finalize()
        self.transport = Transport(self.conf.broker_consumer, self)

    def watch(self, task: asyncio.Task[Any]) -> None:
        """A callback for a task that must not fail unseen."""
        if not task.cancelled() and (error := task.exception()):
            self.fail(error)

    async def crash(self, reason: BaseException) -> None:
        """Faust would go on to commit and stop its services, which can hang for good."""
        self.fail(reason)

    async def leave(self, *, finish: bool) -> None:
        """Leave the group; with `finish`, only after the slices in hand."""
        self.leaving = True
        consumer = cast(Consumer, self.consumer)
        if finish:
            await consumer.halt("stopping")
        await consumer.leave()

    def _create_directories(self) -> None:
        """Faust would make a data folder in the working directory, which may be read-only. Nothing is kept there."""
