"""What a model from `rasid train` computes.

Both kinds are one structure: a linear model is a single cluster with a single layer.
"""

from dataclasses import dataclass

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from rasid.categories.network import Floats, Layer, forward
from rasid.categories.routing import route
from rasid.categories.terms import TermIndex, Tokens


class ConfidenceCurve(Struct, frozen=True):
    """Turns scores into the probability that the best one's label is right.

    That is the softmax of `sharpness` × scores, mixed with a share `noise` of pure chance, which stands for the
    articles that are filed where their words would not put them.
    """

    sharpness: float = 1.0
    noise: float = 0.0

    def confidence(self, scores: Floats) -> NDArray[np.float64]:
        gaps = (scores - scores.max(axis=1, keepdims=True)).astype(np.float64)
        best: NDArray[np.float64] = 1 / np.exp(self.sharpness * gaps).sum(axis=1)
        return (1 - self.noise) * best + self.noise / int(scores.shape[1])


@dataclass(frozen=True, eq=False)
class Classifier:
    """A vocabulary, the cluster of each of its terms, and a network for each cluster."""

    labels: tuple[str, ...]
    vocabulary: TermIndex
    cluster_of: NDArray[np.uint32]
    layers: tuple[Layer, ...]
    calibration: ConfidenceCurve

    @property
    def clusters(self) -> int:
        return len(self.layers[0].biases)

    def routes(self, tokens: Tokens) -> NDArray[np.int64]:
        """Each text's cluster."""
        return route(self.vocabulary.vectors(tokens), self.cluster_of, self.clusters)

    def scores(self, tokens: Tokens) -> Floats:
        """Each text's score for each label."""
        vectors = self.vocabulary.vectors(tokens)
        return forward(self.layers, vectors, route(vectors, self.cluster_of, self.clusters))

    def predict(self, scan: Tokens) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """Each text's label, as an index into `labels`, and the probability that it is right."""
        scores = self.scores(scan)
        return scores.argmax(axis=1), self.calibration.confidence(scores)
