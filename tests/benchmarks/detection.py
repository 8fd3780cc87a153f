"""How well Rasid detects, on public corpora: `python -m tests.benchmarks.detection` prints the manual's tables.

RASID_CORPORA names a folder with `news/*.jsonl.xz` (lines of `source`, `text`, `published`) and
`outliers/KIND.ORIGIN.jsonl.xz` (lines of `text`).
"""

import json
import lzma
import os
import sys
from collections import defaultdict
from pathlib import Path
from random import Random

import numpy as np

from rasid import Article, Policy, load_model, rank
from rasid.engine import Judge, Measurer
from rasid.policy import METRICS

PAPER_KINDS = ("religious", "social", "novels")
OTHER_KINDS = ("dialect", "encyclopaedic", "generated", "legal", "poetry")
GROUPS = {"news sites": ("aljazeera_2022", "ant_v2"), "newspapers": ("saudinewsnet",)}
SETTLED = 600


def read(path):
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def shortened(words, how_many):
    """A text on one line, so that neither length nor layout tells a passage from an article."""
    return " ".join(words[:how_many])


class Corpora:
    """`outlets[group][source]` holds texts in order of publication, and `passages[kind]` lists of words."""

    def __init__(self, folder):
        self.measurer = Measurer(load_model())
        self.outlets = {group: defaultdict(list) for group in GROUPS}
        for group, names in GROUPS.items():
            rows = [row for name in names for row in read(folder / "news" / f"{name}.jsonl.xz")]
            Random(10).shuffle(rows)
            for row in sorted(rows, key=lambda row: row["published"] or ""):
                self.outlets[group][row["source"]].append(row["text"])
        self.passages = {
            kind: [row["text"].split() for path in sorted(folder.glob(f"outliers/{kind}.*")) for row in read(path)]
            for kind in PAPER_KINDS + OTHER_KINDS
        }

    def measure(self, kind, texts):
        return self.measurer.measure([Article(f"{kind} {n}", "outlet", text) for n, text in enumerate(texts)])

    def words(self, group, shortest):
        """Each outlet's texts of some length, as lists of words."""
        for texts in self.outlets[group].values():
            yield [words for words in map(str.split, texts) if len(words) >= shortest]


def top_n(corpora, trials=150):
    """The experiment of Abouzakhar et al.: the ranks of passages hidden among 50 articles, by metric and kind."""
    rng, ranks = Random(11), defaultdict(list)
    outlets = list(corpora.words("news sites", 200))
    for kind in PAPER_KINDS:
        for passage in rng.sample(corpora.passages[kind], trials):
            texts = [
                shortened(words, rng.randint(200, 500)) for words in (passage, *rng.sample(rng.choice(outlets), 50))
            ]
            for metric in METRICS:
                scores = rank(texts, metric)
                ranks[metric, kind].append(int((scores >= scores[0]).sum()))
    return {key: np.array(found) for key, found in ranks.items()}


def planted(corpora, group, metric="combined", replays=12):
    """The share flagged of each kind, `news` too, where one record in a hundred is a passage; the budget is 1%."""
    rng, flags = Random(12), defaultdict(list)
    for outlet in corpora.words(group, 50):
        texts = [shortened(words, rng.randint(200, 500)) for words in outlet[-2600:]]
        news = corpora.measure("news", texts)
        for _ in range(replays):
            stream = list(news)
            for at in sorted(rng.sample(range(SETTLED, len(news)), (len(news) - SETTLED) // 100), reverse=True):
                kind = rng.choice(PAPER_KINDS * 2 + OTHER_KINDS)
                passage = shortened(rng.choice(corpora.passages[kind]), len(rng.choice(texts).split()))
                stream[at:at] = corpora.measure(kind, [passage])
            for verdict in Judge(Policy(false_alarm_rate=0.01, metric=metric)).judge(stream).verdicts[SETTLED:]:
                if verdict.status != "duplicate":
                    flags[verdict.id.split()[0]].append(verdict.flagged)
    return {kind: np.mean(found) for kind, found in flags.items()}


def unplanted(corpora, group, rates=(0.001, 0.005, 0.01)):
    """Whole articles of 20 words or more, with nothing planted: the share flagged at each budget, and the rest."""
    verdicts, opened = defaultdict(list), 0
    for texts in corpora.outlets[group].values():
        news = corpora.measure("news", [text for text in texts if len(text.split()) >= 20])
        for rate in rates:
            judgement = Judge(Policy(false_alarm_rate=rate)).judge(news)
            verdicts[rate] += judgement.verdicts
        opened += sum(event.event == "opened" for event in judgement.incidents)
    statuses = [verdict.status for verdict in verdicts[rates[0]]]
    found = {rate: np.mean([each.flagged for each in verdicts[rate] if each.status == "scored"]) for rate in rates}
    return found | {"articles": len(statuses), "unusable": statuses.count("unusable"), "incidents": opened}


def mean_recall(shares, kinds):
    return np.mean([shares[kind] for kind in kinds])


def print_table(header, rows):
    print(*(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)), "", sep="\n")


def main():
    if not os.environ.get("RASID_CORPORA"):
        sys.exit("Set RASID_CORPORA to the folder of corpora: see docs/evaluation.md.")
    corpora = Corpora(Path(os.environ["RASID_CORPORA"]))
    ranks = top_n(corpora)
    print_table(
        ["Metric", *(f"{kind.capitalize()}: top 1, 3, 10" for kind in PAPER_KINDS), "All: top 1, 3, 10"],
        [
            [f"`{metric}`", *(", ".join(f"{(each <= top).mean():.2f}" for top in (1, 3, 10)) for each in by_kind)]
            for metric in METRICS
            for by_kind in [
                [*(ranks[metric, k] for k in PAPER_KINDS), np.hstack([ranks[metric, k] for k in PAPER_KINDS])]
            ]
        ],
    )
    runs = {
        (group, metric): planted(corpora, group, metric) for group in GROUPS for metric in ("combined", "cityblock")
    }
    print_table(
        ["Flagged", *(f"{group.capitalize()}, `{metric}`" for group, metric in runs)],
        [
            ["Real articles", *(f"{shares['news']:.2%}" for shares in runs.values())],
            ["The paper's kinds", *(f"{mean_recall(shares, PAPER_KINDS):.2f}" for shares in runs.values())],
            ["Other kinds", *(f"{mean_recall(shares, OTHER_KINDS):.2f}" for shares in runs.values())],
            *([kind, *(f"{shares[kind]:.2f}" for shares in runs.values())] for kind in PAPER_KINDS + OTHER_KINDS),
        ],
    )
    print_table(
        ["Outlets", "Articles", "At 0.1%", "At 0.5%", "At 1%", "Unusable", "Incidents"],
        [
            [
                group.capitalize(),
                f"{found['articles']:,}",
                *(f"{found[rate]:.2%}" for rate in (0.001, 0.005, 0.01)),
                *(str(found[key]) for key in ("unusable", "incidents")),
            ]
            for group in GROUPS
            for found in [unplanted(corpora, group)]
        ],
    )


if __name__ == "__main__":
    main()
