"""Counting terms, and routing a text by them."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rasid.arabic.scan import scan
from rasid.categories.routing import route
from rasid.categories.terms import Counting, TermIndex, Vectors, all_keys


def vectors(text, counting):
    keys = np.unique(all_keys(scan([text]), counting))
    terms, idf = np.arange(len(keys), dtype=np.uint32), np.ones(len(keys), np.float32)
    return TermIndex(keys, terms, idf, counting).vectors(scan([text]))


def routed(counts, cluster_of, clusters):
    """The cluster of a text that has root `i` `counts[i]` times."""
    size = len(counts)
    text = Vectors(np.array([0, size]), np.arange(size, dtype=np.uint32), np.uint32(counts), np.ones(size, np.float32))
    return route(text, np.uint32(cluster_of), clusters)[0]


@pytest.mark.parametrize(
    ("counting", "counts"),
    [
        (Counting(), [2, 2]),
        (Counting(lead=1), [4, 2]),
        (Counting(words=True), [2, 2, 1, 2, 1]),
        (Counting(pairs=True), [2, 2, 1, 1]),  # in either order, and not across a stop word
    ],
)
def test_what_is_counted(counting, counts):
    assert vectors("سعر النفط في النفط السعر 12", counting).counts.tolist() == counts


def test_counts_are_damped_and_scaled_to_unit_length():
    assert vectors("سعر " * 9 + "نفط " * 16, Counting(power=0.5)).weights == pytest.approx([0.6, 0.8])


def test_only_the_most_frequent_two_fifths_vote():
    assert routed([1, 1, 1, 3, 2], [0, 0, 0, 1, 1], 2) == 1


@given(st.lists(st.tuples(st.integers(1, 63), st.integers(0, 3)), min_size=1, max_size=40))
def test_routing_equals_sorting_and_counting(roots):
    top = sorted(roots, key=lambda root: -root[0])[: -(-2 * len(roots) // 5)]
    votes = Counter(cluster for _, cluster in top)
    assert routed(*zip(*roots, strict=True), 4) == max(range(4), key=votes.__getitem__)
