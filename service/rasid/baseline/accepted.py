"""Articles that an operator called normal. They never age out, and they speak for their kind.

Two stories share few words, so kinship alone would not pardon the second. What they do share is the way in which
they differ from the source: their vectors of z-scores point the same way, and their foreign words come from one pool.
"""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from rasid.arabic.features import LENGTH
from rasid.baseline.profile import split
from rasid.baseline.vocabulary import TERMS
from rasid.baseline.window import ACTIVE_COUNT, CENTRE, INVERSE_SPREAD, Window, soften, term_places
from rasid.compiled import kernel

KEPT = 64
_FOREIGN = 0.01  # a term in a smaller share of the window
_NEAREST, _POOL_WEIGHT = 3, 6.0
_LOWEST_BAR, _PER_LOG_ARTICLE = 0.46, 0.055  # the more are kept, the nearer one lies by chance
_OWN_SHARE, _RAMP = 0.55, 0.15


class Accepted(Struct, gc=False):
    """`pool` has a bit for each of the profiles' foreign terms, and `styles` holds their styles end to end.

    Each article has a bar that the resemblance of those nearest to it must clear. It is a share of that article's
    own resemblance to the rest, so a kind that is all alike does not pardon one that is only somewhat like it.
    """

    profiles: list[bytes]
    styles: bytes
    pool: bytes
    bars: list[float]

    @classmethod
    def of(cls, profiles: list[bytes], window: Window) -> "Accepted":
        """The newest of these articles, as they stand against a window."""
        profiles = profiles[-KEPT:]
        foreign = (
            np.bincount(window.terms[term_places(window)], minlength=TERMS) <= _FOREIGN * window.state[ACTIVE_COUNT]
        )
        lowest, bars = _LOWEST_BAR + _PER_LOG_ARTICLE * float(np.log(len(profiles))), []
        for place, profile in enumerate(profiles):
            rest = profiles[:place] + profiles[place + 1 :]
            own = _resemblance(*_pooled(rest, foreign), window, profile)[0] if rest else 0.0
            bars.append(max(lowest, _OWN_SHARE * own))
        return cls(profiles, *_pooled(profiles, foreign), bars)

    def matches(self, window: Window, profile: bytes, score: float) -> bool:
        """From 0 to 1: how surely an article is of an accepted kind."""
        resemblance, nearest = _resemblance(self.styles, self.pool, window, profile)
        return resemblance > self.bars[nearest] + _RAMP / 2


def _pooled(profiles: Sequence[bytes], foreign: NDArray[np.bool_]) -> tuple[bytes, bytes]:
    styles, terms = zip(*map(split, profiles), strict=True)
    used = np.zeros(TERMS, np.bool_)
    used[np.concatenate(terms)] = True
    return np.array(styles)[:, :LENGTH].tobytes(), np.packbits(used & foreign, bitorder="little").tobytes()


@kernel
def _resemblance(styles: bytes, pool: bytes, window: Window, profile: bytes) -> tuple[float, int]:
    """An article's resemblance to some others, and the place of the nearest."""
    style, terms = split(profile)
    cosines = _cosines(np.frombuffer(styles, np.float32), window, style)
    nearest, counted, total = int(cosines.argmax()), min(1 + len(cosines) // 4, _NEAREST), 0.0
    for _ in range(counted):
        row = int(cosines.argmax())
        total, cosines[row] = total + cosines[row], -1.0
    pooled = 0
    for term in terms:
        pooled += pool[term >> 3] >> (term & 7) & 1
    return total / counted + _POOL_WEIGHT * pooled / max(len(terms), 1) / np.sqrt(len(cosines)), nearest


@kernel
def _cosines(styles: NDArray[np.float32], window: Window, style: NDArray[np.float32]) -> NDArray[np.float64]:
    rows = len(styles) // LENGTH
    dots, squares, own_square = np.zeros(rows), np.zeros(rows), 0.0
    for feature in range(LENGTH):
        own = float(
            soften(
                np.float32((style[feature] - window.scales[CENTRE, feature]) * window.scales[INVERSE_SPREAD, feature])
            )
        )
        own_square += own * own
        for row in range(rows):
            other = soften(
                np.float32(
                    (styles[row * LENGTH + feature] - window.scales[CENTRE, feature])
                    * window.scales[INVERSE_SPREAD, feature]
                )
            )
            dots[row] += own * other
            squares[row] += other * other
    for row in range(rows):
        dots[row] /= np.sqrt(own_square * squares[row] + 1e-9)
    return dots
