"""Records of the internal topic, and a changelog in a list."""

from random import Random

from rasid import sample
from rasid.categories.model import load_model
from rasid.engine import Measurer
from rasid.kafka.changelog import Contents
from rasid.records import Article, Position
from rasid.worker.pipeline import wire
from rasid.worker.state.shard import Shard


def forwards(sources, words=60):
    """A forwarded article for each name in `sources`."""
    rng = Random(0)
    articles = [
        Article(str(n), source, sample.article(rng, "sport", words), input=Position("articles", 0, n), timestamp=n + 1)
        for n, source in enumerate(sources)
    ]
    measured = Measurer(load_model()).measure(articles)
    return [wire.encode(wire.Forward("id", 0, n, measurement)) for n, measurement in enumerate(measured)]


def advance(shard, values, end):
    """Apply `values` from the shard's offset up to `end`."""
    return shard.apply([(offset, values[offset]) for offset in range(shard.offset, end)], end)


def checkpoint(shard):
    """The records of a checkpoint, each step of which is taken only when the one before is consumed."""
    yield from shard.snapshots()
    yield from shard.checkpoint()
    yield from shard.sweep()


def compacted(log):
    return [(key, value) for key, value in dict(log).items() if value is not None]


def restored(log, policy, partitions=1):
    contents, shard = Contents(), Shard(policy, partitions)
    for record in log:
        contents.add(*record)
    list(shard.restore(contents))
    return shard
