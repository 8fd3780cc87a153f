"""The console with a million verdicts from 10,000 sources. `python -m tests.benchmarks.console` runs just this."""

import statistics
import sys
import time
from random import Random

import msgspec

from rasid import sample
from rasid.arabic.features import FEATURES
from rasid.console.pages import link
from rasid.kafka.topics import DEFAULT_PARTITIONS
from rasid.records import Anomaly, OpenIncident, Position, Reason, SourceHealth
from tests.benchmarks import pipelines
from tests.benchmarks.bench import Bench
from tests.benchmarks.kafka_sections import SOURCES
from tests.benchmarks.processes import cpu_seconds, peak_memory
from tests.benchmarks.report import at_least, at_most, table, target_table
from tests.support.console import console as running_console
from tests.support.console import incident, verdict
from tests.support.kafka import wait_for
from tests.support.workers import Deployment

BUSY = "busy.example"
# The busy source sends one verdict in ten, and breaks early. So does one in 20 of the others, halfway through.
_BUSY_SHARE, _BUSY_BREAKS, _BROKEN_SHARE = 10, 1000, 20
_LOADS = 5
_encode = msgspec.json.Encoder().encode
PAGES = {
    "Sources": lambda n: link("", page=n + 1),
    "Sources, searched": lambda n: link("", q=f"{n}7", condition="ok"),
    "The busiest source": lambda n: link("source", name=BUSY),
    "Incidents": lambda n: link("incidents", page=n + 1),
    "Its incident, with two texts from Kafka": lambda n: link("incident", source=BUSY, id=BUSY, case=n + 1),
    "Flags": lambda n: link("flags", page=n + 1),
    "Flags, filtered with no match": lambda n: link("flags", source=BUSY, reason="markup"),
    "Flags, searched with no match": lambda n: link("flags", q=f"الإمارات{n}"),
    "Decisions": lambda n: link("decisions"),
}


def console(bench):
    """The console reads a million verdicts of 10,000 sources from Kafka, and then serves each page."""
    count, sources = bench.size(1_000_000), bench.size(10_000)
    if "worker" not in bench.figures:
        with pipelines.rasid(bench, SOURCES) as pipeline:
            bench.figures["worker"] = pipeline.backlog(bench.size(60_000))[0]
    deployment, database = Deployment(bench.kafka, bench.folder), bench.folder / "console.db"
    flagged = _write(deployment, count, sources)
    with running_console("--database", database, environment=deployment.environment()) as client:
        cpu, started = cpu_seconds(client.process), time.perf_counter()
        wait_for(lambda: time.sleep(0.5) or 'class="banner' not in client.get("decisions").text, "the console", 1800)
        wall, cpu = time.perf_counter() - started, cpu_seconds(client.process) - cpu
        assert f">{sources:,}</b>" in client.get().text, "sources are missing"
        loads = {name: [_load(client, path(n)) for n in range(_LOADS)] for name, path in PAGES.items()}
        memory = peak_memory(client.process)
    worker, slowest = bench.figures["worker"], max(took for each in loads.values() for took, _ in each)
    bench.targets += [
        at_most("The console's slowest page", slowest, 200, "{:.0f} ms"),
        at_most("The console's memory", memory / 1e6, 300, "{:.0f} MB"),
        at_least("The console's reading against one worker", count / max(cpu, wall) / worker.rate, 1, "{:.1f}×"),
    ]
    rows = []
    for name, each in loads.items():
        walls, cpus = zip(*each, strict=True)
        rows.append((name, *(f"{ms:.0f}" for ms in (statistics.median(walls), max(walls), statistics.mean(cpus)))))
    note = (
        f"The console read {count:,} made-up verdicts of {sources:,} sources, {flagged:,} of them flagged, in "
        f"{wall:.0f} s, at {cpu / count * 1e6:.0f} CPU µs each; a worker takes {worker.each * 1e6:.0f} for an article. "
        f"It peaked at {memory / 1e6:.0f} MB, and its database has {database.stat().st_size / 1e6:.0f} MB. "
        f"Each page was then loaded {_LOADS} times."
    )
    return [table("The console", ("Page", "Median ms", "Slowest ms", "CPU ms"), rows, note)]


def _load(client, path):
    """A page's wall time and the console's CPU time, in milliseconds."""
    cpu, started = cpu_seconds(client.process), time.perf_counter()
    answer = client.get(path)
    took = time.perf_counter() - started
    assert answer.status == 200 and "cannot be read" not in answer.text, path
    return took * 1000, (cpu_seconds(client.process) - cpu) * 1000


def _write(deployment, count, sources):
    """Fill the topics as workers would, with the sources taking turns. Returns the number of flags."""
    kafka, rng = deployment.kafka, Random(0)
    topics = {name: deployment.topic(name) for name in ("verdicts", "incidents", "sources", "decisions")}
    for topic in topics.values():
        kafka.create(topic, DEFAULT_PARTITIONS)
    stories = [sample.story(rng, rng.choice(sample.DESKS)) for _ in range(2 * _BUSY_BREAKS)]
    deployment.send({"id": f"a{n}", "source": BUSY, "text": each.text} for n, each in enumerate(stories))
    producer, broken, flagged = kafka.producer({"compression.type": "lz4"}), set(), 0
    for number in range(count):
        turn, busy = divmod(number, _BUSY_SHARE)
        other = (number - turn) % (sources - 1)
        name, offset = (f"source-{other}.example", number) if busy else (BUSY, turn)
        place, (title, text) = Position(deployment.input, int(bool(busy)), offset), stories[offset % len(stories)]
        fields = {"source": name, "input": place, "title": title, "anomaly": Anomaly(1, rng.random(), 1, 1, 1)}
        reasons = []
        if (other % _BROKEN_SHARE == 0 and number > count / 2) if busy else turn >= _BUSY_BREAKS:
            reasons, fields["incident"] = [Reason("truncated", "length", 30, 300)], name
            if name not in broken:
                broken.add(name)
                event = incident(name, "truncated", 0, source=name, input=place)
                producer.produce(topics["incidents"], _encode(event), name)
        elif rng.random() < 0.005:
            reasons = [Reason("style", "hamza", 0.3, 0.1), Reason("vocabulary", words=text.split()[:8])]
        if reasons:
            flagged, fields["excerpt"] = flagged + 1, text[:200]
        producer.produce(topics["verdicts"], _encode(verdict(offset, *reasons, **fields)), name)
        if number % 20_000 == 0:
            producer.flush()
    drift = {feature.name: rng.random() for feature in FEATURES}
    for name in (BUSY, *(f"source-{other}.example" for other in range(sources - 1))):
        opened = [OpenIncident(name, "truncated")] if name in broken else []
        health = SourceHealth(count // sources, 0.005, rng.random() / 100, warm=True, drift=drift, incidents=opened)
        producer.produce(topics["sources"], _encode(health), name)
    producer.flush()
    return flagged


if __name__ == "__main__":
    with Bench("--quick" in sys.argv) as bench:
        print(*console(bench), target_table(bench.targets), sep="\n\n")
    sys.exit(not all(target.holds for target in bench.targets))
