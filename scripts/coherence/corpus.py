"""The texts that the model is fitted to, and their tokens."""

import json
import lzma
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.scan import Scan, batches, scan

NEWS = ("sanad_khaleej", "ant_v2", "ant_v1_jawhara", "hespress_2020")
OTHER_WRITING = ("dialect", "encyclopaedic", "generated", "legal", "novels", "poetry", "religious", "social")
KEPT_FOR_TESTS = 3000  # the newest articles of each outlet in ANT v2: the benchmarks replay them
FOR_NETWORKS = 0.25  # the networks must see how the word tables do on articles that they were not fitted to
SHORTEST = 20


class Article(NamedTuple):
    """`origin` is an outlet, or the collection that a passage comes from."""

    origin: str
    title: str | None
    text: str
    section: str = ""


def read_outlets(folder: Path, name: str) -> list[list[Article]]:
    """The articles of each outlet in a corpus, in the order of the file."""
    rows = [row for row in _rows(folder / "news" / f"{name}.jsonl.xz") if len(row["text"].split()) >= SHORTEST]
    articles = [Article(row["source"], row["title"], row["text"], row["section"]) for row in rows]
    outlets = sorted({article.origin for article in articles})
    return [[article for article in articles if article.origin == outlet] for outlet in outlets]


def read_news(folder: Path) -> tuple[list[Article], list[Article]]:
    """The articles for the word tables, and those for the networks."""
    articles = []
    for name in NEWS:
        for own in read_outlets(folder, name):
            articles += own[:-KEPT_FOR_TESTS] if name == "ant_v2" else own
    random.Random(0).shuffle(articles)
    split = int(len(articles) * FOR_NETWORKS)
    return articles[split:], articles[:split]


def read_other_writing(folder: Path) -> list[Article]:
    """Passages that are not news. Only the genre weights are fitted to them."""
    paths = (path for kind in OTHER_WRITING for path in sorted(folder.glob(f"outliers/{kind}.*.jsonl.xz")))
    return [Article(path.name.removesuffix(".jsonl.xz"), None, row["text"]) for path in paths for row in _rows(path)]


def scans(articles: Sequence[Article]) -> Iterator[Scan]:
    """The articles in order, a batch at a time."""
    texts, titles = [article.text for article in articles], [article.title for article in articles]
    return (scan(texts[batch], titles[batch]) for batch in batches(texts))


class Stems(NamedTuple):
    """The stems of many articles, end to end. Each article's title comes first."""

    stems: NDArray[np.uint32]
    sizes: NDArray[np.int64]
    title_sizes: NDArray[np.int64]

    @property
    def owners(self) -> NDArray[np.int64]:
        """The article of each stem."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)


def stems_of(articles: Sequence[Article]) -> Stems:
    parts = [(each.stems.copy(), np.diff(each.bounds), each.title_ends - each.bounds[:-1]) for each in scans(articles)]
    return Stems(*map(np.concatenate, zip(*parts, strict=True)))


def _rows(path: Path) -> list[dict[str, str]]:
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
