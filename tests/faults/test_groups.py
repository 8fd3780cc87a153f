"""Who may share a group or a prefix, and inputs that do not exist yet."""

from contextlib import closing
from functools import partial

import pytest
from confluent_kafka import Consumer

from rasid.kafka.cluster import Cluster
from rasid.kafka.settings import WorkerSettings
from rasid.worker.pipeline import faust_overrides
from tests.faults.test_inputs import handle_all, ids, named, news
from tests.support.kafka import wait_for
from tests.support.workers import Forked

pytestmark = pytest.mark.kafka


def as_0_1_0():
    faust_overrides.GROUP_PROTOCOL = "faust"


def test_a_worker_stands_by_ready_until_those_of_the_earlier_format_have_left(deploy):
    deployment = deploy(stuck_after=2)
    old = deployment.start(partial(Forked, prepare=as_0_1_0)).ready()
    new = deployment.start(Forked).ready()
    deployment.send(news(20))
    deployment.settle()
    assert (new.metric("rasid_waiting_for_older_workers"), new.metric("rasid_input_records_total")) == (1, 0)
    cluster = Cluster(WorkerSettings.load(**deployment.settings))
    assert cluster.has_older_workers()
    assert old.stop() == 0
    deployment.send(news(20, "b"))
    deployment.settle()
    assert ids(deployment) == named(a=20, b=20)
    assert (new.metric("rasid_waiting_for_older_workers"), cluster.has_older_workers()) == (0, False)


def test_a_group_that_another_program_uses_is_refused(deploy, kafka):
    deployment = deploy()
    with closing(Consumer({"bootstrap.servers": kafka.address, "group.id": deployment.group})) as other:
        other.subscribe([deployment.input])
        wait_for(lambda: other.poll(0.1) or other.assignment(), "the other program")
        assert "another program uses the consumer group" in deployment.start(Forked).failure()


def test_a_second_group_on_the_same_prefix_is_refused_before_it_reads(deploy):
    deployment = deploy()
    deployment.send(news(20))
    handle_all(deployment)
    assert f"holds the state of the group {deployment.group}," in deployment.start(Forked, group="second").failure()
    assert sum(deployment.kafka.ends(deployment.topic("measurements")).values()) == 20


def test_a_session_that_the_broker_refuses_is_named_as_the_cause(deploy):
    """The tests' broker takes any session that the setting allows, so the worker asks for less than it says."""
    assert "session_timeout" in deploy().start(partial(Forked, prepare=halve_the_session), session_timeout=1).failure()


def halve_the_session():
    stock = faust_overrides.AIOKafkaConsumer
    faust_overrides.AIOKafkaConsumer = lambda **options: stock(**options | {"session_timeout_ms": 500})


def test_a_missing_input_is_waited_for_and_named_while_the_others_go_on(deploy, kafka):
    deployment = deploy()
    late = deployment.topic("late")
    deployment.send(news(20))
    worker = handle_all(deployment, inputs=f"{deployment.input},{late}")
    assert (ids(deployment), late in kafka.topics()) == (named(a=20), False)
    assert worker.metric("rasid_missing_input") == worker.metric("rasid_missing_input", topic=late) == 1
    assert [event["topic"] for event in worker.events() if event["level"] != "info"] == [late]
    kafka.create(late, 3)
    kafka.send(late, news(20, "b"))
    deployment.settle(deployment.input, late)
    assert ids(deployment) == named(a=20, b=20)
    worker.until(lambda: worker.metric("rasid_missing_input") == 0, "the metric")
