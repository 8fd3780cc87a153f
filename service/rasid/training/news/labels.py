"""The label model, which is meant for outlets that it has never seen.

An outlet's sections teach its habits as well as its topics, and each method overfits them in its own way. So the model
is a weighted sum of several linear scorers.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.preprocessing import normalize

from rasid.categories.taxonomy import LABELS, LABELS_OF, TOPICS
from rasid.training.features import Matrix
from rasid.training.news.corpora import Text
from rasid.training.news.regression import Linear, fit_regression, sample
from rasid.training.news.vectors import Terms

# Shares that are fitted to six outlets left out overfit them, so these lean further towards the seeds.
# The centroids favour a label's commonest words, which mark its outlets. Taking them away leaves the rarer ones.
_SHARES = {"seeds": 4.4, "seeded": 1.5, "sections": 2.0, "bayes": 0.5, "centroids": -46.0}
_OFFSETS = {"sport": 0.3, "culture": 1.4, "technology": 0.5, "religion": 0.3, "society": -0.6}
_SAY = 1.5  # of a label's score against a topic's, when a pair is chosen
_MOST_PER_GROUP = 3000
_NONE = -1
_SEED_LEAD = 0.09  # by which the seeds' best label must lead, to be taught
_LEAST_PLAUSIBLE = 0.03  # a section that the seeded scorer finds less likely is taken to be a misfiling
_SEEDED_PENALTY, _SECTION_PENALTY, _STEPS = 1e-4, 3e-5, 25
_SMOOTHING = 1e-5
_SEEDS_OF = np.array([[LABELS_OF[topic][0] == label for label in LABELS] for topic in TOPICS], np.float32)


class _Lessons(NamedTuple):
    """Articles to learn from. Every label weighs the same, and within it an outlet weighs the root of its articles."""

    stems: Matrix
    targets: NDArray[np.float32]
    importance: NDArray[np.float64]


def fit_labels(terms: Terms, texts: Sequence[Text], vectors: Matrix) -> Linear:
    """Scores of `LABELS`, from the texts' TF-IDF vectors."""
    scorers = fit_scorers(terms, texts, vectors)
    weights, biases = (sum(_SHARES[name] * scorer[part] for name, scorer in scorers.items()) for part in range(2))
    offsets = np.array([_OFFSETS.get(label, 0) for label in LABELS], np.float32)
    return Linear(np.asarray(weights) * _SAY, (biases + offsets) * _SAY)


def fit_scorers(terms: Terms, texts: Sequence[Text], vectors: Matrix) -> dict[str, Linear]:
    """The seed words, a regression on the labels that they give, and three scorers that learn from the sections."""
    stems, outlets = vectors @ terms.to_stems, np.unique([text.source for text in texts], return_inverse=True)[1]
    zeros = np.zeros(len(LABELS), np.float32)
    seeds = Linear((terms.seeds(for_labels=True) @ _SEEDS_OF).clip(max=1), zeros)
    scores = seeds.scores(vectors)
    runner_up, best = np.sort(scores, axis=1)[:, -2:].T
    by_seeds = np.where(best - runner_up > _SEED_LEAD, scores.argmax(axis=1), _NONE)
    seeded = _regression(_lessons(stems, by_seeds, outlets), _SEEDED_PENALTY, seeds)
    # Some sections hold two labels, such as technology and health. The seeded scorer tells which one an article has.
    likely = softmax(seeded.scores(stems), axis=1) * [[label in text.sections for label in LABELS] for text in texts]
    filed = likely.max(axis=1) > _LEAST_PLAUSIBLE
    sections = _regression(
        _lessons(stems, np.where(filed, likely.argmax(axis=1), _NONE), outlets), _SECTION_PENALTY, seeded
    )
    lessons = _lessons(stems, np.where(filed, likely.argmax(axis=1), by_seeds), outlets)
    means = np.asarray(lessons.stems.T @ (lessons.targets * lessons.importance[:, None]))
    logs, roots = np.log(normalize(means, "l1", axis=0) + _SMOOTHING), np.sqrt(means + 2 * _SMOOTHING)
    by_stem = {
        "seeded": seeded,
        "sections": sections,
        "bayes": Linear(logs - logs.mean(axis=1, keepdims=True), zeros),
        "centroids": Linear(normalize(roots - roots.mean(axis=1, keepdims=True), axis=0), zeros),
    }
    return {"seeds": seeds} | {name: Linear(each.weights[terms.stem_of], each.biases) for name, each in by_stem.items()}


def _regression(lessons: _Lessons, penalty: float, otherwise: Linear) -> Linear:
    """A label with no article keeps its weights from `otherwise`."""
    taught = lessons.targets.any(axis=0)
    weights, biases = otherwise.weights.copy(), otherwise.biases.copy()
    fitted = fit_regression(lessons.stems, lessons.targets[:, taught], lessons.importance, penalty, steps=_STEPS)
    weights[:, taught], biases[taught] = fitted
    return Linear(weights, biases)


def _lessons(stems: Matrix, labels: NDArray[np.intp], outlets: NDArray[np.intp]) -> _Lessons:
    rows, shares = sample(np.where(labels == _NONE, _NONE, outlets * len(LABELS) + labels), _MOST_PER_GROUP)
    importance = np.sqrt(shares) / np.bincount(labels[rows], np.sqrt(shares))[labels[rows]]
    return _Lessons(stems[rows], np.eye(len(LABELS), dtype=np.float32)[labels[rows]], importance)
