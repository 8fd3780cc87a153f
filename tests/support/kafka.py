"""Real Apache Kafka brokers in KRaft mode on loopback, and confluent-kafka as a client independent of the worker's."""

import hashlib
import os
import re
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, closing, suppress
from functools import cache
from pathlib import Path

from confluent_kafka import Consumer, ConsumerGroupTopicPartitions, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource, NewTopic, OffsetSpec

from tests.support.tools import CACHE, program

POM = Path(__file__).with_name("kafka.pom.xml")
COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies"
JVM = [
    "-Xmx512m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
]
PROPERTIES = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    "auto.create.topics.enable": "false",
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "transaction.state.log.num.partitions": 1,
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    "log.cleaner.backoff.ms": 500,
    "log.cleaner.dedupe.buffer.size": 8 * 2**20,
    "log.segment.delete.delay.ms": 500,
    "log.index.size.max.bytes": 2**20,
    "num.network.threads": 2,
    "num.io.threads": 2,
}
# The config of a topic that the broker compacts within seconds, tombstones and all.
EAGER_COMPACTION = {"segment.ms": 1000, "min.cleanable.dirty.ratio": 0.01, "delete.retention.ms": 1000}


def wait_for(condition, what, timeout=120):
    """The first true result of `condition()`. The limit only ends a test that would hang."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@cache
def _java():
    """Java 25 or later, and its home."""
    for on_path in (True, False):
        java = program("java", on_path=on_path)
        said = subprocess.run([java, "-XshowSettings:properties", "-version"], capture_output=True, text=True).stderr
        version = re.search(r"java\.specification\.version = (\d+)", said)
        if version and int(version[1]) >= 25:
            return java, re.search(r"java\.home = (.+)", said)[1]
    raise RuntimeError(f"The tests need Java 25, and {java} says: {said}")


@cache
def _command():
    """The start of a command line that runs one of Kafka's classes."""
    java, home = _java()
    jars = CACHE / f"kafka-{hashlib.sha256(POM.read_bytes()).hexdigest()[:8]}"
    if not (jars / "complete").exists():
        command = [program("mvn"), "-q", "-B", "-f", POM, COPY_JARS, f"-DoutputDirectory={jars}"]
        subprocess.run(command, check=True, env=os.environ | {"JAVA_HOME": home})
        (jars / "complete").touch()
    return [java, *JVM, "-cp", f"{jars}/*"]


class Topics:
    """What tests do to the topics of a cluster, through its `admin` and with the client settings `_config`."""

    def create(self, topic, partitions=1, config=None):
        self.admin.create_topics([NewTopic(topic, partitions, config=config or {})])[topic].result()
        wait_for(lambda: self.partitions(topic), topic)

    def delete(self, *topics):
        for deletion in self.admin.delete_topics(list(topics)).values():
            deletion.result()
        wait_for(lambda: not set(topics) & self.topics(), "the topics to go")

    def delete_records(self, topic, offset):
        """Delete the first partition's records before an offset, as retention does."""
        for deletion in self.admin.delete_records([TopicPartition(topic, 0, offset)]).values():
            deletion.result()

    def configure(self, topic, config):
        entries = [ConfigEntry(k, str(v), incremental_operation=AlterConfigOpType.SET) for k, v in config.items()]
        resource = ConfigResource("topic", topic, incremental_configs=entries)
        self.admin.incremental_alter_configs([resource])[resource].result()
        wait_for(lambda: all(self.config(topic)[k] == str(v) for k, v in config.items()), "the new config")

    def config(self, topic):
        resource = ConfigResource("topic", topic)
        return {key: entry.value for key, entry in self.admin.describe_configs([resource])[resource].result().items()}

    def topics(self):
        return set(self.admin.list_topics(timeout=60).topics)

    def partitions(self, topic):
        found = self.admin.list_topics(timeout=60).topics.get(topic)
        return [TopicPartition(topic, number) for number in sorted(found.partitions)] if found else []

    def ends(self, topic):
        """The end offset of each partition."""
        asked = self.admin.list_offsets({each: OffsetSpec.latest() for each in self.partitions(topic)})
        return {each.partition: answer.result().offset for each, answer in asked.items()}

    def committed(self, group, topic):
        """The group's offset in each partition. The broker may take a moment to load the group."""

        def ask():
            with suppress(KafkaException):
                return consumer.committed(self.partitions(topic), timeout=60)

        with closing(Consumer(self._config | {"group.id": group, "enable.auto.commit": False})) as consumer:
            found = wait_for(ask, "the group's offsets")
        return {each.partition: max(each.offset, 0) for each in found}

    def commit(self, group, topic, offsets):
        """Move a stopped group's offsets, as `kafka-consumer-groups --reset-offsets` does."""
        request = ConsumerGroupTopicPartitions(group, [TopicPartition(topic, *each) for each in offsets.items()])

        self.committed(group, topic)

        def moved():
            # The broker refuses while the session of a worker that was killed lasts.
            with suppress(KafkaException):
                result = self.admin.alter_consumer_group_offsets([request])[group].result()
                return not any(each.error for each in result.topic_partitions)

        wait_for(moved, "the group to be empty")

    def producer(self, config=None):
        return Producer(self._config | {"enable.idempotence": True, "message.max.bytes": 2**26} | (config or {}))

    def send(self, topic, values, config=None, **options):
        """Write the values, spread in turn over the partitions, and return the (partition, offset) of each."""
        producer, count, reports = self.producer(config), len(self.partitions(topic)), {}
        for index, value in enumerate(values):
            report = lambda error, message, index=index: reports.update({index: (error, message)})  # noqa: E731
            producer.produce(topic, value, on_delivery=report, **{"partition": index % count} | options)
            if index % 5000 == 4999:
                producer.flush()
        producer.flush()
        assert not (errors := [error for error, _ in reports.values() if error]), errors[0]
        return [(message.partition(), message.offset()) for _, (_, message) in sorted(reports.items())]

    def read(self, topic, partition=None):
        """Yield every record now in a topic, in each partition's order."""
        config = {"group.id": "reader", "enable.auto.commit": False, "enable.partition.eof": True}
        consumer = Consumer(self._config | config | {"fetch.wait.max.ms": 10, "fetch.queue.backoff.ms": 10})
        unfinished = {each.partition for each in self.partitions(topic) if partition in (None, each.partition)}
        try:
            consumer.assign([TopicPartition(topic, number, -2) for number in unfinished])
            while unfinished:
                for message in consumer.consume(1000, 0.05):
                    if not message.error():
                        yield message
                    elif message.error().name() == "_PARTITION_EOF":
                        unfinished.discard(message.partition())
        finally:
            consumer.close()


class Kafka(Topics):
    """One broker with its data in `folder`; a context manager.

    `listeners` maps the names of further listeners to their protocols, and `ports` gives each one's port.
    """

    def __init__(self, folder, properties=None, listeners=None):
        protocols = {"PLAINTEXT": "PLAINTEXT", "CONTROLLER": "PLAINTEXT", **(listeners or {})}
        self.folder = Path(folder)
        self.ports = {name: free_port() for name in protocols}
        self.address = f"127.0.0.1:{self.ports['PLAINTEXT']}"
        self._properties = PROPERTIES | {
            "log.dirs": self.folder / "data",
            "listeners": ",".join(f"{name}://127.0.0.1:{port}" for name, port in self.ports.items()),
            "listener.security.protocol.map": ",".join(f"{name}:{kind}" for name, kind in protocols.items()),
            "controller.quorum.voters": f"1@127.0.0.1:{self.ports['CONTROLLER']}",
            **(properties or {}),
        }
        self._file = self.folder / "server.properties"
        self._config = {"bootstrap.servers": self.address, "log_level": 0, "reconnect.backoff.max.ms": 300}

    def __enter__(self):
        self.format()
        try:
            self.start()
        except BaseException:
            self.stop(signal.SIGKILL)
            raise
        return self

    def __exit__(self, *_):
        self.stop(signal.SIGKILL)

    def format(self, properties=None):
        """Write the broker's settings, with these besides, and make its data folder. None leaves Kafka's default."""
        self.folder.mkdir(parents=True, exist_ok=True)
        chosen = self._properties | (properties or {})
        self._file.write_text("".join(f"{key}={value}\n" for key, value in chosen.items() if value is not None))
        formatting = ["kafka.tools.StorageTool", "format", "-t", "cmFzaWQtdGVzdC1rYWZrYQ", "-c", self._file]
        subprocess.run([*_command(), *formatting], check=True, stdout=subprocess.DEVNULL)

    def start(self):
        self.launch()
        self.await_answer()

    def launch(self):
        with (self.folder / "kafka.log").open("ab") as output:
            self.process = subprocess.Popen([*_command(), "kafka.Kafka", self._file], stdout=output, stderr=output)

    def await_answer(self):
        self.admin = AdminClient(self._config)

        def answers():
            assert self.process.poll() is None, (self.folder / "kafka.log").read_text()
            try:
                return self.admin.list_topics(timeout=1).brokers
            except KafkaException:
                return False

        wait_for(answers, "the broker")

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        self.process.wait()


class ThreeBrokers(Topics):
    """Three brokers that are the controllers too, with three replicas of everything; a context manager.

    They keep Kafka's defaults for creating topics unasked, for the shortest session and for noticing a dead broker.
    """

    def __init__(self, folder):
        self.brokers = {number: Kafka(Path(folder) / str(number)) for number in (1, 2, 3)}
        self.address = ",".join(broker.address for broker in self.brokers.values())
        self._config = self.brokers[1]._config | {"bootstrap.servers": self.address}

    def __enter__(self):
        voters = ",".join(f"{number}@127.0.0.1:{each.ports['CONTROLLER']}" for number, each in self.brokers.items())
        shared = {
            "controller.quorum.voters": voters,
            "default.replication.factor": 3,
            "offsets.topic.replication.factor": 3,
            "transaction.state.log.replication.factor": 3,
            "min.insync.replicas": 2,
            "auto.create.topics.enable": None,
            "group.min.session.timeout.ms": None,
        }
        for number, broker in self.brokers.items():
            broker.format(shared | {"node.id": number})
        with ExitStack() as stack:
            for broker in self.brokers.values():
                broker.launch()
                stack.push(broker)
            self.restore()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def restore(self):
        """Start the brokers that are down, and wait until every replica is in sync."""
        for broker in self.brokers.values():
            if broker.process.poll() is not None:
                broker.launch()
        for broker in self.brokers.values():
            broker.await_answer()
        self.reconnect()

        def in_sync():
            seen = self.admin.list_topics(timeout=60)
            partitions = [each for topic in seen.topics.values() for each in topic.partitions.values()]
            return len(seen.brokers) == 3 and all(len(each.isrs) == 3 for each in partitions)

        wait_for(in_sync, "the replicas")

    def reconnect(self):
        """An admin client can wait without end for a broker that is down."""
        self.admin = AdminClient(self._config)

    def leader(self, topic, partition):
        return self.brokers[self.admin.list_topics(timeout=60).topics[topic].partitions[partition].leader]

    def coordinator(self, group):
        return self.brokers[self.admin.describe_consumer_groups([group])[group].result().coordinator.id]
