"""Markov clustering (van Dongen), which merges the centres that the count of modes made too many of."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import pdist, squareform

INFLATION = 2.0
_ROUNDS = 100
_REACH = 0.5


def merge_centres(centres: NDArray[np.float64]) -> NDArray[np.intp]:
    """A group for each centre. Flow between two falls off with their distance, as a share of the usual distance."""
    distances = pdist(centres)
    reach = _REACH * np.sqrt(np.mean(distances**2)) if distances.any() else 1.0
    return markov_clusters(np.exp(-((squareform(distances) / reach) ** 2)))


def markov_clusters(affinities: NDArray[np.float64]) -> NDArray[np.intp]:
    """A cluster for each node of a graph with loops: expand and inflate a random walk until it stops changing."""
    flow = affinities / affinities.sum(axis=0)
    for _ in range(_ROUNDS):
        previous, flow = flow, (flow @ flow) ** INFLATION
        flow /= flow.sum(axis=0)
        if np.allclose(flow, previous):
            break
    return connected_components(flow > 1e-3, directed=False)[1].astype(np.intp)
