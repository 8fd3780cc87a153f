"""The bundled model: the word tables and a small network for each check. `python -m scripts.coherence` fits it."""

from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rasid.checks.coherence.words import Words, slots_of
from rasid.compiled import kernel

MODEL_FILE = "model.npz"
HIDDEN = 32


class Network(NamedTuple):
    """One hidden layer of rectified units. The last row of `hidden` and the last of `output` are the biases."""

    hidden: NDArray[np.float32]
    output: NDArray[np.float32]


class Model(NamedTuple):
    """Each network gives the log odds of its fault."""

    words: Words
    title: Network
    passage: Network


@cache
def model() -> Model:
    """The bundled model."""
    with (files(__package__) / MODEL_FILE).open("rb") as file:
        arrays: dict[str, Any] = dict(np.load(file))
    words = Words(slots_of(arrays["stems"]), *(arrays[name] for name in Words._fields[1:]))
    title, passage = (Network(arrays[f"{name}_hidden"], arrays[f"{name}_output"]) for name in Model._fields[1:])
    return Model(words, title, passage)


@kernel
def log_odds(network: Network, features: NDArray[np.float32], present: NDArray[np.bool_]) -> NDArray[np.float64]:
    """The network's output for each row that is present, and minus infinity for the others.

    A matrix product would round by the size of the batch, and a verdict must not depend on that.
    """
    scores, units = np.empty(len(features)), np.empty(HIDDEN, np.float32)
    hidden, output, inputs = network.hidden, network.output, features.shape[1]
    for row in range(len(features)):
        scores[row] = -np.inf
        if present[row]:
            for unit in range(HIDDEN):
                units[unit] = hidden[inputs, unit]
            for column in range(inputs):
                value = features[row, column]
                for unit in range(len(units)):
                    units[unit] += value * hidden[column, unit]
            total = output[HIDDEN]
            for unit in range(HIDDEN):
                total += max(units[unit], np.float32(0)) * output[unit]
            scores[row] = total
    return scores
