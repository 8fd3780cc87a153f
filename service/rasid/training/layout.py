"""Places a small graph's circles on a page."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import shortest_path

WIDTH, HEIGHT = 520, 400
_ROUNDS = 200
_GAP = 14.0
_MARGIN = 12.0


def lay_out(linked: NDArray[np.bool_], radii: NDArray[np.float64]) -> NDArray[np.float64]:
    """The centres of a connected graph's nodes: about as far apart as their paths are long, and none on another."""
    hops = shortest_path(linked.astype(np.float64), unweighted=True)
    points = _least_stress(hops)
    low = radii[:, None] + _MARGIN
    high = np.array([WIDTH, HEIGHT]) - low
    points = low + (high - low) * (points - points.min(axis=0) + 1e-6) / (np.ptp(points, axis=0) + 2e-6)
    for _ in range(_ROUNDS):
        directions, distances = _between(points)
        overlaps = (radii[:, None] + radii + _GAP - distances).clip(0)
        points = (points + (directions * overlaps[..., None]).sum(axis=1) / 2).clip(low, high)
    return np.asarray(points)


def _least_stress(hops: NDArray[np.float64]) -> NDArray[np.float64]:
    """Stress majorisation, from classical scaling."""
    centring = np.eye(len(hops)) - 1 / len(hops)
    values, vectors = np.linalg.eigh(-centring @ hops**2 @ centring / 2)
    points = np.random.default_rng(0).normal(0, 0.05, (len(hops), 2))
    points[:, : len(hops)] += (vectors * np.sqrt(values.clip(0)))[:, :-3:-1]
    pull = ((hops > 0) / hops.clip(1) ** 2 + 1e-9)[..., None]
    for _ in range(_ROUNDS):
        points = (pull * (points + hops[..., None] * _between(points)[0])).sum(axis=1) / pull.sum(axis=1)
    return points


def _between(points: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The unit vector to each point from each other, and their distance."""
    offsets = points[:, None] - points
    distances = np.linalg.norm(offsets, axis=2)
    return offsets / distances.clip(1e-9)[..., None], distances
