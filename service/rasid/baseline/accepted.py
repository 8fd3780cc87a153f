"""Articles that an operator called normal. They never age out, and they are examples of their kind.

Two stories share few words, so as neighbours they would do little for each other. What they do share is the kinds of
writing that they are like, the way in which their style differs from the source's, and the pool from which their
foreign words come. The examples stay out of the window, where they would bring every other foreign kind closer too.
"""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from rasid.arabic.features import LENGTH
from rasid.baseline.kinds import NEWS, kind_model
from rasid.baseline.profile import split
from rasid.baseline.vocabulary import TERMS
from rasid.baseline.window import ACTIVE, ACTIVE_COUNT, Window, softened, term_places, z_scores

KEPT = 64  # enough for four kinds
_FOREIGN = 0.01  # a term in a smaller share of the window's articles
_NEAREST = 8  # an article is compared with the nearer half of the examples, and with no more than these
_FEW = 4  # with fewer examples their kinds count for less, so that one article does not speak for a whole kind
_TEMPLATE_WEIGHT = 0.5  # the same for a template, which must also have the examples' own words
_NEWS_WEIGHT = 0.8  # that two texts are both news says less, since most spam reads like news too
# The resemblance is the overlap of the kinds, plus a cosine of styles and the share of foreign words in the pool,
# weighted. At the bar, 15 examples missed as much of their kind as they let through of others.
_STYLE_WEIGHT, _POOL_WEIGHT, _BAR = 0.5, 8.0, 0.95


class Accepted(Struct, gc=False):
    """`pool` has a bit for each of the profiles' foreign terms. `styles` and `kinds` hold their rows end to end."""

    profiles: list[bytes]
    styles: bytes
    kinds: bytes
    pool: bytes

    @classmethod
    def of(cls, profiles: Sequence[bytes], window: Window) -> Accepted:
        """The newest of these articles, as they stand against a window."""
        styles, terms = zip(*map(split, profiles[-KEPT:]), strict=True)
        uses = np.bincount(window.terms[term_places(window) & (window.roles == ACTIVE)[:, None]], minlength=TERMS)
        pool = np.zeros(TERMS, np.bool_)
        pool[np.concatenate(terms)] = True
        pool &= uses <= _FOREIGN * window.state[ACTIVE_COUNT]
        kinds, bits = np.array(list(map(_kinds, styles, terms, strict=True))), np.packbits(pool, bitorder="little")
        return cls(list(profiles[-KEPT:]), np.array(styles).tobytes(), kinds.tobytes(), bits.tobytes())

    def matches(self, window: Window, profile: bytes, is_template: bool) -> bool:
        """Whether an article is of an accepted kind."""
        (style, terms), count = split(profile), len(self.profiles)
        styles = np.frombuffer(self.styles + style.tobytes(), np.float32).reshape(count + 1, -1)
        z = softened(z_scores(window, styles)[:, :LENGTH])
        lengths = np.sqrt((z * z).sum(axis=1)) + 1e-9
        likeness = _STYLE_WEIGHT * (z[:-1] * z[-1]).sum(axis=1) / (lengths[:-1] * lengths[-1])
        overlaps = (np.frombuffer(self.kinds, np.float32).reshape(count, -1) * _kinds(style, terms)).sum(axis=1)
        likeness += overlaps * min(count / _FEW, _TEMPLATE_WEIGHT if is_template else 1)
        pooled = np.count_nonzero(np.frombuffer(self.pool, np.uint8)[terms >> 3] >> (terms & 7) & 1)
        by_words = _POOL_WEIGHT * pooled / max(len(terms), 1) / count**0.5
        nearest = np.sort(likeness)[-min((count + 1) // 2, _NEAREST) :]
        return bool(nearest.mean() + by_words >= _BAR)


def _kinds(style: NDArray[np.float32], terms: NDArray[np.uint16]) -> NDArray[np.float32]:
    """The roots of the probabilities. The product of two such vectors is Bhattacharyya's coefficient, from 0 to 1."""
    probabilities = kind_model().probabilities(style, terms)
    probabilities[NEWS] *= _NEWS_WEIGHT
    return np.sqrt(probabilities).astype(np.float32)
