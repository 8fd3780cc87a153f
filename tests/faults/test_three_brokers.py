"""Brokers are killed, restarted and left down, in a seeded order and under load; then the oracle."""

import json
import signal
import time
from random import Random

import pytest

from rasid.policy import Policy
from tests.faults import oracle
from tests.faults.chaos import SEEDS, SMALL, Chaos, Load
from tests.support.kafka import ThreeBrokers, wait_for
from tests.support.workers import Deployment, Forked

pytestmark = [pytest.mark.kafka, pytest.mark.faults, pytest.mark.timeout(1200)]
RESUME_SECONDS = 45
RECORDS_PER_SECOND = 60


@pytest.fixture(scope="module")
def brokers(tmp_path_factory):
    with ThreeBrokers(tmp_path_factory.mktemp("brokers")) as cluster:
        yield cluster


@pytest.fixture
def kafka(brokers):
    brokers.restore()
    return brokers


class BrokerChaos(Chaos):
    """`outages` has the name and time of each end of a broker."""

    def __init__(self, deployment, rng):
        super().__init__(deployment, rng)
        self.outages = []
        self._partitions = deployment.settings["partitions"] + len(self.kafka.partitions(deployment.input))

    def faults(self):
        faults = [
            (self.kill_a_leader,),
            (self.kill_the_coordinator,),
            (self.rolling_restart,),
            (self.correct_and_stray,),
        ]
        self.rng.shuffle(faults)
        return [*faults, (self.leave_one_down,)]

    def kill_a_leader(self):
        topic = self.rng.choice([self.deployment.input, *map(self.deployment.topic, ("measurements", "changelog"))])
        self._end("leader", self.kafka.leader(topic, self.rng.randrange(2)), signal.SIGKILL)
        self.kafka.restore()

    def kill_the_coordinator(self):
        self._end("coordinator", self.kafka.coordinator(self.deployment.group), signal.SIGKILL)
        self.kafka.restore()

    def rolling_restart(self):
        for broker in self.rng.sample(list(self.kafka.brokers.values()), 3):
            self.outages.append(("restart", time.time()))
            broker.stop(signal.SIGTERM)
            self.kafka.restore()

    def leave_one_down(self):
        """A worker starts while the others still list the dead broker."""
        newcomer = lambda: self.workers.append(self.deployment.start(Forked))  # noqa: E731
        self._end("down", self.rng.choice(list(self.kafka.brokers.values())), signal.SIGKILL, newcomer)
        self.kafka.reconnect()
        self.terminate_one()

    def _end(self, name, broker, how, then=lambda: None):
        """The broker is down until the workers have caught up without it."""
        self.outages.append((name, time.time()))
        broker.stop(how)
        ended = time.time()
        then()

        def caught_up():
            samples = [each for worker in self.workers for each in worker.samples()]
            times = [each.value for each in samples if each.name == "rasid_caught_up_timestamp_seconds"]
            time.sleep(0.5)
            return len(times) == self._partitions and min(times) > ended + 1

        self._until(caught_up, "the workers to catch up")


def delays(deployment):
    """For each article, the Kafka times of its record and of its first verdict."""
    sent = {(each.partition(), each.offset()): each.timestamp()[1] for each in deployment.kafka.read(deployment.input)}
    for message in deployment.kafka.read(deployment.topic("verdicts")):
        position = json.loads(message.value())["input"]
        if start := sent.pop((position["partition"], position["offset"]), None):
            yield start / 1000, message.timestamp()[1] / 1000


@pytest.mark.parametrize("seed", SEEDS)
def test_verdicts_resume_and_nothing_is_lost(seed, kafka, tmp_path):
    rng = Random(seed)
    with Deployment(kafka, tmp_path, rng.choice([2, 3, 4]), partitions=3, **SMALL) as run:
        run.settings["inputs"] += ",misspelt"
        chaos, load = BrokerChaos(run, rng), Load(run, rng, RECORDS_PER_SECOND)
        chaos.run(load)
        records, repeats = oracle.check(run, Policy(**SMALL))
        assert "misspelt" not in kafka.topics()

        times, ends = list(delays(run)), [moment for _, moment in chaos.outages[1:]] + [time.time()]
        waits = [
            (name, max((judged - sent for sent, judged in times if moment - 1 <= sent < end), default=0))
            for (name, moment), end in zip(chaos.outages, ends, strict=True)
        ]
        longest = ", ".join(f"{name} {wait:.0f} s" for name, wait in waits)
        print(f"seed {seed}: {records:,} records, {repeats:,} repeats; longest wait for a verdict: {longest}")
        assert max(wait for _, wait in waits) < RESUME_SECONDS
        topics = [topic for topic in kafka.topics() if topic.startswith(run.settings["prefix"])]
    kafka.delete(*topics)


def test_a_deleted_input_is_not_made_again_and_too_short_a_session_is_refused(kafka, tmp_path):
    with Deployment(kafka, tmp_path, input_partitions=3) as run:
        assert "session_timeout = 2; it must lie between" in run.start(Forked, session_timeout=2).failure()
        worker = run.start(Forked).ready()
        kafka.delete(run.input)
        wait_for(lambda: worker.events("running")[-1]["input_partitions"] == 0, "the worker to notice")
        worker.until(lambda: worker.metric("rasid_missing_input") == 1, "the metric")
        assert run.input not in kafka.topics()
