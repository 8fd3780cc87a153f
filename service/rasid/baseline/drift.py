"""Shifts that no single article shows: cumulative sums (Page's CUSUM) of each feature's z-scores.

The z-scores are taken from the window until a shift is sure. Then the reference stands still, so the shift is
measured against the source as it was, although the window goes on learning. Each feature also has the range of the
means that the source has had and that were adopted. Only the distance beyond that range counts.
"""

import numpy as np
from numpy.typing import NDArray

from rasid.baseline.profile import STYLE
from rasid.baseline.window import CENTRE, INVERSE_SPREAD, Window
from rasid.compiled import tight_kernel

SHIFT = 32.0  # a sum that a real outlet's sections seldom reach; sums stop there, so that they fall back promptly
WARNING = SHIFT / 3  # a shift may be starting
# The rows: a moving average of the value, the two sums, the reference, and the range of adopted means.
RECENT, RISE, FALL, REFERENCE, INVERSE_UNIT, LOWEST, HIGHEST = range(7)
SMOOTHING = 1 / 24  # the moving average has nearly caught up when a sum reaches `SHIFT`
_CLIP = 1.5  # so that it takes many articles, and not a few wild ones, to raise a sum
_SLACK = 0.5  # a mean that moves by fewer standard deviations is no shift

Drift = NDArray[np.float32]


def new_drift() -> Drift:
    """No drift, and no adopted means."""
    drift = np.zeros((7, STYLE), np.float32)
    drift[LOWEST], drift[HIGHEST] = np.inf, -np.inf
    return drift


@tight_kernel
def track(drift: Drift, window: Window, style: NDArray[np.float32], counted: bool, hold: bool) -> float:
    """Take in an article, and return the highest sum. With `hold` the reference stands still."""
    clip, slack, peak = np.float32(_CLIP), np.float32(_SLACK), np.float32(0)
    for feature in range(STYLE):
        value = style[feature]
        drift[RECENT, feature] += (value - drift[RECENT, feature]) * np.float32(SMOOTHING)
        if counted:
            reference, inverse_unit = drift[REFERENCE, feature], drift[INVERSE_UNIT, feature]
            rise = min(max((value - max(reference, drift[HIGHEST, feature])) * inverse_unit, -clip), clip) - slack
            fall = min(max((min(reference, drift[LOWEST, feature]) - value) * inverse_unit, -clip), clip) - slack
            drift[RISE, feature] = min(max(drift[RISE, feature] + rise, np.float32(0)), np.float32(SHIFT))
            drift[FALL, feature] = min(max(drift[FALL, feature] + fall, np.float32(0)), np.float32(SHIFT))
        peak = max(peak, drift[RISE, feature], drift[FALL, feature])
    if not hold:
        for feature in range(STYLE):
            drift[REFERENCE, feature] = window.scales[CENTRE, feature]
            drift[INVERSE_UNIT, feature] = window.scales[INVERSE_SPREAD, feature]
    return float(peak)


def restart(drift: Drift, window: Window) -> None:
    """Take the window as it is now for the reference, with no drift from it."""
    drift[RECENT] = drift[REFERENCE] = window.scales[CENTRE, :STYLE]
    drift[RISE], drift[FALL], drift[INVERSE_UNIT] = 0, 0, window.scales[INVERSE_SPREAD, :STYLE]


def widen(drift: Drift, means: NDArray[np.float32]) -> None:
    """From now on, these means are no shift."""
    drift[LOWEST], drift[HIGHEST] = np.minimum(drift[LOWEST], means), np.maximum(drift[HIGHEST], means)
    drift[RISE] = drift[FALL] = 0


def recent_z(drift: Drift) -> NDArray[np.float64]:
    """Each feature's recent mean, in standard deviations from the reference."""
    return np.asarray((drift[RECENT] - drift[REFERENCE]) * drift[INVERSE_UNIT], np.float64)
