"""Shifts that no single article shows: cumulative sums (Page's CUSUM) of z-scores against the window's moments.

Each z-score is clipped, so that it takes many articles, and not a few wild ones, to raise a sum.
"""

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.features import LENGTH
from rasid.baseline.profile import STYLE
from rasid.baseline.window import Window, z_score
from rasid.compiled import tight_kernel

SHIFT = 28.0  # the sum at which a source has shifted; sums stop there, so that they fall back promptly
RECENT, RISE, FALL = 0, 1, 2  # the rows: a moving average of the value, and the two sums
SCORE = STYLE  # the column after the style's
_CLIP, _SLACK, _SCORE_SLACK = 1.5, 0.5, 0.8
_SMOOTHING = 1 / 24


def new_drift() -> NDArray[np.float64]:
    """No drift."""
    return np.zeros((3, STYLE + 1))


@tight_kernel
def track(
    drift: NDArray[np.float64], window: Window, style: NDArray[np.float32], score: float, outlier: bool
) -> tuple[float, float]:
    """Take in a scored article. Returns the highest sum among the features, and the score's.

    An outlier counts only through its score and its length, which the score ignores: a minority of outliers is no
    shift of the source.
    """
    peak = 0.0
    for feature in range(STYLE):
        z = z_score(window, feature, style[feature])
        drift[RECENT, feature] += (z - drift[RECENT, feature]) * _SMOOTHING
        if not outlier or feature == LENGTH:
            z = min(max(z, -_CLIP), _CLIP)
            drift[RISE, feature] = min(max(drift[RISE, feature] + z - _SLACK, 0.0), SHIFT)
            drift[FALL, feature] = min(max(drift[FALL, feature] - z - _SLACK, 0.0), SHIFT)
        peak = max(peak, drift[RISE, feature], drift[FALL, feature])
    drift[RECENT, SCORE] += (score - drift[RECENT, SCORE]) * _SMOOTHING
    drift[RISE, SCORE] = min(max(drift[RISE, SCORE] + min(max(score, -_CLIP), _CLIP) - _SCORE_SLACK, 0.0), SHIFT)
    return peak, drift[RISE, SCORE]
