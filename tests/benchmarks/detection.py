"""How well Rasid detects, on public corpora: `python -m tests.benchmarks.detection` prints the manual's tables.

RASID_CORPORA names the folder that docs/evaluation.md describes. Arguments choose some of the tables.
"""

import os
import sys
from collections import Counter
from pathlib import Path

import numpy as np

from rasid.policy import METRICS
from tests.benchmarks import replays
from tests.benchmarks.new_works import on_new_kinds, on_new_works
from tests.benchmarks.outlets import GROUPS, OTHER_KINDS, PAPER_KINDS, Corpora

COLUMNS = [group.capitalize() for group in GROUPS]


def ranking(corpora):
    ranks = replays.top_n(corpora)
    yield ["Metric", *(kind.capitalize() for kind in PAPER_KINDS), "All"]
    for metric in METRICS:
        by_kind = [ranks[metric, kind] for kind in PAPER_KINDS]
        tops = (
            ", ".join(f"{(each <= top).mean():.2f}" for top in (1, 3, 10)) for each in (*by_kind, np.hstack(by_kind))
        )
        yield [f"`{metric}`", *tops]


def budget(corpora):
    yield ["Outlet", "Articles", "Flagged", "Worst start", "Incidents"]
    for group in GROUPS:
        for name in corpora.outlets[group]:
            found = replays.unplanted(corpora, group, name)
            causes = ", ".join(f"{count} `{cause}`" for cause, count in Counter(found["causes"]).items())
            yield [name, f"{found['articles']:,}", f"{found['whole']:.2%}", f"{found['worst']:.1%}", causes or "none"]


def streams(corpora):
    runs = [replays.planted(corpora, group) for group in GROUPS]
    cityblock = [replays.planted(corpora, group, "cityblock", replays=4) for group in GROUPS]
    yield ["Flagged", *COLUMNS]
    yield ["Real articles", *(f"{found['news']:.2%}" for found in runs)]
    for name, kinds in (("The paper's three kinds", PAPER_KINDS), ("Five other kinds", OTHER_KINDS)):
        for label, each in ((f"**{name}**", runs), ("by `cityblock`", cityblock)):
            yield [label, *(f"{replays.mean_recall(found, kinds):.2f}" for found in each)]
        for kind in kinds:
            yield [kind, *(f"{found[kind]:.2f}" for found in runs)]


def mixtures(corpora):
    yield ["Mixed in", *COLUMNS]
    for what in ("fiction", "adverts", "ramp"):
        runs = [replays.mixed_in(corpora, group, what) for group in GROUPS]
        yield [f"{what}: flagged", *(f"{found['odd']:.2f}" for found, _ in runs)]
        yield ["real articles flagged", *(f"{found['news']:.1%}" for found, _ in runs)]
        opened = [[sum(event.event == "opened" for event in stream) for stream in incidents] for _, incidents in runs]
        yield ["incidents in a stream", *(f"{min(counts)} to {max(counts)}" for counts in opened)]
        adopted = [[event.resolution for stream in incidents for event in stream] for _, incidents in runs]
        yield ["adopted", *(str(resolutions.count("adopted")) for resolutions in adopted)]


def accept(corpora):
    runs = [run(corpora, "news sites") for run in (replays.accepted, on_new_works, on_new_kinds)]
    yield ["Accepted kind", "Bundled model", "New works", "New kind"]
    for name, kinds in {**{kind: [kind] for kind in replays.KINDS}, "**Mean**": replays.KINDS}.items():
        means = [[100 * np.mean([each[kind] for kind in kinds if kind in each]) for each in run] for run in runs]
        yield [name, *(f"{own:.1f}%, {lost:.1f}" for own, lost in means)]


def damage(corpora):
    runs = [replays.damaged(corpora, group) for group in GROUPS]
    yield ["Reason", *COLUMNS]
    for code in sorted(set(runs[0]) - {"news"}):
        yield [f"`{code}`", *(f"{found[code]:.2f}" for found in runs)]
    yield ["Whole articles flagged", *(f"{found['news']:.2%}" for found in runs)]


def main():
    if not os.environ.get("RASID_CORPORA"):
        sys.exit("Set RASID_CORPORA to the folder of corpora: see docs/evaluation.md.")
    corpora = Corpora(Path(os.environ["RASID_CORPORA"]))
    for table in (budget, damage, streams, mixtures, accept, ranking):
        if table.__name__ in sys.argv[1:] or not sys.argv[1:]:
            header, *rows = table(corpora)
            print(
                *(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)), "", sep="\n", flush=True
            )


if __name__ == "__main__":
    main()
