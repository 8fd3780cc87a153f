"""The bundled model: the word tables and a small network for each check. `python -m scripts.coherence` fits it."""

from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rasid.checks.coherence.words import Words, slots_of
from rasid.compiled import tight_kernel
from rasid.prefetch import aligned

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
    arrays["vectors"] = aligned(arrays["vectors"])
    words = Words(slots_of(arrays["stems"]), *(arrays[name] for name in Words._fields[1:]))
    title, passage = (Network(arrays[f"{name}_hidden"], arrays[f"{name}_output"]) for name in Model._fields[1:])
    return Model(words, title, passage)


def log_odds(network: Network, features: NDArray[np.float32]) -> NDArray[np.float64]:
    """The network's output for the features along the last axis, to two decimals."""
    columns = np.ascontiguousarray(features.reshape(-1, features.shape[-1]).T)
    scores, unit = np.empty((2, columns.shape[1]), np.float32)
    _apply(network, columns, unit, scores)
    return scores.astype(np.float64).round(2).reshape(features.shape[:-1])


@tight_kernel
def _apply(network: Network, columns: NDArray[np.float32], unit: NDArray[np.float32], out: NDArray[np.float32]) -> None:
    """A matrix product would round by the size of the batch, and a verdict must not depend on that."""
    for row in range(len(out)):
        out[row] = network.output[HIDDEN]
    for number in range(HIDDEN):
        bias, strength = network.hidden[len(columns), number], network.output[number]
        for row in range(len(out)):
            unit[row] = bias
        for column in range(len(columns)):
            weight, values = network.hidden[column, number], columns[column]
            for row in range(len(out)):
                unit[row] += weight * values[row]
        for row in range(len(out)):
            out[row] += strength * max(unit[row], np.float32(0))
