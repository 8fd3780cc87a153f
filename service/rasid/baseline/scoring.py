"""The two compiled steps that every article takes: it is compared with a window, and then taken in."""

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.features import LENGTH
from rasid.baseline.calibration import Calibration, corrected, metric_of, observe, significance
from rasid.baseline.distances import mean_distances
from rasid.baseline.drift import Drift, track
from rasid.baseline.neighbours import combined_distance, rare_word_allowance
from rasid.baseline.profile import split
from rasid.baseline.window import ACTIVE_COUNT, EMPTY, TABULATED, Window, add
from rasid.baseline.workspace import Workspace
from rasid.compiled import entry_kernel, kernel, tight_kernel

_SMALLEST_DISTANCE = 1e-3  # keeps the logarithm of the paper's distances finite
# The fields of an `Anomaly`; the distance, its rarity and the closest cosine; the suspect and the trusted near copies.
Compared = tuple[tuple[float, float, float, float, float], float, float, float, int, int]


@kernel
def distance_of(window: Window, profile: bytes, metric: int, copy_cosine: float, skip: int, space: Workspace) -> float:
    """One distance, by its place in `METRICS`, of an article that may itself be in the slot `skip`."""
    style, terms = split(profile)
    if metric == 0:
        return combined_distance(window, style, terms, copy_cosine, skip, space)[0]
    count = window.state[TABULATED]
    return float(mean_distances(window, style, space.peaks)[metric - 1] * count / max(count - int(skip >= 0), 1))


@kernel
def calibrated_form(distance: float, metric: int, terms: NDArray[np.uint16]) -> float:
    """The paper's distances are calibrated as logarithms. The combined one is a logarithm already."""
    return float(np.log(distance + _SMALLEST_DISTANCE)) if metric else distance - rare_word_allowance(terms)


@tight_kernel
def graded(
    calibration: Calibration, distance: float, length: float, neighbours: int, lowest: float, highest: float
) -> tuple[float, float, float]:
    """The score within bounds, the p-value, and the p-value before its correction.

    The first two are rounded as they are published, so that flags are decided on the figures that a reader sees.
    """
    score, rarity = significance(calibration, distance, length, neighbours, lowest, highest)
    p_value = corrected(calibration, rarity)
    scale = 10.0 ** (2 - np.floor(np.log10(p_value)))
    return _three_decimals(score), float(np.rint(p_value * scale) / scale), rarity


@kernel
def _three_decimals(value: float) -> float:
    return float(np.rint(value * 1000) / 1000 + 0.0)


@entry_kernel
def compare(window: Window, calibration: Calibration, space: Workspace, profile: bytes, copy_cosine: float) -> Compared:
    """Measure an article against a window, and grade the distance that decides."""
    style, terms = split(profile)
    return _compare(window, calibration, space, style, terms, copy_cosine)


@tight_kernel
def _compare(
    window: Window,
    calibration: Calibration,
    space: Workspace,
    style: NDArray[np.float32],
    terms: NDArray[np.uint16],
    copy_cosine: float,
) -> Compared:
    metric = metric_of(calibration)
    cityblock, cosine, chebyshev = mean_distances(window, style, space.peaks)
    combined, closest, suspects, trusted = combined_distance(window, style, terms, copy_cosine, -1, space)
    distance = calibrated_form((combined, cityblock, cosine, chebyshev)[metric], metric, terms)
    length, neighbours = np.float64(style[LENGTH]), window.state[ACTIVE_COUNT]
    score, p_value, rarity = graded(calibration, distance, length, neighbours, -np.inf, np.inf)
    anomaly = score, p_value, _three_decimals(cityblock), _three_decimals(cosine), _three_decimals(chebyshev)
    return anomaly, distance, rarity, closest, suspects, trusted


@entry_kernel
def take_in(
    window: Window,
    calibration: Calibration,
    drift: Drift,
    weights: NDArray[np.uint8],
    profile: bytes,
    body: int,
    role: int,
    suspect: bool,
    distance: float,
    rarity: float,
    calibrates: bool,
    calm: bool,
    drifts: bool,
    hold: bool,
) -> float:
    """Give an article to the drift sums, the calibration and the window. Returns the highest drift sum."""
    style, terms = split(profile)
    peak = track(drift, window, style, drifts, hold)
    if calibrates:
        observe(calibration, distance, np.float64(style[LENGTH]), window.state[ACTIVE_COUNT], rarity, calm)
    if role != EMPTY:
        add(window, style, terms, body, weights, role, suspect, 0)
    return peak
