"""The console beside a running deployment."""

import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from pathlib import Path

import msgspec
from confluent_kafka import Consumer, KafkaException, TopicPartition

from rasid.console import database
from rasid.console.decisions import Dismissal, Signature
from rasid.console.follower import Follower, new_consumer
from rasid.console.queries import Queries
from rasid.console.store import Store
from rasid.control import corrections
from rasid.control.remote import Remote, connected
from rasid.errors import RasidError
from rasid.intake.limits import BadRecord
from rasid.kafka.cluster import Cluster
from rasid.records import Article, Correction, Position, Receipt

# In seconds: for a worker's answer, for the database to show it, and for an article's text.
_WORKER_PATIENCE, _DATABASE_PATIENCE, _TEXT_PATIENCE = 15, 5, 1.5
_TEXTS_KEPT = 8
# A fetch at the end of one partition holds up the next text until the broker answers it.
_PROMPT = {"fetch.wait.max.ms": 10}


class Deployment:
    """A `Backend`. Corrections take the commands' path, but go ahead of unread input, as with `--now`."""

    is_archive = False

    def __init__(self, cluster: Cluster, path: Path, follower: Follower, inputs: Consumer) -> None:
        self.database = path
        self._cluster, self._follower, self._inputs = cluster, follower, inputs
        self._readers = {topic: cluster.settings.reader(topic) for topic in cluster.names.inputs}
        self._fetching = threading.Lock()
        self._cached = lru_cache(_TEXTS_KEPT)(self._fetch)

    @property
    def trouble(self) -> str | None:
        return self._follower.trouble

    @property
    def missing(self) -> list[str]:
        return self._follower.missing

    @property
    def reading(self) -> bool:
        return self._follower.reading

    def correct(self, correction: Correction, user: str | None) -> Receipt | None:
        with self._connected() as remote:
            place, receipt = corrections.send(remote, correction, _WORKER_PATIENCE)
            if not correction.dry_run:
                self._conclude(remote, correction.source, f"{place.partition}:{place.offset}", user)
            return receipt

    def dismiss(self, dismissal: Dismissal, user: str | None) -> None:
        with self._connected() as remote:
            self._record(remote, dismissal)
            self._conclude(remote, dismissal.source, dismissal.key, user)

    def article(self, place: Position) -> Article | None:
        if self.trouble or place.topic not in self._readers:
            return None
        try:
            return self._cached(place)
        except KafkaException, TimeoutError, BadRecord:
            return None

    @contextmanager
    def _connected(self) -> Iterator[Remote]:
        if self.trouble:
            raise RasidError(f"nothing was sent: {self.trouble}")
        with connected(self._cluster) as remote:
            yield remote

    def _record(self, remote: Remote, record: Dismissal | Signature) -> None:
        place = remote.place_of(self._cluster.names.decisions, record.source)
        remote.send(place, record.source.encode(), msgspec.json.encode(record))

    def _conclude(self, remote: Remote, source: str, key: str, user: str | None) -> None:
        """Sign a decision and wait to see it. It is made by now, so a failure here must not look like its own."""
        names = self._cluster.names
        with suppress(RasidError, KafkaException):
            if user:
                self._record(remote, Signature(key, source, user))
        with suppress(RasidError, KafkaException):
            topics = {names.decisions, names.incidents, names.sources} - set(self.missing)
            places = [remote.place_of(topic, source) for topic in topics]
            spans = [(place, *remote.span(place)) for place in places]
            ends = [TopicPartition(place.topic, place.partition, end) for place, start, end in spans if end > start]
            self._follower.wait_for(ends, _DATABASE_PATIENCE)

    def _fetch(self, place: Position) -> Article | None:
        deadline = time.monotonic() + _TEXT_PATIENCE
        with self._fetching:
            self._inputs.list_topics(place.topic, _TEXT_PATIENCE)  # Unasked, the client takes half a second over this.
            self._inputs.assign([TopicPartition(place.topic, place.partition, place.offset)])
            try:
                message = self._inputs.poll(max(deadline - time.monotonic(), 0))
            finally:
                self._inputs.unassign()
        if message is None:
            raise TimeoutError
        if message.error() or message.offset() != place.offset:
            return None
        return self._readers[place.topic].read(message.value(), place)


@contextmanager
def following(cluster: Cluster, path: Path | None, retention: float | None) -> Iterator[Deployment]:
    """Keep a database up to date with a deployment's topics, from a thread of its own."""
    names, stop = cluster.names, threading.Event()
    with database.writing(path) as (path, connection), closing(new_consumer(cluster, 1_000, _PROMPT)) as inputs:
        topics = names.incidents, names.sources, names.decisions, names.verdicts
        follower = Follower(cluster, Store(connection), topics, retention)
        thread = threading.Thread(target=follower.follow, args=(stop,), name="follower")
        thread.start()
        try:
            yield Deployment(cluster, path, follower, inputs)
        finally:
            stop.set()
            thread.join()


@contextmanager
def snapshot(cluster: Cluster, needed: str) -> Iterator[Queries]:
    """What the topics of sources and incidents hold now, for a command to list. The one that is `needed` must exist."""
    cluster.connect()
    names = cluster.names
    with database.writing(None) as (_, connection):
        follower = Follower(cluster, Store(connection), {names.incidents, names.sources})
        follower.read_to_end()
        if needed in follower.missing:
            raise RasidError(
                f"the topic {needed} does not exist, or the ACLs hide it: "
                "no worker of this version has run with these settings"
            )
        yield Queries(connection)
