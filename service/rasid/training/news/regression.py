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

    weights: NDArray[np.floating]
    biases: NDArray[np.floating]

    def scores(self, matrix: Matrix) -> Floats:
        return np.asarray(matrix @ self.weights + self.biases)


def fit_regression(
    matrix: Matrix,
    targets: NDArray[np.floating],
    importance: NDArray[np.floating],
    penalty: float,
    start: Floats | float = 0.0,
    steps: int = 30,
    freedom: Floats | None = None,
) -> Linear:
    """The model whose scores, added to `start`, best predict `targets[row, class]`, under an L2 `penalty`.

    A weight is penalised as if it were divided by its `freedom[feature, class]`.
    """
    used = np.flatnonzero(np.bincount(matrix.indices))
    narrow, shares = matrix[:, used], (importance / importance.sum()).astype(np.float32)[:, None]
    scales = np.float32(1) if freedom is None else freedom[used]

    def unpack(point: NDArray[np.float64]) -> Linear:
        values = point.reshape(len(used) + 1, -1).astype(np.float32)
        return Linear(values[:-1] * scales, values[-1] * _BIAS_SCALE)

    def loss(point: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        model, free = unpack(point), point.reshape(len(used) + 1, -1)[:-1]
        logs = log_softmax(model.scores(narrow) + start, axis=1)
        errors = (np.exp(logs) - targets) * shares
        value = penalty / 2 * (free**2).sum() - (shares * targets * logs).sum(dtype=float)
        slopes = np.vstack([narrow.T @ errors * scales + penalty * free, errors.sum(axis=0) * _BIAS_SCALE])
        return float(value), slopes.ravel()

    zeros = np.zeros((len(used) + 1) * targets.shape[1])
    best = unpack(minimize(loss, zeros, jac=True, method="L-BFGS-B", options={"maxiter": steps, "maxcor": 5}).x)
    weights = np.zeros((matrix.shape[1], targets.shape[1]), np.float32)
    weights[used] = best.weights
    return Linear(weights, best.biases)


def sample(groups: NDArray[np.intp], most: int) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """At most so many rows of each group but -1, and each row's share of its group."""
    random = np.random.default_rng(0)
    members = [np.flatnonzero(groups == each) for each in range(groups.max() + 1)]
    rows = np.concatenate([random.permutation(each)[:most] for each in members])
    return rows, 1 / np.bincount(groups[rows])[groups[rows]]
