"""The shards that this worker holds, and their recovery from the changelog."""

import asyncio
import logging
import time
from collections.abc import Collection

from aiokafka import TopicPartition

from rasid.errors import RasidError
from rasid.kafka.changelog import Contents
from rasid.kafka.client import Client
from rasid.policy import Policy
from rasid.worker.monitoring.health import Health
from rasid.worker.state.shard import Shard

log = logging.getLogger(__name__)


class Store:
    """`ends` gives the offset at which each shard's changelog ends if no other worker has written to it."""

    def __init__(self, topic: str, partitions: int, policy: Policy, health: Health) -> None:
        self.shards: dict[int, Shard] = {}
        self.ends: dict[int, int] = {}
        self._topic = topic
        self._partitions = partitions
        self._policy = policy
        self._health = health

    def keep_only(self, partitions: Collection[int]) -> None:
        self.shards = {partition: shard for partition, shard in self.shards.items() if partition in partitions}

    async def recover(self, client: Client, partitions: Collection[int]) -> None:
        """Hold these partitions, one recovered after another so that memory stays low. It may be cancelled."""
        places = [TopicPartition(self._topic, partition) for partition in sorted(partitions)]
        for place, end in sorted((await client.ends(places)).items()):
            partition = place.partition
            if partition in self.shards and self.ends[partition] == end:
                continue
            self.shards.pop(partition, None)
            started, shard = time.monotonic(), Shard(self._policy, self._partitions)
            try:
                contents, self.ends[partition] = await self._read(client, place, end)
                for _ in shard.restore(contents):
                    self._health.progress("recovery")
                    await asyncio.sleep(0)
            except RasidError as error:
                raise RasidError(f"cannot recover from {self._topic}[{partition}]: {error}") from None
            self.shards[partition] = shard
            details = {"partition": partition, "sources": len(shard.judge.sources())}
            log.debug("recovered", extra=details | {"seconds": round(time.monotonic() - started, 2)})

    async def _read(self, client: Client, place: TopicPartition, end: int) -> tuple[Contents, int]:
        """Go by the consumer's position, not by the last record, which compaction may have removed."""
        contents = Contents()
        position = await client.beginning(place) if end else 0
        if position < end:
            await client.read_from(place, position)
            while position < end:
                records, reached = (await client.fetch([place], 0.5))[place]
                for record in records:
                    contents.add(record.key, record.value)
                if reached > position:
                    position = reached
                    self._health.progress("recovery")
                if position >= end:
                    # A worker that has not heard of the rebalance may have replaced what compaction then took.
                    end = (await client.ends([place]))[place]
            await client.pause([place])
        return contents, position
