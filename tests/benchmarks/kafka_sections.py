"""The sections on a real broker. Each returns its tables, and notes its targets."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from tests.benchmarks import pipelines
from tests.benchmarks.articles import FILL, field
from tests.benchmarks.bench import QUIX_VERSION
from tests.benchmarks.report import COST_HEADER, Target, at_least, at_most, cost_cells, table

WORKER, USUAL = "`rasid worker`", "usual worker"
SOURCES = 50
GOAL = 5000
# The shortest session that leaves room for three heartbeats a second apart. The default is 20 s.
_SHORT_SESSION = 3
_BACKLOG_HEADER = ("Contender", *COST_HEADER, "Broker CPU µs each")


def worker(bench):
    """A backlog through `rasid worker`, the usual worker, Rasid's engine in Quix Streams, and bare aiokafka."""
    count, runs = bench.size(60_000), {}
    with pipelines.rasid(bench, SOURCES) as pipeline:
        before = _written(pipeline)
        runs[WORKER] = ours, broker = pipeline.backlog(count)
        written = {topic: (size - before[topic]) / count for topic, size in _written(pipeline).items()}
    peers, note = [(USUAL, "usual_worker", count // 6), ("aiokafka, only copying", "copier", count)], ""
    if bench.quix_python:
        peers.append((f"Rasid's engine in Quix Streams {QUIX_VERSION}", "quix_worker", count))
    else:
        note = f"Quix Streams {QUIX_VERSION} is left out, because pip could not install it. Its error is above."
    for contender, name, articles in peers:
        with pipelines.peer(bench, SOURCES, name) as pipeline:
            runs[contender] = pipeline.backlog(articles)
    bench.figures |= {"worker": ours, "usual_worker": runs[USUAL][0], "broker": broker / count, "written": written}
    bench.targets += [
        at_least("`rasid worker`, with state durable", 1 / ours.each, GOAL, "{:,.0f} a CPU-second"),
        at_least("`rasid worker` against the usual worker", runs[USUAL][0].each / ours.each, 8, "{:.1f}×"),
        at_most(f"Memory of a worker with {SOURCES} sources", ours.memory / 1e6, 450, "{:.0f} MB"),
    ]
    if "score" in bench.figures:
        ratio = ours.each / bench.figures["score"].each
        bench.targets.append(at_most("CPU of `rasid worker`, to that of `rasid score`", ratio, 1.7, "{:.2f}×"))
    return [_backlog_table(f"Kafka: a backlog from {SOURCES} sources", runs, note)]


def workers(bench):
    """One worker and two, with one source and with 50."""
    runs = {}
    for sources in (SOURCES, 1):
        for number, name in enumerate(("one worker", "two workers"), 1):
            with pipelines.rasid(bench, sources, number) as pipeline:
                runs[f"{name}, {sources} source{'s' * (sources > 1)}"] = pipeline.backlog(bench.size(30_000))
    note = "Ratios are to the first row. CPU time is that of all the workers, and memory that of the larger."
    return [_backlog_table("Kafka: one worker and two", runs, note)]


def latency(bench):
    """From input to verdict, one article at a time and at half load; and what an idle worker uses."""
    rows, seconds = [], 4 if bench.quick else 10

    def pace(contender, pipeline, rate, seconds):
        cost, delays = pipeline.paced(rate, seconds)
        median, p99, longest = np.quantile(delays, (0.5, 0.99, 1)) * 1000
        rows.append((contender, *(f"{x:,.0f}" for x in (rate, median, p99, longest)), f"{cost.cpu / cost.wall:.1%}"))
        return p99

    def rest(contender, pipeline):
        share = pipeline.idle(seconds)
        rows.append((contender, "0", "", "", "", f"{share:.1%}"))
        return share

    with pipelines.rasid(bench, SOURCES) as pipeline:
        p99 = pace(WORKER, pipeline, GOAL // 2, 2 * seconds)
        pace(WORKER, pipeline, 10, seconds)
        idle = rest(WORKER, pipeline)
    with pipelines.peer(bench, SOURCES, "usual_worker") as pipeline:
        pace(USUAL, pipeline, 10, seconds)
    bench.targets += [
        at_most(f"p99 from input to verdict at {GOAL // 2:,} a second", p99, 250, "{:.0f} ms"),
        at_most("An idle worker's share of a core", idle, 0.03, "{:.1%}"),
    ]
    header = ("Contender", "Articles a second", "Median ms", "p99 ms", "Longest ms", "Share of a core")
    return [table(f"Kafka: from input to verdict, {SOURCES} sources", header, rows)]


def pages(bench):
    """A backlog of HTML pages through the worker, while its heartbeat and health checks are watched."""
    done, count = threading.Event(), bench.size(3000)
    with pipelines.rasid(bench, 1, session_timeout=_SHORT_SESSION) as pipeline, ThreadPoolExecutor() as pool:
        (watched,) = pipeline.workers
        pipeline.fields, rebalances = bench.corpus.pages(FILL + count), watched.metric("rasid_rebalances_total")
        paths = {"/healthz": 0.2, "/readyz": 0.2, "/metrics": 1}
        probes = {path: pool.submit(_probe, watched, path, pause, done) for path, pause in paths.items()}
        try:
            run = cost, _ = pipeline.backlog(count, suspend=False)
        finally:
            done.set()
        answers = {path: probe.result() for path, probe in probes.items()}
        lapses = watched.metric("rasid_rebalances_total") - rebalances
        # Most are not in Arabic, and they come again, so they are extracted and measured but not scored.
        pipeline.fields, pipeline.judges = [field("html", page) for page in bench.corpus.real_pages], False
        real = pipeline.backlog(bench.size(30 * len(pipeline.fields)), suspend=False)
    alone = _trafilatura_seconds(bench.corpus.real_pages)
    slowest = {path: max(seconds for _, seconds in each) * 1000 for path, each in answers.items()}
    failed = sum(status != 200 for each in answers.values() for status, _ in each)
    bench.figures["pages"] = cost
    bench.targets += [
        at_least("Real pages through the worker, against trafilatura alone", alone / real[0].each, 5, "{:.1f}×"),
        at_least("Arabic pages of 100 KB through the worker", 1 / cost.each, 300, "{:,.0f} a CPU-second"),
        Target(f"Meanwhile, sessions of {_SHORT_SESSION} s that lapse", "0", f"{lapses:.0f}", not lapses),
        Target("Meanwhile, health checks that fail", "0", str(failed), not failed),
        at_most("Meanwhile, the slowest health check", max(slowest["/healthz"], slowest["/readyz"]), 1000, "{:.0f} ms"),
    ]
    note = f"Slowest answers meanwhile: {', '.join(f'`{path}` {ms:,.0f} ms' for path, ms in slowest.items())}."
    return [_backlog_table("Kafka: HTML pages", {"Arabic pages of 100 KB": run, "real pages": real}, note)]


def crowd(bench):
    """2,000 sources through the worker. It takes minutes and 15 GB of disk, so it runs only when it is named."""
    sources = bench.size(2000)
    with pipelines.rasid(bench, sources, session_timeout=120) as pipeline:
        # Long enough for every source's snapshot to be written again.
        run = pipeline.backlog(200 * sources)
        _, delays = pipeline.paced(GOAL // 2, 20)
    note = f"At {GOAL // 2:,} a second, p99 from input to verdict is {np.quantile(delays, 0.99) * 1000:,.0f} ms."
    return [_backlog_table(f"Kafka: a backlog from {sources:,} sources", {WORKER: run}, note)]


def _trafilatura_seconds(pages):
    from tests.intake.compare_extractors import EXTRACTORS

    extract = EXTRACTORS["trafilatura"]
    extract(pages[0])
    started = time.process_time()
    for page in pages:
        extract(page)
    return (time.process_time() - started) / len(pages)


def _probe(watched, path, pause, done):
    """The status and the seconds of each request."""
    answers = []
    while not done.wait(pause):
        started = time.perf_counter()
        status, _ = watched.get(path)
        answers.append((status, time.perf_counter() - started))
    return answers


def _written(pipeline):
    """Bytes so far in each topic. Compaction shrinks the changelog, so its figure is the worker's own count."""
    sizes = {name: pipeline.stored_bytes(pipeline.topic(name)) for name in ("articles", "measurements", "verdicts")}
    return sizes | {"changelog": pipeline.workers[0].metric("rasid_changelog_bytes_total")}


def _backlog_table(title, runs, note=""):
    (ours, _), *_ = runs.values()
    rows = [(name, *cost_cells(cost, ours), f"{cpu / cost.articles * 1e6:,.0f}") for name, (cost, cpu) in runs.items()]
    return table(title, _BACKLOG_HEADER, rows, note)
