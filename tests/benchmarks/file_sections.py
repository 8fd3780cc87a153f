"""The sections that need no Kafka. Each returns its tables, and notes its targets."""

import sys

from rasid.sample.stream import FOOTER
from tests.benchmarks import filters
from tests.benchmarks.articles import DISTINCT, FILL, field, records, save
from tests.benchmarks.bench import PEERS, RASID
from tests.benchmarks.processes import whole_command
from tests.benchmarks.report import at_least, at_most, cost_table, table

SCORE = "`rasid score`"
USUAL, FASTTEXT = "usual engine", "fastText, labels alone"
# How much more than tenfold is still "about".
TENFOLD = 12
_PEER_BATCH, _PEER_WARM_UP = 100, 100
_COMMAND_HEADER = ("Command", "CPU s", "Wall s", "Peak MB")


def start(bench):
    """`rasid --help`, and `rasid score` on one article with and without compiled code."""
    path = save(bench.folder / "one.jsonl", records(bench.corpus.whole, 1, 1))
    helping, scoring = _median([RASID, "--help"], 5), _median([RASID, "score", path], 5)
    costs = {"`rasid --help`": helping, "`rasid score`, one article": scoring}
    if not bench.quick:
        empty = str(bench.folder / "numba")
        first = whole_command([RASID, "score", path], NUMBA_CACHE_DIR=empty)
        costs["the same for the first time, compiling"] = first
        bench.targets.append(at_most("The first run after an install, compiling", first.wall, 17, "{:.0f} s"))
    bench.targets += [
        at_most("`rasid --help`", helping.wall, 0.3, "{:.2f} s"),
        at_most("`rasid score` on one article, once compiled", scoring.wall, 2, "{:.2f} s"),
    ]
    return [_command_table("Start-up", costs, "The first two are the median of five runs.")]


def score(bench):
    """`rasid score` against the usual engine and fastText, on real outlets and on one source with a footer."""
    whole, outlets = bench.corpus.whole, bench.corpus.outlets()
    count = bench.size(len(outlets) - FILL)
    runs = [_contest(bench, outlets, 1, count, peer_count=count) for _ in range(3)]
    backlog = {name: sorted((run[name] for run in runs), key=lambda cost: cost.cpu)[1] for name in runs[0]}
    escaped = _contest(bench, bench.corpus.outlets(escaped=True), 1, count, peer_count=count)
    footed = [field("text", f"{text}\n{FOOTER}") for text in bench.corpus.texts]
    groups = {
        "seven outlets, with titles": backlog,
        "the same with `\\u` escapes": escaped,
        "one source": _contest(bench, whole, 1, bench.size(40_000), fasttext=True),
        "the same with a footer on each": _contest(bench, footed, 1, bench.size(20_000)),
        "one at a time": {
            SCORE: filters.one_by_one([RASID, "score"], whole, FILL, bench.size(5000)),
            USUAL: filters.one_by_one(_peer("usual_engine", bench.svm, 1), whole, _PEER_WARM_UP, bench.size(2000)),
        },
    }
    bench.targets += [
        at_least("`rasid score` on one core, on real outlets", backlog[SCORE].rate, 10_000, "{:,.0f} a second"),
        at_least("`rasid score` against the usual engine", _ratio(backlog), 6, "{:.1f}×"),
        at_least("The same with `\\u` escapes", _ratio(escaped), 6, "{:.1f}×"),
    ]
    return [cost_table("Files", groups, "The first two rows are the medians of three runs in turn.")]


def sources(bench):
    """1, 50, 200 and 2,000 interleaved sources, and the memory that each takes. Filling the windows takes minutes."""
    most, count = bench.size(2000), bench.size(40_000)
    groups, ours, fills = {}, {}, {}
    for number in sorted({1, 50, most // 10, most}):
        ours[number], fills[number] = _rasid(bench, bench.corpus.whole, number, count)
        usual = _timed_peer(bench, "usual_engine", bench.svm, bench.corpus.whole, number, count // 10)
        groups[f"{number:,} source{'s' * (number > 1)}"] = {SCORE: ours[number], USUAL: usual}
    bench.figures["score"] = ours[50]
    # The run with one source stands for the start-up.
    growth = (fills[most].cpu - fills[1].cpu) / (fills[most // 10].cpu - fills[1].cpu) * (most // 10 - 1) / (most - 1)
    bench.figures["source_bytes"] = each = (ours[most].memory - ours[1].memory) / (most - 1)
    bench.targets += [
        at_least(f"At {most:,} sources, against the usual engine", usual.each / ours[most].each, 5.5, "{:.1f}×"),
        at_most("Memory of a warm source", each / 1e6, 1.25, "{:.2f} MB"),
        at_most("Time for ten times the sources, filling their windows", 10 * growth, TENFOLD, "{:.1f}×"),
    ]
    return [cost_table("Files: sources that take turns", groups)]


def texts(bench):
    """Texts of 30 to 30,000 words, and HTML pages of 100 KB."""
    groups, each = {}, {}
    for words, count in {30: 60_000, 300: 30_000, 3000: 5000, 30_000: 600}.items():
        fields = bench.corpus.cut(words, min(10_000, FILL + count))
        groups[f"{words:,} words"] = costs = _contest(bench, fields, 1, bench.size(count), fasttext=True)
        each[words] = costs[SCORE].each
    pages, _ = _rasid(bench, bench.corpus.pages(DISTINCT), 1, bench.size(2000), "--jobs", "1")
    groups["HTML, 100 KB"] = {SCORE: pages}
    growth = max(each[words * 10] / each[words] for words in list(each)[:-1])
    bench.targets += [
        at_most("Time for ten times the text, at the worst step", growth, TENFOLD, "{:.1f}×"),
    ]
    return [cost_table("Files: length and markup", groups)]


def models(bench):
    """The bundled linear model, and belief networks trained on the spot."""
    whole, count = bench.corpus.whole, bench.size(30_000)
    costs = {
        "bundled linear model": _rasid(bench, whole, 1, count)[0],
        "belief networks": _rasid(bench, whole, 1, count, "--model", bench.belief_model)[0],
    }
    return [cost_table("Files: the two kinds of model", {"a backlog": costs})]


def files(bench):
    """Whole runs of `rasid score` and `rasid rank` on 10,000 and 100,000 articles of one source."""
    most = bench.size(100_000)
    fields, sizes = bench.corpus.spliced(most), (10, most // 10, most)
    paths = {size: save(bench.folder / f"{size}.jsonl", records(fields, 1, size)) for size in sizes}
    costs, rows = {}, {}
    for command in ("score", "rank"):
        costs[command] = [_median([RASID, command, paths[size]], 1 if size == most else 3, size) for size in sizes]
        rows |= {f"`rasid {command}`, {cost.articles:,} articles": cost for cost in costs[command]}
        tiny, small, large = costs[command]
        growth = (large.cpu - tiny.cpu) / max(small.cpu - tiny.cpu, 0.01)
        bench.targets.append(at_most(f"Time of `rasid {command}` for ten times the file", growth, TENFOLD, "{:.1f}×"))
    _, small, large = costs["score"]
    bench.targets += [
        at_most("Memory of `rasid score` for ten times the file", large.memory / small.memory, 1.1, "{:.2f}×"),
        at_most(f"`rasid rank` on {most:,} articles", costs["rank"][-1].wall, 60, "{:.0f} s"),
    ]
    return [_command_table("Whole commands", rows, "Growth is worked out after taking off the run of 10 articles.")]


def _contest(bench, fields, sources, count, fasttext=False, peer_count=None):
    """The peers get fewer articles, so that each runs for about as long, unless the order of the articles matters."""
    costs = {
        SCORE: _rasid(bench, fields, sources, count)[0],
        USUAL: _timed_peer(bench, "usual_engine", bench.svm, fields, sources, peer_count or count // 10),
    }
    if fasttext:
        costs[FASTTEXT] = _timed_peer(bench, "fasttext_labels", bench.fasttext, fields, sources, count // 2)
    return costs


def _ratio(costs):
    return costs[USUAL].each / costs[SCORE].each


def _rasid(bench, fields, sources, count, *options):
    return filters.backlog([RASID, "score", *options], bench.folder, fields, sources, FILL * sources, count)


def _timed_peer(bench, name, model, fields, sources, count):
    # Whole batches, since a peer waits for the rest of one; and every source, so that its window is made by then.
    fill = -(-max(_PEER_WARM_UP, sources) // _PEER_BATCH) * _PEER_BATCH
    command = _peer(name, model, _PEER_BATCH)
    return filters.backlog(command, bench.folder, fields, sources, fill, count, judges=name == "usual_engine")[0]


def _peer(name, model, batch):
    return [sys.executable, "-m", f"{PEERS}.{name}", model, batch]


def _median(command, runs, articles=1):
    return sorted((whole_command(command, articles) for _ in range(runs)), key=lambda cost: cost.cpu)[runs // 2]


def _command_table(title, costs, note):
    rows = [(name, f"{cost.cpu:.2f}", f"{cost.wall:.2f}", f"{cost.memory / 1e6:,.0f}") for name, cost in costs.items()]
    return table(title, _COMMAND_HEADER, rows, note)
