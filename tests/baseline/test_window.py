"""The compiled window against NumPy and SciPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from rasid.arabic.features import LENGTH, PAPER_FEATURES
from rasid.baseline.distances import mean_distances
from rasid.baseline.moments import MEAN, SQUARES
from rasid.baseline.neighbours import combined_distance
from rasid.baseline.overlap import overlaps
from rasid.baseline.profile import STYLE
from rasid.baseline.window import (
    ACTIVE,
    ACTIVE_COUNT,
    EMPTY,
    FLAGGED,
    PAPER,
    PINNED,
    WAITING,
    add,
    new_window,
    oldest_first,
    renew,
    resized,
    set_roles,
)
from rasid.compiled import kernel

windows = given(seed=st.integers(0, 999), slots=st.sampled_from([7, 64, 100, 512]), articles=st.integers(3, 700))
few = settings(max_examples=25)


def assert_moments(window, styles, rtol=1e-9):
    values = np.hstack([styles, styles[:, :PAPER] ** 2])
    assert window.state[ACTIVE_COUNT] == len(values)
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
            add(window, styles[row], terms, 0, weights, ACTIVE, False, 0)


def test_moments_stay_sound_over_very_many_large_values_with_small_spread(filled):
    made = filled(0, 64, 0, offset=1000.0)
    styles = np.array([made.article()[0] for _ in range(1001)])
    styles[::97] *= 1000
    add_many(made.window, styles, np.zeros(0, np.uint16), made.space.weights, 500)
    calm = np.array([made.article()[0] for _ in range(150)])
    add_many(made.window, calm, np.zeros(0, np.uint16), made.space.weights, 1)
    assert_moments(made.window, calm[-64:].astype(np.float64), rtol=1e-7)


@few
@windows
def test_the_three_distances_agree_with_scipy(filled, seed, slots, articles):
    made = filled(seed, slots, articles)
    renew(made.window)
    style, _ = made.article()
    values = made.styles[:, :PAPER] ** 2
    spread = np.maximum(values.std(axis=0), [feature.floor for feature in PAPER_FEATURES])
    own, others = ((each - values.mean(axis=0)) / spread for each in (style[None, :PAPER] ** 2, values))
    expected = [cdist(own, others, metric).mean() for metric in ("cityblock", "cosine", "chebyshev")]
    assert mean_distances(made.window, style, made.space.peaks) == pytest.approx(expected, rel=2e-3)


@few
@windows
def test_overlaps_are_exact_however_stale_the_index(filled, seed, slots, articles):
    made = filled(seed, slots, articles)
    weights, term_weights, shared = made.space.weights, made.space.term_weights, made.space.shared
    for more in (0, 1, 40, 30):
        made.add(more)
        _, terms = made.article()
        overlaps(made.window, terms, made.space)
        for slot, (_, others) in made.by_slot.items():
            assert shared[slot] == weights[np.intersect1d(terms, others)].sum()
        assert not term_weights.any()


@few
@windows
def test_the_combined_distance_follows_its_formula(filled, seed, slots, articles):
    made = filled(seed, slots, articles)
    renew(made.window)
    (style, terms), weights = made.article(), made.space.weights.astype(int)
    z = (np.vstack([style, made.styles]) - made.styles.mean(axis=0)) / (made.styles.std(axis=0) + 0.015)
    softened = 0.57 * (z.clip(-2, 2) + z.clip(-8, 8))[:, :LENGTH]
    cosines = [
        weights[np.intersect1d(terms, others)].sum() / np.sqrt((weights[terms].sum() + 1) * (weights[others].sum() + 1))
        for _, others in made.by_slot.values()
    ]
    gaps = np.abs(softened[1:] - softened[0]).mean(axis=1)
    similarities = (np.clip(cosines, 0.005, 0.6) - 0.005) / (gaps**2 + 0.05)
    distance, closest, _, _ = combined_distance(made.window, style, terms, 1.0, -1, made.space)
    assert distance == pytest.approx(-np.log(np.linalg.norm(similarities) + 3e-3), abs=0.02)
    assert closest == pytest.approx(max(cosines), abs=0.002)


def test_an_unlearned_article_leaves_no_trace(filled):
    made = filled(1, 100, 90)
    removed = made.by_slot.pop(41)
    assert combined_distance(made.window, *removed, 0.9, -1, made.space)[3] == 1
    set_roles(made.window, np.array([41]), EMPTY)
    assert_moments(made.window, made.styles)
    assert combined_distance(made.window, *removed, 0.9, -1, made.space)[3] == 0


@pytest.mark.parametrize(("role", "suspect"), [(WAITING, False), (FLAGGED, False), (ACTIVE, True)])
def test_only_an_active_and_trusted_article_brings_its_copy_closer(filled, role, suspect):
    made = filled(1, 512, 400)
    renew(made.window)
    article = made.article()[0], np.arange(40_000, 40_100, dtype=np.uint16)
    alone = combined_distance(made.window, *article, 0.9, -1, made.space)[0]
    add(made.window, *article, 0, made.space.weights, role, suspect, 0)
    assert combined_distance(made.window, *article, 0.9, -1, made.space)[0] == alone
    add(made.window, *article, 0, made.space.weights, ACTIVE, False, 0)
    assert combined_distance(made.window, *article, 0.9, -1, made.space)[0] < alone - 0.5


@pytest.mark.parametrize("slots", [64, 300])
def test_resizing_keeps_the_newest_articles(filled, slots):
    window = resized(filled(2, 100, 250).window, slots)
    assert window.bodies[oldest_first(window)].tolist() == list(range(251 - min(slots, 100), 251))
    assert_moments(window, window.styles[:, oldest_first(window)].T.astype(np.float64))


def test_an_article_with_extra_laps_outlasts_its_neighbours(filled):
    made, window = filled(3, 8, 0), new_window(8)
    kept = []
    for body in range(1, 30):
        add(window, *made.article(), body, made.space.weights, ACTIVE, False, {1: 2}.get(body, 0))
        kept.append(1 in window.bodies)
    assert kept.index(False) == 8 + 7 + 7
    assert window.styles.shape == (STYLE, 8)


def test_a_pinned_article_stays_for_good(filled):
    made = filled(3, 8, 1)
    made.window.extra_laps[0] = PINNED
    made.add(3000)
    assert made.window.bodies[0] == 1
