"""Measure the bundled model on articles and kinds of writing that it was not fitted to.

    python -m scripts.coherence.evaluate CORPORA

The genre weights are fitted again for each fold, without the collections from which that fold's passages come.
"""

import random
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rasid.checks.coherence.model import Model, log_odds, model
from rasid.checks.coherence.stretches import worst_stretches
from rasid.checks.coherence.titles import agreements
from rasid.checks.sentences import sentences
from scripts.coherence.corpus import Article, read_news, read_other_writing, read_outlets, scans
from scripts.coherence.damage import retitled, spliced
from scripts.coherence.genre import fit_genre

GROUPS = {"news sites": ("aljazeera_2022", "ant_v2"), "newspapers": ("saudinewsnet",)}
ARTICLES, SPLICED, FOLDS = 2000, 300, 3
RATE = 0.00125  # each check's share of the default budget
NEAR = 10  # characters within which a quote counts as starting with the passage, or inside it


def wrong_titles(whole: Sequence[Article], rng: random.Random) -> NDArray[np.bool_]:
    """Which wrong titles are found."""
    usual, wrong = (
        log_odds(model().title, np.concatenate([agreements(each, model().words) for each in scans(articles)]))
        for articles in (whole, retitled(whole, rng))
    )
    return np.asarray(wrong > np.quantile(usual, 1 - RATE))


def passages(
    whole: Sequence[Article], donors: Sequence[Article], fitted: Model, rng: random.Random
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which passages are found and, of those, which have a quote that starts in the passage."""
    articles, starts, ends = zip(*(spliced(host, donors, rng) for host in rng.sample(whole, SPLICED)), strict=True)
    (usual, _), (scores, quotes) = _worst(whole, fitted), _worst(articles, fitted)
    found = scores > np.quantile(usual, 1 - RATE)
    return found, ((quotes + NEAR >= starts) & (quotes < ends))[found]


def _worst(articles: Sequence[Article], fitted: Model) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    found = [(*worst_stretches(each, sentences(each), fitted), each.edges[1::2]) for each in scans(articles)]
    scores, spans, origins = map(np.concatenate, zip(*found, strict=True))
    return scores, spans[:, 0] - origins


def main(folder: Path) -> None:
    rng, news, others = random.Random(0), read_news(folder)[0], read_other_writing(folder)
    origins, folds = sorted({each.origin for each in others}), []
    for held in (origins[fold::FOLDS] for fold in range(FOLDS)):
        words = model().words._replace(genre=fit_genre(news, [each for each in others if each.origin not in held]))
        folds.append((model()._replace(words=words), [each for each in others if each.origin in held]))
    for group, corpora in GROUPS.items():
        results = defaultdict(list)
        for outlet in (outlet for name in corpora for outlet in read_outlets(folder, name)):
            whole = [each for each in outlet if each.title][-ARTICLES:]
            bare = [Article(each.origin, None, " ".join(each.text.split())) for each in whole]
            results["wrong title"].append(wrong_titles(whole, rng))
            results["another article of the outlet"].append(passages(whole, whole, model(), rng)[0])
            for fitted, donors in folds:
                found, quoted = passages(whole, donors, fitted, rng)
                results["other writing"].append(found)
                results["the quote starts in the passage"].append(quoted)
                results["other writing, on one line with no title"].append(passages(bare, donors, fitted, rng)[0])
        for name, parts in results.items():
            print(f"{group}: {name}: {np.concatenate(parts).mean():.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
