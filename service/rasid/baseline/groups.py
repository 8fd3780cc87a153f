"""Unusual articles that come close together, and whether they are the source's own.

One article says little, but a group's mean says much. A new subject, such as sport on a business site, leaves the
mean style nearly where it was. Fiction, sermons or laws move it far. So a group is foreign if its manner is.
"""

import math

import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray

from rasid.arabic.features import LENGTH

_CLIP = 3.0  # z-scores; so that one wild feature does not make a group's manner
_DECAY = 0.97  # a group is its last 30 articles or so
# The evidence is the log likelihood ratio of "a quarter of the articles are foreign", where the p-values of foreign
# articles have the density k p^(k - 1). No article weighs more than one at the smallest p-value.
_FOREIGN_SHARE, _K, _SMALLEST_P = 0.25, 0.3, 0.001


def weight_of(rarity: float) -> float:
    """What an article with this p-value says for foreign articles being mixed in: from -0.2 to 2.3."""
    return math.log(1 - _FOREIGN_SHARE + _FOREIGN_SHARE * _K * max(rarity, _SMALLEST_P) ** (_K - 1))


def manner(z: NDArray[np.float64]) -> NDArray[np.float64]:
    """The part of an article's z-scores by which groups compare it."""
    return np.minimum(np.maximum(z[:LENGTH], -_CLIP), _CLIP)


class Group(Struct):
    """Weighted sums over the group's articles. `since` is the window's count of arrivals at the first of them.

    `columns` is the weight of the opinion pieces and interviews.
    """

    since: int
    foreign: bool = False
    total: NDArray[np.float64] = field(default_factory=lambda: np.zeros(LENGTH))
    weight: float = 0.0
    squares: float = 0.0
    weight_squares: float = 0.0
    columns: float = 0.0

    def add(self, z: NDArray[np.float64], weight: float, is_column: bool) -> None:
        """Take in an article's `manner`."""
        self.columns = self.columns * _DECAY + weight * is_column
        self.total = self.total * _DECAY + weight * z
        self.weight = self.weight * _DECAY + weight
        self.squares = self.squares * _DECAY**2 + weight**2 * float((z * z).sum())
        self.weight_squares = self.weight_squares * _DECAY**2 + weight**2

    def gap(self, lowest: NDArray[np.float64], highest: NDArray[np.float64]) -> float:
        """How far the mean manner lies outside a range, as a root mean square over the features.

        It comes from the products of different articles, so a small group does not seem far by chance.
        """
        pairs = self.weight**2 - self.weight_squares
        if pairs <= self.weight**2 * 1e-6:
            return 0.0
        mean = self.total / self.weight
        known = float((mean**2).sum() - ((mean - np.clip(mean, lowest, highest)) ** 2).sum())
        return math.sqrt(max((float((self.total**2).sum()) - self.squares) / pairs - known, 0.0) / LENGTH)

    def likeness(self, z: NDArray[np.float64]) -> float:
        """Where a `manner` lies on the line from the source's mean, at 0, to the group's, at 1."""
        return float((z * self.total).sum()) * self.weight / (float((self.total**2).sum()) + 1e-9)
