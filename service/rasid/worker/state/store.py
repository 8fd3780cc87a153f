"""The shards that this worker holds: their recovery, and all that is written to keep them."""

import asyncio
import logging
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

import msgspec
from aiokafka import TopicPartition

from rasid.engine import Measurer
from rasid.errors import RasidError
from rasid.kafka import changelog
from rasid.kafka.changelog import Contents, Record
from rasid.kafka.client import Client
from rasid.kafka.cluster import Cluster
from rasid.kafka.partitioning import partition_of
from rasid.records import Incident
from rasid.worker.monitoring.health import Health
from rasid.worker.monitoring.metrics import Metrics
from rasid.worker.pipeline import outputs
from rasid.worker.pipeline.writer import Writer
from rasid.worker.state.entries import Bookmark
from rasid.worker.state.shard import Outcome, Shard

log = logging.getLogger(__name__)


class Store:
    """`shards` go by the number of their partition."""

    def __init__(self, cluster: Cluster, measurer: Measurer, writer: Writer, metrics: Metrics, health: Health) -> None:
        self.shards: dict[int, Shard] = {}
        self._cluster = cluster
        self._names = cluster.names
        self._topic = cluster.names.changelog
        self._partitions = writer.partitions(self._topic)
        self._measurer = measurer
        self._writer = writer
        self._metrics = metrics
        self._health = health
        self._generation = -1
        self._ends: dict[int, int] = {}

    def keep_only(self, partitions: Collection[int], generation: int) -> None:
        """Take a new assignment. If this worker missed a generation of the group, another may have judged its part."""
        kept = partitions if generation == self._generation + 1 else ()
        self.shards = {partition: shard for partition, shard in self.shards.items() if partition in kept}
        self._generation = generation

    async def recover(self, client: Client, partitions: Collection[int]) -> None:
        """Hold these partitions, one recovered after another so that memory stays low. It may be cancelled."""
        for partition in sorted(set(partitions) - self.shards.keys()):
            await self._restore(partition, await self._read(client, TopicPartition(self._topic, partition)))

    async def reload(self, partition: int, bookmark: Bookmark) -> None:
        """Put a shard back as the changelog has it, at `bookmark`. The group's consumer may be busy rebalancing."""

        def read() -> Contents:
            contents = Contents()
            for record in self._cluster.scan(self._topic, [partition]):
                contents.add(*record)
            return contents

        await self._restore(partition, await asyncio.to_thread(read))
        if self.shards[partition].bookmark != bookmark:
            raise RasidError(f"another worker has written to {self._topic}[{partition}]")

    async def _restore(self, partition: int, contents: Contents) -> None:
        started, shard = time.monotonic(), Shard(self._cluster.settings.policy(), self._measurer, self._partitions)
        is_older = any(entry.format == 1 and entry.kind in ("journal", "checkpoint") for entry in contents.entries())
        history = await asyncio.to_thread(self._published_incidents, partition) if is_older else ()
        try:
            for _ in shard.restore(contents, history):
                self._health.progress("recovery")
                await asyncio.sleep(0)
        except RasidError as error:
            raise RasidError(f"cannot recover from {self._topic}[{partition}]: {error}") from None
        if await self.announce(partition, shard, shard.unpublished) or shard.has_format_1:
            await self.checkpoint(partition, shard)
        self.shards[partition] = shard
        details = {"partition": partition, "sources": len(shard.judge.sources())}
        log.debug("recovered", extra=details | {"seconds": round(time.monotonic() - started, 2)})

    async def announce(self, partition: int, shard: Shard, outcome: Outcome) -> bool:
        """Publish the incidents and receipts of an outcome that is in the journal, and say whether there were any."""
        if not (outcome.incidents or outcome.receipts):
            return False
        # Whoever waits for a receipt then finds the source's new health at once.
        corrected = {each.correction.source for each in outcome.receipts.values() if not each.correction.dry_run}
        shard.unreported.doubt(corrected)
        await self._writer.write_keyed(
            {
                self._names.incidents: outputs.keyed(outcome.incidents),
                self._names.decisions: outputs.decisions(partition, outcome.receipts),
                self._names.sources: outputs.healths(shard.judge, corrected),
            }
        )
        await self.keep(partition, shard.confirm(outcome))
        for incident in outcome.incidents:
            details = {"source": incident.source, "cause": incident.cause, "incident": incident.id}
            log.info(f"incident {incident.event}", extra=details)
        return True

    async def checkpoint(self, partition: int, shard: Shard) -> None:
        await self.keep(partition, shard.snapshots())
        await self.keep(partition, shard.checkpoint())
        await self.keep(partition, shard.sweep())
        self._metrics.checkpoints.inc()

    async def keep(self, partition: int, records: Iterable[Record]) -> None:
        """Write to the changelog. If its offsets have gone back, it was truncated, and the state is written anew."""
        written = await self._writer.write(self._topic, partition, self._counted(records))
        if written is None:
            return
        expected, self._ends[partition] = self._ends.get(partition, 0), written.stop
        if 0 <= written.start < expected and (shard := self.shards.get(partition)):
            log.error("the changelog has lost records; writing the state again", extra={"partition": partition})
            self._metrics.truncations.labels(self._topic).inc()
            shard.forget_stored()
            await self.checkpoint(partition, shard)

    def _counted(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            self._metrics.changelog_bytes.inc(len(record[1] or b""))
            yield record

    async def _read(self, client: Client, place: TopicPartition) -> Contents:
        """Read a partition of the changelog, and claim it for this group if no group has yet."""
        contents, group = Contents(), self._cluster.settings.group
        position = await client.beginning(place)
        position = await self._read_on(client, place, contents, position)
        if contents.group is None:
            await self.keep(place.partition, changelog.split("group", 0, group, self._partitions, b".")[1])
            position = await self._read_on(client, place, contents, position)
        if contents.group not in (None, group):
            raise RasidError(
                f"{place.topic} holds the state of the group {contents.group}, and this worker's group is {group}; "
                "each group needs a prefix of its own"
            )
        if contents.strays:
            where = {"topic": place.topic, "partition": place.partition, "records": contents.strays}
            log.warning("skipped records that Rasid did not write", extra=where)
        self._ends[place.partition] = position
        return contents

    async def _read_on(self, client: Client, place: TopicPartition, contents: Contents, position: int) -> int:
        """Go by the consumer's position, not by the last record, which compaction may have removed."""
        await client.read_from(place, position)
        # The end is asked for again: a worker that has not heard of the rebalance may have replaced what
        # compaction then took.
        while position < (end := (await client.ends([place]))[place]):
            while position < end:
                records, reached, _ = (await client.fetch([place], 0.5))[place]
                try:
                    for record in records:
                        contents.add(record.key, record.value)
                except RasidError as error:
                    raise RasidError(f"cannot recover from {place.topic}[{place.partition}]: {error}") from None
                if reached > position:
                    position = reached
                    self._health.progress("recovery")
        await client.pause([place])
        return position

    def _published_incidents(self, partition: int) -> list[Incident]:
        """The events of one partition's sources, as far as the ACLs and retention let us see them."""
        topic, events = self._names.incidents, []
        try:
            for key, value in self._cluster.scan(topic, range(self._writer.partitions(topic))):
                self._health.progress("recovery")
                if partition_of(key or b"", self._partitions) == partition:
                    with suppress(msgspec.DecodeError, UnicodeDecodeError):
                        events.append(msgspec.json.decode(value or b"", type=Incident))
        except RasidError as error:
            log.warning("an incident that the earlier version opened last may stay open", extra={"error": str(error)})
            return []
        return events
