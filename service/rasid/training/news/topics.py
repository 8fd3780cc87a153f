"""The topic model.

It is learned in three steps, each a regression that corrects the one before:

1. The seed words' scores are corrected by the model-labelled texts.
2. That model gives topics to the other articles, and they teach the words that the labelled ones lack.
3. The model-labelled texts correct the result once more.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from rasid.categories.taxonomy import TOPICS
from rasid.training.features import Matrix
from rasid.training.news.corpora import WRITTEN, Text
from rasid.training.news.regression import Linear, fit_regression, sample
from rasid.training.news.vectors import Terms

# These were chosen with outlets left out, as `validation` does it.
_SEED_WEIGHT = 4.0
_PENALTY = 7e-5
_SECOND_SHARE = 0.3  # of a text's target goes to its second topic
_SHARPENING = 2.0  # of the first step's scores, when they serve as targets
_MOST_PER_TOPIC = 1200  # unlabelled articles: more take time and add nothing
_WRITTEN_IMPORTANCE = 5.0


def fit_topics(terms: Terms, texts: Sequence[Text], vectors: Matrix) -> Linear:
    """Scores of `TOPICS`, from the texts' TF-IDF vectors."""
    labelled = np.array([text.topic is not None for text in texts])
    known = [text for text in texts if text.topic]
    taught, targets = vectors[labelled], np.array([_target(text) for text in known], np.float32)
    importance = np.sqrt(targets @ (1 / targets.sum(axis=0).clip(1)))
    importance *= [_WRITTEN_IMPORTANCE if text.source == WRITTEN else 1 for text in known]
    seeds = Linear(terms.seeds() * _SEED_WEIGHT, np.zeros(len(TOPICS), np.float32))
    first = _corrected(terms, seeds, taught, targets, importance)
    guesses = softmax(first.scores(vectors) * _SHARPENING, axis=1)
    rows, shares = sample(np.where(labelled, -1, guesses.argmax(axis=1)), _MOST_PER_TOPIC)
    half_seeds = Linear(seeds.weights / 2, seeds.biases)
    second = _corrected(terms, half_seeds, vectors[rows], guesses[rows], np.sqrt(shares))
    mean = Linear((second.weights + seeds.weights) / 2, second.biases / 2)
    return _corrected(terms, mean, taught, targets, importance)


def _corrected(
    terms: Terms, start: Linear, vectors: Matrix, targets: NDArray[np.floating], importance: NDArray[np.floating]
) -> Linear:
    """`start` plus a regression on stems and words."""
    change = fit_regression(vectors @ terms.to_features, targets, importance, _PENALTY, start.scores(vectors))
    return Linear(start.weights + terms.to_features @ change.weights, start.biases + change.biases)


def _target(text: Text) -> list[float]:
    second = text.second or text.topic
    return [(1 - _SECOND_SHARE) * (topic == text.topic) + _SECOND_SHARE * (topic == second) for topic in TOPICS]
