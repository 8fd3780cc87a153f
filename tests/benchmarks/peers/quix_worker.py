"""Rasid's engine inside Quix Streams, in the same two stages as Rasid's worker.

    python -m tests.benchmarks.peers.quix_worker BROKER NAME FOLDER

A sink is where Quix hands over batches, so measuring is one. Its state belongs to one record's key, so judging goes
record by record. A source is stored every `SAVE_EVERY` articles and there is no journal: after a crash this worker
has forgotten the articles since then, where Rasid has not.
"""

import sys
from collections import Counter

import msgspec
from quixstreams import Application
from quixstreams.sinks import BatchingSink

from rasid.categories.model import load_model
from rasid.engine import Judge, Measurement, Measurer
from rasid.intake.formats import FORMATS
from rasid.intake.reader import Reader
from rasid.policy import Policy
from rasid.records import Position

SAVE_EVERY = 256


class Measuring(BatchingSink):
    def __init__(self, producer, topic):
        super().__init__()
        self._producer, self._topic = producer, topic
        self._read, self._measurer = Reader(FORMATS["rasid"]).read, Measurer(load_model())

    def write(self, batch):
        articles = [self._read(x.value, Position(batch.topic, batch.partition, x.offset), x.timestamp) for x in batch]
        for measurement in self._measurer.measure(articles):
            self._producer.produce(self._topic, key=measurement.source, value=msgspec.msgpack.encode(measurement))

    def flush(self):
        super().flush()
        self._producer.flush()


def main(broker, name, folder):
    app = Application(
        broker,
        consumer_group=name,
        auto_offset_reset="earliest",
        state_dir=folder,
        commit_interval=0.1,
        commit_every=2000,
        consumer_poll_timeout=0.1,
        consumer_extra_config={"fetch.queue.backoff.ms": 10},
        loglevel="WARNING",
    )
    articles, measurements, verdicts = (
        app.topic(f"{name}.{topic}", value_deserializer="bytes", value_serializer="bytes")
        for topic in ("articles", "measurements", "verdicts")
    )
    judge, seen, decode = Judge(Policy()), Counter(), msgspec.msgpack.Decoder(Measurement).decode

    def verdict(value, state):
        measurement = decode(value)
        if measurement.source not in seen and (stored := state.get_bytes("source")):
            judge.load(stored)
        (result,) = judge.judge([measurement]).verdicts
        seen[measurement.source] += 1
        if seen[measurement.source] % SAVE_EVERY == 0:
            state.set_bytes("source", judge.dump(measurement.source))
        return msgspec.json.encode(result)

    app.dataframe(articles).sink(Measuring(app.get_producer(), measurements.name))
    app.dataframe(measurements).apply(verdict, stateful=True).to_topic(verdicts)
    app.run()


if __name__ == "__main__":
    main(*sys.argv[1:])
