"""The window: a ring of a source's latest articles, with the means and spreads of their features."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.features import LENGTH, PAPER_FEATURES
from rasid.baseline.moments import MEAN, deviation, exclude, include
from rasid.baseline.profile import MAX_TERMS, STYLE
from rasid.bits import LANES
from rasid.compiled import kernel, tight_kernel
from rasid.pinned import pinned
from rasid.prefetch import aligned

PAPER = len(PAPER_FEATURES)
UNINDEXED = 64  # the newest slots, up to so many, are searched directly
BUCKETS = 1 << 13  # of the index; no fewer than a window can have slots
_COMMON = 1 << 12  # terms that have a bit for each slot; they are about half of an article's

# `Window.state`: the slot to write next, the active slots, all articles ever added, the arrival at which the scales
# are renewed, the articles in the `paper` table, the slots written since indexing, and whether `holders` is filled in.
NEXT, ACTIVE_COUNT, ARRIVED, RESCALE_AT, TABULATED, STALE, FILED = range(7)
# `Window.roles`. Only an active article is a neighbour and counts in the moments. A waiting one becomes active later.
# Flagged articles and templates are there only so that their look-alikes are recognised.
EMPTY, ACTIVE, WAITING, FLAGGED, TEMPLATE = range(5)
CENTRE, INVERSE_SPREAD = 0, 1  # the rows of `Window.scales`
PINNED = 255  # extra laps that never run out

STYLE_STEPS = 12  # of `softened`, to a unit: the largest value just fits a byte
PAPER_STEPS, PAPER_LIMIT = 256, 63.99  # the same for `paper`, where the gap between two values must fit 16 bits
_KNEE, _CEILING = np.float32(2.0), np.float32(8.0)  # z-scores past which a feature counts half, and no more
_STYLE_FLOOR = 0.015  # added to each spread, so that a feature that has been constant does not divide by zero
_PAPER_FLOORS = np.array([feature.floor for feature in PAPER_FEATURES])
_RESCALE_GROWTH, _RESCALE_EVERY = 8, 64  # scales are renewed when an eighth of the articles are new, or 64 of them
_WAIT = 96  # articles: long enough to notice that many unusual ones are coming, before they speak for one another


@pinned
class Window(NamedTuple):
    """Most arrays have a column or row for each slot.

    `moments` and `scales` have a column for each style value, then one for each of the paper's features in its own
    unit. The moments follow every article, and the scales are a copy that is renewed from time to time. `paper` has
    the active articles' z-scores at that time, and `direction` the mean of their unit vectors.

    A `suspect` article is no neighbour of its near copies. One with `extra_laps` is passed over when its turn to be
    replaced comes. The arrays from `softened` on follow from the rest, and are not stored. A row of `terms` starts
    with its `commons`: those that have a row in `holders`, with a bit for each slot that holds them.
    """

    state: NDArray[np.int64]
    moments: NDArray[np.float64]
    scales: NDArray[np.float32]
    paper: NDArray[np.int16]
    direction: NDArray[np.float32]
    styles: NDArray[np.float32]
    norms: NDArray[np.float32]
    sizes: NDArray[np.uint16]
    terms: NDArray[np.uint16]
    bodies: NDArray[np.int64]
    arrivals: NDArray[np.int64]
    roles: NDArray[np.uint8]
    suspect: NDArray[np.bool_]
    extra_laps: NDArray[np.uint8]
    softened: NDArray[np.int8]
    commons: NDArray[np.uint16]
    holders: NDArray[np.uint32]
    offsets: NDArray[np.uint32]
    postings: NDArray[np.uint16]


SLOT_FIELDS = ("norms", "sizes", "terms", "bodies", "arrivals", "roles", "suspect", "extra_laps")


def new_window(slots: int) -> Window:
    """An empty window."""
    indexed = slots > UNINDEXED
    return Window(
        state=np.array([0, 0, 0, 0, 0, slots, 0], np.int64),
        moments=np.zeros((2, STYLE + PAPER)),
        scales=np.zeros((2, STYLE + PAPER), np.float32),
        paper=np.zeros((PAPER, slots), np.int16),
        direction=np.zeros(PAPER, np.float32),
        styles=np.zeros((STYLE, slots), np.float32),
        norms=np.zeros(slots, np.float32),
        sizes=np.zeros(slots, np.uint16),
        terms=np.empty((slots, MAX_TERMS), np.uint16),
        bodies=np.zeros(slots, np.int64),
        arrivals=np.zeros(slots, np.int64),
        roles=np.zeros(slots, np.uint8),
        suspect=np.zeros(slots, np.bool_),
        extra_laps=np.zeros(slots, np.uint8),
        softened=np.zeros((LENGTH, slots), np.int8),
        commons=np.zeros(slots, np.uint16),
        holders=aligned(np.zeros((_COMMON * indexed, -(-slots // LANES)), np.uint32)),
        offsets=np.empty((BUCKETS + 2) * indexed, np.uint32),
        postings=np.empty(slots * MAX_TERMS * indexed, np.uint16),
    )


def oldest_first(window: Window) -> NDArray[np.int64]:
    """The slots in use."""
    order = np.argsort(window.arrivals, kind="stable")
    return np.asarray(order[window.roles[order] != EMPTY])


def term_places(window: Window) -> NDArray[np.bool_]:
    """Which entries of `terms` are in use."""
    return np.arange(MAX_TERMS, dtype=np.uint16) < window.sizes[:, None]


def profile_at(window: Window, slot: int) -> bytes:
    """The profile of the article in a slot."""
    return window.styles[:, slot].tobytes() + window.terms[slot, : window.sizes[slot]].tobytes()


def z_scores(window: Window, style: NDArray[np.floating]) -> NDArray[np.float64]:
    """Style values in standard deviations from the window's means."""
    return np.asarray((style - window.scales[CENTRE, :STYLE]) * window.scales[INVERSE_SPREAD, :STYLE], np.float64)


def resized(window: Window, slots: int) -> Window:
    """A window of another size with the newest articles of this one."""
    kept = oldest_first(window)[-slots:]
    new, count = new_window(slots), len(kept)
    new.styles[:, :count] = window.styles[:, kept]
    for name in SLOT_FIELDS:
        getattr(new, name)[:count] = getattr(window, name)[kept]
    if slots < len(window.roles):
        new.extra_laps[:] = 0
    new.state[NEXT], new.state[ARRIVED] = count % slots, window.state[ARRIVED]
    renew(new)
    return new


def softened(z: NDArray[np.float64]) -> NDArray[np.float64]:
    """Twice z up to the knee, then half as steep, then flat: no single feature decides a distance."""
    return np.asarray(z.clip(-_KNEE, _KNEE) + z.clip(-_CEILING, _CEILING))


@kernel
def softened_steps(value: np.float32, centre: np.float32, inverse_spread: np.float32) -> np.int8:
    """The same for one style value, as `Window.softened` holds it."""
    z = (value - centre) * inverse_spread
    soft = min(max(z, -_KNEE), _KNEE) + min(max(z, -_CEILING), _CEILING)
    return np.int8(np.int32(np.rint(soft * np.float32(STYLE_STEPS))))


@kernel
def paper_steps(z: np.float32) -> np.int16:
    """A z-score as `Window.paper` holds it."""
    limit = np.float32(PAPER_LIMIT)
    return np.int16(np.int32(np.rint(min(max(z, -limit), limit) * np.float32(PAPER_STEPS))))


@kernel
def inverse_norm(terms: NDArray[np.uint16], weights: NDArray[np.uint8]) -> float:
    """One over the length of a text's vector of IDF weights; never zero."""
    total = 1
    for term in terms:
        total += int(weights[term])
    return float(1 / np.sqrt(total))


@kernel
def add(
    window: Window,
    style: NDArray[np.float32],
    terms: NDArray[np.uint16],
    body: int,
    weights: NDArray[np.uint8],
    role: int,
    suspect: bool,
    extra_laps: int,
) -> None:
    """Put an article in place of the oldest that has no laps left. `body` is its fingerprint."""
    slot = _write(window, style, terms, weights, role)
    window.bodies[slot], window.suspect[slot], window.extra_laps[slot] = body, suspect, extra_laps
    if window.state[ARRIVED] >= window.state[RESCALE_AT]:
        _rescale(window)


@tight_kernel
def _write(
    window: Window, style: NDArray[np.float32], terms: NDArray[np.uint16], weights: NDArray[np.uint8], role: int
) -> int:
    state, scales = window.state, window.scales
    while window.extra_laps[state[NEXT]]:
        window.extra_laps[state[NEXT]] -= window.extra_laps[state[NEXT]] != PINNED
        _advance(window)
    slot = state[NEXT]
    _set_role(window, slot, EMPTY)
    for feature in range(STYLE):
        window.styles[feature, slot] = style[feature]
    for feature in range(LENGTH):
        steps = softened_steps(style[feature], scales[CENTRE, feature], scales[INVERSE_SPREAD, feature])
        window.softened[feature, slot] = steps
    file_terms(window, slot, terms)
    window.sizes[slot], window.norms[slot] = len(terms), inverse_norm(terms, weights)
    window.arrivals[slot] = state[ARRIVED]
    _set_role(window, slot, role)
    state[ARRIVED] += 1
    _advance(window)
    return int(slot)


@kernel
def common_first(terms: NDArray[np.uint16], bound: int, out: NDArray[np.uint16]) -> int:
    """Copy the terms under `bound`, then the others, and return how many the first are. Each keep their order."""
    count = 0
    for term in terms:
        count += int(term < bound)
    common, rare = 0, count
    for term in terms:
        is_common = int(term < bound)
        out[np.uint32(common if is_common else rare)] = term
        common, rare = common + is_common, rare + 1 - is_common
    return count


@kernel
def file_terms(window: Window, slot: int, terms: NDArray[np.uint16]) -> None:
    """Write a slot's terms, and set its bits."""
    row, word, bit = window.terms[slot], np.uint32(slot // LANES), np.uint32(1 << slot % LANES)
    window.commons[slot] = common_first(terms, len(window.holders), row)
    for term in row[: window.commons[slot]]:
        window.holders[term, word] |= bit


@kernel
def set_roles(window: Window, slots: NDArray[np.int64], role: int) -> None:
    """Give some articles another role. `EMPTY` unlearns them."""
    for slot in slots:
        _set_role(window, slot, role)


@kernel
def renew(window: Window) -> None:
    """Work the moments and the scales out afresh."""
    _recount(window)
    _rescale(window)


@kernel
def fill_softened(window: Window) -> None:
    """Work `softened` out from the styles and the scales."""
    for feature in range(LENGTH):
        centre, inverse_spread = window.scales[CENTRE, feature], window.scales[INVERSE_SPREAD, feature]
        values, row = window.styles[feature], window.softened[feature]
        for slot in range(len(row)):
            row[slot] = softened_steps(values[slot], centre, inverse_spread)


@tight_kernel
def _advance(window: Window) -> None:
    state = window.state
    state[NEXT], state[STALE] = (state[NEXT] + 1) % len(window.roles), min(state[STALE] + 1, len(window.roles))
    if state[NEXT] == 0:
        _recount(window)


@tight_kernel
def _set_role(window: Window, slot: int, role: int) -> None:
    change = int(role == ACTIVE) - int(window.roles[slot] == ACTIVE)
    window.roles[slot] = role
    window.state[ACTIVE_COUNT] += change
    if change > 0:
        _include(window, slot, window.state[ACTIVE_COUNT])
    elif change < 0:
        count = window.state[ACTIVE_COUNT]
        for feature in range(STYLE):
            exclude(window.moments, feature, np.float64(window.styles[feature, slot]), count)
        for feature in range(PAPER):
            exclude(window.moments, STYLE + feature, np.float64(window.styles[feature, slot]) ** 2, count)
    if role == EMPTY:
        word, others = np.uint32(slot // LANES), np.uint32(~(1 << slot % LANES))
        for term in window.terms[slot, : window.commons[slot]]:
            window.holders[term, word] &= others
        window.norms[slot] = window.sizes[slot] = window.commons[slot] = window.extra_laps[slot] = 0


@tight_kernel
def _include(window: Window, slot: int, count: int) -> None:
    for feature in range(STYLE):
        include(window.moments, feature, np.float64(window.styles[feature, slot]), count)
    for feature in range(PAPER):
        include(window.moments, STYLE + feature, np.float64(window.styles[feature, slot]) ** 2, count)


@tight_kernel
def _recount(window: Window) -> None:
    """Start the moments afresh, which drops the rounding error of a round of updates."""
    count = 0
    for column in range(STYLE + PAPER):
        window.moments[0, column] = window.moments[1, column] = 0.0
    for slot in range(len(window.roles)):
        if window.roles[slot] == ACTIVE:
            count += 1
            _include(window, slot, count)
    window.state[ACTIVE_COUNT] = count


@kernel
def _rescale(window: Window) -> None:
    """End the waits that are over, and renew the scales and the tables that depend on them."""
    state, scales = window.state, window.scales
    for slot in range(len(window.roles)):
        if window.roles[slot] == WAITING and state[ARRIVED] - window.arrivals[slot] >= min(
            _WAIT, len(window.roles) // 4
        ):
            _set_role(window, slot, ACTIVE)
    for column in range(STYLE + PAPER):
        spread = deviation(window.moments, column, state[ACTIVE_COUNT])
        spread = spread + _STYLE_FLOOR if column < STYLE else max(spread, _PAPER_FLOORS[column - STYLE])
        scales[CENTRE, column], scales[INVERSE_SPREAD, column] = window.moments[MEAN, column], 1 / spread
    state[RESCALE_AT] = state[ARRIVED] + min(1 + state[ACTIVE_COUNT] // _RESCALE_GROWTH, _RESCALE_EVERY)
    fill_softened(window)
    _tabulate_paper(window)


@kernel
def _tabulate_paper(window: Window) -> None:
    active, count = np.empty(len(window.roles), np.uint32), 0
    for slot in range(len(window.roles)):
        active[count] = slot
        count += window.roles[slot] == ACTIVE
    z, squares = np.empty((PAPER, count), np.float32), np.zeros(count, np.float32)
    for feature in range(PAPER):
        centre, inverse_spread = window.scales[CENTRE, STYLE + feature], window.scales[INVERSE_SPREAD, STYLE + feature]
        roots, values, row = window.styles[feature], z[feature], window.paper[feature]
        for place in range(count):
            values[place] = roots[active[place]]
        for place in range(count):
            values[place] = (values[place] * values[place] - centre) * inverse_spread
            squares[place] += values[place] * values[place]
            row[place] = paper_steps(values[place])
    for feature in range(PAPER):
        window.direction[feature] = 0
    for place in range(count):
        share = np.float32(1 / (count * np.sqrt(squares[place] + 1e-12)))
        for feature in range(PAPER):
            window.direction[feature] += z[feature, place] * share
    window.state[TABULATED] = count
