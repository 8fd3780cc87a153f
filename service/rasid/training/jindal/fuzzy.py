"""Fuzzy c-means with each cluster's own Mahalanobis distance, and m = 2 (equation 4)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import kmeans_plusplus

Floats = NDArray[np.float64]

_ROUNDS = 100
_TOLERANCE = 1e-3
_SHRINKAGE = 0.3
_LEAST_CRISPNESS = 0.05


class Partition(NamedTuple):
    """`centres[cluster]`, and `memberships[point, cluster]`, whose rows add up to one."""

    centres: Floats
    memberships: Floats

    @property
    def crispness(self) -> float:
        """0 where every point belongs to all clusters alike, 1 where each belongs to just one."""
        clusters = len(self.centres)
        coefficient = float((self.memberships**2).sum(axis=1).mean())
        return (clusters * coefficient - 1) / (clusters - 1) if clusters > 1 else 1.0

    @property
    def collapsed(self) -> bool:
        """Whether the centres have run together, as they tend to on many axes. Such a partition says nothing."""
        return self.crispness < _LEAST_CRISPNESS


def fuzzy_c_means(points: Floats, clusters: int, seed: int) -> Partition:
    """Minimise the sum of squared memberships times squared distances, by turns, from a k-means++ start."""
    centres, _ = kmeans_plusplus(points, min(clusters, len(points)), random_state=seed)
    memberships = _memberships(((points[:, None] - centres) ** 2).sum(axis=2))
    for _ in range(_ROUNDS):
        weights = memberships**2 / (memberships**2).sum(axis=0)
        centres = weights.T @ points
        distances = [_mahalanobis(points - centre, column) for centre, column in zip(centres, weights.T, strict=True)]
        previous, memberships = memberships, _memberships(np.stack(distances, axis=1))
        if np.abs(memberships - previous).max() < _TOLERANCE:
            break
    return Partition(centres, memberships)


def _mahalanobis(offsets: Floats, weights: Floats) -> Floats:
    """Squared distances under a cluster's covariance.

    That is shrunk towards a sphere, so that it has an inverse, and scaled to unit volume, or the widest cluster would
    take every point.
    """
    axes = offsets.shape[1]
    covariance = (offsets.T * weights) @ offsets
    covariance = (1 - _SHRINKAGE) * covariance + (_SHRINKAGE * np.trace(covariance) / axes + 1e-12) * np.eye(axes)
    covariance /= np.exp(np.linalg.slogdet(covariance).logabsdet / axes)
    return np.asarray((offsets @ np.linalg.inv(covariance) * offsets).sum(axis=1))


def _memberships(squared_distances: Floats) -> Floats:
    closeness = 1 / np.maximum(squared_distances, 1e-12)
    return np.asarray(closeness / closeness.sum(axis=1, keepdims=True))
