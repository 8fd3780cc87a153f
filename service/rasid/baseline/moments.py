"""Rolling means and variances, by Welford's update and its inverse.

Taking values out leaves rounding error behind, so the window starts its moments afresh from time to time.
"""

import numpy as np
from numpy.typing import NDArray

from rasid.compiled import kernel

MEAN, SQUARES = 0, 1  # the rows: means, and sums of squared deviations


@kernel
def include(moments: NDArray[np.float64], column: int, value: float, count: int) -> None:
    """Add a value, which brings the number of values to `count`."""
    step = value - moments[MEAN, column]
    moments[MEAN, column] += step * (1 / count)
    moments[SQUARES, column] += step * (value - moments[MEAN, column])


@kernel
def exclude(moments: NDArray[np.float64], column: int, value: float, count: int) -> None:
    """Take out a value, which leaves `count` values."""
    step = value - moments[MEAN, column]
    mean = moments[MEAN, column] - step * (1 / count) if count else 0.0
    moments[SQUARES, column] = max(moments[SQUARES, column] - step * (value - mean), 0.0) if count else 0.0
    moments[MEAN, column] = mean


@kernel
def deviation(moments: NDArray[np.float64], column: int, count: int) -> float:
    """The population standard deviation."""
    return float(np.sqrt(moments[SQUARES, column] / max(count, 1)))
