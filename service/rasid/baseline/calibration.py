"""From a raw distance to a p-value, by the distances of the source's own recent articles.

First the distance that is usual for an article of this length, against a window this full, is taken off. The fit
is an upper expectile, since it is the upper tails that have to line up. What is left is looked up in a table of
recent quantiles. Past the 97th percentile the table gives way to a Weibull tail through the 75th and the 97th, so
the threshold does not rest on the top scores, which anomalies would raise and leaving them out would lower.
A source whose usual articles are very alike still has rare ones, so a narrow tail is widened towards the usual one.
Sources differ more than those two points show, so the tail is corrected, within bounds, by how often this source has
reached its far end.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rasid.compiled import kernel, tight_kernel
from rasid.pinned import pinned
from rasid.policy import METRICS

SAMPLES = 2048  # about 60 of them lie past the 97th percentile
SMALLEST_P = 1e-12
_DISTANCE, _LENGTH, _EMPTINESS = 0, 1, 2  # the columns of `samples`
_SEEN, _FITTED, _METRIC = 0, 1, 2  # `counts`
_TERMS = 4  # of the trend: 1, length, length², and the emptiness of the window
_EXPECTILE = 0.85  # high enough to follow the upper tail, and low enough to be steady
_RIDGE = 2.0  # the weight of the prior trend, which matters only while samples are few
_SHORTEST, _TYPICAL, _LONGEST = 2.3, 5.0, 7.3  # logs of 10, 150 and 1,500 words
_FULL_WINDOW = 512  # only a reference point: the trend's intercept makes up for another size
_BINS = 256  # of the histogram that gives the quantiles
_CAUTION = 20.0  # with so many samples, the tail is taken to be twice as wide as it looks
_WIDEST = 2.0  # a narrow tail is widened to the usual one, but at most by this factor
_REFIT_GROWTH, _REFIT_EVERY = 16, 64  # the fit is renewed when a sixteenth of the samples are new, or 64 of them
_LONGEST_POSTPONED = 256  # samples; a source that is never calm must still be calibrated
_FAR = 0.002  # rarer scores are counted for the correction, and left out of the fit, which allows for their number
_REACHED, _EXPECTED = 0, 1  # `far`: counts of scores at `_FAR` or beyond
_FAR_PRIOR = 0.5  # added to both counts; small, so that a heavy tail is corrected after a few scores
_FAR_DECAY = 1 - 1 / 8192  # the counts span so many articles, since they rise only once in 500
_LOWEST_RATIO, _HIGHEST_RATIO = 0.45, 5.0  # of the counts, so that anomalies can never widen the tail without end
_LEVELS = np.array([1.0, 0.98, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.32, 0.25, 0.19, 0.14, 0.1, 0.06, 0.03])
_MEDIAN, _LOW, _HIGH = 7, 10, 15  # places in `_LEVELS`
_HIGH_Z = 1.88  # the 97th percentile of a normal deviate

# For each metric, as measured on real outlets: the tail's shape, the usual gap from the 75th to the 97th percentile,
# and the prior trend.
_SHAPE, _GAP, _PRIOR = 0, 1, 2
_BY_METRIC = {
    "combined": (0.4, 0.62, 0.0, -0.17, 0.2, 0.55),
    "cityblock": (1.2, 0.33, 0.0, 0.0, 0.0, 0.0),
    "cosine": (0.2, 0.06, 0.0, 0.0, 0.0, 0.0),
    "chebyshev": (1.5, 0.55, 0.0, 0.0, 0.0, 0.0),
}
_TAILS = np.array([_BY_METRIC[metric] for metric in METRICS])


@pinned
class Calibration(NamedTuple):
    """A ring of samples and what was last fitted to them. `quantiles` are exceeded by the shares in `_LEVELS`."""

    counts: NDArray[np.int64]
    samples: NDArray[np.float32]
    trend: NDArray[np.float64]
    quantiles: NDArray[np.float64]
    far: NDArray[np.float64]


def new_calibration(metric: int) -> Calibration:
    """No samples yet, for the metric at this place in `METRICS`."""
    return Calibration(
        np.array([0, 0, metric], np.int64),
        np.zeros((SAMPLES, 3), np.float32),
        _TAILS[metric, _PRIOR:].copy(),
        np.zeros(len(_LEVELS)),
        np.zeros(2),
    )


def length_trend(distances: NDArray[np.float64], lengths: NDArray[np.float64]) -> NDArray[np.float64]:
    """The combined distance that is usual for each length, in a collection that is all at hand."""
    centred = np.clip(lengths, _SHORTEST, _LONGEST) - _TYPICAL
    samples = np.column_stack([distances, centred, np.zeros(len(centred))]).astype(np.float32)
    prior = _TAILS[METRICS.index("combined"), _PRIOR:]
    trend = prior.copy()
    _step_trend(samples, trend, prior, 0.5)
    return np.asarray(np.polynomial.polynomial.polyval(centred, trend[:3]))


@kernel
def metric_of(calibration: Calibration) -> int:
    """The place in `METRICS` of the distance that is calibrated."""
    return int(calibration.counts[_METRIC])


@tight_kernel
def significance(
    calibration: Calibration, distance: float, length: float, neighbours: int, lowest: float, highest: float
) -> tuple[float, float]:
    """The score, on the scale of a normal deviate and within bounds, and the p-value before its correction.

    `length` is the log of the word count.
    """
    counts, quantiles = calibration.counts, calibration.quantiles
    if counts[_FITTED] == 0:
        return 0.0, 1.0
    excess = distance - _usual(calibration.trend, _centred(length), _emptiness(neighbours))
    shape, usual_gap = _TAILS[counts[_METRIC], _SHAPE], _TAILS[counts[_METRIC], _GAP]
    gap = max(quantiles[_HIGH] - quantiles[_LOW], usual_gap / 4)
    gap += max(gap, usual_gap / 2) * _CAUTION / counts[_FITTED]
    high = quantiles[_LOW] + gap
    unit = (high - quantiles[_MEDIAN]) / _HIGH_Z
    if excess > high and gap < usual_gap:
        excess = high + (excess - high) / min(usual_gap / gap, _WIDEST)
    score = min(max((excess - quantiles[_MEDIAN]) / unit, lowest), highest)
    excess = quantiles[_MEDIAN] + score * unit if score in (lowest, highest) else excess
    if excess >= high:
        start, end = (-np.log(_LEVELS[_LOW])) ** shape, (-np.log(_LEVELS[_HIGH])) ** shape
        p_value = np.exp(-((end + (end - start) * (excess - high) / gap) ** (1 / shape)))
        return score, max(p_value, SMALLEST_P)
    for level in range(_HIGH - 1, -1, -1):
        if excess >= quantiles[level]:
            share = (excess - quantiles[level]) / (high - quantiles[level])
            return score, _LEVELS[level] + share * (_LEVELS[level + 1] - _LEVELS[level])
        high = quantiles[level]
    return score, 1.0


@kernel
def observe(
    calibration: Calibration, distance: float, length: float, neighbours: int, p_value: float, calm: bool
) -> None:
    """Add a sample. The fit is renewed only while the source is `calm`, so that `rewind` can still drop a bad run."""
    counts, far = calibration.counts, calibration.far
    reached = p_value <= _FAR
    far[_REACHED], far[_EXPECTED] = far[_REACHED] * _FAR_DECAY + reached, far[_EXPECTED] * _FAR_DECAY + _FAR
    if not reached:
        sample = calibration.samples[counts[_SEEN] % SAMPLES]
        sample[_DISTANCE], sample[_LENGTH], sample[_EMPTINESS] = distance, _centred(length), _emptiness(neighbours)
        counts[_SEEN] += 1
        due = min(1 + counts[_FITTED] // _REFIT_GROWTH, _REFIT_EVERY) if calm else _LONGEST_POSTPONED
        if counts[_SEEN] >= max(counts[_FITTED] + due, 2 * len(_LEVELS)):
            _fit(calibration)


def rewind(calibration: Calibration) -> None:
    """Drop the samples since the last fit. Samples from before it fill the places that this leaves.

    The counts of the far tail stay, because a source's own rare sections often look foreign for a while.
    """
    seen, fitted = calibration.counts[_SEEN], calibration.counts[_FITTED]
    dropped = np.arange(fitted, seen)
    calibration.samples[dropped % SAMPLES] = calibration.samples[(dropped - len(dropped)) % SAMPLES]
    calibration.counts[_SEEN] = fitted


@kernel
def corrected(calibration: Calibration, p_value: float) -> float:
    """A p-value from `significance`, allowing for how heavy this source's far tail has proved."""
    start = _LEVELS[_HIGH]
    if p_value >= start:
        return p_value
    return float(start * (p_value / start) ** (np.log(_far_share(calibration) / start) / np.log(_FAR / start)))


@kernel
def _far_share(calibration: Calibration) -> float:
    """The share of this source's articles that reach `_FAR`."""
    ratio = (calibration.far[_REACHED] + _FAR_PRIOR) / (calibration.far[_EXPECTED] + _FAR_PRIOR)
    return float(_FAR * min(max(ratio, _LOWEST_RATIO), _HIGHEST_RATIO))


@kernel
def _centred(length: float) -> float:
    return min(max(length, _SHORTEST), _LONGEST) - _TYPICAL


@kernel
def _emptiness(neighbours: int) -> float:
    return float(np.log(_FULL_WINDOW / max(neighbours, 1)))


@kernel
def _usual(trend: NDArray[np.float64], length: float, emptiness: float) -> float:
    return float(trend[0] + (trend[1] + trend[2] * length) * length + trend[3] * emptiness)


@kernel
def _fit(calibration: Calibration) -> None:
    counts, trend = calibration.counts, calibration.trend
    samples = calibration.samples[: min(counts[_SEEN], SAMPLES)]
    for _ in range(1 if counts[_FITTED] else 4):
        _step_trend(samples, trend, _TAILS[counts[_METRIC], _PRIOR:], _EXPECTILE)
    excess = np.empty(len(samples))
    for row in range(len(samples)):
        excess[row] = samples[row, _DISTANCE] - _usual(trend, samples[row, _LENGTH], samples[row, _EMPTINESS])
    _tabulate(excess, _far_share(calibration), calibration.quantiles)
    counts[_FITTED] = counts[_SEEN]


@kernel
def _step_trend(
    samples: NDArray[np.float32], trend: NDArray[np.float64], prior: NDArray[np.float64], expectile: float
) -> None:
    """One round of reweighted least squares, drawn towards the prior in all but the intercept."""
    system = np.zeros((_TERMS, _TERMS + 1))
    for row in range(len(samples)):
        distance, length, emptiness = (
            float(samples[row, _DISTANCE]),
            float(samples[row, _LENGTH]),
            samples[row, _EMPTINESS],
        )
        weight = expectile if distance > _usual(trend, length, emptiness) else 1 - expectile
        terms = (1.0, np.float64(length), np.float64(length * length), np.float64(emptiness), np.float64(distance))
        for first in range(_TERMS):
            for second in range(_TERMS + 1):
                system[first, second] += weight * terms[first] * terms[second]
    for term in range(1, _TERMS):
        system[term, term] += _RIDGE
        system[term, _TERMS] += _RIDGE * prior[term]
    # Gauss-Jordan: the system is positive definite, and Numba's LAPACK needs SciPy, which only training has.
    for pivot in range(_TERMS):
        for term in range(_TERMS):
            factor = 0.0 if term == pivot else system[term, pivot] / system[pivot, pivot]
            for column in range(_TERMS + 1):
                system[term, column] -= factor * system[pivot, column]
    for term in range(_TERMS):
        trend[term] = system[term, _TERMS] / system[term, term]


@kernel
def _tabulate(values: NDArray[np.float64], left_out: float, quantiles: NDArray[np.float64]) -> None:
    """Quantiles through a histogram, which takes a fraction of the time of a sort. The top share is `left_out`."""
    low = high = values[0]
    for value in values:
        low, high = min(low, value), max(high, value)
    width, bins = (high - low) / (_BINS - 1) + 1e-9, np.zeros(_BINS, np.int64)
    for value in values:
        bins[int((value - low) / width)] += 1
    below = at = 0
    for level in range(len(_LEVELS)):
        wanted = len(values) * (1 - _LEVELS[level]) / (1 - left_out)
        while below + bins[at] <= wanted:
            below, at = below + bins[at], at + 1
        quantiles[level] = low + width * (at + (wanted - below) / bins[at])
