"""The topic model, and the label model that builds on it. Both are meant for outlets that they have never seen.

Topics are learned in three steps, each a regression that corrects the one before:

1. The seed words' scores are corrected by the model-labelled texts.
2. That model gives topics to the other articles, and they teach the words that the labelled ones lack.
3. The model-labelled texts correct the result once more.

Labels are learned from the outlets' own sections, again starting from the seed words.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from rasid.categories.network import Floats
from rasid.categories.taxonomy import LABELS, LABELS_OF, TOPICS
from rasid.training.features import Matrix
from rasid.training.news.corpora import WRITTEN, Text
from rasid.training.news.regression import Linear, fit_regression
from rasid.training.news.vectors import Terms

# These were chosen with outlets left out, as `validation` does it.
_SEED_WEIGHT = 4.0
_SEED_WEIGHT_ADDED = 3.0  # to the labels after fitting: seeds hold on new outlets better than sections do
_OFFSETS = {"economy": 0.2, "culture": 0.7, "religion": 0.5}
_LABEL_SHARE = 0.6  # of the say that a topic's score has, when a pair is chosen
_PENALTY = 7e-5
_SECOND_SHARE = 0.3  # of a text's target goes to its second topic
_SHARPENING = 2.0  # of the first step's scores, when they serve as targets
_MOST_PER_CLASS = 1500  # unlabelled articles: more take time and add nothing
_WRITTEN_IMPORTANCE = 2.0
_LEAST_PLAUSIBLE = 0.02  # a section that the topics make less likely than this is taken to be a misfiling
_SURE = 0.7
_USUAL_LABEL = np.array([[LABELS_OF[topic][0] == label for label in LABELS] for topic in TOPICS], np.float32)


def fit_topics(terms: Terms, texts: Sequence[Text], vectors: Matrix) -> Linear:
    """Scores of `TOPICS`, from the texts' TF-IDF vectors."""
    labelled = np.array([text.topic is not None for text in texts])
    known = [text for text in texts if text.topic]
    taught, targets = vectors[labelled], np.array([_target(text) for text in known], np.float32)
    importance = np.sqrt(targets @ (1 / targets.sum(axis=0).clip(1)))
    importance *= [_WRITTEN_IMPORTANCE if text.source == WRITTEN else 1 for text in known]
    seeds = Linear(terms.seeds * _SEED_WEIGHT, np.zeros(len(TOPICS), np.float32))
    first = _corrected(terms, seeds, taught, targets, importance)
    guesses = softmax(first.scores(vectors) * _SHARPENING, axis=1)
    rows, shares = _sample(np.where(labelled, -1, guesses.argmax(axis=1)))
    half_seeds = Linear(seeds.weights / 2, seeds.biases)
    second = _corrected(terms, half_seeds, vectors[rows], guesses[rows], np.sqrt(shares))
    mean = Linear((second.weights + seeds.weights) / 2, second.biases / 2)
    return _corrected(terms, mean, taught, targets, importance)


def fit_labels(terms: Terms, texts: Sequence[Text], vectors: Matrix, topics: Linear) -> Linear:
    """Scores of `LABELS`. Every label weighs the same, and within it an outlet weighs the root of its articles."""
    accepted = np.array([[label in text.sections for label in LABELS] for text in texts])
    # Some sections hold two labels, such as technology and health. The topics tell which one an article has.
    # Others, such as local news, stand for no label. Their articles teach the one that their topics make sure.
    filed = accepted.any(axis=1)
    likely = softmax(topics.scores(vectors), axis=1) @ _USUAL_LABEL * (accepted | ~filed[:, None])
    labels = np.where(likely.max(axis=1) > np.where(filed, _LEAST_PLAUSIBLE, _SURE), likely.argmax(axis=1), -1)
    outlets = np.unique([text.source for text in texts], return_inverse=True)[1]
    rows, shares = _sample(np.where(labels < 0, -1, outlets * len(LABELS) + labels))
    importance = np.sqrt(shares) / np.bincount(labels[rows], np.sqrt(shares))[labels[rows]]
    seeds = (terms.seeds @ _USUAL_LABEL).clip(max=1)
    start = Linear(seeds * _SEED_WEIGHT, np.zeros(len(LABELS), np.float32))
    model = _corrected(terms, start, vectors[rows], np.eye(len(LABELS), dtype=np.float32)[labels[rows]], importance)
    offsets = np.array([_OFFSETS.get(label, 0.0) for label in LABELS], np.float32)
    return Linear((model.weights + seeds * _SEED_WEIGHT_ADDED) * _LABEL_SHARE, (model.biases + offsets) * _LABEL_SHARE)


def _corrected(terms: Terms, start: Linear, vectors: Matrix, targets: Floats, importance: NDArray[np.floating]) -> Linear:
    """`start` plus a regression on stems and words."""
    change = fit_regression(vectors @ terms.to_features, targets, importance, _PENALTY, start.scores(vectors))
    return Linear(start.weights + terms.to_features @ change.weights, start.biases + change.biases)


def _target(text: Text) -> list[float]:
    second = text.second or text.topic
    return [(1 - _SECOND_SHARE) * (topic == text.topic) + _SECOND_SHARE * (topic == second) for topic in TOPICS]


def _sample(classes: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Some rows of each class but -1, and each row's share of its class."""
    random = np.random.default_rng(0)
    groups = [np.flatnonzero(classes == each) for each in range(classes.max() + 1)]
    rows = np.concatenate([random.permutation(group)[:_MOST_PER_CLASS] for group in groups])
    return rows, 1 / np.bincount(classes[rows])[classes[rows]]
