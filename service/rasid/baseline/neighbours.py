"""Strangeness: how far an article is from its nearest kin in a window, in vocabulary and style at once.

    kinship(a, b) = cosine(terms of a, terms of b) / (style distance(a, b) + 0.02) ** 1.5
    strangeness(a) = -log(mean of a's 8 highest kinships)

A neighbour counts only if it is near in both ways: a sermon is not made ordinary by one article that shares its
words and another that shares its manner. Style distance is the root mean square gap between softened z-scores.
"""

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.features import LENGTH
from rasid.baseline.moments import MEAN
from rasid.baseline.overlap import overlaps
from rasid.baseline.window import Window, inverse_norm, style_spread
from rasid.baseline.workspace import Workspace
from rasid.compiled import kernel
from rasid.prefetch import ROWS_AHEAD, prefetch_row

NEIGHBOURS = 8
_CLOSEST = np.float32(0.02)
_NO_KIN = 1e-3
_KNEE, _CEILING = np.float32(2.0), np.float32(14.0)
_GAIN = 0.45


@kernel
def kinships(
    window: Window, scales: Window, style: NDArray[np.float32], terms: NDArray[np.uint16], space: Workspace
) -> NDArray[np.float32]:
    """An article's kinship with each slot of `window`, valid until `space` is used again.

    Style is measured in the standard deviations of `scales`, which is usually the same window.
    """
    slots = len(window.norms)
    gaps: NDArray[np.float32] = space.sums[0]
    shared, norms = space.shared, window.norms
    for slot in range(slots):
        gaps[slot] = 0
    for feature in range(LENGTH):
        prefetch_row(window.styles, feature + ROWS_AHEAD, slots)
        mean, scale = np.float32(scales.moments[MEAN, feature]), np.float32(1 / style_spread(scales, feature))
        own, values = soften((style[feature] - mean) * scale), window.styles[feature]
        for slot in range(slots):
            gap = soften((values[slot] - mean) * scale) - own
            gaps[slot] += gap * gap
    overlaps(window, terms, space.weights, space.marks, shared)
    own_norm, unit = np.float32(inverse_norm(terms, space.weights)), np.float32(_GAIN**2 / LENGTH)
    for slot in range(slots):
        distance = np.sqrt(gaps[slot] * unit) + _CLOSEST
        gaps[slot] = np.float32(shared[slot]) * norms[slot] * own_norm / (distance * np.sqrt(distance))
    return gaps[:slots]


@kernel
def strangeness(kin: NDArray[np.float32], neighbours: int, best: NDArray[np.float32]) -> float:
    """Minus the log of the mean of the highest kinships. `best` is scratch space."""
    for place in range(neighbours):
        best[place] = 0
    for value in kin:
        if value > best[0]:
            place = 1
            while place < neighbours and best[place] < value:
                best[place - 1] = best[place]
                place += 1
            best[place - 1] = value
    total = 0.0
    for place in range(neighbours):
        total += best[place]
    return float(-np.log(total / neighbours + _NO_KIN))


@kernel
def soften(z: np.float32) -> np.float32:
    """Twice z up to the knee, then half as steep, then flat: no single feature decides a distance."""
    return min(max(z, -_KNEE), _KNEE) + min(max(z, -_CEILING), _CEILING)
