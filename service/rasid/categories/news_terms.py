"""From a text's tokens to the bundled model's terms. Training and inference share this code.

A token is one term: its word if that is common, else its stem, else `UNKNOWN`. Training adds a stem's weights to those
of its words, so one look-up serves both.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.hash_table import ABSENT, HashTable, find, prefetch_slot
from rasid.arabic.scan import Scan
from rasid.categories.terms import count_terms
from rasid.compiled import kernel

UNKNOWN = 0
STEM_MARK = 0x5BD1E995  # keeps a stem's key apart from that of the word that is spelt the same
MOST_TOKENS = 1000  # what follows rarely changes a category, and this bounds the time
OPENING_TOKENS = 8  # of the body: a report opens with who said what, and a column does not
_LEAD_TOKENS = 22  # about the title and the first line, which count three times
_COUNTS = np.arange(MOST_TOKENS + 2 * _LEAD_TOKENS + 1, dtype=np.float32)
TOPIC_WEIGHT_OF_COUNT, GENRE_WEIGHT_OF_COUNT = _COUNTS**0.75, _COUNTS**0.5


class TermCounts(NamedTuple):
    """Text `i` has the terms `terms[bounds[i]:bounds[i + 1]]`, and its body starts with the terms `openings[i]`."""

    bounds: NDArray[np.int64]
    terms: NDArray[np.uint32]
    counts: NDArray[np.uint32]
    openings: NDArray[np.uint32]


def term_counts(scanned: Scan, table: HashTable, size: int) -> TermCounts:
    """Each text's terms. `table` gives each key its term, which is under `size`."""
    return _term_counts(scanned.words, scanned.stems, scanned.bounds, scanned.title_ends, table, size)


@kernel
def _term_counts(
    words: NDArray[np.uint32],
    stems: NDArray[np.uint32],
    bounds: NDArray[np.int64],
    title_ends: NDArray[np.int64],
    table: HashTable,
    size: int,
) -> TermCounts:
    texts = len(title_ends)
    room = min(len(words), texts * MOST_TOKENS)
    terms, counts = np.empty(room, np.uint32), np.empty(room, np.uint32)
    ends, openings = np.zeros(texts + 1, np.int64), np.full((texts, OPENING_TOKENS), UNKNOWN, np.uint32)
    tally = np.zeros(size, np.uint16)
    for text in range(texts):
        first, end = bounds[text], min(bounds[text + 1], bounds[text] + MOST_TOKENS)
        found, found_counts = terms[ends[text] :][: end - first], counts[ends[text] :]
        _look_up(found, words[first:end], stems[first:end], table)
        body = found[title_ends[text] - first :]
        for at in range(min(len(body), OPENING_TOKENS)):
            openings[text, at] = body[at]
        different = count_terms(found, tally, _LEAD_TOKENS)
        for at in range(different):
            found_counts[at], tally[found[at]] = tally[found[at]], 0
        ends[text + 1] = ends[text] + different
    return TermCounts(ends, terms[: ends[-1]], counts[: ends[-1]], openings)


@kernel
def _look_up(out: NDArray[np.uint32], words: NDArray[np.uint32], stems: NDArray[np.uint32], table: HashTable) -> None:
    for at in range(len(words)):
        prefetch_slot(table, words[at])
        prefetch_slot(table, stems[at] ^ STEM_MARK)
    for at in range(len(words)):
        term = find(table, words[at], words[at])
        if term == ABSENT:
            key = np.uint32(stems[at] ^ STEM_MARK)
            term = max(find(table, key, key), UNKNOWN)  # type: ignore[arg-type]
        out[at] = term
