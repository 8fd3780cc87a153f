"""One assignment of partitions, from recovery to the last commit."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Collection

from aiokafka import OffsetAndMetadata, TopicPartition
from aiokafka.errors import CommitFailedError, OffsetOutOfRangeError

from rasid.errors import RasidError
from rasid.kafka.client import Client
from rasid.worker.monitoring.lag import Lag
from rasid.worker.pipeline import outputs
from rasid.worker.pipeline.parts import Parts
from rasid.worker.pipeline.positions import Positions
from rasid.worker.pipeline.slices import Cursor, Slice

COMMIT_SECONDS = 1
LAST_COMMIT_SECONDS = 5
# Each stored position is a record that recovery must read until it is compacted, so they are rare.
POSITION_SECONDS = 10
# The health of at most so many sources is written so often. It bounds the cost however many sources there are.
REPORT_SOURCES, REPORT_SECONDS = 400, 2
# A round costs about as much as twenty articles, however few it has, so rounds start at least this far apart.
ROUND_SECONDS = 0.025
# How long a worker waits for its partitions to start before it reports on those that have.
START_SECONDS = 10
log = logging.getLogger(__name__)


class Flow:
    """Each stage works in rounds: fetch, hand a slice of each partition to its agent, wait until they are acknowledged.

    So a partition has one slice in hand at most, nothing waits in a queue, and a stage never holds up the other. A
    partition that must find its place first does so on its own, and holds up no other.
    """

    def __init__(
        self,
        parts: Parts,
        client: Client,
        deliver: Callable[[list[Slice]], Awaitable[None]],
        assigned: Collection[TopicPartition],
    ) -> None:
        self._parts = parts
        self._client = client
        self._deliver = deliver
        self._assigned = assigned
        self._names = parts.cluster.names
        self._inputs = [place for place in assigned if place.topic in self._names.inputs]
        self._internal = [place for place in assigned if place.topic == self._names.measurements]
        self._cursors: dict[TopicPartition, Cursor] = {}
        self._reading: set[TopicPartition] = set()
        self._committed: dict[TopicPartition, OffsetAndMetadata] = {}
        self._rounds: set[asyncio.Task[None]] = set()
        self._tasks = asyncio.TaskGroup()
        self._positions = Positions(parts, client)
        self._lag = Lag(self._cursors, parts.metrics, parts.health)

    async def run(self) -> None:
        """Recover, and then handle records until cancelled. Rounds that have begun go on: see `finish`."""
        await self._client.pause(self._assigned)
        await self._recover()
        async with self._tasks as tasks:
            if starts := [tasks.create_task(self._start(place)) for place in (*self._inputs, *self._internal)]:
                await asyncio.wait(starts, timeout=START_SECONDS)
            log.info(
                "running", extra={"input_partitions": len(self._inputs), "internal_partitions": len(self._internal)}
            )
            tasks.create_task(self._pump(self._inputs))
            tasks.create_task(self._pump(self._internal))
            tasks.create_task(self._lag.follow(self._client, self._names.inputs))
            tasks.create_task(self._store_positions())
            tasks.create_task(self._report_sources())
            while True:
                await self._commit()
                await asyncio.sleep(COMMIT_SECONDS)

    async def finish(self) -> None:
        """After `run` was cancelled, see the last rounds through and commit them."""
        await asyncio.gather(*self._rounds)
        try:
            async with asyncio.timeout(LAST_COMMIT_SECONDS):
                await self._commit()
                await self._positions.store(self._cursors)
                await self._report()
        except TimeoutError:
            log.warning("the last offsets were not committed; their records will be read again and skipped")

    async def _recover(self) -> None:
        parts, started = self._parts, time.monotonic()
        partitions = {place.partition for place in self._internal}
        if partitions != {place.partition for place in self._assigned if place.topic == self._names.changelog}:
            raise RasidError(
                f"{self._names.measurements} and {self._names.changelog} no longer have the same partitions"
            )
        parts.health.expect("recovery", "recovery has made no progress")
        try:
            self._watch_sources()
            await parts.store.recover(self._client, partitions)
            self._watch_sources()
        finally:
            parts.health.done("recovery")
        parts.metrics.recovery.set(time.monotonic() - started)

    def _watch_sources(self) -> None:
        self._parts.sources.watch({partition: shard.judge for partition, shard in self._parts.store.shards.items()})

    async def _start(self, place: TopicPartition, out_of_range: bool = False) -> None:
        health, key = self._parts.health, ("start", place)
        health.expect(key, f"{place.topic}[{place.partition}] has not been available")
        try:
            await self._client.pause([place])
            self._cursors[place] = await self._positions.start(place, self._cursors.get(place), out_of_range)
        finally:
            health.done(key)
        self._reading.add(place)

    def _start_again(self, place: TopicPartition, out_of_range: bool = False) -> None:
        self._reading.discard(place)
        self._tasks.create_task(self._start(place, out_of_range))

    async def _pump(self, places: list[TopicPartition]) -> None:
        while places:
            started = time.monotonic()
            if reading := [place for place in places if place in self._reading]:
                seconds = 1 if len(reading) == len(places) else 0.1
                if pieces := await self._fetch(reading, seconds):
                    work = asyncio.create_task(self._round(pieces))
                    self._rounds.add(work)
                    work.add_done_callback(self._rounds.discard)
                    await asyncio.shield(work)
            await asyncio.sleep(started + ROUND_SECONDS - time.monotonic())

    async def _fetch(self, places: list[TopicPartition], seconds: float) -> list[Slice]:
        """The next slices that really follow their cursors."""
        try:
            fetched = await self._client.fetch(places, seconds)
        except OffsetOutOfRangeError as error:
            for place in error.args[0]:
                self._start_again(place, out_of_range=True)
            return []
        pieces: list[Slice] = []
        ids: dict[str, str | None] = {}
        for place, (records, end, epoch) in fetched.items():
            cursor = self._cursors[place]
            if end == cursor.offset:
                continue
            # Asked after the fetch: if the topic and its log are still the same now, the records came from them.
            if place.topic not in ids:
                ids[place.topic] = await self._client.topic_id(place)
            if ids[place.topic] != cursor.topic_id or (
                epoch != cursor.epoch and await self._positions.truncation(place, cursor)
            ):
                self._start_again(place)
            else:
                pieces.append(Slice(place, cursor, records, end, epoch))
        return pieces

    async def _round(self, pieces: list[Slice]) -> None:
        await self._deliver(pieces)
        for piece in pieces:
            await piece.handled
            self._lag.handled(piece)
            # Each of Faust's agents holds on to its last event.
            piece.records = []

    async def _commit(self, *, always: bool = False) -> bool:
        """Commit the cursors that moved, or `always` all. False if the group has given the partitions away."""
        offsets = {place: OffsetAndMetadata(each.offset, each.metadata) for place, each in self._cursors.items()}
        if news := {
            place: offset for place, offset in offsets.items() if always or self._committed.get(place) != offset
        }:
            try:
                await self._client.commit(news)
            except CommitFailedError:
                log.debug("commit refused; a rebalance follows")
                return False
            self._committed.update(news)
        return True

    async def _store_positions(self) -> None:
        while True:
            moved = await self._positions.store(self._cursors)
            await asyncio.sleep(POSITION_SECONDS if moved else COMMIT_SECONDS)

    async def _report_sources(self) -> None:
        while True:
            await asyncio.sleep(REPORT_SECONDS)
            await self._report()

    async def _report(self) -> None:
        """Write the health of sources that changed, if the group confirms that they are still this worker's.

        A worker that was frozen would otherwise write old values over those of the next.
        """
        parts, asked = self._parts, time.monotonic()
        shards = [shard for shard in parts.store.shards.values() if shard.unreported]
        if not parts.writer.writes(self._names.sources):
            for shard in shards:
                shard.unreported.take(None, kept=())
        elif shards:
            is_owner = self._cursors and await self._commit(always=True)
            if not is_owner or time.monotonic() - asked > parts.cluster.settings.session_timeout / 2:
                return
            share = max(REPORT_SOURCES // len(shards), 1)
            records = []
            for shard in shards:
                records += outputs.healths(shard.judge, shard.unreported.take(share, shard.judge.sources()))
            await parts.writer.write_keyed({self._names.sources: records})
        for shard in shards:
            shard.unreported.done()
