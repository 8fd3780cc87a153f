"""A worker is never alive and idle without saying so, and recovery never hangs."""

import signal
from random import Random

import pytest
from confluent_kafka.admin import NewPartitions

from rasid import sample
from rasid.kafka import changelog
from rasid.policy import Policy
from tests.faults import oracle
from tests.faults.saboteur import saboteur
from tests.support.kafka import EAGER_COMPACTION, wait_for
from tests.support.workers import Forked

pytestmark = pytest.mark.kafka
RECORDS = list(sample.records())


def test_an_idle_worker_is_healthy_and_a_stuck_one_is_not_and_commits_nothing(deploy, kafka, tmp_path):
    deployment = deploy(partitions=1, stuck_after=5)
    deployment.variables["SABOTAGE"] = str(tmp_path / "orders")
    worker = deployment.start(saboteur).ready()
    caught_up = lambda: worker.metric("rasid_caught_up_timestamp_seconds", topic=deployment.topic("measurements"))  # noqa: E731
    start = caught_up()
    worker.until(lambda: caught_up() > start + 6, "more than stuck_after to pass")
    assert worker.get("/healthz")[0] == 200

    (tmp_path / "orders").write_text("hang judge")
    deployment.send(RECORDS)
    worker.until(lambda: worker.get("/healthz")[0] == 503, "the worker to be unhealthy")
    assert "measurements[0] has had lag and no progress" in worker.get("/healthz")[1]
    assert (worker.get("/readyz")[0], worker.metric("rasid_healthy")) == (503, 0)
    assert worker.metric("rasid_lag_records") == len(RECORDS)
    assert kafka.committed(deployment.group, deployment.topic("measurements")) == {0: 0}
    sent = min(message.timestamp()[1] for message in kafka.read(deployment.input)) / 1000
    assert caught_up() < sent + 1, "so that no source looks silent"

    assert worker.stop() == 0
    deployment.start(Forked)
    deployment.settle()
    oracle.check(deployment, Policy())


def test_a_worker_says_when_the_broker_hangs_and_goes_on_when_it_is_back(deploy, kafka):
    deployment = deploy(session_timeout=2, stuck_after=4)
    worker = deployment.start(Forked).ready()
    deployment.send(RECORDS[:600])
    kafka.process.send_signal(signal.SIGSTOP)
    try:
        worker.until(lambda: worker.get("/healthz")[0] == worker.get("/readyz")[0] == 503, "the worker to notice")
    finally:
        kafka.process.send_signal(signal.SIGCONT)
    deployment.send(RECORDS[600:])
    deployment.settle()
    worker.ready()
    oracle.check(deployment, Policy())


def test_recovery_ends_although_compaction_has_removed_the_changelogs_last_records(deploy, kafka):
    deployment, rng = deploy(partitions=1), Random(0)
    topic = deployment.topic("changelog")
    deployment.send({"source": "a", "text": sample.article(rng, "sport")} for _ in range(500))
    worker = deployment.start(Forked)
    deployment.settle()
    worker.stop()
    # As if a worker had been killed in the middle of its tombstones.
    [(key, _)] = changelog.split("journal", 1, "", 1, b"long gone")[1]
    kafka.send(topic, [None], key=key)
    # Aborted writes roll the segment, so that it is compacted, and leave no record behind themselves.
    kafka.configure(topic, EAGER_COMPACTION)
    aborter = kafka.producer({"transactional.id": deployment.group})
    aborter.init_transactions()

    def tail_is_gone():
        aborter.begin_transaction()
        aborter.produce(topic, None, key=key)
        aborter.flush()
        aborter.abort_transaction()
        return key not in {message.key() for message in kafka.read(topic)}

    wait_for(tail_is_gone, "the tombstone to go")
    assert deployment.start(Forked).ready().metric("rasid_source_records", source="a") == 500


def test_partitions_added_to_both_internal_topics_are_refused(deploy, kafka):
    deployment = deploy()
    deployment.send(RECORDS[:30])
    worker = deployment.start(Forked)
    deployment.settle()
    worker.stop()
    topics = [deployment.topic("measurements"), deployment.topic("changelog")]
    for growth in kafka.admin.create_partitions([NewPartitions(topic, 3) for topic in topics]).values():
        growth.result()
    wait_for(lambda: all(len(kafka.partitions(topic)) == 3 for topic in topics), "the partitions")
    assert "there were 2 partitions, and now there are 3" in deployment.start(Forked, partitions=3).failure()
