"""The reference window: a ring of a source's latest ordinary articles, with the moments of their features."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.features import PAPER_FEATURES
from rasid.baseline.moments import MEAN, SQUARES, deviation, exclude, include
from rasid.baseline.profile import MAX_TERMS, STYLE
from rasid.compiled import kernel, tight_kernel

PAPER = len(PAPER_FEATURES)
UNINDEXED = 64  # the newest slots, up to so many, are searched directly
BUCKETS = 1 << 14  # of the index; no fewer than a window can have slots
NEXT, LIVE, STALE = 0, 1, 2  # `Window.state`: the slot to write next, slots in use, slots written since indexing
_STYLE_FLOOR = 0.015
_PAPER_FLOORS = np.array([feature.floor for feature in PAPER_FEATURES])


class Window(NamedTuple):
    """Each array has a column or row for each slot. A slot whose `norms` entry is zero is empty.

    An article with `reprieves` left is passed over when its slot's turn comes, and loses one.
    `moments` has a column for each style value, then one for each of the paper's features in its own unit.
    `offsets` and `postings` list the slots that hold each term; they are a cache, and change no result.
    """

    state: NDArray[np.int64]
    moments: NDArray[np.float64]
    styles: NDArray[np.float32]
    norms: NDArray[np.float32]
    sizes: NDArray[np.uint16]
    terms: NDArray[np.uint16]
    bodies: NDArray[np.int64]
    reprieves: NDArray[np.uint8]
    offsets: NDArray[np.uint32]
    postings: NDArray[np.uint16]


def new_window(slots: int) -> Window:
    """An empty window."""
    indexed = slots > UNINDEXED
    return Window(
        state=np.array([0, 0, slots], np.int64),
        moments=np.zeros((2, STYLE + PAPER)),
        styles=np.zeros((STYLE, slots), np.float32),
        norms=np.zeros(slots, np.float32),
        sizes=np.zeros(slots, np.uint16),
        terms=np.empty((slots, MAX_TERMS), np.uint16),
        bodies=np.zeros(slots, np.int64),
        reprieves=np.zeros(slots, np.uint8),
        offsets=np.empty((BUCKETS + 2) * indexed, np.uint32),
        postings=np.empty(slots * MAX_TERMS * indexed, np.uint16),
    )


def oldest_first(window: Window) -> NDArray[np.int64]:
    """The slots in use."""
    order = np.roll(np.arange(len(window.norms)), -window.state[NEXT])
    return order[window.norms[order] > 0]


def term_places(window: Window) -> NDArray[np.bool_]:
    """Which entries of `terms` are in use."""
    return np.arange(MAX_TERMS, dtype=np.uint16) < window.sizes[:, None]


def resized(window: Window, slots: int) -> Window:
    """A window of another size with the newest articles of this one."""
    kept = oldest_first(window)[-slots:]
    new, count = new_window(slots), len(kept)
    new.styles[:, :count] = window.styles[:, kept]
    new.norms[:count], new.sizes[:count] = window.norms[kept], window.sizes[kept]
    new.terms[:count], new.bodies[:count] = window.terms[kept], window.bodies[kept]
    new.reprieves[:count] = window.reprieves[kept]
    new.state[NEXT], new.state[LIVE] = count % slots, count
    _recount(new)
    return new


@kernel
def inverse_norm(terms: NDArray[np.uint16], weights: NDArray[np.uint8]) -> float:
    """One over the length of a text's vector of IDF weights; never zero."""
    total = 1
    for term in terms:
        total += int(weights[term])
    return float(1 / np.sqrt(total))


@tight_kernel
def add(
    window: Window,
    style: NDArray[np.float32],
    terms: NDArray[np.uint16],
    body: int,
    weights: NDArray[np.uint8],
    reprieves: int,
) -> None:
    """Put an article in place of the oldest that has no reprieve. `body` is the name by which `remove` finds it."""
    state = window.state
    while window.reprieves[state[NEXT]]:
        window.reprieves[state[NEXT]] -= 1
        _advance(window)
    slot = state[NEXT]
    _vacate(window, slot)
    state[LIVE] += 1
    for feature in range(STYLE):
        window.styles[feature, slot] = style[feature]
        include(window.moments, feature, np.float64(style[feature]), state[LIVE])
    for feature in range(PAPER):
        include(window.moments, STYLE + feature, np.float64(style[feature]) ** 2, state[LIVE])
    row = window.terms[slot]
    for place in range(len(terms)):
        row[place] = terms[place]
    window.sizes[slot], window.norms[slot], window.bodies[slot] = len(terms), inverse_norm(terms, weights), body
    window.reprieves[slot] = reprieves
    _advance(window)


@kernel
def _advance(window: Window) -> None:
    state = window.state
    state[NEXT], state[STALE] = (state[NEXT] + 1) % len(window.norms), min(state[STALE] + 1, len(window.norms))
    if state[NEXT] == 0:
        _recount(window)


@kernel
def remove(window: Window, body: int) -> None:
    """Unlearn every article that was added under this name."""
    for slot in range(len(window.norms)):
        if window.bodies[slot] == body:
            _vacate(window, slot)


@tight_kernel
def style_spread(window: Window, feature: int) -> float:
    """The standard deviation that scales a style value."""
    return deviation(window.moments, feature, window.state[LIVE]) + _STYLE_FLOOR


@kernel
def paper_spread(window: Window, feature: int) -> float:
    """The standard deviation that scales one of the paper's features, in its own unit."""
    return float(max(deviation(window.moments, STYLE + feature, window.state[LIVE]), _PAPER_FLOORS[feature]))


@kernel
def z_score(window: Window, feature: int, value: float) -> float:
    """A style value in standard deviations from the window's mean."""
    return float((value - window.moments[MEAN, feature]) / style_spread(window, feature))


@kernel
def _vacate(window: Window, slot: int) -> None:
    if window.norms[slot] > 0:
        window.state[LIVE] -= 1
        window.norms[slot] = window.sizes[slot] = window.reprieves[slot] = 0
        for feature in range(STYLE):
            exclude(window.moments, feature, np.float64(window.styles[feature, slot]), window.state[LIVE])
        for feature in range(PAPER):
            exclude(window.moments, STYLE + feature, np.float64(window.styles[feature, slot]) ** 2, window.state[LIVE])


@kernel
def _recount(window: Window) -> None:
    """Work the moments out afresh, which drops the rounding error of a round of updates."""
    count = 0
    for column in range(STYLE + PAPER):
        window.moments[MEAN, column] = window.moments[SQUARES, column] = 0.0
    for slot in range(len(window.norms)):
        if window.norms[slot] > 0:
            count += 1
            for feature in range(STYLE):
                include(window.moments, feature, np.float64(window.styles[feature, slot]), count)
            for feature in range(PAPER):
                include(window.moments, STYLE + feature, np.float64(window.styles[feature, slot]) ** 2, count)
