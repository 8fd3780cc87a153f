"""The hashes by which every check knows an article. Stored state holds them, so they must not change."""

from collections.abc import Iterable
from itertools import repeat

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from rasid.arabic.hashing import chain
from rasid.arabic.letters import Char
from rasid.arabic.lexicon import CALENDAR, Word
from rasid.arabic.scan import Scan, class_of
from rasid.compiled import kernel

BULLETIN_FIGURES = 6  # a date and a time have up to five
_INT63 = (1 << 63) - 1


def hashes_of(texts: Iterable[str]) -> NDArray[np.int64]:
    """Hashes that fit signed 64-bit numbers."""
    return _signed(map(str.encode, texts, repeat("utf-8"), repeat("surrogatepass")))


def fingerprints(scanned: Scan, ids: Iterable[str]) -> NDArray[np.int64]:
    """A row for each of the fields of `Fingerprints`, with a column for each text."""
    edges = scanned.edges.tolist()
    texts = _signed(map(scanned.chars.data.__getitem__, map(slice, edges[1::2], edges[2::2], strict=True)))
    return np.array([hashes_of(ids), texts, _bodies(scanned, texts)])


def _signed(values: Iterable[bytes | memoryview]) -> NDArray[np.int64]:
    return np.fromiter(map(xxh3_64_intdigest, values), np.uint64).view(np.int64) & _INT63


@kernel
def _bodies(scanned: Scan, texts: NDArray[np.int64]) -> NDArray[np.int64]:
    """A hash of each body's Arabic words. A bulletin, whose many figures are its news, keeps its exact hash."""
    bodies, chars, kinds = np.empty(len(texts), np.int64), scanned.chars, scanned.kinds
    for text in range(len(texts)):
        body = figures = 0
        counted = False
        for token in range(scanned.title_ends[text], scanned.bounds[text + 1]):
            if kinds[token] & Word.ARABIC:
                body = body if kinds[token] & CALENDAR else chain(body, 1_000_003, scanned.words[token])
                counted = False
            else:
                # Digits joined by marks or Latin letters, as in a time or a UUID, are one figure.
                counted &= not Char.SPACE <= class_of(chars[scanned.starts[token] - 1]) <= Char.NEWLINE
                number = kinds[token] & Word.NUMBER != 0
                figures += number and not counted
                counted |= number
        bodies[text] = (texts[text] if figures >= BULLETIN_FIGURES else body) & _INT63 | 1
    return bodies
