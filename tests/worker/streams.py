"""Records of the internal topic, and a changelog in a list."""

from functools import cache
from random import Random

from rasid import sample
from rasid.categories.model import load_model
from rasid.engine import Measurer
from rasid.kafka.changelog import Contents
from rasid.records import Article, Position
from rasid.worker.pipeline import wire
from rasid.worker.state.entries import Bookmark
from rasid.worker.state.shard import Shard


@cache
def measurer():
    return Measurer(load_model())


def forwarded(texts, first=0):
    """A record for each source and text, as if from consecutive offsets of one input partition."""
    articles = [
        Article(str(n), source, text, input=Position("articles", 0, n), timestamp=n + 1)
        for n, (source, text) in enumerate(texts, first)
    ]
    return [wire.encode(wire.Forward("id", 0, each.input.offset, 0, each)) for each in measurer().measure(articles)]


def forwards(sources, words=60):
    """A forwarded article for each name in `sources`."""
    rng = Random(0)
    return forwarded((source, sample.article(rng, "sport", words)) for source in sources)


def advance(shard, values, end):
    """Apply `values` from the shard's offset up to `end`. Returns the outcome and all that a worker would store."""
    rows = [(offset, values[offset]) for offset in range(shard.offset, end)]
    outcome, records = shard.apply(rows, shard.offset, Bookmark(end))
    return outcome, records + (shard.confirm(outcome) if outcome.incidents or outcome.receipts else [])


def checkpoint(shard):
    """The records of a checkpoint, each step of which is taken only when the one before is consumed."""
    yield from shard.snapshots()
    yield from shard.checkpoint()
    yield from shard.sweep()


def compacted(log):
    return [(key, value) for key, value in dict(log).items() if value is not None]


def restored(log, policy, partitions=1, history=()):
    contents, shard = Contents(), Shard(policy, measurer(), partitions)
    for record in log:
        contents.add(*record)
    list(shard.restore(contents, history))
    return shard
