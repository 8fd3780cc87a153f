"""Every kind of fault in a seeded order, under load, and then the oracle."""

from random import Random

import pytest

from rasid.policy import Policy
from tests.faults import oracle
from tests.faults.chaos import SEEDS, SMALL, Chaos, Load
from tests.support.kafka import EAGER_COMPACTION, Kafka
from tests.support.workers import Deployment

pytestmark = pytest.mark.kafka


@pytest.mark.parametrize(
    "seed", [pytest.param(0, id="short"), *(pytest.param(s, marks=pytest.mark.faults) for s in SEEDS)]
)
def test_nothing_is_lost_and_nothing_counted_twice(seed, tmp_path):
    rng = Random(seed)
    partitions = {"input_partitions": rng.choice([2, 3, 4]), "partitions": 3}
    with (
        Kafka(tmp_path / "kafka") as kafka,
        Deployment(kafka, tmp_path, session_timeout=2, **partitions, **SMALL) as run,
    ):
        chaos, load, changelog = Chaos(run, rng), Load(run, rng), run.topic("changelog")
        chaos.run(load, lambda: kafka.configure(changelog, EAGER_COMPACTION))
        records, repeats = oracle.check(run, Policy(**SMALL))
        for worker in chaos.workers:
            assert worker.stop() == 0
        kept, written = sum(1 for _ in kafka.read(changelog)), sum(kafka.ends(changelog).values())
        assert kept < written / 2, "the workers recovered from a changelog that was really compacted"
        assert repeats, "the faults struck between a verdict and its journal"
        print(f"seed {seed}: {records:,} records, {repeats:,} identical repeats, none lost or counted twice")
