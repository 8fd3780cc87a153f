"""What a worker refuses to start on."""

import socket

import pytest

from rasid.errors import RasidError
from rasid.kafka.cluster import Cluster
from rasid.kafka.settings import WorkerSettings
from rasid.worker import cluster as cluster_module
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
    assert kafka.partitions(deployment.input)


def test_the_dead_letter_topic_is_made_to_take_what_the_input_takes(deploy, kafka):
    deployment = deploy()
    kafka.configure(deployment.input, {"max.message.bytes": 10 * 2**20})
    assert prepare(deployment)[deployment.topic("dead-letters")].max_bytes == 10 * 2**20


def test_no_broker_is_named_as_the_cause(monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0)
    with pytest.raises(RasidError, match=r"cannot reach Kafka at 127.0.0.1.*refused"):
        Cluster(WorkerSettings.load(brokers=f"127.0.0.1:{free_port()}")).connect()


def test_a_web_port_in_use_is_named_as_the_cause(deploy):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "set web_host or web_port" in deploy().start(Forked, web_port=taken.getsockname()[1]).failure()
