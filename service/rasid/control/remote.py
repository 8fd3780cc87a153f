"""What the commands do to a running deployment: send it articles or a correction, and see how far it has come."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, Producer, TopicPartition

from rasid.errors import RasidError
from rasid.intake.files import Line
from rasid.intake.limits import MAX_RECORD_BYTES
from rasid.kafka.cluster import REQUEST_SECONDS, Cluster
from rasid.kafka.partitioning import partition_of

_RECORD_FAULTS = (KafkaError.MSG_SIZE_TOO_LARGE, KafkaError.RECORD_LIST_TOO_LARGE)
_GROUP_MOVING = (
    KafkaError.NOT_COORDINATOR,
    KafkaError.COORDINATOR_LOAD_IN_PROGRESS,
    KafkaError.COORDINATOR_NOT_AVAILABLE,
)
ANY_PARTITION = -1


class Remote:
    """A producer, and a consumer that reads the group's offsets but never joins it."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self._producer = Producer(
            cluster.options
            | {
                "enable.idempotence": True,
                "message.max.bytes": MAX_RECORD_BYTES + 2**10,
                "message.timeout.ms": 2 * REQUEST_SECONDS * 1000,
                "queue.buffering.max.kbytes": 64 * 2**10,
                "batch.size": 2**18,
            }
        )
        self.consumer = Consumer(
            cluster.options
            | {
                "group.id": cluster.settings.group,
                "enable.auto.commit": False,
                "auto.offset.reset": "earliest",
                "fetch.wait.max.ms": 50,
            }
        )

    def partitions(self, topic: str) -> list[TopicPartition]:
        """A topic's partitions; none if it does not exist."""
        found = self.consumer.list_topics(topic, timeout=REQUEST_SECONDS).topics[topic]
        if found.error and found.error.code() == KafkaError.TOPIC_AUTHORIZATION_FAILED:
            raise RasidError(f"the ACLs do not allow Describe on the topic {topic}")
        return [TopicPartition(topic, number) for number in sorted(found.partitions)]

    def place_of(self, topic: str, source: str) -> TopicPartition:
        """The partition of one of Rasid's own topics that holds a source's records."""
        places = self.partitions(topic)
        if not places:
            raise RasidError(f"the topic {topic} does not exist: no worker has run with these settings")
        return places[partition_of(source.encode(), len(places))]

    def feed(self, topic: str, partition: int, lines: Iterable[Line], refused: Callable[[str], None]) -> int:
        """Send each line as a record, tell `refused` of those that are too large, and return how many were taken."""
        taken = 0
        failures: list[KafkaError] = []

        def delivered(place: str, error: KafkaError | None, _: Message | None) -> None:
            nonlocal taken
            if error is None:
                taken += 1
            elif error.code() in _RECORD_FAULTS:
                refused(f"{place}: not sent: larger than the max.message.bytes of {topic}")
            else:
                failures.append(error)

        try:
            for line in lines:
                if len(line.value) > MAX_RECORD_BYTES:
                    refused(f"{line.place}: not sent: larger than the limit of {MAX_RECORD_BYTES:,} bytes")
                    continue
                self._produce(topic, line.value, partition=partition, on_delivery=partial(delivered, line.place))
                if failures:
                    self._producer.purge()
                    break
        finally:
            self._flush()
        if failures:
            raise RasidError(f"cannot write to {topic}, after {taken:,} records: {failures[0].str()}")
        return taken

    def send(self, place: TopicPartition, key: bytes, value: bytes) -> int:
        """Write one record, and return its offset."""
        reports: list[tuple[KafkaError | None, Message]] = []
        report = lambda error, message: reports.append((error, message))  # noqa: E731
        self._produce(place.topic, value, key=key, partition=place.partition, on_delivery=report)
        self._flush()
        error, message = reports[0]
        if error is not None:
            raise RasidError(f"cannot write to {place.topic}: {error.str()}")
        return message.offset() or 0

    def span(self, place: TopicPartition) -> tuple[int, int]:
        """Where a partition begins and ends."""
        return self.consumer.get_watermark_offsets(place, timeout=REQUEST_SECONDS)

    def backlog(self, topics: Iterable[str]) -> Iterator[int]:
        """Again and again, how many of the records now in these topics the group has yet to commit, until none."""
        places = [place for topic in topics for place in self.partitions(topic)]
        spans = {(place.topic, place.partition): self.span(place) for place in places}
        while places:
            left = 0
            for place in self._committed(places):
                beginning, end = spans[place.topic, place.partition]
                left += max(end - max(place.offset, beginning), 0)
            if not left:
                return
            yield left
            time.sleep(0.1)

    def _committed(self, places: list[TopicPartition]) -> list[TopicPartition]:
        deadline = time.monotonic() + REQUEST_SECONDS
        while True:
            try:
                return self.consumer.committed(places, timeout=REQUEST_SECONDS)
            except KafkaException as error:
                if error.args[0].code() not in _GROUP_MOVING or time.monotonic() > deadline:
                    raise
                time.sleep(0.1)

    def _produce(self, topic: str, value: bytes, **options: Any) -> None:
        while True:
            self._producer.poll(0)
            try:
                return self._producer.produce(topic, value, **options)
            except BufferError:
                self._producer.poll(0.1)

    def _flush(self) -> None:
        """In short waits, so that Ctrl-C is heard."""
        while self._producer.flush(0.2):
            pass


@contextmanager
def connected(cluster: Cluster) -> Iterator[Remote]:
    """A remote whose every Kafka error becomes a `RasidError`."""
    cluster.connect()
    remote = Remote(cluster)
    try:
        yield remote
    except KafkaException as error:
        raise RasidError(f"Kafka at {cluster.settings.brokers}: {error.args[0].str()}") from None
    finally:
        remote.consumer.close()
