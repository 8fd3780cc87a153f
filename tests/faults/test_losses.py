"""Records that Kafka loses or deletes: what can be scored is, and the rest is counted."""

import signal
import time

import pytest

from rasid.kafka.batches import split
from tests.faults.test_inputs import handle_all, ids, named, news
from tests.support.kafka import wait_for

pytestmark = pytest.mark.kafka


def test_deleted_records_are_counted_although_the_groups_offsets_have_expired_too(deploy, kafka):
    deployment = deploy()
    deployment.send(news(10))
    handle_all(deployment).stop()
    deployment.send(news(70, "lost") + news(10, "b"))
    kafka.delete_records(deployment.input, 80)
    kafka.admin.delete_consumer_groups([deployment.group])[deployment.group].result()
    worker = handle_all(deployment)
    assert ids(deployment) == named(a=10, b=10)
    assert worker.metric("rasid_lost_records_total", topic=deployment.input) == 70


def test_what_was_deleted_before_a_deployment_began_is_not_counted(deploy, kafka):
    deployment = deploy()
    deployment.send(news(20))
    kafka.delete_records(deployment.input, 15)
    assert handle_all(deployment).metric("rasid_lost_records_total") == 0


def cut_back(kafka, topic, offset):
    """What a broker that lost the end of its log has on its disk. It must be stopped."""
    folder = kafka.folder / "data" / f"{topic}-0"
    [segment] = folder.glob("*.log")
    segment.write_bytes(b"".join(each for each in split(segment.read_bytes()) if int.from_bytes(each[:8]) < offset))
    for derived in (*folder.glob("*index"), *folder.glob("*.snapshot")):
        derived.unlink()


def test_records_that_take_the_offsets_of_lost_ones_are_scored(deploy, kafka):
    """Each log is cut back by 20 records and grows by 40 before its worker looks. Their timestamps tell nothing."""
    stamp, runs = int(time.time() * 1000), {}
    for case in ("stopped", "frozen", "internal"):
        deployment = deploy(partitions=1, session_timeout=60)
        kafka.send(deployment.input, news(80), timestamp=stamp)
        worker = handle_all(deployment)
        kafka.send(deployment.input, news(20, "b"), timestamp=stamp)
        deployment.settle()
        worker.stop() if case == "stopped" else worker.process.send_signal(signal.SIGSTOP)
        runs[case] = deployment, worker
    kafka.stop(signal.SIGKILL)
    for case, (deployment, _) in runs.items():
        cut_back(kafka, deployment.topic("measurements") if case == "internal" else deployment.input, 80)
    kafka.start()
    for case, (deployment, worker) in runs.items():
        kafka.send(deployment.input, news(40, "c"), timestamp=stamp)
        worker.process.send_signal(signal.SIGCONT)
        if case == "stopped":
            worker = handle_all(deployment)
        wait_for(lambda deployment=deployment: len(ids(deployment)) >= 140, f"the verdicts of the case {case}", 60)
        assert ids(deployment) == named(a=80, b=20, c=40)
        assert worker.metric("rasid_log_truncations_total") == 1
