"""Asks the cluster whether it lets us in and what its topics are like, and creates Rasid's own topics."""

import logging
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing, suppress
from typing import Any

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, TopicCollection, TopicPartition
from confluent_kafka.admin import AclOperation, AdminClient, ConfigResource, ResourceType  # type: ignore[attr-defined]
from confluent_kafka.cimpl import NewTopic

from rasid.errors import RasidError
from rasid.kafka.changelog import FORMAT, Record
from rasid.kafka.connection import librdkafka_options
from rasid.kafka.settings import WorkerSettings
from rasid.kafka.topics import (
    BATCH_BYTES,
    COMPACTED_CONFIGS,
    DECISIONS_CONFIGS,
    DEFAULT_PARTITIONS,
    Config,
    Names,
    Topic,
    check,
    dead_letter_configs,
)

CONNECT_SECONDS = 15
REQUEST_SECONDS = 30
# After this long, an admin request is sent again by a new client. librdkafka keeps waiting for the broker that it
# chose first, even if that one is down for good.
ATTEMPT_SECONDS = 5
# The name of the group's protocol. Kafka admits no member with another, so workers of two formats never run together.
GROUP_PROTOCOL = f"rasid-{FORMAT}"
_FORBIDDEN = (KafkaError.TOPIC_AUTHORIZATION_FAILED, KafkaError.GROUP_AUTHORIZATION_FAILED)
_CONFIG_REFUSED = (KafkaError.POLICY_VIOLATION, KafkaError.INVALID_CONFIG, KafkaError.INVALID_REQUEST)
_PASSING = (
    KafkaError._TIMED_OUT,
    KafkaError._TRANSPORT,
    KafkaError.REQUEST_TIMED_OUT,
    KafkaError.NOT_CONTROLLER,
    KafkaError.LEADER_NOT_AVAILABLE,
    KafkaError.THROTTLING_QUOTA_EXCEEDED,
)
log = logging.getLogger(__name__)


class Refused(RasidError):
    """The brokers said no. `code` is Kafka's."""

    def __init__(self, action: str, error: KafkaError) -> None:
        super().__init__(
            f"cannot {action}: {'the ACLs do not allow it' if error.code() in _FORBIDDEN else error.str()}"
        )
        self.code = error.code()


class Cluster:
    """Every method blocks, and raises `RasidError` for what the user must put right."""

    def __init__(self, settings: WorkerSettings) -> None:
        self.settings = settings
        self.names = Names.of(settings)
        self.options = librdkafka_options(settings)
        self.admin = AdminClient(self.options)

    def connect(self) -> None:
        """Wait briefly for a broker, and name the cause if none lets us in."""
        errors: list[KafkaError] = []
        options: dict[str, Any] = {**self.options, "error_cb": errors.append}
        probe = AdminClient(options)
        deadline = time.monotonic() + CONNECT_SECONDS
        while True:
            try:
                probe.list_topics(self.names.measurements, timeout=1)
                return
            except KafkaException:
                probe.poll(0)
            if refusal := next(filter(None, map(self._refusal, errors)), None):
                raise RasidError(refusal)
            if time.monotonic() > deadline:
                causes = [error.str() for error in errors if error.code() != KafkaError._ALL_BROKERS_DOWN]
                raise RasidError(
                    f"cannot reach Kafka at {self.settings.brokers} with security_protocol {self.settings.protocol}: "
                    f"{causes[-1] if causes else 'no answer'}"
                )

    def prepare(self) -> dict[str, Topic]:
        """Create Rasid's own topics where they are missing, check them and our rights, and describe them.

        An input topic is never created. An optional topic that cannot be used is left out.
        """
        names = self.names
        inputs, found = self.describe(names.inputs), self.describe(names.written)
        if names.changelog in found and names.measurements not in found:
            raise RasidError(
                f"{names.changelog} exists but {names.measurements} does not; make or delete them together"
            )
        partitions = self.settings.partitions or DEFAULT_PARTITIONS
        for name in names.written:
            found[name] = found.get(name) or self.create(name, partitions, self._configs(name, inputs))
            partitions = len(found[names.measurements].partitions)
        _require(AclOperation.READ, [*inputs.values(), found[names.measurements], found[names.changelog]])
        _require(AclOperation.WRITE, found.values())
        for name in names.optional:
            try:
                topic = self.describe([name]).get(name) or self.create(name, partitions, self._configs(name, inputs))
                _require(AclOperation.WRITE, [topic])
                found[name] = topic
            except RasidError as error:
                log.warning("running without a topic of the console", extra={"topic": name, "error": str(error)})
        topics = {name: self._details(description) for name, description in found.items()}
        check(names, topics, self.settings.partitions)
        return topics

    def describe(self, names: Iterable[str]) -> dict[str, Any]:
        """librdkafka's description of each of these topics that exists."""
        return {name: description for name in names if (description := self._describe(name))}

    def create(self, name: str, partitions: int, configs: Sequence[Config] = ({},)) -> Any:
        """Create a topic, unless another worker just has, and describe it.

        It gets the broker's default replication, and the first of `configs` that the broker accepts.
        """
        topic = NewTopic(name, partitions, config=dict(configs[0]))
        try:
            self._ask(
                f"create the missing topic {name}",
                lambda: self.admin.create_topics([topic], request_timeout=ATTEMPT_SECONDS)[name],
                KafkaError.TOPIC_ALREADY_EXISTS,
            )
        except Refused as refusal:
            if refusal.code not in _CONFIG_REFUSED or len(configs) == 1:
                raise
            log.info("a topic setting was refused; trying with less", extra={"topic": name, "error": str(refusal)})
            return self.create(name, partitions, configs[1:])
        log.info("topic created", extra={"topic": name})
        deadline = time.monotonic() + REQUEST_SECONDS
        while not (description := self._describe(name)):
            if time.monotonic() > deadline:
                raise RasidError(f"the topic {name} was created, but the brokers do not list it")
            time.sleep(0.05)
        return description

    def has_older_workers(self) -> bool:
        """Whether the group is held by workers that store an earlier format. False if the brokers will not say."""
        group = self._group()
        return bool(group and group.members and group.partition_assignor not in ("", GROUP_PROTOCOL))

    def has_foreign_members(self) -> bool:
        """Whether the group is used by a program other than Rasid."""
        group = self._group()
        return bool(group and any(member.client_id != self.options["client.id"] for member in group.members))

    def scan(self, topic: str, partitions: Iterable[int]) -> Iterator[Record]:
        """The key and value of every record that is now in these partitions. The group is not joined."""
        unfinished = set(partitions)
        options = {"group.id": self.settings.group, "enable.auto.commit": False, "enable.partition.eof": True}
        memory = {"queued.max.messages.kbytes": 16 * 2**10, "fetch.queue.backoff.ms": 10}
        with closing(Consumer(self.options | options | memory | {"auto.offset.reset": "earliest"})) as consumer:
            consumer.assign([TopicPartition(topic, partition, OFFSET_BEGINNING) for partition in unfinished])
            while unfinished:
                if (message := consumer.poll(REQUEST_SECONDS)) is None:
                    raise RasidError(f"cannot read the topic {topic}: no answer")
                if (error := message.error()) is None:
                    yield message.key(), message.value()
                elif error.code() == KafkaError._PARTITION_EOF:
                    unfinished.discard(message.partition() or 0)
                elif error.code() in _FORBIDDEN:
                    raise Refused(f"read the topic {topic}", error)

    def _describe(self, name: str) -> Any:
        def request() -> Future[Any]:
            asked = self.admin.describe_topics(
                TopicCollection([name]), request_timeout=ATTEMPT_SECONDS, include_authorized_operations=True
            )
            return asked[name]

        return self._ask(f"describe the topic {name}", request, KafkaError.UNKNOWN_TOPIC_OR_PART)

    def _group(self) -> Any:
        name = self.settings.group
        with suppress(KafkaException):
            return self.admin.describe_consumer_groups([name], request_timeout=ATTEMPT_SECONDS)[name].result()
        return None

    def _configs(self, name: str, inputs: Collection[str]) -> Sequence[Config]:
        if name == self.names.dead_letters:
            limits = []
            for topic in inputs:
                with suppress(Refused):
                    limits.append(int(self._config(topic).get("max.message.bytes") or 0))
            return dead_letter_configs(limits)
        if name in (self.names.changelog, self.names.sources):
            return COMPACTED_CONFIGS
        return DECISIONS_CONFIGS if name == self.names.decisions else ({},)

    def _details(self, description: Any) -> Topic:
        try:
            config = self._config(description.name)
        except Refused as refusal:
            config = {}
            log.warning("a topic's settings are not checked", extra={"topic": description.name, "error": str(refusal)})
        limit = int(config.get("max.message.bytes") or BATCH_BYTES)
        return Topic(len(description.partitions), config.get("cleanup.policy"), limit)

    def _config(self, name: str) -> dict[str, str | None]:
        resource = ConfigResource(ResourceType.TOPIC, name)
        deadline = time.monotonic() + REQUEST_SECONDS
        while True:
            # The broker that answers may not know of a new topic yet.
            entries = self._ask(
                f"read the config of the topic {name}",
                lambda: self.admin.describe_configs([resource], request_timeout=ATTEMPT_SECONDS)[resource],
                KafkaError.UNKNOWN_TOPIC_OR_PART if time.monotonic() < deadline else None,
            )
            if entries is not None:
                return {key: entry.value for key, entry in entries.items()}
            time.sleep(0.05)

    def _ask(self, action: str, request: Callable[[], Future[Any]], tolerated: int | None = None) -> Any:
        """The result of an admin request, or None for the error code `tolerated`."""
        deadline = time.monotonic() + 2 * REQUEST_SECONDS
        while True:
            try:
                return request().result()
            except KafkaException as failure:
                error = failure.args[0]
            if error.code() == tolerated:
                return None
            if error.code() not in _PASSING:
                raise Refused(action, error)
            if time.monotonic() > deadline:
                raise RasidError(f"cannot {action}: {error.str()}")
            time.sleep(0.1)
            self.admin = AdminClient(self.options)

    def _refusal(self, error: KafkaError) -> str | None:
        """The cause, if waiting will not cure this error."""
        if error.code() == KafkaError._AUTHENTICATION:
            settings = self.settings
            return f"Kafka refused {settings.credentials} with {settings.sasl_mechanism}: {error.str()}"
        if error.code() != KafkaError._SSL and "SSL alert" not in error.str():
            return None
        if "certificate verify failed" in error.str():
            return (
                "the broker's certificate is not trusted, or is for another host name; "
                f"set tls_ca_file to the authority that signed it: {error.str()}"
            )
        return f"TLS with the broker failed; it may want a client certificate that it trusts: {error.str()}"


def _require(operation: AclOperation, descriptions: Iterable[Any]) -> None:
    """Refuse now what the broker would refuse only at the first flag or dead letter."""
    for topic in descriptions:
        if topic.authorized_operations is not None and operation not in topic.authorized_operations:
            raise RasidError(f"the ACLs do not allow {operation.name.title()} on the topic {topic.name}")
