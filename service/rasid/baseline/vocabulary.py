"""Terms: the 16-bit names by which a window knows words, and how much a shared one counts.

The commonest words of Arabic news each have a term of their own, weighted by inverse document frequency. All other
words are hashed into the remaining terms, at the highest weight. Stored windows hold terms, so the bundled list is
part of the state format; it is separate from the category model, which may change freely.
"""

from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.hash_table import ABSENT, HashTable, build, find
from rasid.arabic.lexicon import Word
from rasid.arabic.scan import Scan
from rasid.compiled import kernel

TERMS = 1 << 16
LISTED = 1 << 14
TOP_WEIGHT = 255
_TOP_IDF = 6.0  # a word in one article of 400; rarer ones are names and slips as often as they are topics
_ENTRY = np.dtype([("word", "<u4"), ("weight", "u1")])


class TermTable(NamedTuple):
    """`weights` holds each term's squared IDF, scaled to a byte. `listed` gives the terms of the commonest words."""

    weights: NDArray[np.uint8]
    listed: HashTable


@cache
def vocabulary() -> TermTable:
    """The bundled list."""
    listed = np.frombuffer((files(__package__) / "vocabulary.bin").read_bytes(), _ENTRY)
    weights = np.full(TERMS, TOP_WEIGHT, np.uint8)
    weights[:LISTED] = listed["weight"]
    return TermTable(weights, build(listed["word"], np.arange(LISTED), slots_per_key=4))


def fit_vocabulary(scans: Iterable[Scan]) -> bytes:
    """The contents of `vocabulary.bin`, from the articles of some news corpora."""
    pairs, articles = [], 0
    for scanned in scans:
        article = np.repeat(np.arange(len(scanned.title_ends), dtype=np.uint64), np.diff(scanned.bounds))
        pairs.append(np.unique((article << 32 | scanned.words)[scanned.kinds & Word.STOP == 0]).astype(np.uint32))
        articles += len(scanned.title_ends)
    words, frequencies = np.unique(np.concatenate(pairs), return_counts=True)
    commonest = np.argsort(-frequencies, kind="stable")[:LISTED]
    idf = np.minimum(np.log(articles / frequencies[commonest]), _TOP_IDF)
    listed = np.empty(LISTED, _ENTRY)
    listed["word"], listed["weight"] = words[commonest], np.ceil(TOP_WEIGHT * (idf / _TOP_IDF) ** 2)
    return listed.tobytes()


@kernel
def term_of(table: HashTable, word: int) -> int:
    """The term of a word's hash."""
    term = find(table, word, word)
    return term if term != ABSENT else LISTED + (word * (TERMS - LISTED) >> 32)
