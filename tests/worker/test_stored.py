"""What earlier versions stored in Kafka must open whole. Never rewrite a file in `stored/`.

For a new format, add one: `python -m tests.worker.test_stored tests/worker/stored/format-N.msgpack.xz`.
"""

import lzma
import sys
from pathlib import Path
from random import Random

import msgspec
import pytest

from rasid import Article, Correction, Policy, load_model, sample
from rasid.engine import Measurer
from rasid.records import Position
from rasid.worker.pipeline import wire
from tests.worker.streams import advance, checkpoint, compacted, restored

POLICY = Policy(window=96, false_alarm_rate=0.002)
FACTS = ("records", "window", "warm", "held", "incident", "last_article", "usual_pause")


class Stored(msgspec.Struct):
    """`internal` is a partition of the internal topic, and `changelog` holds the state after `applied` of its records.

    `texts` are new articles of the source `steady`, the last of them out of context.
    """

    changelog: list[tuple[bytes, bytes | None]]
    internal: list[bytes]
    applied: int
    facts: dict[str, dict[str, object]]
    texts: list[str]


def facts(judge):
    return {source: {name: getattr(judge.health(source), name) for name in FACTS} for source in judge.sources()}


@pytest.fixture(params=sorted(Path(__file__).with_name("stored").iterdir()), ids=lambda path: path.name)
def stored(request):
    return msgspec.msgpack.decode(lzma.decompress(request.param.read_bytes()), type=Stored)


@pytest.mark.parametrize("log", [list, compacted])
def test_every_source_is_as_it_was_left(stored, log):
    shard = restored(log(stored.changelog), POLICY)
    assert (shard.offset, facts(shard.judge)) == (stored.applied, stored.facts)
    assert {each["incident"] for each in stored.facts.values()} == {None, "repeated_body", "shift"}


def test_unread_measurements_are_judged_and_a_replay_is_skipped(stored):
    outcome, _ = advance(restored(stored.changelog, POLICY), stored.internal, len(stored.internal))
    assert outcome.replays == 1
    assert [(verdict.status, verdict.flagged) for verdict in outcome.verdicts] == [
        *[("scored", False)] * 5,
        ("duplicate", False),
        ("unusable", True),
    ]


def test_the_stored_window_suits_what_this_version_measures(stored):
    measured = Measurer(load_model()).measure([Article(text[:20], "steady", text) for text in stored.texts])
    verdicts = restored(stored.changelog, POLICY).judge.judge(measured).verdicts
    assert [verdict.flagged for verdict in verdicts] == [False] * (len(verdicts) - 1) + [True]


def make():
    rng, measurer, internal = Random(0), Measurer(load_model()), []

    def news(count, desk="economy"):
        return [sample.article(rng, desk, 120) for _ in range(count)]

    def send(source, texts, name=None):
        for text in texts:
            at = len(internal)
            article = Article(name or str(at), source, text, input=Position("in", 0, at), timestamp=600_000 * (at + 1))
            internal.append(wire.encode(wire.Forward("id", 0, at, *measurer.measure([article]))))

    send("steady", [*news(160), sample.passage(rng, "legal", 120)])
    internal.append(wire.encode(Correction("accept", "steady")))
    send("steady", [sample.passage(rng, "verse", 120)])
    send("broken", news(10) + [sample.junk(rng, "cookies") for _ in range(12)])
    send("changed", news(110) + news(70, "sport"))
    snapshots_at, again = len(internal), news(1)
    send("young", news(5))
    send("steady", again, "again")
    applied = len(internal)
    internal.append(internal[20])
    send("steady", news(5))
    send("steady", again, "again")
    send("broken", [sample.junk(rng, "cookies")])

    shard = restored([], POLICY)
    log = [*advance(shard, internal, snapshots_at)[1], *checkpoint(shard), *advance(shard, internal, applied)[1]]
    return Stored(log, internal, applied, facts(shard.judge), [*news(10), sample.passage(rng, "sermon", 120)])


if __name__ == "__main__":
    with Path(sys.argv[1]).open("xb") as file:
        file.write(lzma.compress(msgspec.msgpack.encode(make())))
