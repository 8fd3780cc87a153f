"""From a TF-IDF matrix to a cluster for each root: the clustering stages in order."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rasid.categories.routing import route
from rasid.categories.terms import Vectors
from rasid.training.features import Matrix
from rasid.training.jindal.embedding import embed
from rasid.training.jindal.fuzzy import fuzzy_c_means
from rasid.training.jindal.markov import merge_centres
from rasid.training.jindal.modes import initial_clusters

_AXES = (6, 4, 2)
_LEAST_SHARE = 0.02
_LEAST_TEXTS = 10


class Clustering(NamedTuple):
    """The cluster of each root and of each text."""

    cluster_of: NDArray[np.uint32]
    routes: NDArray[np.int64]

    @property
    def clusters(self) -> int:
        return int(self.routes.max()) + 1


def cluster_roots(matrix: Matrix, vectors: Vectors, seed: int, merge: bool = True) -> Clustering:
    """Cluster the columns of `matrix`, and route its rows, which `vectors` also holds.

    Where fuzzy c-means collapses it is tried again on fewer axes.
    """
    for axes in _AXES:
        points = embed(matrix, axes, seed)
        partition = fuzzy_c_means(points, initial_clusters(points), seed)
        if not partition.collapsed:
            break
    groups = merge_centres(partition.centres) if merge else np.arange(len(partition.centres))
    memberships = [partition.memberships[:, groups == group].max(axis=1) for group in np.unique(groups)]
    return keep_those_in_use(np.stack(memberships, axis=1), vectors)


def keep_those_in_use(memberships: NDArray[np.float64], vectors: Vectors) -> Clustering:
    """Dissolve clusters that get too few texts to train a network. Their roots go to their next best cluster."""
    while True:
        clusters = memberships.shape[1]
        routes = route(vectors, memberships.argmax(axis=1).astype(np.uint32), clusters)
        texts = np.bincount(routes, minlength=clusters)

        if clusters == 1 or texts.min() >= max(_LEAST_TEXTS, _LEAST_SHARE * len(routes)):
            break
        memberships = np.delete(memberships, texts.argmin(), axis=1)
    return Clustering(memberships.argmax(axis=1).astype(np.uint32), routes)
