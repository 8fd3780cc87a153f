"""No record stops a worker."""

import ctypes
import json
import time
from functools import partial
from pathlib import Path
from random import Random

import pytest

from rasid import sample
from rasid.engine import Judge, Measurer
from rasid.intake.limits import MAX_TEXT_CHARS
from rasid.intake.reader import Reader
from rasid.policy import Policy
from rasid.records import Article
from tests.faults import oracle
from tests.faults.test_inputs import handle_all, ids, named, news
from tests.support.workers import Forked, encoded

pytestmark = pytest.mark.kafka


def with_faults():
    read, measure, judge = Reader.read, Measurer.measure, Judge.judge

    def faulty_read(self, value, *arguments):
        if b"unreadable" in value:
            raise KeyError("a word of an article")
        if b"slow" in value:
            # As a library's C code does, this holds the interpreter's lock.
            ctypes.PyDLL(None).usleep(200_000)
        return read(self, value, *arguments)

    def faulty_measure(self, articles, *arguments, **options):
        if any(article.id == "unmeasurable" for article in articles):
            raise ZeroDivisionError("a word of an article")
        return measure(self, articles, *arguments, **options)

    def faulty_judge(self, items):
        """It raises only after it has changed its state."""
        outputs = judge(self, items)
        if any(item.id == "unjudgeable" for item in items if isinstance(item, Article)):
            raise IndexError("a word of an article")
        return outputs

    Reader.read, Measurer.measure, Judge.judge = faulty_read, faulty_measure, faulty_judge


faulty = partial(Forked, prepare=with_faults)


def test_a_record_that_raises_is_a_dead_letter_and_its_neighbours_are_scored(deploy):
    deployment = deploy()
    bad = encoded({"id": name, "source": "a", "text": "نص"} for name in ("unreadable", "unmeasurable"))
    deployment.send([*news(30), *bad, *news(30, "b")])
    worker = deployment.start(faulty)
    deployment.settle()
    assert ids(deployment) == named(a=30, b=30)
    letters = {
        value: (headers["rasid.reason"], headers["rasid.message"]) for _, value, headers in deployment.dead_letters()
    }
    assert [letters[value][0] for value in bad] == ["failed"] * 2
    assert "ZeroDivisionError" in letters[bad[1]][1]
    assert "a word of an article" not in worker.log.read_text() + str(letters)


def test_a_record_that_makes_the_judge_raise_is_a_dead_letter_and_leaves_no_trace_in_the_state(deploy):
    deployment = deploy(partitions=1)
    bad = encoded([{"id": "unjudgeable", "source": "source-0", "text": "نص"}])
    worker = deployment.start(faulty)
    for name in "ab":
        deployment.send([*news(10, name), *bad, *news(10, name * 2), *bad])
        deployment.settle()
    assert ids(deployment) == named(a=10, aa=10, b=10, bb=10)
    assert [headers["rasid.reason"] for *_, headers in deployment.dead_letters()] == ["failed"] * 4
    assert worker.metric("rasid_source_records") == 40
    assert worker.stop() == 0
    assert deployment.start(faulty).ready().metric("rasid_source_records") == 40


def test_a_slice_that_is_slow_to_measure_costs_neither_the_session_nor_health(deploy):
    deployment = deploy(session_timeout=4, stuck_after=5)
    worker = deployment.start(faulty).ready()
    deployment.send(news(35, "slow"))

    def finished():
        assert worker.get("/healthz")[0] == 200
        return deployment.lag() == 0

    worker.until(finished, "the slice")
    assert worker.metric("rasid_rebalances_total") == 1
    deployment.send(news(500, "slower"))
    time.sleep(1)
    assert worker.stop() == 0


def test_stray_records_in_the_internal_topics_are_skipped(deploy, kafka):
    deployment = deploy(partitions=1)
    deployment.send(news(10))
    handle_all(deployment).stop()
    kafka.send(deployment.topic("measurements"), [*news(1, "stray"), b"\xff", None])
    kafka.send(deployment.topic("changelog"), news(1), key=b"stray")
    deployment.send(news(10, "b"))
    worker = handle_all(deployment)
    oracle.check(deployment, Policy())
    assert worker.metric("rasid_dead_letters_total", reason="stray") == 3


def test_a_dead_letter_is_cut_if_its_topic_has_come_to_take_less(deploy, kafka):
    deployment = deploy()
    handle_all(deployment)
    kafka.configure(deployment.topic("dead-letters"), {"max.message.bytes": 10**6})
    kafka.send(deployment.input, [b"x" * 2**21], {"compression.type": "zstd"})
    deployment.settle()
    assert [headers["rasid.cut-from-bytes"] for *_, headers in deployment.dead_letters()] == [str(2**21)]


def test_the_longest_text_passes_through_topics_of_the_default_size(deploy, kafka):
    deployment, rng = deploy(clean=True), Random(0)
    text = "\n".join([sample.article(rng, "sport", 300) for _ in range(20)] * 100)[:MAX_TEXT_CHARS]
    kafka.send(deployment.input, encoded([{"source": "a", "text": text}]), {"compression.type": "zstd"})
    handle_all(deployment)
    [verdict] = deployment.outputs("verdicts")
    assert len(text) == MAX_TEXT_CHARS
    assert [each["cut"] for each in deployment.outputs("clean")] == [True] * (not verdict["flagged"])


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="reads /proc")
@pytest.mark.faults
@pytest.mark.parametrize("batch_bytes", [2**20, 2**29], ids=["a page to a batch", "a hundred to a batch"])
def test_pages_that_compress_a_thousand_times_all_get_verdicts_in_bounded_memory(batch_bytes, deploy, kafka):
    count = 600
    deployment, rng = deploy(input_partitions=4 if batch_bytes == 2**20 else 1), Random(0)
    script = "var filler = 0; " * 2**18
    pages = (
        json.dumps({"id": str(n), "source": "a", "html": f"<script>{script}</script><article><p>{text}</p></article>"})
        for n in range(count)
        for text in [sample.article(rng, "sport")]
    )
    sizes = {"batch.size": batch_bytes, "message.max.bytes": max(batch_bytes, 2**23), "linger.ms": batch_bytes // 2**18}
    producer = kafka.producer({"compression.type": "zstd"} | sizes)
    for number, page in enumerate(pages):
        producer.produce(deployment.input, page, partition=number % len(kafka.partitions(deployment.input)))
        if number % 100 == 99:
            producer.flush()
    producer.flush()
    worker = deployment.start().ready()
    deployment.settle(timeout=500)
    assert len(ids(deployment)) == count
    status = Path(f"/proc/{worker.process.pid}/status").read_text()
    megabytes = int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    print(f"{count} pages of 4 MB: the worker's memory peaked at {megabytes:.0f} MB")
    assert megabytes < 800
