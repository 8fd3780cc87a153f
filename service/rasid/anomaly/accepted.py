"""Articles that an operator called normal. They never age out, and they speak for their kind.

Two stories share few words, so kinship alone would not pardon the second. What they do share is the way in which
they differ from the source: their vectors of z-scores point the same way, and their foreign words come from one pool.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from rasid.anomaly.kinship import soften
from rasid.anomaly.profile import split
from rasid.anomaly.vocabulary import TERMS
from rasid.anomaly.window import LIVE, Window, term_places, z_score
from rasid.arabic.features import LENGTH
from rasid.compiled import kernel

KEPT = 64
_FOREIGN = 0.01  # a term in a smaller share of the window
_NEAREST, _POOL_WEIGHT = 3, 4.0
_FIRST_RESEMBLANCE, _PER_LOG_ARTICLE, _RAMP = 0.38, 0.06, 0.15  # the more are kept, the nearer one lies by chance
_MOST = 0.75


class Accepted:
    """`profiles` hold only the terms that were foreign to the source; the arrays follow from them."""

    def __init__(self, profiles: list[bytes]) -> None:
        self.profiles = profiles[-KEPT:]
        styles, terms = zip(*map(split, self.profiles), strict=True)
        self._styles = np.array(styles)
        self._pool = np.packbits(np.bincount(np.concatenate(terms), minlength=TERMS) > 0, bitorder="little")

    def pardon(self, window: Window, profile: bytes) -> float:
        """The share of its score that an article is let off, for resembling the accepted ones."""
        return _pardon(self._styles, self._pool, window, profile)


def foreign_part(profiles: Iterable[bytes], window: Window) -> list[bytes]:
    """Profiles less the terms that are at home in a window."""
    foreign = np.bincount(window.terms[term_places(window)], minlength=TERMS) <= _FOREIGN * window.state[LIVE]
    return [style.tobytes() + terms[foreign[terms]].tobytes() for style, terms in map(split, profiles)]


@kernel
def _pardon(styles: NDArray[np.float32], pool: NDArray[np.uint8], window: Window, profile: bytes) -> float:
    style, terms = split(profile)
    pooled = 0
    for term in terms:
        pooled += int(pool[term >> 3] >> (term & 7) & 1)
    resemblance = _nearest_cosine(styles, window, style)
    resemblance += _POOL_WEIGHT * pooled / max(len(terms), 1) / np.sqrt(len(styles))
    above = resemblance - _FIRST_RESEMBLANCE - _PER_LOG_ARTICLE * np.log(len(styles))
    return float(_MOST * min(max(above / _RAMP, 0.0), 1.0))


@kernel
def _nearest_cosine(styles: NDArray[np.float32], window: Window, style: NDArray[np.float32]) -> float:
    dots, squares, own_square = np.zeros(len(styles)), np.zeros(len(styles)), 0.0
    for feature in range(LENGTH):
        own = float(soften(np.float32(z_score(window, feature, style[feature]))))
        own_square += own * own
        for row in range(len(styles)):
            other = soften(np.float32(z_score(window, feature, styles[row, feature])))
            dots[row] += own * other
            squares[row] += other * other
    for row in range(len(styles)):
        dots[row] /= np.sqrt(own_square * squares[row] + 1e-9)
    nearest, total = min(1 + len(styles) // 4, _NEAREST), 0.0
    for _ in range(nearest):
        row = int(dots.argmax())
        total, dots[row] = total + dots[row], -1.0
    return total / nearest
