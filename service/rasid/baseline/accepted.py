"""Articles that an operator called normal. They never age out, and they are examples of their kind.

Two stories share few words, so as neighbours they would do little for each other. What they do share is their genre,
the way in which their style differs from the source's, and the pool from which their foreign words come. The examples
stay out of the window, where they would bring every other foreign kind closer too.
"""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from rasid.arabic.features import LENGTH
from rasid.baseline.profile import split
from rasid.baseline.vocabulary import TERMS
from rasid.baseline.window import ACTIVE, ACTIVE_COUNT, Window, softened, term_places, z_scores
from rasid.records import Genre

KEPT = 64  # enough for four kinds
_FOREIGN = 0.01  # a term in a smaller share of the window's articles
_NEAREST = 4  # examples that an article is compared with, if there are four times as many
# The resemblance is a cosine of styles, plus the first for the same genre or the second for an unknown one, plus the
# share of foreign words in the pool, weighted. At the bar, 15 examples missed as much of their kind as they let
# through of others.
_SAME_GENRE, _UNKNOWN_GENRE, _POOL_WEIGHT, _BAR = 0.5, 0.3, 12.0, 1.02


class Accepted(Struct, gc=False):
    """`pool` has a bit for each of the profiles' foreign terms, and `styles` holds their styles end to end."""

    profiles: list[bytes]
    genres: list[Genre | None]
    styles: bytes
    pool: bytes

    @classmethod
    def of(cls, profiles: Sequence[bytes], genres: Sequence[Genre | None], window: Window) -> "Accepted":
        """The newest of these articles, as they stand against a window."""
        styles, terms = zip(*map(split, profiles[-KEPT:]), strict=True)
        uses = np.bincount(window.terms[term_places(window) & (window.roles == ACTIVE)[:, None]], minlength=TERMS)
        pool = np.zeros(TERMS, np.bool_)
        pool[np.concatenate(terms)] = True
        pool &= uses <= _FOREIGN * window.state[ACTIVE_COUNT]
        bits = np.packbits(pool, bitorder="little").tobytes()
        return cls(list(profiles[-KEPT:]), list(genres[-KEPT:]), np.array(styles).tobytes(), bits)

    def matches(self, window: Window, profile: bytes, genre: Genre | None) -> bool:
        """Whether an article is of an accepted kind."""
        (style, terms), count = split(profile), len(self.profiles)
        styles = np.frombuffer(self.styles + style.tobytes(), np.float32).reshape(count + 1, -1)
        z = softened(z_scores(window, styles)[:, :LENGTH])
        lengths = np.sqrt((z * z).sum(axis=1)) + 1e-9
        likeness = (z[:-1] * z[-1]).sum(axis=1) / (lengths[:-1] * lengths[-1])
        likeness += [_SAME_GENRE * (genre == each) if genre and each else _UNKNOWN_GENRE for each in self.genres]
        nearest = np.sort(likeness)[-min(1 + count // _NEAREST, _NEAREST) :]
        pooled = np.count_nonzero(np.frombuffer(self.pool, np.uint8)[terms >> 3] >> (terms & 7) & 1)
        return bool(nearest.mean() + _POOL_WEIGHT * pooled / max(len(terms), 1) / count**0.5 >= _BAR)
