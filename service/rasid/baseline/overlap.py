"""The weight of the terms that an article shares with each article of a window.

An inverted index answers for most slots. It is rebuilt once the newest slots, which are searched directly, grow
many. Weights are integers, so both ways give exactly the same sums.

Terms with the same low bits share a bucket, which keeps the index small. A posting is a slot, tagged with the term's
high bits.
"""

import numpy as np
from numpy.typing import NDArray

from rasid.baseline.vocabulary import TERMS
from rasid.baseline.window import BUCKETS, NEXT, STALE, UNINDEXED, Window
from rasid.compiled import kernel, tight_kernel
from rasid.prefetch import prefetch, prefetch_row

_LOW, _HIGH = np.uint16(BUCKETS - 1), np.uint16(TERMS - BUCKETS)


@tight_kernel
def overlaps(
    window: Window,
    terms: NDArray[np.uint16],
    weights: NDArray[np.uint8],
    term_weights: NDArray[np.uint8],
    shared: NDArray[np.int32],
) -> None:
    """Fill `shared`, slot by slot. `term_weights` is scratch space with a zero for each term, and is left so."""
    slots = len(window.roles)
    if window.state[STALE] > UNINDEXED:
        _index(window)
    for slot in range(slots):
        shared[slot] = 0
    for age in range(1, window.state[STALE] + 1):
        slot = (window.state[NEXT] - age) % slots
        prefetch_row(window.terms, slot, window.sizes[slot])
    if window.state[STALE] < slots:
        _follow_index(window.offsets, window.postings, terms, weights, shared)
    for term in terms:
        term_weights[term] = weights[term]
    for age in range(1, window.state[STALE] + 1):
        slot = (window.state[NEXT] - age) % slots
        row, total = window.terms[slot], 0
        for place in range(window.sizes[slot]):
            total += int(term_weights[row[place]])
        shared[slot] = total
    for term in terms:
        term_weights[term] = 0


@kernel
def _follow_index(
    offsets: NDArray[np.uint32],
    postings: NDArray[np.uint16],
    terms: NDArray[np.uint16],
    weights: NDArray[np.uint8],
    shared: NDArray[np.int32],
) -> None:
    # Among many sources the index is not in the cache, and the last loop alone would wait for each read in turn.
    for term in terms:
        prefetch(offsets, term & _LOW)
    for term in terms:
        prefetch(postings, offsets[term & _LOW])
        prefetch(postings, offsets[np.uint32((term & _LOW) + 1)])
    for term in terms:
        weight, bucket, tag = np.int32(weights[term]), np.uint32(term & _LOW), term & _HIGH
        for place in range(offsets[bucket], offsets[np.uint32(bucket + 1)]):
            posting = postings[place]
            shared[posting & _LOW] += weight * (posting & _HIGH == tag)


@kernel
def _index(window: Window) -> None:
    """A counting sort of the window's terms."""
    offsets, postings = window.offsets, window.postings
    for bucket in range(BUCKETS + 2):
        offsets[bucket] = 0
    counts, cursors = offsets[2:], offsets[1:]
    for slot in range(len(window.roles)):
        for term in window.terms[slot, : window.sizes[slot]]:
            counts[term & _LOW] += 1
    total = 0
    for bucket in range(BUCKETS):
        total += int(counts[bucket])
        counts[bucket] = total
    for slot in range(len(window.roles)):
        for term in window.terms[slot, : window.sizes[slot]]:
            postings[cursors[term & _LOW]] = term & _HIGH | slot
            cursors[term & _LOW] += 1
    window.state[STALE] = 0
