"""The linear kind: a support vector machine for each label, on stems and pairs of stems."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import vstack
from sklearn.svm import LinearSVC

from rasid.categories.classifier import Classifier, ConfidenceCurve
from rasid.categories.network import Layer
from rasid.categories.terms import Counting, TermIndex
from rasid.training.corpus import Corpus
from rasid.training.features import Matrix, stem_vocabulary, tf_idf, to_half_precision
from rasid.training.progress import Track, silently

Floats = NDArray[np.float64]

_MOST_TERMS = 200_000
_MOST_WEIGHTS = 4_000_000
_COUNTING = Counting(pairs=True, lead=15)
_PARTS = 4
_PENALTY = 0.5
_SMOOTHING = 0.1


def fit_linear(corpus: Corpus, seed: int, track: Track = silently) -> Classifier:
    """An uncalibrated classifier. Every label weighs the same, however few articles it has.

    Each article is taught whole and again in parts, so that the model cannot lean on a few of its words.
    """
    vocabulary = stem_vocabulary(corpus, min(_MOST_TERMS, _MOST_WEIGHTS // len(corpus.labels)), _COUNTING)
    parts = corpus.cut(_PARTS)
    matrix = vstack([tf_idf(vocabulary, corpus), tf_idf(vocabulary, parts)], format="csr")
    targets = np.concatenate([corpus.targets, parts.targets])
    importance = corpus.label_weights()[targets]
    importance[len(corpus) :] /= _PARTS
    machines = [
        _one_against_rest(matrix, targets == label, importance, seed)
        for label in track(range(len(corpus.labels)), "Fitting each label")
    ]
    weights, biases = zip(*machines, strict=True)
    return linear_classifier(corpus.labels, vocabulary, np.stack(weights, axis=1), np.array(biases))


def linear_classifier(labels: tuple[str, ...], vocabulary: TermIndex, weights: Floats, biases: Floats) -> Classifier:
    """The classifier that scores with `weights[term, label]`."""
    layer = Layer(np.ascontiguousarray(to_half_precision(weights)[None]), to_half_precision(biases)[None])
    return Classifier(labels, vocabulary, np.zeros(len(weights), np.uint32), (layer,), ConfidenceCurve())


def _one_against_rest(matrix: Matrix, inside: NDArray[np.bool_], importance: Floats, seed: int) -> tuple[Floats, float]:
    """Weights and bias. Terms are first scaled by their naive Bayes evidence, to penalise telling ones less."""
    within, without = (matrix.T @ rows.astype(np.float32) + _SMOOTHING for rows in (inside, ~inside))
    scale = np.sqrt(np.abs(np.log(within / within.sum() * without.sum() / without))) + 1e-3
    scaled = matrix.astype(np.float64)
    scaled.data *= scale[scaled.indices]
    size = np.sqrt((scaled.data**2).sum() / len(inside))
    scaled.data /= size
    machine = LinearSVC(C=_PENALTY, dual=True, tol=1e-2, max_iter=10_000, random_state=seed)
    machine.fit(scaled, inside, sample_weight=importance)
    return machine.coef_[0] * scale / size, float(machine.intercept_[0])
