"""The sections on reading: each type of file against JSON Lines, and pages on two cores."""

import subprocess
import sys
import time

import msgspec

from tests.benchmarks.articles import records, save
from tests.benchmarks.bench import RASID
from tests.benchmarks.processes import whole_command
from tests.benchmarks.report import at_least, at_most, table
from tests.support import saving

JSON_LINES, FRAME = "JSON Lines", "`rasid.score` on a pandas frame"
FILES = {
    JSON_LINES: "plain.jsonl",
    "JSON Lines with `\\u` escapes": "escaped.jsonl",
    "a JSON array with `\\u` escapes": "array.json",
    "CSV": "pandas.csv",
    "Parquet": "pandas.parquet",
    "XLSX": "pandas.xlsx",
}
_WITHIN_A_THIRD = ("CSV", "Parquet", FRAME)
_TINY = 10
_FRAME = """
import sys, time, pandas
from rasid.offline.frames import score
frame = pandas.read_parquet(sys.argv[1])
score(frame[:100])
started = time.process_time()
score(frame)
print(time.process_time() - started)
"""


def formats(bench):
    """`rasid score` on the same 4,000 and 40,000 articles in each type of file, and `rasid.score` on a frame."""
    most = bench.size(40_000)
    articles = [msgspec.json.decode(each) for each in records(bench.corpus.spliced(most), 1, most)]
    sizes, each, memory = (most // 10, most), {}, {}
    for kind, name in FILES.items():
        start, *costs = (_score(bench, name, articles[:size]) for size in (_TINY, *sizes))
        each[kind] = [(cost.cpu - start.cpu) / (cost.articles - _TINY) for cost in costs]
        memory[kind] = [cost.memory for cost in costs]
    each[FRAME] = [_score_frame(bench, articles[:size]) for size in sizes]
    ratios = {kind: large / each[JSON_LINES][1] for kind, (_, large) in each.items()}
    bench.targets += [
        at_most(f"CPU of {kind}, to JSON Lines", ratios[kind], 1.3, "{:.2f}×") for kind in _WITHIN_A_THIRD
    ]
    header = ("Input", *(f"{unit} at {size:,}" for unit in ("CPU µs each", "Peak MB") for size in sizes), "CPU ÷ first")
    rows = [
        (
            kind,
            *(f"{seconds * 1e6:,.0f}" for seconds in each[kind]),
            *([f"{peak / 1e6:,.0f}" for peak in memory[kind]] if kind in memory else ["", ""]),
            f"{ratios[kind]:.2f}",
        )
        for kind in each
    ]
    return [table("Types of file", header, rows, f"The CPU time of a run on {_TINY} articles is taken off.")]


def cores(bench):
    """`rasid score` on pages of 100 KB with one process and with two, from JSON Lines and from a WARC."""
    count = bench.size(10_000)
    fields = bench.corpus.pages(min(count, 1000))
    warc = bench.folder / "pages.warc.gz"
    with warc.open("wb") as file:
        for page in map(msgspec.json.decode, records(fields, 10, count)):
            file.write(saving.warc_response(f"https://{page['source']}/{page['id']}", page["html"].encode()))
    start = _timed(save(bench.folder / "pages.jsonl", records(fields, 1, _TINY)), 1)[0]
    rows = []
    for kind, path in {
        JSON_LINES: save(bench.folder / "pages.jsonl", records(fields, 10, count)),
        "WARC": warc,
    }.items():
        (one, verdicts), (two, again) = _timed(path, 1), _timed(path, 2)
        assert verdicts == again, f"two processes changed the verdicts of {path.name}"
        gain = (one - start) / (two - start)
        bench.targets.append(at_least(f"Pages from {kind} on two cores, against one", gain, 1.7, "{:.2f}×"))
        rows.append((kind, f"{count / (one - start):,.0f}", f"{count / (two - start):,.0f}", f"{gain:.2f}"))
    header = ("Input", "Pages a second, `--jobs 1`", "`--jobs 2`", "Gain")
    return [table("Pages on two cores", header, rows, f"By the wall clock, less a run on {_TINY} pages.")]


def _score(bench, name, articles):
    return whole_command([RASID, "score", saving.save(bench.folder, name, articles)], len(articles))


def _score_frame(bench, articles):
    path = saving.save(bench.folder, "pandas.parquet", articles)
    return float(subprocess.check_output([sys.executable, "-c", _FRAME, path])) / len(articles)


def _timed(path, jobs):
    started = time.perf_counter()
    verdicts = subprocess.check_output([RASID, "score", path, "--jobs", str(jobs)])
    return time.perf_counter() - started, verdicts
