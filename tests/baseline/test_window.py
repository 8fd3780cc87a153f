"""The compiled window against NumPy and SciPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from rasid.arabic.features import PAPER_FEATURES
from rasid.baseline.distances import mean_distances
from rasid.baseline.moments import MEAN, SQUARES
from rasid.baseline.neighbours import kinships, strangeness
from rasid.baseline.overlap import overlaps
from rasid.baseline.profile import STYLE
from rasid.baseline.window import LIVE, PAPER, add, new_window, oldest_first, remove, resized
from rasid.compiled import kernel

windows = given(seed=st.integers(0, 999), slots=st.sampled_from([7, 64, 100, 512]), articles=st.integers(3, 700))
few = settings(max_examples=25)


def assert_moments(window, styles, rtol=1e-9):
    values = np.hstack([styles, styles[:, :PAPER] ** 2])
    assert window.state[LIVE] == len(values)
    np.testing.assert_allclose(window.moments[MEAN], values.mean(axis=0), rtol=rtol)
    np.testing.assert_allclose(window.moments[SQUARES] / len(values), values.var(axis=0), rtol=rtol, atol=1e-12)


@few
@windows
def test_rolling_moments_agree_with_numpy(filled, seed, slots, articles):
    made = filled(seed, slots, articles)
    assert_moments(made.window, made.styles)


@kernel
def add_many(window, styles, terms, weights, rounds):
    for _ in range(rounds):
        for row in range(len(styles)):
            add(window, styles[row], terms, 0, weights, 0)


def test_moments_stay_sound_over_millions_of_large_values_with_small_spread(filled):
    made = filled(0, 64, 0, offset=1000.0)
    styles = np.array([made.article()[0] for _ in range(1001)])
    styles[::97] *= 1000
    add_many(made.window, styles, np.zeros(0, np.uint16), made.space.weights, 2000)
    calm = np.array([made.article()[0] for _ in range(150)])
    add_many(made.window, calm, np.zeros(0, np.uint16), made.space.weights, 1)
    assert_moments(made.window, calm[-64:].astype(np.float64), rtol=1e-7)


@few
@windows
def test_the_three_distances_agree_with_scipy(filled, seed, slots, articles):
    made = filled(seed, slots, articles)
    style, _ = made.article()
    values = made.styles[:, :PAPER] ** 2
    spread = np.maximum(values.std(axis=0), [feature.floor for feature in PAPER_FEATURES])
    own, others = ((each - values.mean(axis=0)) / spread for each in (style[None, :PAPER] ** 2, values))
    expected = [cdist(own, others, metric).mean() for metric in ("cityblock", "cosine", "chebyshev")]
    assert mean_distances(made.window, style, -1, made.space.sums) == pytest.approx(expected, rel=1e-4)


@few
@windows
def test_overlaps_are_exact_however_stale_the_index(filled, seed, slots, articles):
    made = filled(seed, slots, articles)
    weights, marks, shared = made.space.weights, made.space.marks, made.space.shared
    for more in (0, 1, 40, 30):
        made.add(more)
        _, terms = made.article()
        overlaps(made.window, terms, weights, marks, shared)
        for slot, (_, others) in made.by_slot.items():
            assert shared[slot] == weights[np.intersect1d(terms, others)].sum()
        assert not marks.any()


@few
@windows
def test_strangeness_takes_the_nearest_kin(filled, seed, slots, articles):
    made = filled(seed, slots, articles)
    kin = kinships(made.window, made.window, *made.article(), made.space)
    expected = -np.log(np.sort(kin)[-8:].sum() / 8 + 1e-3)
    assert strangeness(kin, 8, made.space.sums[1]) == pytest.approx(expected, abs=1e-5)


def test_a_removed_article_leaves_no_trace(filled):
    made = filled(1, 100, 90)
    removed = made.by_slot.pop(41)
    assert kinships(made.window, made.window, *removed, made.space).argmax() == 41
    remove(made.window, 42)
    assert_moments(made.window, made.styles)
    assert kinships(made.window, made.window, *removed, made.space)[41] == 0


@pytest.mark.parametrize("slots", [64, 300])
def test_resizing_keeps_the_newest_articles(filled, slots):
    window = resized(filled(2, 100, 250).window, slots)
    assert window.bodies[oldest_first(window)].tolist() == list(range(251 - min(slots, 100), 251))
    assert_moments(window, window.styles[:, oldest_first(window)].T.astype(np.float64))


def test_an_article_with_reprieves_outlasts_its_neighbours(filled):
    made, window = filled(3, 8, 0), new_window(8)
    kept = []
    for body in range(1, 30):
        add(window, *made.article(), body, made.space.weights, 2 if body == 1 else 0)
        kept.append(1 in window.bodies)
    assert kept.index(False) == 8 + 7 + 7
    assert window.styles.shape == (STYLE, 8)
