"""A byte for each character, so that the scanner can read eight letters of a word in one step.

An Arabic letter's code has its folded letter in the low five bits. Any other code is `NO_LETTER` plus its `Char`.
"""

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.letters import CLASSES, LETTER_BITS, LETTERS, PLANE, Char
from rasid.bits import eight_bytes, trailing_zeros
from rasid.compiled import kernel

NO_LETTER = 0x80
AT_ONCE = 8
CODES = NO_LETTER + len(Char)
LETTER_MASK = (1 << LETTER_BITS) - 1
_NO_LETTERS = ~0x7F7F7F7F7F7F7F7F
# Letters are joined in pairs, then fours, then all eight. These masks take the first half of each.
_ONES, _TWOS, _FOURS = 0x001F001F001F001F, 0x000003FF000003FF, 0xFFFFF


def _code_tables() -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Each character's code, and each code's class. The two spare bits tell a letter's classes apart."""
    codes, letters = NO_LETTER + CLASSES, np.flatnonzero(CLASSES <= Char.PERSIAN_URDU)
    spare = np.select([CLASSES[letters] == Char.ARABIC, CLASSES[letters] == Char.PERSIAN_URDU], [0, 1], 2)
    codes[letters] = LETTERS[letters] | spare << LETTER_BITS
    classes = np.zeros(CODES, np.uint8)
    classes[codes] = CLASSES
    return codes, classes


_CODE_OF, _CLASS_OF = _code_tables()


@kernel
def encode(chars: NDArray[np.uint32], codes: NDArray[np.uint8], tally: NDArray[np.int32]) -> None:
    """Write the code of each character, and count the codes."""
    for code in range(CODES):
        tally[code] = 0
    for at in range(len(chars)):
        code = _CODE_OF[np.uint32(min(chars[at], PLANE - 1))]
        codes[at] = code
        tally[code] += 1


@kernel
def count_classes(tally: NDArray[np.int32], counts: NDArray[np.int32]) -> None:
    """Add the counts of codes to those of their classes."""
    plain = 0
    for code in range(LETTER_MASK + 1):
        plain += int(tally[code])
    counts[Char.ARABIC.value] += plain
    for code in range(LETTER_MASK + 1, CODES):
        if tally[code]:
            counts[_CLASS_OF[code]] += tally[code]


@kernel
def letters_at(codes: NDArray[np.uint8], at: int) -> tuple[int, int]:
    """Up to `AT_ONCE` letters in a row, packed as `letters.pack` does, and their number. So many codes are read."""
    eight = eight_bytes(codes, at)
    count = trailing_zeros(eight & _NO_LETTERS) >> 3
    twos = (eight & _ONES) << LETTER_BITS | eight >> 8 & _ONES
    fours = (twos & _TWOS) << 2 * LETTER_BITS | twos >> 16 & _TWOS
    eights = (fours & _FOURS) << 4 * LETTER_BITS | fours >> 32
    return eights >> LETTER_BITS * (AT_ONCE - count), count
