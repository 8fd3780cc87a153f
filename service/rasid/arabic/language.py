"""A small model of written Arabic: its common words and word pairs, and the letter sequences of all other words.

`python -m rasid.training.language` fits it. It is no part of any stored state, so it may change freely.
"""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.hash_table import ABSENT, HashTable, build, find
from rasid.arabic.hashing import chain, mix
from rasid.arabic.letters import ALPHABET, CLASSES, LETTERS, Char
from rasid.compiled import kernel

FILE = files("rasid.arabic") / "language.npz"
UNITS_PER_BIT = 4  # The tables hold logarithms as small integers.
PAIR_BITS = 20
BOUNDARY = 0
_POSITIONAL = "ةىئؤإ"  # Folding hides these, but each has its own places in a word.
SYMBOLS = 2 + len(ALPHABET) + len(_POSITIONAL)
_LONGEST_WORD = 11  # Longer ones are rare, which three letters of context cannot tell.
_BITS_PER_EXTRA_LETTER = 2


def _symbols() -> NDArray[np.uint8]:
    table = np.where(CLASSES[: len(LETTERS)] <= Char.PERSIAN_URDU, LETTERS, BOUNDARY).astype(np.uint8)
    table[[ord(letter) for letter in _POSITIONAL]] = range(SYMBOLS - len(_POSITIONAL), SYMBOLS)
    return table


SYMBOL_OF = _symbols()


class Language(NamedTuple):
    """A word's evidence is the log odds that it is Arabic, and not letters and spaces drawn at random.

    `words` gives a word's hash its row in `evidence` and `headline`; the latter is the log odds that it comes from a
    headline, and not from a body. `trigrams` holds the evidence of a letter after two others, and `letters` each
    one's share of running text. `pairs` has a bit for each common pair of words that is rare in the other order.
    """

    words: HashTable
    evidence: NDArray[np.int8]
    headline: NDArray[np.int8]
    trigrams: NDArray[np.int8]
    letters: NDArray[np.float64]
    pairs: NDArray[np.uint8]


@cache
def language() -> Language:
    """The bundled model."""
    with FILE.open("rb") as file, np.load(file) as stored:
        words = build(stored["words"], np.arange(len(stored["words"])))
        return Language(words, *(stored[name] for name in Language._fields[1:]))


@kernel
def symbol_of(char: int) -> int:
    """A letter's index in the model's tables; `BOUNDARY` for any other character."""
    return int(SYMBOL_OF[char]) if char < len(SYMBOL_OF) else BOUNDARY


@kernel
def word_evidence(model: Language, word: int, spelling: NDArray[np.uint32]) -> tuple[int, int]:
    """The evidence that an Arabic token is a word, and its number of letters."""
    row = find(model.words, word, word)
    if row != ABSENT:
        return int(model.evidence[row]), len(spelling)
    return _letter_evidence(model.trigrams, spelling)


@kernel
def _letter_evidence(trigrams: NDArray[np.int8], spelling: NDArray[np.uint32]) -> tuple[int, int]:
    """The same from the sequence of its letters alone. Marks are passed over, and so is a letter that is drawn out."""
    evidence = length = 0
    first = second = BOUNDARY
    for char in spelling:
        symbol = symbol_of(char)
        if symbol != BOUNDARY and not symbol == first == second:
            evidence += trigrams[first, second, symbol]
            first, second, length = second, symbol, length + 1
    evidence += trigrams[first, second, BOUNDARY]
    return evidence - UNITS_PER_BIT * _BITS_PER_EXTRA_LETTER * max(length - _LONGEST_WORD, 0), length


@kernel
def headline_evidence(model: Language, word: int) -> int:
    """The log odds that a word comes from a headline; zero for a rare word."""
    row = find(model.words, word, word)
    return 0 if row == ABSENT else int(model.headline[row])


@kernel
def pair_bit(first: int, second: int) -> int:
    """The place of two words' hashes among the bits of `Language.pairs`."""
    return mix(chain(first, 1 << 32, second)) >> 32 - PAIR_BITS


@kernel
def is_pair(model: Language, first: int, second: int) -> int:
    """1 if Arabic often has these words in this order."""
    bit = pair_bit(first, second)
    return int(model.pairs[bit >> 3]) >> (bit & 7) & 1
