"""`rasid feed`, `accept`, `reset` and `undo`, on real Kafka."""

import gzip
import os
import pty
import subprocess
import sys
from contextlib import suppress
from random import Random

import pytest

from rasid import sample
from tests.support.workers import Deployment, Forked, encoded

pytestmark = pytest.mark.kafka
RNG = Random(0)


def news(source, count):
    return [{"source": source, "text": sample.article(RNG, "sport")} for _ in range(count)]


def verdicts_of(deployment, source):
    return [verdict for verdict in deployment.outputs("verdicts") if verdict["source"] == source]


@pytest.fixture(scope="module")
def running(kafka, tmp_path_factory):
    with Deployment(kafka, tmp_path_factory.mktemp("running"), input_partitions=3) as deployment:
        deployment.start(Forked).ready()
        yield deployment


def test_feed_sends_each_line_in_order_and_creates_the_topic(deploy, kafka, tmp_path):
    deployment, values = deploy(input_partitions=None), [*encoded(news("a", 300)), b"not even JSON"]
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(b"\xef\xbb\xbf" + b"\r\n\r\n".join(values)))
    result = deployment.command("feed", tmp_path / "a.jsonl.gz")
    assert (result.returncode, result.stdout) == (0, "")
    assert "Sent 301 records" in result.stderr
    assert [message.value() for message in kafka.read(deployment.input)] == values


def test_feed_names_a_line_that_is_too_large_and_sends_the_rest(deploy, kafka, tmp_path):
    deployment = deploy()
    (tmp_path / "a.jsonl").write_bytes(b"\n".join([b"first", b"x" * 2**21, b"last"]))
    result = deployment.command("feed", tmp_path / "a.jsonl")
    assert result.returncode == 1
    assert "a.jsonl:2: not sent" in result.stderr
    assert [message.value() for message in kafka.read(deployment.input)] == [b"first", b"last"]


def test_accept_learns_one_held_article_or_all(running):
    running.send(news("desk.example", 300))
    running.settle()
    running.send(
        {"id": kind, "source": "desk.example", "text": sample.passage(RNG, kind, 200)} for kind in sample.PASSAGES
    )
    assert running.command("accept", "desk.example", "--id", "verse").stdout == "desk.example learned 1 held article.\n"
    again = running.command("accept", "desk.example", "--id", "verse")
    assert again.returncode == 1
    assert "holds no article with the id verse" in again.stderr
    held = running.workers[0].metric("rasid_source_held_articles", source="desk.example")
    assert held >= 3
    assert running.command("accept", "desk.example").stdout == f"desk.example learned {held:.0f} held articles.\n"
    assert running.workers[0].metric("rasid_source_held_articles", source="desk.example") == 0


def test_reset_comes_after_all_that_was_sent_before_it(running):
    running.send(news("old.example", 3000))
    assert "Forgot old.example and its 3,000 records" in running.command("reset", "old.example").stdout
    running.send(news("old.example", 1))
    running.settle()
    assert [verdict["status"] for verdict in verdicts_of(running, "old.example")[-2:]] == ["scored", "warming"]


def test_a_dry_run_changes_nothing_and_undo_takes_back_the_accept_of_an_incident(running):
    def run(*arguments):
        result = running.command(arguments[0], "empty.example", *arguments[1:])
        return result.stdout + result.stderr

    def events():
        return [each for each in running.outputs("incidents") if each["source"] == "empty.example"]

    running.send(news("empty.example", 60) + [{"id": str(n), "source": "empty.example", "text": ""} for n in range(12)])
    assert "has nothing to undo" in run("undo")
    (opened,) = events()
    assert "has no open incident" in run("accept", "--incident", "0")
    assert f"It would close 1 incident: {opened['id']}." in run("accept", "--dry-run")
    assert f"It closed 1 incident: {opened['id']}." in run("accept", "--incident", opened["id"])
    assert run("undo", "--dry-run") == "Would take back the latest accept of empty.example.\n"
    assert run("undo") == "Took back the latest accept of empty.example.\n"
    assert [each.get("resolution") for each in events()] == [None, "accepted", None]


def test_at_a_terminal_reset_asks_first(running):
    running.send(news("asked.example", 5))
    for answer, status, last in ((b"n\n", 1, "Aborted"), (b"y\n", 0, "Forgot asked.example and its 5 records")):
        ours, theirs = pty.openpty()
        os.write(ours, answer)
        command = [sys.executable, "-m", "rasid", "reset", "asked.example"]
        result = subprocess.run(command, env=running.environment(), stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)
        shown = b""
        with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
            while part := terminal.read(4096):
                shown += part
        before, _, after = shown.decode().partition("Go ahead?")
        assert "Would forget asked.example and its 5 records" in before
        assert (result.returncode, last in after) == (status, True)


def test_a_misspelt_source_is_an_error(running):
    result = running.command("reset", "nobody.example")
    assert result.returncode == 1
    assert "there is no source nobody.example" in result.stderr


def test_a_correction_waits_in_kafka_for_a_worker_but_never_jumps_the_queue_unasked(running):
    running.send(news("idle.example", 60))
    running.settle()
    assert running.workers[0].stop() == 0
    running.send(news("idle.example", 1))
    refused = running.command("reset", "idle.example", "--wait", 0)
    assert refused.returncode == 1
    assert "nothing was sent: 1 input records come first" in refused.stderr
    assert "queued" in running.command("reset", "idle.example", "--wait", 0, "--now").stdout
    running.start(Forked)
    running.settle()
    assert [verdict["status"] for verdict in verdicts_of(running, "idle.example")[-2:]] == ["scored", "warming"]


def test_a_correction_needs_a_deployment(deploy):
    assert "no worker has run with these settings" in deploy().command("accept", "a").stderr
