"""What a worker refuses to start on."""

import socket

import pytest
from confluent_kafka import ConsumerGroupTopicPartitions, TopicPartition

from rasid.errors import RasidError
from rasid.intake.limits import MAX_RECORD_BYTES
from rasid.kafka import cluster as cluster_module
from rasid.kafka.cluster import Cluster
from rasid.kafka.settings import WorkerSettings
from tests.support.kafka import free_port
from tests.support.workers import Forked

pytestmark = pytest.mark.kafka
COMPACT = {"cleanup.policy": "compact"}


def prepare(deployment, **settings):
    return Cluster(WorkerSettings.load(**deployment.settings | settings)).prepare()


@pytest.mark.parametrize(
    ("topics", "message"),
    [
        ({"measurements": (2, {}), "changelog": (8, COMPACT)}, "has 2 partitions and .*changelog has 8"),
        ({"measurements": (3, {})}, "the setting partitions is 2, but .* has 3"),
        ({"measurements": (2, {}), "changelog": (2, {})}, "cleanup.policy=delete, so retention would delete"),
        (
            {"measurements": (2, {}), "changelog": (2, {"cleanup.policy": "compact,delete"})},
            "set cleanup.policy=compact",
        ),
        ({"measurements": (2, COMPACT)}, "measurements has cleanup.policy=compact"),
        ({"flagged": (1, COMPACT)}, "flagged has cleanup.policy=compact"),
        ({"verdicts": (1, {"max.message.bytes": "100000"})}, "max.message.bytes=100000"),
        ({"changelog": (2, COMPACT)}, "make or delete them together"),
    ],
)
def test_topics_that_would_lose_data_are_refused(topics, message, deploy, kafka):
    deployment = deploy()
    for name, (partitions, config) in topics.items():
        kafka.create(deployment.topic(name), partitions, config)
    with pytest.raises(RasidError, match=message):
        prepare(deployment)


def test_the_worker_ends_with_the_cause(deploy, kafka):
    deployment = deploy()
    kafka.create(deployment.topic("measurements"), 2)
    kafka.create(deployment.topic("changelog"), 2)
    assert "set cleanup.policy=compact" in deployment.start(Forked).failure()


def test_topics_made_in_advance_set_the_number_of_partitions(deploy, kafka):
    deployment = deploy(input_partitions=None)
    kafka.create(deployment.topic("measurements"), 5)
    assert prepare(deployment, partitions=None)[deployment.topic("changelog")].partitions == 5
    assert not kafka.partitions(deployment.input), "an input is the crawler's to make"


@pytest.mark.parametrize("limit", [2 * 2**20, 30 * 2**20])
def test_the_dead_letter_topic_is_made_to_take_what_the_input_takes_and_the_headers(limit, deploy, kafka):
    deployment = deploy()
    kafka.configure(deployment.input, {"max.message.bytes": limit})
    assert prepare(deployment)[deployment.topic("dead-letters")].max_bytes > max(limit, MAX_RECORD_BYTES) + 10_000


def test_a_setting_that_the_broker_refuses_is_left_out(deploy, kafka, monkeypatch):
    *_, least = cluster_module.COMPACTED_CONFIGS
    monkeypatch.setattr(cluster_module, "COMPACTED_CONFIGS", [least | {"segment.bytes": "1"}, least])
    deployment = deploy()
    assert prepare(deployment)[deployment.topic("changelog")].cleanup == "compact"


def test_the_id_of_a_topic_is_written_as_0_1_0_committed_it(deploy, kafka):
    deployment = deploy()
    deployment.send([b"{"])
    deployment.start(Forked)
    deployment.settle()
    request = ConsumerGroupTopicPartitions(deployment.group, [TopicPartition(deployment.input, 0)])
    [committed] = kafka.admin.list_consumer_group_offsets([request])[deployment.group].result().topic_partitions
    described = Cluster(WorkerSettings.load(**deployment.settings)).describe([deployment.input])
    assert committed.metadata.split(" ")[0] == str(described[deployment.input].topic_id)


def test_no_broker_is_named_as_the_cause(monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0)
    with pytest.raises(RasidError, match=r"cannot reach Kafka at 127.0.0.1.*refused"):
        Cluster(WorkerSettings.load(brokers=f"127.0.0.1:{free_port()}")).connect()


def test_a_web_port_in_use_is_named_as_the_cause(deploy):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "set web_host or web_port" in deploy().start(Forked, web_port=taken.getsockname()[1]).failure()
