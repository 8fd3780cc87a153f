"""Which kinds of writing a text is like, such as fiction, law or an encyclopaedia. Only `accept` asks.

The model is linear in a profile's terms and style. `python -m scripts.fit_kinds` fits it.
"""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.features import LENGTH

MODEL_FILE = "kinds.npz"
NEWS = 0  # its place among the kinds
TERM_STEPS = 16  # of a term's weight, to a unit
_CLIP = 3.0  # z-scores; so that no single feature decides


class KindModel(NamedTuple):
    """Each kind has a column of `terms` and of `style`, and a `bias`. Style is counted in `spread` from `centre`."""

    terms: NDArray[np.int8]
    style: NDArray[np.float64]
    bias: NDArray[np.float64]
    centre: NDArray[np.float64]
    spread: NDArray[np.float64]

    def probabilities(self, style: NDArray[np.float32], terms: NDArray[np.uint16]) -> NDArray[np.float64]:
        """Of each kind, for a profile."""
        by_terms = self.terms[terms].sum(axis=0) / (TERM_STEPS * max(len(terms), 1) ** 0.5)
        scores = (
            by_terms + (standardised(style, self.centre, self.spread)[:, None] * self.style).sum(axis=0) + self.bias
        )
        odds = np.exp(scores - scores.max())
        return np.asarray(odds / odds.sum())


def standardised(
    style: NDArray[np.float32], centre: NDArray[np.float64], spread: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The style as the model takes it, without the length."""
    return np.asarray(((style[..., :LENGTH] - centre) / spread).clip(-_CLIP, _CLIP))


@cache
def kind_model() -> KindModel:
    """The bundled model."""
    with (files(__package__) / MODEL_FILE).open("rb") as file:
        return KindModel(**np.load(file))
