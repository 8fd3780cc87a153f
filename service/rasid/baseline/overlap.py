"""The weight of the terms that an article shares with each article of a window.

Each of the commonest terms has a bit for each slot. For the other terms, an inverted index answers for most slots. It
is rebuilt once the newest slots, which are searched directly, grow many. Weights are integers, so all three ways give
exactly the same sums.

Terms with the same low bits share a bucket, which keeps the index small. A posting is a slot, tagged with the term's
high bits.
"""

import numpy as np
from numpy.typing import NDArray

from rasid.baseline.vocabulary import TERMS
from rasid.baseline.window import BUCKETS, FILED, NEXT, STALE, UNINDEXED, Window, common_first, file_terms
from rasid.baseline.workspace import Workspace
from rasid.bits import LANES, add_where
from rasid.compiled import kernel, tight_kernel
from rasid.prefetch import prefetch, prefetch_row

_LINE_TERMS = 32  # in a line of the cache
_LOW, _HIGH = np.uint16(BUCKETS - 1), np.uint16(TERMS - BUCKETS)


@tight_kernel
def overlaps(window: Window, terms: NDArray[np.uint16], space: Workspace) -> None:
    """Fill `space.shared`, slot by slot."""
    slots, state, shared, weights = len(window.roles), window.state, space.shared, space.weights
    if not state[FILED]:
        for slot in range(slots):
            for place in range(window.sizes[slot]):
                space.terms[place] = window.terms[slot, place]
            file_terms(window, slot, space.terms[: window.sizes[slot]])
        state[FILED] = 1
    if state[STALE] > UNINDEXED:
        _index(window)
    for slot in range(slots):
        shared[slot] = 0
    count = common_first(terms, len(window.holders), space.terms)
    common, rare = space.terms[:count], space.terms[count : len(terms)]
    # Among many sources the window is not in the cache, and each read would wait for the one before.
    for term in common:
        prefetch_row(window.holders, term, window.holders.shape[1])
    for age in range(1, state[STALE] + 1):
        newer = _slot_at(window, age)
        for place in range(window.commons[newer], window.sizes[newer] + _LINE_TERMS - 1, _LINE_TERMS):
            prefetch(window.terms, newer * window.terms.shape[1] + place)
    if state[STALE] < slots:
        _follow_index(window.offsets, window.postings, rare, weights, shared)
    _search_newest(window, rare, space)
    for term in common:
        holders, weight = window.holders[term], weights[term]
        for word in range(len(holders)):
            add_where(shared, word * LANES, holders[word], weight)


@kernel
def _slot_at(window: Window, age: int) -> np.uint32:
    slot = window.state[NEXT] - age
    return np.uint32(slot + len(window.roles) * (slot < 0))


@kernel
def _search_newest(window: Window, rare: NDArray[np.uint16], space: Workspace) -> None:
    term_weights = space.term_weights
    for term in rare:
        term_weights[term] = space.weights[term]
    for age in range(1, window.state[STALE] + 1):
        slot = _slot_at(window, age)
        row, total = window.terms[slot], 0
        for place in range(window.commons[slot], window.sizes[slot]):
            total += int(term_weights[row[np.uint32(place)]])
        space.shared[slot] = total
    for term in rare:
        term_weights[term] = 0


@kernel
def _follow_index(
    offsets: NDArray[np.uint32],
    postings: NDArray[np.uint16],
    terms: NDArray[np.uint16],
    weights: NDArray[np.uint8],
    shared: NDArray[np.uint16],
) -> None:
    for term in terms:
        prefetch(offsets, term & _LOW)
    for term in terms:
        prefetch(postings, offsets[term & _LOW])
    for term in terms:
        weight, bucket, tag = weights[term], np.uint32(term & _LOW), term & _HIGH
        for place in range(offsets[bucket], offsets[np.uint32(bucket + 1)]):
            posting = postings[place]
            shared[posting & _LOW] += weight * (posting & _HIGH == tag)


@kernel
def _index(window: Window) -> None:
    """A counting sort of the window's rare terms."""
    offsets, postings = window.offsets, window.postings
    for bucket in range(BUCKETS + 2):
        offsets[bucket] = 0
    counts, cursors = offsets[2:], offsets[1:]
    for slot in range(len(window.roles)):
        for term in window.terms[slot, window.commons[slot] : window.sizes[slot]]:
            counts[term & _LOW] += 1
    total = 0
    for bucket in range(BUCKETS):
        total += int(counts[bucket])
        counts[bucket] = total
    for slot in range(len(window.roles)):
        for term in window.terms[slot, window.commons[slot] : window.sizes[slot]]:
            place = cursors[term & _LOW]
            postings[place], cursors[term & _LOW] = term & _HIGH | slot, place + 1
    window.state[STALE] = 0
