"""Multinomial logistic regression with what scikit-learn's lacks: soft targets, and scores to start from."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from rasid.categories.network import Floats
from rasid.training.features import Matrix

_BIAS_SCALE = 0.2  # about the size of a feature, which makes the search converge sooner


class Linear(NamedTuple):
    """`weights[feature, class]` and `biases[class]`."""

    weights: Floats
    biases: Floats

    def scores(self, matrix: Matrix) -> Floats:
        return np.asarray(matrix @ self.weights + self.biases)


def fit_regression(
    matrix: Matrix,
    targets: Floats,
    importance: NDArray[np.floating],
    penalty: float,
    start: Floats | float = 0.0,
    steps: int = 30,
) -> Linear:
    """The model whose scores, added to `start`, best predict `targets[row, class]`, under an L2 `penalty`."""
    used = np.flatnonzero(np.bincount(matrix.indices))
    narrow, shares = matrix[:, used], (importance / importance.sum()).astype(np.float32)[:, None]

    def unpack(point: NDArray[np.float64]) -> Linear:
        values = point.reshape(len(used) + 1, -1).astype(np.float32)
        return Linear(values[:-1], values[-1] * _BIAS_SCALE)

    def loss(point: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        model = unpack(point)
        logs = log_softmax(model.scores(narrow) + start, axis=1)
        errors = (np.exp(logs) - targets) * shares
        value = penalty / 2 * (model.weights**2).sum(dtype=float) - (shares * targets * logs).sum(dtype=float)
        slopes = np.vstack([narrow.T @ errors + penalty * model.weights, errors.sum(axis=0) * _BIAS_SCALE])
        return float(value), slopes.ravel().astype(np.float64)

    zeros = np.zeros((len(used) + 1) * targets.shape[1])
    best = unpack(minimize(loss, zeros, jac=True, method="L-BFGS-B", options={"maxiter": steps, "maxcor": 5}).x)
    weights = np.zeros((matrix.shape[1], targets.shape[1]), np.float32)
    weights[used] = best.weights
    return Linear(weights, best.biases)
