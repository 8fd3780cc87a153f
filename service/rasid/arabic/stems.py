"""Light stems: a word less its article, attached particles, pronoun and ending.

Words are packed numbers (`letters.pack`), so an affix is tested with a shift and a mask. A number holds a word's
last twelve letters, which is room for any stem. Conditions are multiplied in, since a branch would be mispredicted.
"""

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.letters import LETTER_BITS, pack
from rasid.compiled import kernel

MAX_LETTERS = 12
SHORTEST = 3
_ARTICLES = ("ال", "لل", "وال", "فال", "بال", "كال", "ولل", "فلل", "وبال")
_PRONOUNS = ("ها", "هم", "هن", "نا", "كم", "هما")
_ENDINGS = ("ه", "ي", "ا", "ات", "ون", "ين", "ان", "يه", "يا", "وا", "يات", "يين", "يون", "تين", "تان")
_WAW = pack("و")


def _suffix_lengths(suffixes: tuple[str, ...]) -> NDArray[np.uint8]:
    """For each three last letters, a bit for each length at which they end in one of `suffixes`."""
    tails = np.arange(1 << 3 * LETTER_BITS)
    table = np.zeros(len(tails), np.uint8)
    for suffix in suffixes:
        table[tails & (1 << LETTER_BITS * len(suffix)) - 1 == pack(suffix)] |= 1 << len(suffix)
    return table


def _article_lengths() -> NDArray[np.uint8]:
    """For each three first letters, the length of the article that they begin."""
    heads = np.arange(1 << 3 * LETTER_BITS)
    table = np.zeros(len(heads), np.uint8)
    for article in _ARTICLES:
        head = article[:3]
        table[heads >> LETTER_BITS * (3 - len(head)) == pack(head)] = len(article)
    return table


_ARTICLE, _PRONOUN, _ENDING = _article_lengths(), _suffix_lengths(_PRONOUNS), _suffix_lengths(_ENDINGS)
_LONGEST_BIT = np.array([max(bits.bit_length() - 1, 0) for bits in range(16)], np.uint8)
_LAM = pack("ل")


@kernel
def last_letters(packed: int, count: int) -> int:
    """The last `count` letters of a packed word."""
    return packed & (1 << LETTER_BITS * min(count, MAX_LETTERS)) - 1


@kernel
def article_length(head: int, packed: int, length: int) -> int:
    """How many first letters are the article with its particles; `head` is the word's first three letters."""
    article = int(_ARTICLE[np.uint32(head)])
    article *= length - article >= 2
    if article == 4 and length - 4 < MAX_LETTERS and last_letters(packed >> LETTER_BITS * (length - 4), 1) != _LAM:
        return 0
    return article


@kernel
def light_stem(head: int, packed: int, length: int) -> int:
    """The packed stem of a word of `length` letters, whose first three are `head`."""
    article = article_length(head, packed, length)
    conjunction = int((article == 0) & (length > SHORTEST) & (head >> 2 * LETTER_BITS == _WAW))
    length -= article + conjunction
    pronoun = _suffix_length(int(_PRONOUN[last_letters(packed, 3)]), length) * (article == 0)
    packed, length = packed >> LETTER_BITS * pronoun, length - pronoun
    ending = _suffix_length(int(_ENDING[last_letters(packed, 3)]), length)
    return last_letters(packed >> LETTER_BITS * ending, length - ending)


@kernel
def _suffix_length(candidates: int, length: int) -> int:
    """The longest of the candidate lengths that leaves a stem."""
    room = min(max(length - SHORTEST, 0), 3)
    return int(_LONGEST_BIT[candidates & (2 << room) - 1])
