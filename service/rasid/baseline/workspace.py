"""Scratch arrays for comparing an article with a window, so that no comparison allocates."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rasid.baseline.profile import MAX_TERMS
from rasid.baseline.vocabulary import TERMS, vocabulary
from rasid.pinned import pinned
from rasid.policy import WINDOW_RANGE
from rasid.prefetch import aligned


@pinned
class Workspace(NamedTuple):
    """Serves any window, one at a time. `term_weights` has a zero for each term, and is always left so."""

    weights: NDArray[np.uint8]
    term_weights: NDArray[np.uint8]
    terms: NDArray[np.uint16]
    shared: NDArray[np.uint16]
    gaps: NDArray[np.int16]
    peaks: NDArray[np.int16]


def new_workspace() -> Workspace:
    """Scratch space for one thread."""
    slots = WINDOW_RANGE[1]
    return Workspace(
        weights=vocabulary().weights,
        term_weights=np.zeros(TERMS, np.uint8),
        terms=np.zeros(MAX_TERMS, np.uint16),
        shared=aligned(np.zeros(slots, np.uint16)),
        gaps=aligned(np.zeros(slots, np.int16)),
        peaks=aligned(np.zeros(slots, np.int16)),
    )
