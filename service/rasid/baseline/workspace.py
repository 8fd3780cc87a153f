"""Scratch arrays for comparing an article with a window, so that no comparison allocates."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rasid.baseline.vocabulary import TERMS, vocabulary
from rasid.policy import WINDOW_RANGE


class Workspace(NamedTuple):
    """Serves any window, one at a time. `sums` has four rows of running totals, a column for each slot."""

    weights: NDArray[np.uint8]
    marks: NDArray[np.uint8]
    shared: NDArray[np.int32]
    sums: NDArray[np.float32]


def new_workspace() -> Workspace:
    """Scratch space for one thread."""
    slots = WINDOW_RANGE[1] + 80  # rows a multiple of 4 KB apart would compete for the same cache lines
    return Workspace(
        vocabulary().weights, np.zeros(TERMS, np.uint8), np.zeros(slots, np.int32), np.zeros((4, slots), np.float32)
    )
