"""The weight of the terms that an article shares with each article of a window.

An inverted index answers for most slots. It is rebuilt once the newest slots, which are searched directly, grow
many. Weights are integers, so both ways give exactly the same sums.
"""

import numpy as np
from numpy.typing import NDArray

from rasid.anomaly.vocabulary import TERMS
from rasid.anomaly.window import NEXT, STALE, UNINDEXED, Window
from rasid.compiled import kernel


@kernel
def overlaps(
    window: Window,
    terms: NDArray[np.uint16],
    weights: NDArray[np.uint8],
    marks: NDArray[np.uint8],
    shared: NDArray[np.int32],
) -> None:
    """Fill `shared`, slot by slot. `marks` is scratch space with a zero for each term, and is left so."""
    slots = len(window.norms)
    if window.state[STALE] > UNINDEXED:
        _index(window)
    for slot in range(slots):
        shared[slot] = 0
    if window.state[STALE] < slots:
        _follow_index(window.offsets, window.postings, terms, weights, shared)
    for term in terms:
        marks[term] = weights[term]
    for age in range(1, window.state[STALE] + 1):
        slot = (window.state[NEXT] - age) % slots
        row, total = window.terms[slot], 0
        for place in range(window.sizes[slot]):
            total += int(marks[row[place]])
        shared[slot] = total
    for term in terms:
        marks[term] = 0


@kernel
def _follow_index(
    offsets: NDArray[np.uint32],
    postings: NDArray[np.uint16],
    terms: NDArray[np.uint16],
    weights: NDArray[np.uint8],
    shared: NDArray[np.int32],
) -> None:
    for term in terms:
        weight = weights[term]
        for posting in range(offsets[term], offsets[np.uint32(term + 1)]):
            shared[postings[posting]] += weight


@kernel
def _index(window: Window) -> None:
    """A counting sort of the window's terms."""
    offsets, postings = window.offsets, window.postings
    for term in range(TERMS + 2):
        offsets[term] = 0
    counts, cursors = offsets[2:], offsets[1:]
    for slot in range(len(window.norms)):
        for term in window.terms[slot, : window.sizes[slot]]:
            counts[term] += 1
    total = 0
    for term in range(TERMS):
        total += int(counts[term])
        counts[term] = total
    for slot in range(len(window.norms)):
        for term in window.terms[slot, : window.sizes[slot]]:
            postings[cursors[term]] = slot
            cursors[term] += 1
    window.state[STALE] = 0
