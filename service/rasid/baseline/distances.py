"""The three distances of Abouzakhar et al., on z-scores of their features, averaged over a window.

    city block = Σ |a - b|        cosine = 1 - a·b / (|a| |b|)        Chebyshev = max |a - b|

The paper sums over the collection; the mean ranks alike and does not grow with the window.
"""

import numpy as np
from numpy.typing import NDArray

from rasid.baseline.profile import STYLE
from rasid.baseline.window import (
    CENTRE,
    INVERSE_SPREAD,
    PAPER,
    PAPER_LIMIT,
    PAPER_STEPS,
    TABULATED,
    Window,
    paper_steps,
)
from rasid.compiled import tight_kernel
from rasid.prefetch import ROWS_AHEAD, prefetch_row


@tight_kernel
def mean_distances(window: Window, style: NDArray[np.float32], peaks: NDArray[np.int16]) -> tuple[float, float, float]:
    """City block, cosine and Chebyshev distance to the articles of a window. `peaks` is scratch space."""
    count = window.state[TABULATED]
    for place in range(count):
        peaks[place] = 0
    steps, dot, square, beyond, most_beyond = 0, 0.0, 1e-12, 0.0, 0.0
    for feature in range(PAPER):
        prefetch_row(window.paper, feature + ROWS_AHEAD, count)
        centre, inverse_spread = window.scales[CENTRE, STYLE + feature], window.scales[INVERSE_SPREAD, STYLE + feature]
        z = (style[feature] * style[feature] - centre) * inverse_spread
        dot, square = dot + z * window.direction[feature], square + z * z
        # What lies beyond the table's range is equally far from every article.
        excess = max(abs(z) - PAPER_LIMIT, 0.0)
        beyond, most_beyond = beyond + excess, max(most_beyond, excess)
        own, row, total = paper_steps(z), window.paper[feature], np.int32(0)
        for place in range(count):
            gap = np.int16(max(np.int16(row[place] - own), np.int16(own - row[place])))
            total = np.int32(total + gap)
            peaks[place] = max(peaks[place], gap)
        steps += int(total)
    peak_steps = 0
    for place in range(count):
        peak_steps += int(peaks[place])
    unit = 1 / (PAPER_STEPS * max(count, 1))
    return steps * unit + beyond, max(1 - dot / np.sqrt(square), 0.0), peak_steps * unit + most_beyond
