"""Jindal's rank matching: a text goes to the cluster that holds most of its 40% most frequent roots."""

import numpy as np
from numpy.typing import NDArray

from rasid.categories.terms import Vectors
from rasid.compiled import kernel

TOP_PERCENT = 40
_HIGHEST_COUNT = 63


@kernel
def route(vectors: Vectors, cluster_of: NDArray[np.uint32], clusters: int) -> NDArray[np.int64]:
    """Each text's cluster. Among equally frequent roots the earlier counts, and among equal clusters the first."""
    routes = np.zeros(len(vectors.bounds) - 1, np.int64)
    votes, room = np.zeros(clusters, np.int64), np.zeros(_HIGHEST_COUNT + 1, np.int64)
    for text in range(len(routes) if clusters > 1 else 0):
        first, end = vectors.bounds[text], vectors.bounds[text + 1]
        _share_places(room, vectors.counts[first:end])
        votes[:] = 0
        for at in range(first, end):
            count = min(vectors.counts[at], _HIGHEST_COUNT)
            votes[cluster_of[vectors.terms[at]]] += room[count] > 0
            room[count] -= 1
        routes[text] = votes.argmax()
    return routes


@kernel
def _share_places(room: NDArray[np.int64], counts: NDArray[np.uint32]) -> None:
    """For each count, how many roots with that count are among the most frequent. This spares a sort."""
    room[:] = 0
    for count in counts:
        room[min(count, _HIGHEST_COUNT)] += 1
    places = (len(counts) * TOP_PERCENT + 99) // 100
    for level in range(_HIGHEST_COUNT, 0, -1):
        room[level] = min(room[level], places)
        places -= room[level]
