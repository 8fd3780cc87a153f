"""Whether a sentence is about the subject of its article. A story's background recurs too, but it is no boilerplate."""

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.lexicon import Word
from rasid.arabic.scan import Scan
from rasid.checks.sentences import FIRST_TOKEN, WORDS, Sentences
from rasid.compiled import tight_kernel

_SLOTS = 1 << 13
_GENERAL = Word.STOP | Word.FREQUENT | Word.REPORTING | Word.DATELINE | Word.NUMBER  # words of any subject
# A sentence is relevant if this share of its other words, and so many of them, stand elsewhere in the article.
_LEAST_SHARE, _LEAST_WORDS = 0.3, 3


def relevant(scanned: Scan, sentences: Sentences) -> NDArray[np.uint32]:
    """1 or 0 for each sentence."""
    found = np.empty(len(sentences.table), np.uint32)
    _mark(scanned, sentences, np.empty((_SLOTS, 2), np.uint32), found)
    return found


@tight_kernel
def _mark(scanned: Scan, sentences: Sentences, uses: NDArray[np.uint32], found: NDArray[np.uint32]) -> None:
    """`uses` gets the first and the last token of each stem. Only this text's stems are read, so it is not cleared."""
    stems, kinds = scanned.stems, scanned.kinds
    for text in range(len(scanned.title_ends)):
        start, end = scanned.bounds[text], scanned.bounds[text + 1]
        for step in range(end - start):
            forward, back = np.uint32(start + step), np.uint32(end - 1 - step)
            uses[np.uint32(stems[back] % _SLOTS), 0], uses[np.uint32(stems[forward] % _SLOTS), 1] = back, forward
        for row in range(sentences.bounds[text], sentences.bounds[text + 1]):
            first = sentences.table[row, FIRST_TOKEN]
            last = first + sentences.table[row, WORDS]
            words = shared = 0
            for token in range(first, last):
                slot, counts = np.uint32(stems[np.uint32(token)] % _SLOTS), kinds[np.uint32(token)] & _GENERAL == 0
                words += counts
                shared += counts & ((uses[slot, 0] < first) | (uses[slot, 1] >= last))
            found[row] = shared >= max(_LEAST_WORDS, _LEAST_SHARE * words)
