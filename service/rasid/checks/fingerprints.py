"""The hashes by which every check knows an article. Stored state holds them, so they must not change."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from rasid.arabic.hashing import chain
from rasid.arabic.letters import Char
from rasid.arabic.lexicon import CALENDAR, Word
from rasid.arabic.scan import Scan, class_of
from rasid.compiled import kernel
from rasid.incidents.case import Fingerprints

BULLETIN_FIGURES = 6  # a date and a time have up to five
_INT63 = (1 << 63) - 1


def hash_of(text: str) -> int:
    """A hash that fits a signed 64-bit number."""
    return xxh3_64_intdigest(text.encode(errors="surrogatepass")) & _INT63


def fingerprints(scanned: Scan, ids: list[str]) -> list[Fingerprints]:
    """The fingerprints of each text."""
    chars, edges = scanned.chars.data, scanned.edges.tolist()
    texts = [xxh3_64_intdigest(chars[start:end]) & _INT63 for start, end in list(pairwise(edges))[1::2]]
    return list(map(Fingerprints, map(hash_of, ids), texts, _bodies(scanned, np.array(texts, np.int64)).tolist()))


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
