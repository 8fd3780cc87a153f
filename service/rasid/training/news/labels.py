"""The label model, which is meant for outlets that it has never seen.

An outlet's sections teach its habits as well as its topics, and a model that learns from them does worse on other
outlets. So the seed words label the articles, and a regression learns more words from those. Sections only test it.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rasid.categories.network import Floats
from rasid.categories.taxonomy import LABELS, LABELS_OF, TOPICS
from rasid.training.features import Matrix
from rasid.training.news.corpora import WRITTEN, Text
from rasid.training.news.regression import Linear, fit_regression, sample
from rasid.training.news.vectors import Terms

# These were chosen with outlets left out, for the best mean recall over each outlet's sections.
_SEED_WEIGHT = 2.0
_OFFSETS = {
    "politics": -0.5, "economy": -0.15, "sport": 0.65, "culture": 0.25, "technology": 0.45, "health": -0.45,
    "religion": -0.15, "society": -0.15,
}  # fmt: skip
_SAY = 2.0  # of a label's score against a topic's, when a pair is chosen
_SEED_LEAD = 0.07  # by which the seeds' best label must lead, to be taught
_PENALTY, _STEPS = 1e-4, 25
_MOST_PER_GROUP = 3000
_WRITTEN_IMPORTANCE = 10.0  # They are the only obituaries, weddings and recipes.
_NONE = -1
# A seed's weight rises from 0 to 1 between these shares of its use. A rare seed is presumed to have a good share.
_LEAST_SHARE, _FULL_SHARE, _PRESUMED_SHARE, _PRESUMED_ARTICLES = 0.1, 0.35, 0.6, 5
_SEEDS_OF = np.array([[LABELS_OF[topic][0] == label for label in LABELS] for topic in TOPICS], np.float32)


def fit_labels(terms: Terms, texts: Sequence[Text], vectors: Matrix) -> Linear:
    """Scores of `LABELS`, from the texts' TF-IDF vectors."""
    outlets = np.unique([text.source for text in texts], return_inverse=True)[1]
    seeds = _checked((terms.seeds(for_labels=True) @ _SEEDS_OF).clip(max=1), vectors, outlets)
    labels = _clear_labels(vectors @ seeds)
    written = np.array([text.source == WRITTEN for text in texts])
    labels[written] = [_usual_label(text) for text in texts if text.source == WRITTEN]
    rows, targets, importance = _lessons(labels, outlets)
    importance[written[rows]] *= _WRITTEN_IMPORTANCE
    learned = fit_regression(vectors[rows] @ terms.to_features, targets, importance, _PENALTY, steps=_STEPS)
    weights = terms.to_features @ learned.weights + seeds * _SEED_WEIGHT
    offsets = np.array([_OFFSETS[label] for label in LABELS], np.float32)
    return Linear(weights * _SAY, (learned.biases + offsets) * _SAY)


def _checked(seeds: Floats, vectors: Matrix, outlets: NDArray[np.intp]) -> Floats:
    """The seeds, less the terms that mostly occur under other labels: a seed's stem may also be another word's."""
    rows, targets, importance = _lessons(_clear_labels(vectors @ seeds), outlets)
    present = vectors[rows].sign()
    uses = np.asarray(present.T @ (targets * importance[:, None]))
    rates = uses / uses.sum(axis=0).clip(1e-12)
    shares = rates / rates.sum(axis=1, keepdims=True).clip(1e-12)
    articles = present.T @ np.ones((len(rows), 1), np.float32)
    shares = (shares * articles + _PRESUMED_SHARE * _PRESUMED_ARTICLES) / (articles + _PRESUMED_ARTICLES)
    return np.asarray(seeds * np.interp(shares, [_LEAST_SHARE, _FULL_SHARE], [0, 1]), np.float32)


def _usual_label(text: Text) -> int:
    return LABELS.index(LABELS_OF[text.topic][0]) if text.topic else _NONE


def _clear_labels(scores: Floats) -> NDArray[np.intp]:
    runner_up, best = np.sort(scores, axis=1)[:, -2:].T
    return np.where(best - runner_up > _SEED_LEAD, scores.argmax(axis=1), _NONE)


def _lessons(
    labels: NDArray[np.intp], outlets: NDArray[np.intp]
) -> tuple[NDArray[np.intp], Floats, NDArray[np.float64]]:
    """Rows to learn from, their targets and their importance.

    Every label weighs the same, and within it an outlet weighs the root of its articles.
    """
    rows, shares = sample(np.where(labels == _NONE, _NONE, outlets * len(LABELS) + labels), _MOST_PER_GROUP)
    importance = np.sqrt(shares) / np.bincount(labels[rows], np.sqrt(shares))[labels[rows]]
    return rows, np.eye(len(LABELS), dtype=np.float32)[labels[rows]], importance
