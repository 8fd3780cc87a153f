"""Scratch arrays for comparing an article with a window, so that no comparison allocates."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rasid.baseline.vocabulary import TERMS, vocabulary
from rasid.policy import WINDOW_RANGE


class Workspace(NamedTuple):
    """Serves any window, one at a time. `term_weights` has a zero for each term, and is always left so."""

    weights: NDArray[np.uint8]
    term_weights: NDArray[np.uint8]
    shared: NDArray[np.int32]
    gaps: NDArray[np.int32]
    peaks: NDArray[np.int16]
    similarities: NDArray[np.float32]
    best: NDArray[np.float32]


def new_workspace() -> Workspace:
    """Scratch space for one thread."""
    slots = WINDOW_RANGE[1]
    return Workspace(
        weights=vocabulary().weights,
        term_weights=np.zeros(TERMS, np.uint8),
        shared=np.zeros(slots, np.int32),
        gaps=np.zeros(slots, np.int32),
        peaks=np.zeros(slots, np.int16),
        similarities=np.zeros(slots, np.float32),
        best=np.zeros(slots, np.float32),
    )
