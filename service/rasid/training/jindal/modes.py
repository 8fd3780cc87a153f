"""How many clusters to start with: the significant modes of a density estimate along each axis (equations 2, 3)."""

import numpy as np
from numpy.typing import NDArray

_GRID = 256
_STANDARD_ERRORS = 1.96
_BANDWIDTH = 0.9


def initial_clusters(points: NDArray[np.float64]) -> int:
    """The number of significant modes, summed over the axes."""
    return sum(count_modes(values) for values in points.T)


def count_modes(values: NDArray[np.float64]) -> int:
    """The modes of a Gaussian kernel density estimate that noise does not explain; at least one.

    A mode counts where a significant rise is followed by a significant fall, and the density between them is
    significantly concave somewhere. The bandwidth is Silverman's.
    """
    bandwidth = _BANDWIDTH * values.std() * len(values) ** -0.2
    if bandwidth < 1e-9:
        return 1
    grid = np.linspace(values.min() - 2 * bandwidth, values.max() + 2 * bandwidth, _GRID)
    offsets = (grid[:, None] - values) / bandwidth
    kernel = np.exp(-(offsets**2) / 2)
    supported = kernel.sum(axis=1) >= 2
    slope = _significant_sign(-offsets * kernel) * supported
    concave = _significant_sign((offsets**2 - 1) * kernel) < 0
    marks = np.flatnonzero(slope)
    peaks = (slope[marks[:-1]] > 0) & (slope[marks[1:]] < 0)
    modes = sum(concave[rise : fall + 1].any() for rise, fall in zip(marks[:-1][peaks], marks[1:][peaks], strict=True))
    return max(1, int(modes))


def _significant_sign(contributions: NDArray[np.float64]) -> NDArray[np.float64]:
    """The sign of each row's mean, or 0 where that is within its margin of error."""
    means, errors = contributions.mean(axis=1), contributions.std(axis=1) / np.sqrt(contributions.shape[1])
    return np.where(np.abs(means) > _STANDARD_ERRORS * errors, np.sign(means), 0.0)
