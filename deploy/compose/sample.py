"""Compose's stand-in for a crawler: the demo's three sources, each with a model-written article a second, for ever.

Every half hour one source breaks for seven minutes, which is long enough for its alert.
"""

import itertools
import json
import time
from collections.abc import Iterator
from random import Random

from confluent_kafka import Producer

from rasid.kafka.cluster import Cluster
from rasid.kafka.settings import WorkerSettings
from rasid.kafka.topics import DEFAULT_PARTITIONS
from rasid.sample import PASSAGES, junk, story
from rasid.sample.stream import BROKEN_SOURCE, SOURCES

CYCLE, BROKEN = 1800, range(5, 425)  # seconds
HISTORY, HISTORY_STEP = 300, 600  # articles of each source, and the seconds between them
OUT_OF_PLACE = 0.005


def articles(rng: Random, moment: float, broken: bool = False) -> Iterator[tuple[str, bytes]]:
    """Each source's name and next record."""
    for source, desk in SOURCES.items():
        title, text = story(rng, rng.choice(PASSAGES) if rng.random() < OUT_OF_PLACE else desk)
        if broken and source == BROKEN_SOURCE:
            text = junk(rng, "cookies")
        record = {"url": f"https://{source}/{moment:.0f}", "title": title, "text": text}
        yield source, json.dumps(record, ensure_ascii=False).encode()


def main() -> None:
    # An input topic is the crawler's to create.
    cluster = Cluster(WorkerSettings.load())
    cluster.connect()
    cluster.create("articles", DEFAULT_PARTITIONS)
    producer = Producer(cluster.options | {"enable.idempotence": True})
    start = int(time.time())
    rng = Random(start)

    def publish(moment: float, broken: bool = False) -> None:
        for source, record in articles(rng, moment, broken):
            producer.produce("articles", record, key=source, timestamp=int(moment * 1000))

    # Two days of history, so that the sources are warm and their rhythm is known.
    for moment in range(start - HISTORY * HISTORY_STEP, start, HISTORY_STEP):
        publish(moment)
    for second in itertools.count():
        publish(time.time(), second % CYCLE in BROKEN)
        producer.flush()
        time.sleep(1)


if __name__ == "__main__":
    main()
