"""The three distances of Abouzakhar et al., on z-scores of their features, averaged over a window.

    city block = Σ |a - b|        cosine = 1 - a·b / (|a| |b|)        Chebyshev = max |a - b|

The paper sums over the collection; the mean ranks alike and does not grow with the window.
"""

import numpy as np
from numpy.typing import NDArray

from rasid.baseline.moments import MEAN
from rasid.baseline.profile import STYLE
from rasid.baseline.window import PAPER, Window, paper_spread
from rasid.compiled import tight_kernel
from rasid.prefetch import ROWS_AHEAD, prefetch_row

_TINY = np.float32(1e-12)


@tight_kernel
def mean_distances(
    window: Window, style: NDArray[np.float32], skip: int, sums: NDArray[np.float32]
) -> tuple[float, float, float]:
    """City block, cosine and Chebyshev distance to the articles of a window, but for the slot `skip`."""
    slots = len(window.norms)
    blocks, peaks, dots, squares = sums[0], sums[1], sums[2], sums[3]
    for slot in range(slots):
        blocks[slot] = peaks[slot] = dots[slot] = squares[slot] = 0
    own_square = np.float32(0)
    for feature in range(PAPER):
        prefetch_row(window.styles, feature + ROWS_AHEAD, slots)
        mean, scale = np.float32(window.moments[MEAN, STYLE + feature]), np.float32(1 / paper_spread(window, feature))
        own, roots = (style[feature] * style[feature] - mean) * scale, window.styles[feature]
        own_square += own * own
        for slot in range(slots):
            other = (roots[slot] * roots[slot] - mean) * scale
            gap = abs(other - own)
            blocks[slot] += gap
            peaks[slot] = max(peaks[slot], gap)
            dots[slot] += other * own
            squares[slot] += other * other
    for slot in range(slots):
        dots[slot] = np.float32(1) - dots[slot] / np.sqrt(squares[slot] * own_square + _TINY)
    cityblock = cosine = chebyshev = 0.0
    count = 0
    for slot in range(slots):
        if window.norms[slot] > 0 and slot != skip:
            cityblock, cosine, chebyshev = cityblock + blocks[slot], cosine + dots[slot], chebyshev + peaks[slot]
            count += 1
    count = max(count, 1)
    return cityblock / count, max(cosine, 0.0) / count, chebyshev / count
