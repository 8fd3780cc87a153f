"""Reads Rasid's topics into the store. It joins no group: how far it has read is kept with the rows."""

import logging
import re
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Collection, Iterable
from contextlib import closing
from typing import Any

import msgspec
from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    KafkaError,
    KafkaException,
    Message,
    TopicCollection,
    TopicPartition,
)

from rasid.console import decisions
from rasid.console.cases import decode_incident
from rasid.console.store import Store
from rasid.errors import RasidError
from rasid.kafka.cluster import Cluster
from rasid.records import SourceHealth

# In seconds: between looks at the cluster, between commits while records flow, and between removals of old rows.
LOOK_EVERY, _COMMIT_EVERY, _EXPIRE_EVERY = 5, 1, 600
ANSWER_SECONDS = 5
_POLL_RECORDS, _POLL_SECONDS = 1000, 0.05
_ERRORS_KEPT = 10
# What differs between two reports of one fault, which is logged once.
_TIMING = re.compile(r" \(after \d+ms.*")
_decode_health = msgspec.json.Decoder(SourceHealth).decode
log = logging.getLogger(__name__)


def new_consumer(cluster: Cluster, queue_kb: int, options: dict[str, Any]) -> Consumer:
    """A consumer for assigned partitions, which holds about `queue_kb` of unread records."""
    return Consumer(
        cluster.options
        | {
            "group.id": cluster.settings.group,
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "auto.offset.reset": "earliest",
            "fetch.wait.max.ms": 100,
            "fetch.queue.backoff.ms": 10,
            "queued.max.messages.kbytes": queue_kb,
            # These count compressed bytes, which grow about tenfold.
            "fetch.max.bytes": 2**20,
            "max.partition.fetch.bytes": 2**18,
        }
        | options
    )


class Follower:
    """`trouble`, `missing` and `reading` are those of a `Backend`.

    With a `retention`, in seconds, the database is one that lasts: older verdicts go, and the topics' ids are checked.
    """

    def __init__(self, cluster: Cluster, store: Store, topics: Collection[str], retention: float | None = None) -> None:
        self._lasting = retention is not None
        self.trouble: str | None = None
        self.missing: list[str] = []
        self.reading = True
        self._cluster, self._names, self._store = cluster, cluster.names, store
        self._topics, self._retention = topics, retention
        self._oldest = time.time() - retention if retention else 0.0
        self._ids: dict[str, str] = {}
        self._assigned: set[tuple[str, int]] = set()
        self._unfinished: set[tuple[str, int]] = set()
        self._read: dict[tuple[str, int], int] = {}
        self._committed = dict(store.offsets())
        self._progress = threading.Condition()

    def follow(self, stop: threading.Event) -> None:
        """Read until `stop` is set. While Kafka or the disk fails, say why and try again."""
        while not stop.is_set():
            try:
                for _ in self._rounds():
                    if stop.is_set():
                        break
            except Exception as error:  # If this thread ended, the pages would grow old without a word.
                expected = isinstance(error, RasidError | sqlite3.Error)
                cause = str(error) if isinstance(error, RasidError) else f"cannot write the database: {error!r}"
                if cause != self.trouble:
                    log.warning("%s; trying again", cause, exc_info=not expected)
                self.trouble = cause
                stop.wait(1)

    def read_to_end(self) -> None:
        """Read all that the topics hold now."""
        for _ in self._rounds():
            if not self.reading:
                return

    def wait_for(self, ends: Iterable[TopicPartition], seconds: float) -> None:
        """Wait until the database holds all before these offsets, or the time is up."""
        wanted = [((each.topic, each.partition), each.offset) for each in ends]
        with self._progress:
            self._progress.wait_for(
                lambda: all(self._committed.get(k, ("", 0))[1] >= end for k, end in wanted), seconds
            )

    def _rounds(self) -> Iterable[None]:
        """Read and commit, yielding now and then."""
        self._store.rollback()
        self._assigned, self._unfinished, self._read = set(), set(), {}
        errors = deque[KafkaError](maxlen=_ERRORS_KEPT)
        next_look = next_commit = next_expiry = 0.0
        with closing(new_consumer(self._cluster, 8_000, {"error_cb": errors.append})) as consumer:
            try:
                while True:
                    now = time.monotonic()
                    if now >= next_look:
                        self._commit()
                        self._look(consumer)
                        self.trouble, next_look = None, now + LOOK_EVERY
                    messages = consumer.consume(_POLL_RECORDS, _POLL_SECONDS)
                    for message in messages:
                        self._take(message)
                    ended = self.reading and not self._unfinished
                    if ended or not messages or self._store.is_full or now >= next_commit:
                        self._commit()
                        next_commit = time.monotonic() + _COMMIT_EVERY
                    if self._retention and (ended or now >= next_expiry):
                        self._commit()
                        self._oldest, next_expiry = time.time() - self._retention, now + _EXPIRE_EVERY
                        self._store.expire(self._oldest)
                    if ended:
                        self.reading = False
                    yield
            except KafkaException as error:
                consumer.poll(0)  # It hands over the connections' errors, which name a wrong password or certificate.
                causes = [
                    each.str() for each in (error.args[0], *errors) if each.code() != KafkaError._ALL_BROKERS_DOWN
                ]
                cause = _TIMING.sub("", causes[-1] if causes else "no broker is up")
                raise RasidError(f"no answer from Kafka at {self._cluster.settings.brokers}: {cause}") from None

    def _look(self, consumer: Consumer) -> None:
        """Start on the partitions that are new. If a topic was made again, start again on all."""
        found = {name: consumer.list_topics(name, ANSWER_SECONDS).topics[name] for name in self._topics}
        present = [name for name, topic in found.items() if not topic.error]
        self.missing = [name for name in found if name not in present]
        self._ids = self._identify(present) if present and self._lasting else dict.fromkeys(present, "")
        if any(
            name not in self._topics or self._ids.get(name, id) != id for (name, _), (id, _) in self._committed.items()
        ):
            log.warning("the topics are not those that the database was made from; reading them from the start")
            self._store.empty()
            consumer.unassign()
            self._committed, self._assigned, self._unfinished, self.reading = {}, set(), set(), True
        places = {(name, number) for name in self._ids for number in found[name].partitions}
        if new := sorted(places - self._assigned):
            starts = [self._committed[place][1] if place in self._committed else OFFSET_BEGINNING for place in new]
            consumer.incremental_assign([TopicPartition(*place, at) for place, at in zip(new, starts, strict=True)])
            self._assigned.update(new)
            self._unfinished.update(new)

    def _identify(self, topics: list[str]) -> dict[str, str]:
        asked = self._cluster.admin.describe_topics(TopicCollection(topics), request_timeout=ANSWER_SECONDS)
        return {name: str(answer.result().topic_id) for name, answer in asked.items()}

    def _take(self, message: Message) -> None:
        topic, partition, offset = message.topic() or "", message.partition() or 0, message.offset() or 0
        if error := message.error():
            if error.code() == KafkaError._PARTITION_EOF:
                self._unfinished.discard((topic, partition))
            elif error.code() == KafkaError.TOPIC_AUTHORIZATION_FAILED:
                raise RasidError(f"the ACLs do not allow Read on the topic {topic}")
            return
        self._read[topic, partition] = offset + 1
        value, when, names, store = message.value() or b"", message.timestamp()[1] / 1000, self._names, self._store
        try:
            if topic == names.verdicts:
                if when >= self._oldest:
                    store.add_verdict(value, when)
            elif topic == names.incidents:
                store.add_incident(decode_incident(value), when)
            elif topic == names.sources:
                store.add_health((message.key() or b"").decode(), _decode_health(value) if value else None, when)
            else:
                headers: dict[str, Any] = dict(message.headers() or ())
                key = b"%b:%b" % (headers.get("rasid.partition") or b"", headers.get("rasid.offset") or b"")
                store.add_decision(decisions.decode(value), key.decode(), when)
        except (msgspec.DecodeError, UnicodeDecodeError) as fault:
            log.warning("skipped %s[%d] at %d, which this version cannot read: %s", topic, partition, offset, fault)

    def _commit(self) -> None:
        if self._read:
            offsets = {place: (self._ids[place[0]], offset) for place, offset in self._read.items()}
            self._store.commit(offsets)
            self._read = {}
            with self._progress:
                self._committed |= offsets
                self._progress.notify_all()
