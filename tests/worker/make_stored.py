"""Writes what this version stores in Kafka to `stored/`, for later versions to open.

Run `python -m tests.worker.make_stored` just before a release that has a new format. Never run it again after that.
"""

import lzma
from pathlib import Path
from random import Random

import msgspec

from rasid import Article, Correction, Policy, sample
from rasid.kafka import corrections
from rasid.kafka.changelog import FORMAT
from rasid.records import Position
from rasid.worker.pipeline import wire
from tests.worker.streams import advance, checkpoint, measurer, restored

FOLDER = Path(__file__).with_name("stored")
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


def make():
    rng, internal = Random(0), []

    def news(count):
        return [sample.article(rng, "economy", 120) for _ in range(count)]

    def send(source, texts, name=None):
        for text in texts:
            at = len(internal)
            article = Article(name or str(at), source, text, input=Position("in", 0, at), timestamp=600_000 * (at + 1))
            internal.append(wire.encode(wire.Forward("id", 0, at, 0, *measurer().measure([article]))))

    send("steady", [*news(160), sample.passage(rng, "legal", 120)])
    internal.append(corrections.encode(Correction("accept", "steady")))
    send("steady", [sample.passage(rng, "verse", 120)])
    send("broken", news(10) + [sample.junk(rng, "cookies") for _ in range(12)])
    send("changed", news(110) + [sample.passage(rng, "legal", 120) for _ in range(70)])
    snapshots_at, again = len(internal), news(1)
    send("young", news(5))
    internal.append(corrections.encode(Correction("reset", "young", dry_run=True)))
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
    (FOLDER / f"format-{FORMAT}.msgpack.xz").write_bytes(lzma.compress(msgspec.msgpack.encode(make())))
