"""The worker from the outside, on real Kafka."""

import json
import lzma
import shutil
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from rasid import sample
from rasid.sample.stream import BROKEN_SOURCE, SOURCES
from tests.support.kafka import wait_for
from tests.support.workers import ROOT, Deployment, encoded

pytestmark = pytest.mark.kafka
RECORDS = list(sample.records())
BAD = {b'{"text": "unfinished': "not_json", None: "no_value", '{"text": "خبر بلا مصدر"}'.encode(): "no_source"}


def by_offset(verdicts):
    """Each input's verdict without its position, after checking that repeats are identical."""
    found = {}
    for verdict in verdicts:
        assert found.setdefault(verdict.pop("input")["offset"], verdict) == verdict
    return [found[offset] for offset in sorted(found)]


def scored(deployment, *arguments):
    result = deployment.command("score", *arguments)
    assert result.returncode == 0, result.stderr
    return [{k: v for k, v in json.loads(line).items() if k != "input"} for line in result.stdout.split("\n")[:-1]]


@pytest.fixture(scope="module")
def running(kafka, tmp_path_factory):
    """A worker that has handled the sample, with bad records in the middle of it."""
    with Deployment(kafka, tmp_path_factory.mktemp("running"), partitions=3) as deployment:
        deployment.send(RECORDS[:600])
        kafka.send(deployment.input, BAD, key=b"crawler-7", headers=[("trace", b"abc")])
        deployment.send(RECORDS[600:])
        deployment.start().ready()
        deployment.settle()
        yield deployment


def test_verdicts_and_incidents_are_those_of_the_score_command(running, tmp_path):
    (tmp_path / "in.jsonl").write_bytes(b"\n".join(encoded(RECORDS)))
    verdicts = running.outputs("verdicts")
    assert len(verdicts) == len(RECORDS)
    assert by_offset(verdicts) == scored(running, tmp_path / "in.jsonl", "--incidents", tmp_path / "out.jsonl")
    expected = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    gist = lambda events: sorted((e["source"], e["event"], e["cause"], e["flagged"]) for e in events)  # noqa: E731
    assert gist(running.outputs("incidents")) == gist(expected) != []


def test_the_flagged_topic_has_the_flagged_verdicts_keyed_by_source(running, kafka):
    flagged = list(kafka.read(running.topic("flagged")))
    assert all(message.key().decode() == json.loads(message.value())["source"] for message in flagged)
    expected = [verdict for verdict in running.outputs("verdicts") if verdict["flagged"]]
    assert by_offset(json.loads(message.value()) for message in flagged) == by_offset(expected) != []


def test_a_source_goes_where_kafkas_own_partitioner_puts_it(running, kafka):
    kafka.create("murmur", 3)
    for message in kafka.read(running.topic("incidents")):
        [(partition, _)] = kafka.send("murmur", [b""], {"partitioner": "murmur2"}, key=message.key(), partition=-1)
        assert message.partition() == partition


def test_bad_records_become_dead_letters_that_keep_the_original(running):
    letters = running.dead_letters()
    assert {value: headers["rasid.reason"] for _, value, headers in letters} == BAD
    for offset, (key, _, headers) in enumerate(letters, 600):
        assert (key, headers["trace"]) == (b"crawler-7", "abc")
        where = headers["rasid.topic"], headers["rasid.partition"], headers["rasid.offset"]
        assert where == (running.input, "0", str(offset))
        assert headers["rasid.message"]


def test_missing_topics_are_created(running, kafka):
    compacted = ("changelog", "sources")
    for name in (
        "verdicts",
        "flagged",
        "incidents",
        "dead-letters",
        "measurements",
        "changelog",
        "decisions",
        "sources",
    ):
        assert len(kafka.partitions(running.topic(name))) == 3
        assert kafka.config(running.topic(name))["cleanup.policy"] == ("compact" if name in compacted else "delete")
    assert running.topic("clean") not in kafka.topics()


def test_metrics_agree_with_the_topics(running):
    worker, verdicts = running.workers[0], running.outputs("verdicts")
    assert worker.metric("rasid_input_records_total") == len(RECORDS) + len(BAD)
    assert worker.metric("rasid_latency_seconds_count") == len(RECORDS)
    assert worker.metric("rasid_dead_letters_total", reason="no_source") == 1
    assert worker.metric("rasid_flagged_total") == len(running.outputs("flagged"))
    assert worker.metric("rasid_incidents_total", event="opened", cause="repeated_body") == 1
    for status, count in Counter(verdict["status"] for verdict in verdicts).items():
        assert worker.metric("rasid_verdicts_total", status=status) == count
    for label, count in Counter(v["category"]["label"] for v in verdicts if v["category"]).items():
        assert worker.metric("rasid_labels_total", label=label) == count
        assert worker.metric("rasid_source_labels_total", label=label) == count
    for source in SOURCES:
        assert worker.metric("rasid_source_records", source=source) == len(RECORDS) / len(SOURCES)
        assert worker.metric("rasid_source_warm", source=source) == 1
    assert worker.metric("rasid_source_flag_reasons_total", source=BROKEN_SOURCE, reason="repeated_body") > 0
    worker.until(lambda: worker.metric("rasid_lag_records") == 0, "the lag to show as 0")
    caught_up = [each.value for each in worker.samples() if each.name == "rasid_caught_up_timestamp_seconds"]
    assert min(caught_up) >= worker.metric("rasid_source_last_article_timestamp_seconds", source=BROKEN_SOURCE)


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not on PATH")
def test_promtool_finds_nothing_wrong_with_the_metrics(running):
    page = running.workers[0].get("/metrics")[1]
    result = subprocess.run(["promtool", "check", "metrics"], input=page, capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_the_web_port_serves_metrics_and_health_and_nothing_else(running):
    worker = running.workers[0]
    assert worker.get("/healthz") == worker.get("/readyz") == (200, "ok\n")
    for path in ("/", "/table/", "/table/state/", "/router/", "/graph/"):
        assert worker.get(path)[0] == 404


def test_the_log_is_short_and_has_no_article_text(running):
    events = running.workers[0].events()
    assert {event["event"] for event in events if event["level"] != "info"} == {"dead letter"}
    assert len(events) < 25
    assert json.dumps(events, ensure_ascii=False).isascii()
    assert "unfinished" not in json.dumps(events)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_worker_never_loads_torch(running):
    libraries = Path(f"/proc/{running.workers[0].process.pid}/maps").read_text()
    assert "numpy" in libraries
    assert "libtorch" not in libraries


def test_the_example_consumer_keeps_each_flagged_article_once(running, kafka, tmp_path):
    flagged = [message.value() for message in kafka.read(running.topic("flagged"))]
    kafka.create("flagged-twice")
    kafka.send("flagged-twice", flagged * 2)
    script = [sys.executable, ROOT / "examples" / "review_queue.py", kafka.address, tmp_path / "review.db"]
    with subprocess.Popen([*script, "--topic", "flagged-twice"]) as consumer:
        try:
            wait_for(lambda: kafka.committed("review-queue", "flagged-twice")[0] == 2 * len(flagged), "the consumer")
        finally:
            consumer.kill()
    with closing(sqlite3.connect(tmp_path / "review.db")) as database:
        rows = database.execute("SELECT id, excerpt FROM review").fetchall()
    assert sorted(rows) == sorted((each["id"], each["excerpt"]) for each in map(json.loads, flagged))


def test_a_restart_changes_no_gauge_of_a_source(running):
    def gauges(worker):
        return {
            (each.name, *each.labels.values()): each.value
            for each in worker.samples()
            if each.name.startswith("rasid_source_") and not each.name.endswith(("_total", "_opened_timestamp_seconds"))
        }

    before = gauges(running.workers[-1])
    assert running.workers[-1].stop() == 0
    assert gauges(running.start().ready()) == before != {}


def test_a_corpus_through_two_workers_and_a_kill_is_scored_as_by_the_score_command(deploy, kafka, corpora):
    corpus = corpora / "news" / "ant_v2.jsonl.xz"
    lines = lzma.decompress(corpus.read_bytes()).splitlines()
    deployment = deploy(partitions=4)
    workers = [deployment.start(), deployment.start()]
    wait_for(lambda: all(worker.ready().metric("rasid_lag_records") is not None for worker in workers), "both")
    deployment.send(lines[:16_000])
    reader = wait_for(lambda: next((w for w in workers if w.metric("rasid_input_records_total") > 8000), None), "half")
    reader.kill()
    deployment.send(lines[16_000:])
    deployment.start().ready()
    deployment.settle()
    verdicts = by_offset(deployment.outputs("verdicts"))
    assert len(verdicts) == len(lines)
    assert verdicts == scored(deployment, corpus)
