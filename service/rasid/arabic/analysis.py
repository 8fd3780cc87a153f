"""The hashes and the kinds of scanned words. Most words have come before, and their results are remembered."""

import threading
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.hash_table import HashTable
from rasid.arabic.hashing import mix
from rasid.arabic.lexicon import Word, kinds_of, lexicon
from rasid.arabic.stems import MAX_LETTERS, article_length, light_stem
from rasid.compiled import kernel, tight_kernel
from rasid.prefetch import aligned, prefetch

# The columns of a token. `KEY` is a packed Arabic word, or a number that no such word has; never 0. `HEAD` is the
# word's first three letters. `SIZE` is the number of its letters, and for any other token minus its `Word`.
KEY, HEAD, SIZE = range(3)
COLUMNS = 3
_REMEMBERED = 1 << 16  # words, which makes about 6 tokens in 7 of news
_RESULT = 1  # beside a key in `Analyser.known`: the kinds, and below them the hash of the stem
_threads = threading.local()


class Analyser(NamedTuple):
    """`known` has the latest word with each hash. It changes only the speed, never a result."""

    listed: HashTable
    known: NDArray[np.int64]


def analyser() -> Analyser:
    """This thread's own."""
    if not hasattr(_threads, "analyser"):
        _threads.analyser = Analyser(lexicon(), aligned(np.zeros((_REMEMBERED, 2), np.int64)))
    own: Analyser = _threads.analyser
    return own


@tight_kernel
def analyse(
    tables: Analyser,
    tokens: NDArray[np.int64],
    words: NDArray[np.uint32],
    stems: NDArray[np.uint32],
    kinds: NDArray[np.uint32],
    unknown: NDArray[np.uint32],
) -> None:
    """Fill in the hashes and the kinds of as many tokens as `words` has room for. `unknown` is scratch space."""
    known, count = tables.known, 0
    for token in range(len(words)):
        words[token] = mix(tokens[token, KEY])
        prefetch(known, 2 * (words[token] % _REMEMBERED))
    for token in range(len(words)):
        slot = np.uint32(words[token] % _REMEMBERED)
        stems[token], kinds[token] = known[slot, _RESULT], known[slot, _RESULT] >> 32
        unknown[np.uint32(count)] = token
        count += (known[slot, KEY] != tokens[token, KEY]) | (tokens[token, SIZE] > MAX_LETTERS)
    for token in unknown[:count]:
        key, size, slot = tokens[token, KEY], tokens[token, SIZE], np.uint32(words[token] % _REMEMBERED)
        stem, kind = _analyse_one(tables.listed, key, tokens[token, HEAD], size)
        stems[token], kinds[token] = stem, kind
        if size <= MAX_LETTERS:  # The key of a longer word lacks its first letters.
            known[slot, KEY], known[slot, _RESULT] = key, kind << 32 | stem


@kernel
def _analyse_one(listed: HashTable, key: int, head: int, size: int) -> tuple[int, int]:
    stem, kinds = key, -size
    if size > 0:
        stem, kinds = light_stem(head, key, size), Word.ARABIC | Word.DEFINITE * (article_length(head, key, size) > 0)
    kinds |= kinds_of(listed, key, stem)
    return mix(stem), kinds & ~(Word.DEFINITE * (kinds & Word.STOP != 0))
