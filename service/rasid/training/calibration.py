"""Fitting `confidence` to how often held-out labels were right."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from rasid.categories.classifier import ConfidenceCurve
from rasid.categories.network import Floats

_BINS = 10


def fit_calibration(
    scores: Floats, right: NDArray[np.bool_], weights: NDArray[np.float64] | None = None
) -> ConfidenceCurve:
    """The calibration under which `right`, whether each row's best label was right, is most likely.

    Outcomes are pulled in from 0 and 1 as Platt does, so that a few texts, all right, do not make a model certain.
    """
    outcomes = np.where(right, (right.sum() + 1) / (right.sum() + 2), 1 / ((~right).sum() + 2))

    def calibration(point: NDArray[np.float64]) -> ConfidenceCurve:
        return ConfidenceCurve(float(np.exp(point[0])), float(np.exp(point[1])))

    def loss(point: NDArray[np.float64]) -> float:
        confidence = calibration(point).confidence(scores).clip(1e-9, 1 - 1e-9)
        return -float(
            np.average(outcomes * np.log(confidence) + (1 - outcomes) * np.log1p(-confidence), weights=weights)
        )

    return calibration(minimize(loss, np.array([0.5, -4.0]), method="Nelder-Mead", bounds=[(-6, 6), (-9, 0)]).x)


def calibration_error(confidence: NDArray[np.float64], right: NDArray[np.bool_]) -> float:
    """The expected calibration error: the mean gap between confidence and accuracy, over ten bins of confidence."""
    excess = np.bincount(np.minimum(confidence * _BINS, _BINS - 1).astype(np.intp), confidence - right)
    return float(np.abs(excess).sum() / len(right))
