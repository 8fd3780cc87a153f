"""The combined distance: how far an article is from its nearest neighbours, in vocabulary and style at once.

    similarity(a, b) = (cosine(terms of a, terms of b) - 0.005) / (style gap(a, b)² + 0.05)
    distance(a)      = -log(root of the sum of a's squared similarities)

The squares let the nearest neighbours decide, however many they are. A neighbour counts only if it is near in both
ways: a sermon is not made ordinary by one article that shares its words and another that shares its manner.
"""

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.features import LENGTH
from rasid.baseline.overlap import overlaps
from rasid.baseline.vocabulary import LISTED
from rasid.baseline.window import ACTIVE, CENTRE, INVERSE_SPREAD, STYLE_STEPS, Window, inverse_norm, softened_steps
from rasid.baseline.workspace import Workspace
from rasid.compiled import tight_kernel
from rasid.prefetch import ROWS_AHEAD, prefetch_row

_CHANCE = np.float32(0.005)  # the cosine of texts that have nothing to do with each other
_GAP_UNIT = np.float32(0.57 / STYLE_STEPS / LENGTH)  # makes the gap about the root mean square of the z-scores' gaps
_STEPS = np.float32(1 << 18)  # of a similarity; integers are summed many at a time, and in any order
_SMALLEST_GAP = np.float32(0.05)  # so that one neighbour with the very same style does not decide
_COSINE_CAP = 0.6  # of a near copy's cosine: sharing more words than this does not make an article more ordinary
_NEARLY_COPY = 0.85  # of the same: from here on a suspect article is no neighbour, since a template's cosines vary
_LEAST_COMMON = 0.4  # a text of nothing but rare words is not excused
_COMMON_POWER = 1.1  # a higher one finds more in newspapers, which print verse, and less on news sites
_NO_NEIGHBOUR = 3e-3  # keeps the logarithm finite


@tight_kernel
def combined_distance(
    window: Window,
    style: NDArray[np.float32],
    terms: NDArray[np.uint16],
    copy_cosine: float,
    skip: int,
    space: Workspace,
) -> tuple[float, float, int, int]:
    """The distance, the highest cosine, and the numbers of suspect and of trusted near copies in the window.

    A near copy has a cosine above `copy_cosine`. The slot `skip` is left out (-1 for none).
    """
    slots, shared = len(window.roles), space.shared
    _style_gaps(window, style, space.gaps)
    overlaps(window, terms, space)
    if skip >= 0:
        shared[skip] = 0
    own_norm, limit = np.float32(inverse_norm(terms, space.weights)), np.float32(copy_cosine)
    cap, gaps, norms, roles, suspect = (
        np.float32(_COSINE_CAP * limit),
        space.gaps,
        window.norms,
        window.roles,
        window.suspect,
    )
    nearly = np.float32(_NEARLY_COPY * limit)
    highest = suspects = copies = np.int32(0)
    squares = 0
    for slot in range(slots):
        cosine = np.float32(shared[slot]) * norms[slot] * own_norm
        is_copy = cosine > limit
        counts = (roles[slot] == ACTIVE) & ~((cosine > nearly) & suspect[slot])
        gap, words = np.float32(gaps[slot]) * _GAP_UNIT, max(min(cosine, cap) - _CHANCE, np.float32(0))
        similarity = np.int32(words * np.float32(counts) * _STEPS / (gap * gap + _SMALLEST_GAP))
        squares += int(np.int64(similarity) * np.int64(similarity))
        highest = max(highest, np.int32(cosine * np.float32(1000)))
        copies, suspects = np.int32(copies + is_copy), np.int32(suspects + (is_copy & suspect[slot]))
    distance = -np.log(np.sqrt(squares) / _STEPS + _NO_NEIGHBOUR)
    return float(distance), int(highest) / 1000, int(suspects), int(copies - suspects)


def last_cosines(window: Window, terms: NDArray[np.uint16], space: Workspace) -> NDArray[np.float32]:
    """Each slot's cosine with the article that `combined_distance` has just measured, whose terms these are."""
    return np.asarray(space.shared[: len(window.roles)] * window.norms * inverse_norm(terms, space.weights))


@tight_kernel
def rare_word_allowance(terms: NDArray[np.uint16]) -> float:
    """How much of a text's combined distance is due to its rare words, which find few partners in any window."""
    common = 0
    for term in terms:
        common += int(term < LISTED)
    return float(-_COMMON_POWER * np.log(max(common / max(len(terms), 1), _LEAST_COMMON)))


@tight_kernel
def _style_gaps(window: Window, style: NDArray[np.float32], gaps: NDArray[np.int16]) -> None:
    """The sums of the gaps between softened z-scores. Two features a round halve the writes."""
    slots, scales = len(window.roles), window.scales
    for slot in range(slots):
        gaps[slot] = 0
    for first in range(0, LENGTH, 2):
        second = min(first + 1, LENGTH - 1)
        prefetch_row(window.softened, first + 2 * ROWS_AHEAD, 2 * slots)
        one = softened_steps(style[first], scales[CENTRE, first], scales[INVERSE_SPREAD, first])
        other = softened_steps(style[second], scales[CENTRE, second], scales[INVERSE_SPREAD, second])
        ones, others = window.softened[first], window.softened[second]
        for slot in range(slots):
            a, b = np.int16(ones[slot] - one), np.int16(others[slot] - other)
            gaps[slot] = np.int16(gaps[slot] + np.int16(abs(a)) + np.int16(abs(b)))
