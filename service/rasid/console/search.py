"""Text as it is searched: the same whatever its hamza, diacritics, tatweel, digits or letter case."""

import numpy as np

from rasid.arabic.letters import ALPHABET, CLASSES, LETTERS, Char, normalise

_IGNORED = np.flatnonzero(np.isin(CLASSES, (Char.SHORT_VOWEL, Char.NUNATION, Char.TATWEEL, Char.INVISIBLE)))
_FOLDED: dict[int, str | None] = {code: chr(code) for code in range(0x700)}  # `translate` is slow where it misses
_FOLDED |= {code: ALPHABET[number - 1] for code, number in enumerate(LETTERS.tolist()) if 0 < number <= len(ALPHABET)}
_FOLDED |= {code: str(int(chr(code))) for code in np.flatnonzero(CLASSES == Char.INDIAN_DIGIT).tolist()}
# Writers disagree on a hamza's seat, as in مسؤول and مسئول, and often leave it out.
_FOLDED |= dict.fromkeys([*_IGNORED.tolist(), *map(ord, "ءؤئ")])


def fold(text: str) -> bytes:
    """The searched form of a text. An Arabic letter takes one byte, which halves what a search reads.

    >>> fold("الإِمَارَة") == fold("الاماره")
    True
    """
    return normalise(text).casefold().translate(_FOLDED).encode("cp1256", "backslashreplace")
