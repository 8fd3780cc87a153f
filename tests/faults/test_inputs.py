"""Input topics as they really are, and what operators do to them."""

import signal
import time
from random import Random

import pytest
from confluent_kafka.admin import NewPartitions

from rasid import sample
from rasid.policy import Policy
from tests.faults import oracle
from tests.support.kafka import EAGER_COMPACTION, wait_for
from tests.support.workers import Forked, encoded

pytestmark = pytest.mark.kafka
RNG = Random(0)


def news(count, name="a"):
    return encoded(
        {"id": f"{name}{n}", "source": f"source-{n % 3}", "text": sample.article(RNG, "sport", 300)}
        for n in range(count)
    )


def ids(deployment):
    return sorted(verdict["id"] for verdict in deployment.outputs("verdicts"))


def named(**counts):
    return sorted(f"{name}{n}" for name, count in counts.items() for n in range(count))


def handle_all(deployment, **settings):
    worker = deployment.start(Forked, **settings).ready()
    deployment.settle()
    return worker


def test_compressed_input_reaches_lag_0(deploy, kafka):
    deployment = deploy(input_partitions=2)
    for codec in ("gzip", "snappy", "lz4", "zstd"):
        kafka.send(deployment.input, news(200, codec), {"compression.type": codec})
    handle_all(deployment)
    assert oracle.check(deployment, Policy()) == (800, 0)


def test_aborted_records_are_not_scored_and_open_ones_wait(deploy, kafka):
    deployment = deploy(input_partitions=2, stuck_after=3)
    producer = kafka.producer({"transactional.id": deployment.group})
    producer.init_transactions()

    def begin(name):
        producer.begin_transaction()
        for number, value in enumerate(news(50, name)):
            producer.produce(deployment.input, value, partition=number % 2)
        producer.flush()

    for name in "abcd":
        begin(name)
        producer.commit_transaction() if name in "ac" else producer.abort_transaction()
    worker = handle_all(deployment)
    begin("e")
    seen = worker.metric("rasid_caught_up_timestamp_seconds", topic=deployment.input, partition="0")
    later = lambda: worker.metric("rasid_caught_up_timestamp_seconds", topic=deployment.input, partition="0")  # noqa: E731
    worker.until(lambda: later() > seen + 5, "more than stuck_after to pass")
    assert worker.get("/healthz")[0] == 200
    assert ids(deployment) == named(a=50, c=50)
    producer.commit_transaction()
    deployment.settle()
    assert ids(deployment) == named(a=50, c=50, e=50)


def test_compacted_input_reaches_lag_0(deploy, kafka):
    deployment = deploy(input_partitions=None)
    kafka.create(deployment.input, 1, {"cleanup.policy": "compact", **EAGER_COMPACTION})
    producer = kafka.producer()
    for number, value in enumerate(news(600)):
        producer.produce(deployment.input, value, key=str(number if number % 10 == 0 else "same"))
    producer.flush()

    def compacted():
        kafka.send(deployment.input, news(1), key=b"same")
        return sum(1 for _ in kafka.read(deployment.input)) < 200

    wait_for(compacted, "compaction")
    kafka.configure(deployment.input, {"min.compaction.lag.ms": 10**9})
    worker = handle_all(deployment)
    assert {f"a{n}" for n in range(0, 600, 10)} <= set(ids(deployment))
    assert worker.metric("rasid_input_records_total") == len(ids(deployment)) < 200
    assert worker.metric("rasid_lost_records_total") == 0


@pytest.mark.parametrize("worker_is", ["stopped", "running", "frozen"])
def test_the_records_of_a_topic_that_was_made_again_are_scored(worker_is, deploy, kafka):
    """The new topic has the old one's offsets and timestamps, and passes its end before a frozen worker looks."""
    deployment, stamp = deploy(session_timeout=30), int(time.time() * 1000)
    kafka.send(deployment.input, news(100), timestamp=stamp)
    worker = handle_all(deployment)
    if worker_is == "stopped":
        worker.stop()
    elif worker_is == "frozen":
        worker.process.send_signal(signal.SIGSTOP)
    kafka.delete(deployment.input)
    kafka.create(deployment.input)
    kafka.send(deployment.input, news(150, "b"), timestamp=stamp)
    worker.process.send_signal(signal.SIGCONT)
    if worker_is == "stopped":
        worker = deployment.start(Forked).ready()
    deployment.settle()
    assert ids(deployment) == named(a=100, b=150)
    assert worker.metric("rasid_source_records") == 250


def test_a_worker_waits_for_a_deleted_topic_to_come_back_with_other_partitions(deploy, kafka):
    deployment = deploy(input_partitions=3)
    deployment.send(news(90))
    worker = handle_all(deployment)
    kafka.delete(deployment.input)
    worker.until(lambda: worker.events("running")[-1]["input_partitions"] == 0, "the worker to notice")
    kafka.create(deployment.input, 2)
    deployment.send(news(90, "b"))
    deployment.settle()
    assert ids(deployment) == named(a=90, b=90)


def test_partitions_that_are_added_to_an_input_are_read(deploy, kafka):
    deployment = deploy()
    deployment.send(news(10))
    handle_all(deployment)
    kafka.admin.create_partitions([NewPartitions(deployment.input, 3)])[deployment.input].result()
    wait_for(lambda: len(kafka.partitions(deployment.input)) == 3, "the partitions")
    deployment.send(news(30, "b"))
    deployment.settle()
    assert ids(deployment) == named(a=10, b=30)


def test_after_a_rewind_what_was_applied_is_skipped_and_what_was_passed_over_is_scored(deploy, kafka):
    deployment = deploy()
    deployment.send(news(100))
    handle_all(deployment).stop()
    deployment.send(news(100, "b") + news(100, "c"))
    kafka.commit(deployment.group, deployment.input, {0: 200})
    handle_all(deployment).stop()
    assert ids(deployment) == named(a=100, c=100)
    kafka.commit(deployment.group, deployment.input, {0: 0})
    worker = handle_all(deployment)
    assert ids(deployment) == named(a=100, b=100, c=100)
    assert worker.metric("rasid_skipped_replays_total") == 200
    assert worker.metric("rasid_source_records") == 300


def test_a_rewind_scores_what_the_wrong_format_made_dead_letters(deploy, kafka):
    deployment = deploy()
    deployment.send(news(50))
    handle_all(deployment, format="news-please").stop()
    assert len(deployment.dead_letters()) == 50
    deployment.send(news(50, "b"))
    handle_all(deployment).stop()
    kafka.commit(deployment.group, deployment.input, {0: 0})
    handle_all(deployment)
    assert ids(deployment) == named(a=50, b=50)


def test_records_that_retention_took_first_are_counted(deploy, kafka):
    deployment = deploy()
    deployment.send(news(10))
    handle_all(deployment).stop()
    deployment.send(news(70, "lost") + news(10, "b"))
    kafka.delete_records(deployment.input, 80)
    worker = handle_all(deployment)
    assert ids(deployment) == named(a=10, b=10)
    assert worker.metric("rasid_lost_records_total", topic=deployment.input) == 70
    assert worker.events("retention deleted unread records")[0]["records"] == 70


def test_a_format_that_finds_no_text_is_pointed_out(deploy):
    deployment = deploy()
    deployment.send([{"source": "a", "maintext": sample.article(RNG, "sport")}] * 20)
    [warning] = handle_all(deployment).events("no text; is the format right?")
    assert "maintext" in warning["error"]


def test_each_input_has_its_own_format(deploy, kafka):
    deployment = deploy(input_partitions=3)
    other = deployment.topic("other")
    kafka.create(other, 5)
    deployment.send(news(30))
    kafka.send(other, encoded([{"url": "https://a.example/1", "maintext": sample.article(RNG, "sport")}]))
    deployment.start(Forked, inputs=f"{deployment.input},{other}:news-please:/feed")
    deployment.settle(deployment.input, other)
    assert [v["source"] for v in deployment.outputs("verdicts") if v["input"]["topic"] == other] == ["a.example/feed"]
    assert len(ids(deployment)) == 31
