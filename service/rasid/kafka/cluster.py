"""Asks the cluster about itself: whether it lets us in, and what its topics are like. Creates those that it lacks."""

import logging
import time
from collections.abc import Collection, Iterable, Mapping
from concurrent.futures import Future
from typing import Any

from confluent_kafka import KafkaError, KafkaException, TopicCollection
from confluent_kafka.admin import AclOperation, AdminClient, ConfigResource, ResourceType  # type: ignore[attr-defined]
from confluent_kafka.cimpl import NewTopic

from rasid.errors import RasidError
from rasid.kafka.connection import librdkafka_options
from rasid.kafka.settings import WorkerSettings
from rasid.kafka.topics import CHANGELOG_CONFIG, DEFAULT_PARTITIONS, Names, Topic, check

CONNECT_SECONDS = 15
REQUEST_SECONDS = 30
log = logging.getLogger(__name__)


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
        """Create the topics that are missing, check them all and our rights to them, and describe them."""
        names = self.names
        found = self.describe((*names.inputs, *names.written))
        if names.changelog in found and names.measurements not in found:
            raise RasidError(
                f"{names.changelog} exists but {names.measurements} does not; make or delete them together"
            )
        partitions = self.settings.partitions or DEFAULT_PARTITIONS
        for name in (*names.inputs, names.measurements):
            found[name] = found.get(name) or self.create(name, partitions)
        partitions = len(found[names.measurements].partitions)
        found[names.changelog] = found.get(names.changelog) or self.create(
            names.changelog, partitions, CHANGELOG_CONFIG
        )
        for name in names.outputs:
            config = self._room_for_inputs() if name == names.dead_letters and name not in found else {}
            found[name] = found.get(name) or self.create(name, partitions, config)

        self.require(found, AclOperation.READ, (*names.inputs, names.measurements, names.changelog))
        self.require(found, AclOperation.WRITE, names.written)
        self.require(found, AclOperation.DESCRIBE_CONFIGS, names.written)
        topics = {name: self._details(found[name]) for name in names.written}
        check(names, topics, self.settings.partitions)
        return topics

    def describe(self, names: Iterable[str]) -> dict[str, Any]:
        """librdkafka's description of each of these topics that exists."""
        asked = self.admin.describe_topics(
            TopicCollection(list(names)), request_timeout=REQUEST_SECONDS, include_authorized_operations=True
        )
        found = {
            name: answer(future, f"describe the topic {name}", KafkaError.UNKNOWN_TOPIC_OR_PART)
            for name, future in asked.items()
        }
        return {name: description for name, description in found.items() if description}

    def identify(self, names: Collection[str]) -> dict[str, str]:
        """The id of each of these topics that exists; one that is made again gets another. May raise `TimeoutError`."""
        ids = {}
        for name, future in self.admin.describe_topics(TopicCollection(list(names)), request_timeout=5).items():
            try:
                ids[name] = str(future.result().topic_id)
            except KafkaException as error:
                if error.args[0].code() == KafkaError.TOPIC_AUTHORIZATION_FAILED:
                    raise RasidError(f"the ACLs no longer allow Read on the topic {name}") from None
                if error.args[0].code() != KafkaError.UNKNOWN_TOPIC_OR_PART:
                    raise TimeoutError(error.args[0].str()) from None
        return ids

    def create(self, name: str, partitions: int, config: Mapping[str, str] | None = None) -> Any:
        """Create a topic with the broker's default replication, unless another worker just has, and describe it."""
        creation = self.admin.create_topics(
            [NewTopic(name, partitions, config=dict(config or {}))], request_timeout=REQUEST_SECONDS
        )
        answer(creation[name], f"create the missing topic {name}", KafkaError.TOPIC_ALREADY_EXISTS)
        log.info("topic created", extra={"topic": name})
        deadline = time.monotonic() + REQUEST_SECONDS
        while not (found := self.describe([name])):
            if time.monotonic() > deadline:
                raise RasidError(f"the topic {name} was created, but the brokers do not list it")
            time.sleep(0.05)
        return found[name]

    def require(self, found: Mapping[str, Any], operation: AclOperation, names: Iterable[str]) -> None:
        """Refuse now what the broker would refuse only at the first flag or dead letter."""
        for name in names:
            allowed = found[name].authorized_operations
            if allowed is not None and operation not in allowed:
                raise RasidError(f"the ACLs do not allow {operation.name.title().replace('_', '')} on the topic {name}")

    def _details(self, description: Any) -> Topic:
        config = self._config(description.name)
        return Topic(len(description.partitions), config["cleanup.policy"], int(config["max.message.bytes"]))

    def _config(self, name: str) -> dict[str, str]:
        resource = ConfigResource(ResourceType.TOPIC, name)
        deadline = time.monotonic() + REQUEST_SECONDS
        while True:
            # The broker that answers may not know of a new topic yet.
            pending = KafkaError.UNKNOWN_TOPIC_OR_PART if time.monotonic() < deadline else None
            future = self.admin.describe_configs([resource], request_timeout=REQUEST_SECONDS)[resource]
            if entries := answer(future, f"read the config of the topic {name}", pending):
                return {key: entry.value for key, entry in entries.items()}
            time.sleep(0.05)

    def _room_for_inputs(self) -> dict[str, str]:
        """The config of a topic that takes whatever the inputs take, as far as we may ask them."""
        limits = [
            int(self._config(name)["max.message.bytes"])
            for name, description in self.describe(self.names.inputs).items()
            if AclOperation.DESCRIBE_CONFIGS in (description.authorized_operations or ())
        ]
        return {"max.message.bytes": str(max(limits))} if max(limits, default=0) > 2**21 else {}

    def _refusal(self, error: KafkaError) -> str | None:
        """The cause, if waiting will not cure this error."""
        if error.code() == KafkaError._AUTHENTICATION:
            settings = self.settings
            return (
                f"Kafka refused the user name or password of {settings.sasl_username!r} "
                f"with {settings.sasl_mechanism}: {error.str()}"
            )
        if error.code() != KafkaError._SSL and "SSL alert" not in error.str():
            return None
        if "certificate verify failed" in error.str():
            return (
                "the broker's certificate is not trusted, or is for another host name; "
                f"set tls_ca_file to the authority that signed it: {error.str()}"
            )
        return f"TLS with the broker failed; it may want a client certificate that it trusts: {error.str()}"


def answer(future: "Future[Any]", action: str, tolerated: int | None = None) -> Any:
    """The result of an admin request, or None for the error code `tolerated`."""
    try:
        return future.result()
    except KafkaException as error:
        fault = error.args[0]
        if fault.code() == tolerated:
            return None
        forbidden = fault.code() in (KafkaError.TOPIC_AUTHORIZATION_FAILED, KafkaError.GROUP_AUTHORIZATION_FAILED)
        raise RasidError(f"cannot {action}: {'the ACLs do not allow it' if forbidden else fault.str()}") from None
