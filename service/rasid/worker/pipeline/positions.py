"""Where each partition is read from, and what to do when its log is no longer what was read."""

import asyncio
import logging
from collections.abc import Mapping

from aiokafka import TopicPartition

from rasid.errors import RasidError
from rasid.kafka.batches import NO_EPOCH
from rasid.kafka.changelog import position_key
from rasid.kafka.client import Client
from rasid.worker.pipeline.parts import Parts
from rasid.worker.pipeline.slices import Cursor

MISSING_SECONDS = 1
log = logging.getLogger(__name__)


class Positions:
    """An input goes on from its committed offset, and an internal partition from its shard's bookmark.

    Kafka deletes a stopped group's offsets, by default just as it deletes the unread records. So the inputs' offsets
    are also kept in the changelog, to tell how many records were lost.
    """

    def __init__(self, parts: Parts, client: Client) -> None:
        self._parts = parts
        self._client = client
        self._names = parts.cluster.names
        self._partitions = parts.writer.partitions(self._names.changelog)
        self._stored: dict[TopicPartition, bytes] = {}
        self._scanning = asyncio.Lock()

    async def start(self, place: TopicPartition, cursor: Cursor | None, out_of_range: bool) -> Cursor:
        """Have the consumer read a partition, from `cursor` if that still holds. It waits for a missing topic.

        `out_of_range` tells that the broker has refused to fetch from the cursor.
        """
        while (topic_id := await self._client.topic_id(place)) is None:
            await asyncio.sleep(MISSING_SECONDS)
        if cursor and cursor.topic_id != topic_id:
            log.warning("a topic was made again; reading it from its start", extra={"topic": place.topic})
            cursor, out_of_range = None, False
        beginning = await self._client.beginning(place)
        cursor = cursor or await self._resume(place, topic_id, beginning)
        where = {"topic": place.topic, "partition": place.partition}
        if cursor.offset < beginning:
            self._parts.metrics.lost.labels(place.topic).inc(beginning - cursor.offset)
            log.error("retention deleted unread records", extra=where | {"records": beginning - cursor.offset})
        elif (last := await self.truncation(place, cursor)) or (
            out_of_range and await self._is_past_end(place, cursor)
        ):
            # Where epochs do not tell how far the log was cut back, all of it is read again. Replays are skipped.
            epoch, offset = last or (NO_EPOCH, beginning)
            self._parts.metrics.truncations.labels(place.topic).inc()
            details = {"records": cursor.offset - offset, "offset": offset}
            log.error("a partition lost records that were read; going back to where it differs", extra=where | details)
            cursor = Cursor(offset, min(cursor.since, offset), topic_id, cursor.recipe, epoch)
        # After a loss, the next slice spans the gap.
        await self._client.read_from(place, max(cursor.offset, beginning))
        return cursor

    async def truncation(self, place: TopicPartition, cursor: Cursor) -> tuple[int, int] | None:
        """If the log was cut back to before the cursor: the last epoch and the offset that still hold."""
        last = await self._client.epoch_end(place, cursor.epoch)
        return last if last and last[1] < cursor.offset else None

    async def store(self, cursors: Mapping[TopicPartition, Cursor]) -> bool:
        """Keep the inputs' offsets in the changelog, and say whether any had moved."""
        values = {place: f"{each.topic_id} {each.offset}".encode() for place, each in cursors.items()}
        moved = [
            place for place in values if place.topic in self._names.inputs and self._stored.get(place) != values[place]
        ]
        for place in moved:
            partition, key = self._home(place)
            await self._parts.writer.write(self._names.changelog, partition, [(key, values[place])])
            self._stored[place] = values[place]
        return bool(moved)

    async def _resume(self, place: TopicPartition, topic_id: str, beginning: int) -> Cursor:
        recipe = self._parts.recipe
        if place.topic == self._names.measurements:
            # The committed offset only shows the lag to other tools. Format 1 does not store the topic's id.
            mark = self._parts.store.shards[place.partition].bookmark
            if mark.topic_id in ("", topic_id):
                return Cursor(mark.offset, topic_id=topic_id, epoch=mark.epoch)
            return Cursor(0, topic_id=topic_id)
        if last := await self._client.committed(place):
            if cursor := Cursor.resume(last.offset, last.metadata, topic_id, recipe):
                return cursor
        elif beginning:
            async with self._scanning:
                stored_id, _, offset = (await asyncio.to_thread(self._stored_position, place)).partition(" ")
            if stored_id == topic_id and int(offset) < beginning:
                return Cursor(int(offset), beginning, topic_id, recipe)
        return Cursor(beginning, beginning, topic_id, recipe)

    async def _is_past_end(self, place: TopicPartition, cursor: Cursor) -> bool:
        return cursor.offset > (await self._client.ends([place]))[place]

    def _stored_position(self, place: TopicPartition) -> str:
        partition, wanted = self._home(place)
        found = b""
        try:
            for key, value in self._parts.cluster.scan(self._names.changelog, [partition]):
                if key == wanted:
                    found = value or b""
        except RasidError as error:
            log.warning("cannot tell whether unread records were deleted", extra={"error": str(error)})
        return found.decode()

    def _home(self, place: TopicPartition) -> tuple[int, bytes]:
        """The partition of the changelog, and the key, that keep an input partition's offset."""
        return place.partition % self._partitions, position_key(place.topic, place.partition, self._partitions)
