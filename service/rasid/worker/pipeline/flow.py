"""One assignment of partitions, from recovery to the last commit: where each is read from, and when."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass

from aiokafka import OffsetAndMetadata, TopicPartition
from aiokafka.errors import CommitFailedError, OffsetOutOfRangeError, UnknownTopicOrPartitionError

from rasid.errors import RasidError
from rasid.kafka.client import Client, patiently
from rasid.kafka.cluster import Cluster
from rasid.worker.monitoring.health import Health
from rasid.worker.monitoring.lag import Lag
from rasid.worker.monitoring.metrics import Metrics
from rasid.worker.monitoring.source_metrics import SourceMetrics
from rasid.worker.pipeline.slices import Cursor, Slice
from rasid.worker.state.store import Store

COMMIT_SECONDS = 1
LAST_COMMIT_SECONDS = 5
# A round costs about as much as twenty articles, however few it has, so rounds start at least this far apart.
ROUND_SECONDS = 0.025
log = logging.getLogger(__name__)


@dataclass
class Parts:
    """What outlives an assignment. `recipe` is a digest of the settings by which records are read."""

    cluster: Cluster
    recipe: str
    store: Store
    metrics: Metrics
    sources: SourceMetrics
    health: Health


class Flow:
    """Each stage works in rounds: fetch, hand a slice of each partition to its agent, wait until all are acknowledged.

    So a partition has one slice in hand at most, nothing waits in a queue, and a stage never holds up the other.
    """

    def __init__(
        self,
        parts: Parts,
        client: Client,
        committed: Callable[[Collection[TopicPartition]], Awaitable[dict[TopicPartition, OffsetAndMetadata]]],
        deliver: Callable[[Slice], Awaitable[None]],
        assigned: Collection[TopicPartition],
    ) -> None:
        self._parts = parts
        self._client = client
        self._read_committed = committed
        self._deliver = deliver
        self._assigned = assigned
        self._names = parts.cluster.names
        self._inputs = [place for place in assigned if place.topic in self._names.inputs]
        self._internal = [place for place in assigned if place.topic == self._names.measurements]
        self._cursors: dict[TopicPartition, Cursor] = {}
        self._committed: dict[TopicPartition, OffsetAndMetadata] = {}
        self._rounds: set[asyncio.Task[None]] = set()
        self._lag = Lag(self._cursors, parts.metrics, parts.health)

    async def run(self) -> None:
        """Recover, and then handle records until cancelled. Rounds that have begun go on: see `finish`."""
        await self._client.pause(self._assigned)
        await self._recover()
        await self._place_inputs(self._inputs)
        log.info("running", extra={"input_partitions": len(self._inputs), "internal_partitions": len(self._internal)})
        async with asyncio.TaskGroup() as tasks:
            for places in filter(None, (self._inputs, self._internal)):
                tasks.create_task(self._pump(places))
            tasks.create_task(self._lag.follow(self._client))
            while True:
                await self._commit()
                await asyncio.sleep(COMMIT_SECONDS)

    async def finish(self) -> None:
        """After `run` was cancelled, see the last rounds through and commit them."""
        await asyncio.gather(*self._rounds)
        try:
            await asyncio.wait_for(self._commit(), LAST_COMMIT_SECONDS)
        except TimeoutError:
            log.warning("the last offsets were not committed; their records will be read again and skipped")

    async def _recover(self) -> None:
        parts, started = self._parts, time.monotonic()
        partitions = {place.partition for place in self._internal}
        if partitions != {place.partition for place in self._assigned if place.topic == self._names.changelog}:
            raise RasidError(
                f"{self._names.measurements} and {self._names.changelog} no longer have the same partitions"
            )
        parts.health.phase = "recovering"
        parts.health.expect("recovery", "recovery has made no progress")
        try:
            parts.store.keep_only(partitions)
            self._watch_sources()
            await parts.store.recover(self._client, partitions)
            self._watch_sources()
        finally:
            parts.health.done("recovery")
        parts.metrics.recovery.set(time.monotonic() - started)
        for place in self._internal:
            # The state says where to go on. The committed offset only shows the lag to other tools.
            await self._place(place, Cursor(parts.store.shards[place.partition].offset))

    def _watch_sources(self) -> None:
        self._parts.sources.watch({partition: shard.judge for partition, shard in self._parts.store.shards.items()})

    async def _place_inputs(self, places: Collection[TopicPartition]) -> None:
        topics, recipe = {place.topic for place in places}, self._parts.recipe
        while len(ids := await self._identify(topics)) < len(topics):
            log.warning("an input topic does not exist", extra={"topic": min(topics - ids.keys())})
            await asyncio.sleep(1)
        committed = await self._read_committed(places)
        for place in places:
            last = committed.get(place)
            cursor = Cursor.resume(last.offset, last.metadata or "", ids[place.topic], recipe) if last else None
            if cursor is None:
                beginning = await self._client.beginning(place)
                cursor = Cursor(beginning, beginning, ids[place.topic], recipe)
            await self._place(place, cursor)

    async def _place(self, place: TopicPartition, cursor: Cursor) -> None:
        self._cursors[place] = cursor
        await self._client.read_from(place, cursor.offset)

    async def _identify(self, topics: Collection[str]) -> dict[str, str]:
        return await patiently(lambda: asyncio.to_thread(self._parts.cluster.identify, topics)) if topics else {}

    async def _pump(self, places: list[TopicPartition]) -> None:
        while True:
            started, astray = time.monotonic(), []
            try:
                fetched = await self._client.fetch(places, 1)
            except OffsetOutOfRangeError as error:
                fetched, astray = {}, list(error.args[0])
            # Asked after the fetch: if a topic is still the same one now, the records came from it.
            replaced = await self._replaced(places) if places is self._inputs else []
            pieces = [
                Slice(place, self._cursors[place], end, records)
                for place, (records, end) in fetched.items()
                if place not in replaced and end != self._cursors[place].offset
            ]
            if pieces:
                work = asyncio.create_task(self._round(pieces))
                self._rounds.add(work)
                work.add_done_callback(self._rounds.discard)
                await asyncio.shield(work)
            if replaced:
                log.warning("an input topic was deleted or made again", extra={"topic": replaced[0].topic})
                await self._place_inputs(replaced)
            for place in set(astray) - set(replaced):
                await self._find_again(place)
            await asyncio.sleep(started + ROUND_SECONDS - time.monotonic())

    async def _replaced(self, places: list[TopicPartition]) -> list[TopicPartition]:
        ids = await self._identify({place.topic for place in places})
        return [place for place in places if ids.get(place.topic) != self._cursors[place].topic_id]

    async def _round(self, pieces: list[Slice]) -> None:
        for piece in pieces:
            await self._deliver(piece)
        for piece in pieces:
            await piece.handled
            self._lag.handled(piece)

    async def _find_again(self, place: TopicPartition) -> None:
        """A cursor lies outside its partition: retention has overtaken it, or the log was cut back."""
        cursor, where = self._cursors[place], {"topic": place.topic, "partition": place.partition}
        beginning, end = await self._client.beginning(place), (await self._client.ends([place]))[place]
        if cursor.offset < beginning:
            self._parts.metrics.lost.labels(place.topic).inc(beginning - cursor.offset)
            log.error("retention deleted unread records", extra=where | {"records": beginning - cursor.offset})
            # The next slice then spans the gap.
            await self._client.read_from(place, beginning)
        elif cursor.offset <= end:
            await self._client.read_from(place, cursor.offset)
        elif place in self._internal:
            raise RasidError(
                f"{place.topic}[{place.partition}] ends at {end}, before the stored state's {cursor.offset}; "
                f"if it was made again, delete {self._names.changelog} too"
            )
        else:
            log.warning("an input partition was cut back; reading it again", extra=where)
            await self._place(place, Cursor(beginning, beginning, cursor.topic_id, cursor.recipe))

    async def _commit(self) -> None:
        offsets = {place: OffsetAndMetadata(each.offset, each.metadata) for place, each in self._cursors.items()}
        if news := {place: offset for place, offset in offsets.items() if self._committed.get(place) != offset}:
            try:
                await self._client.commit(news)
            except (CommitFailedError, UnknownTopicOrPartitionError) as error:
                log.debug("commit refused; a rebalance follows", extra={"error": type(error).__name__})
            else:
                self._committed.update(news)
