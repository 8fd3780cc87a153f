"""Real outlets and out-of-context passages, from the folder of corpora that docs/evaluation.md describes."""

import csv
import json
import lzma
from collections import defaultdict
from random import Random
from typing import NamedTuple

from rasid import Article, Policy, load_model
from rasid.engine import Judge, Measurer

PAPER_KINDS = ("religious", "social", "novels")
OTHER_KINDS = ("dialect", "encyclopaedic", "generated", "legal", "poetry")
NEWS = {"news sites": ("aljazeera_2022", "ant_v2"), "newspapers": ("saudinewsnet",)}
HELD_OUT = "held-out outlets"
GROUPS = (*NEWS, HELD_OUT)
LATEST, SHORTEST = 3000, 20  # articles of an outlet, and words of an article


class Story(NamedTuple):
    title: str | None
    text: str


def read(path):
    with lzma.open(path, "rt", encoding="utf-8-sig", newline="") as file:
        if path.name.endswith(".csv.xz"):
            return list(csv.DictReader(file))
        return json.load(file) if path.name.endswith(".json.xz") else [json.loads(line) for line in file]


def held_out(folder):
    """Outlets on which no choice of method or constant was made, oldest first where they have dates."""
    mayadeen = [row for path in sorted(folder.glob("mayadeen_*.json.xz")) for row in read(path)]
    algerian = read(folder / "wrapped.json.xz")["articles"]
    return {
        "Al Mayadeen": [Story(r["title"], r["full_text"]) for r in sorted(mayadeen, key=lambda r: r["published_time"])],
        "Algerian news": [Story(r["title"], r["text"]) for r in sorted(algerian, key=lambda r: r["published date"])],
        "Misbar": [Story(None, row["Content"]) for row in read(folder / "misbar.csv.xz")],
        "Saudi newspaper": [Story(None, row["T_Text"]) for row in read(folder / "pandas_export.csv.xz")],
    }


class Corpora:
    """`outlets[group][name]` holds stories in order of publication, and `passages[kind]` lists of words.

    `works[kind]` names the book or page that each passage is from.
    """

    def __init__(self, folder):
        self.folder, self.measurer = folder, Measurer(load_model())
        found = {group: defaultdict(list) for group in NEWS} | {HELD_OUT: held_out(folder / "crawls")}
        for group, names in NEWS.items():
            rows = [row for name in names for row in read(folder / "news" / f"{name}.jsonl.xz")]
            Random(10).shuffle(rows)
            for row in sorted(rows, key=lambda row: row["published"] or ""):
                found[group][row["source"]].append(Story(row["title"], row["text"]))
        self.outlets = {
            group: {name: _usable(stories) for name, stories in outlets.items()} for group, outlets in found.items()
        }
        passages = {
            kind: [row for path in sorted(folder.glob(f"outliers/{kind}.*")) for row in read(path)]
            for kind in PAPER_KINDS + OTHER_KINDS
        }
        self.passages = {kind: [row["text"].split() for row in rows] for kind, rows in passages.items()}
        self.works = {kind: [f"{row['origin']}|{row['work']}" for row in rows] for kind, rows in passages.items()}
        self._whole, self._count = {}, 0

    def measure(self, kind, stories):
        """Measurements whose ids start with their kind."""
        first, self._count = self._count, self._count + len(stories)
        articles = [Article(f"{kind} {n}", "outlet", text, title) for n, (title, text) in enumerate(stories, first)]
        return self.measurer.measure(articles)

    def whole(self, group, name):
        """An outlet's articles as they were published, measured once."""
        if name not in self._whole:
            self._whole[name] = self.measure("news", self.outlets[group][name])
        return self._whole[name]

    def judge(self, **policy):
        return Judge(Policy(**policy), self.measurer)


def _usable(stories):
    """The latest stories of some length, each text once."""
    by_text = {story.text: story for story in stories if len((story.text or "").split()) >= SHORTEST}
    return list(by_text.values())[-LATEST:]
