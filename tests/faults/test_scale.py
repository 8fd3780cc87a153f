"""The long checks of memory, of the changelog's size and of recovery. They print their figures."""

import itertools
from random import Random

import pytest

from rasid import sample
from tests.support.kafka import wait_for
from tests.support.workers import encoded

pytestmark = [pytest.mark.kafka, pytest.mark.faults, pytest.mark.timeout(3600)]
WAVE = 50_000


def waves(deployment, sources, count):
    """Send real-sized articles, each of them new, and yield the total after each wave is handled."""
    rng, numbers = Random(0), itertools.count()
    for total in range(WAVE, count + 1, WAVE):
        records = (
            {"id": str(n), "source": f"source-{source}", "text": sample.article(rng, desk, 300)}
            for n in itertools.islice(numbers, WAVE)
            for source in [n % sources]
            for desk in [sample.DESKS[source % len(sample.DESKS)]]
        )
        deployment.kafka.send(deployment.input, encoded(records), {"compression.type": "lz4"})
        deployment.settle(timeout=600)
        yield total


def size_on_disk(kafka, topic):
    sizes = [path.stat().st_size for path in list((kafka.folder / "data").glob(f"{topic}-*/*.log")) if path.exists()]
    return sum(sizes)


def test_a_million_articles_leave_memory_flat_and_the_changelog_bounded(deploy, kafka):
    deployment = deploy(input_partitions=4, partitions=2, session_timeout=None)
    worker, memory = deployment.start().ready(), []
    for total in waves(deployment, 50, 1_000_000):
        memory.append(worker.metric("process_resident_memory_bytes") / 1e6)
        stored = size_on_disk(kafka, deployment.topic("changelog")) / 1e6
        print(f"{total:,} articles: {memory[-1]:.0f} MB resident, {stored:.0f} MB of changelog")
    assert worker.metric("rasid_source_records") == 1_000_000
    assert max(memory[-5:]) < 1.05 * max(memory[1:6])
    # Each partition's newest segment, of up to 64 MiB, is never compacted.
    wait_for(lambda: size_on_disk(kafka, deployment.topic("changelog")) < 200e6, "compaction")
    assert worker.metric("rasid_changelog_bytes_total") > 1e9


def test_a_thousand_warm_sources_recover(deploy, kafka):
    deployment = deploy(input_partitions=4, partitions=None, session_timeout=None, max_source_series=1000)
    worker = deployment.start().ready()
    list(waves(deployment, 1000, 600_000))
    windows = worker.metric("rasid_source_window_articles")
    assert windows == 1000 * 512
    worker.kill()
    worker = deployment.start().ready()
    assert (worker.metric("rasid_source_records"), worker.metric("rasid_source_window_articles")) == (600_000, windows)
    print(
        f"recovered in {worker.metric('rasid_recovery_seconds'):.1f} s "
        f"({worker.metric('process_cpu_seconds_total'):.1f} s of CPU since the start) "
        f"from {size_on_disk(kafka, deployment.topic('changelog')) / 1e6:.0f} MB of changelog; "
        f"{worker.metric('process_resident_memory_bytes') / 1e6:.0f} MB resident"
    )
