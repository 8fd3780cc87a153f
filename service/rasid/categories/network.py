"""The forward pass. It is not left to BLAS, whose sums, and so a close label, would depend on the batch's size."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rasid.categories.terms import Vectors
from rasid.compiled import kernel
from rasid.prefetch import prefetch

Floats = NDArray[np.float32]


class Layer(NamedTuple):
    """One layer of every cluster's network: `weights[cluster, input, output]` and `biases[cluster, output]`."""

    weights: Floats
    biases: Floats


def forward(layers: Sequence[Layer], vectors: Vectors, routes: NDArray[np.int64]) -> Floats:
    """Each text's score for each label, from its cluster's network. A sigmoid lies between two layers."""
    values = _sparse_layer(layers[0], vectors, routes)
    for layer in layers[1:]:
        values = _dense_layer(layer, (1 + np.tanh(values / 2)) / 2, routes)
    return values


@kernel
def _sparse_layer(layer: Layer, vectors: Vectors, routes: NDArray[np.int64]) -> Floats:
    out = layer.biases[routes]
    for text in range(len(routes)):
        weights, sums = layer.weights[routes[text]], out[text]
        for at in range(vectors.bounds[text], vectors.bounds[text + 1]):
            prefetch(weights, vectors.terms[at] * len(sums))
        for at in range(vectors.bounds[text], vectors.bounds[text + 1]):
            term, value = vectors.terms[at], vectors.weights[at]
            for unit in range(len(sums)):
                sums[unit] += value * weights[term, unit]
    return out


@kernel
def _dense_layer(layer: Layer, inputs: Floats, routes: NDArray[np.int64]) -> Floats:
    out = layer.biases[routes]
    for text in range(len(routes)):
        weights, sums = layer.weights[routes[text]], out[text]
        for source in range(inputs.shape[1]):
            value = inputs[text, source]
            for unit in range(len(sums)):
                sums[unit] += value * weights[source, unit]
    return out
