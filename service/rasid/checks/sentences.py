"""The lines and sentences of each text, with hashes that leave dates and numbers aside."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.hashing import chain, mix
from rasid.arabic.letters import Char
from rasid.arabic.lexicon import CALENDAR, Word
from rasid.arabic.scan import Scan, class_of
from rasid.compiled import kernel, tight_kernel

# The columns of a sentence. `KEY` is a hash of its words, and 0 if it has none. `VALUES` is a hash of its dates and
# numbers, of which `FIGURES` are numbers. `START` and `END` count characters from the start of the text.
# `ENDING` is one of the three below.
KEY, VALUES, FIGURES, WORDS, START, END, ENDING, FIRST_TOKEN = range(8)
COLUMNS = 8
NOTHING, STOP, LINE_BREAK = 0, 1, 2  # a stop counts first
_SHORTEST = 4  # words; a stop after fewer is usually an abbreviation's or a list number's
_ABBREVIATION = 2  # letters; so is a stop after such a short word
_SPACE = ord(" ")


class Sentences(NamedTuple):
    """Text `i` has the rows `bounds[i]:bounds[i + 1]` of `table`. Together they cover the text from its first word."""

    table: NDArray[np.uint32]
    bounds: NDArray[np.int64]


def sentences(scanned: Scan) -> Sentences:
    """Split each text at line breaks and after stops, question marks and exclamation marks."""
    table = np.empty((len(scanned.words), COLUMNS), np.uint32)
    bounds = np.zeros(len(scanned.bounds), np.int64)
    _split(scanned, table, bounds)
    return Sentences(table[: bounds[-1]], bounds)


@tight_kernel
def _split(scanned: Scan, table: NDArray[np.uint32], bounds: NDArray[np.int64]) -> None:
    chars, kinds, starts, ends = scanned.chars, scanned.kinds, scanned.starts, scanned.ends
    row = 0
    for text in range(len(scanned.title_ends)):
        first, last = scanned.title_ends[text], scanned.bounds[text + 1] - 1
        origin, limit = scanned.edges[2 * text + 1], scanned.edges[2 * text + 2] - 1
        key = values = figures = start = 0
        for token in range(first, last + 1):
            at = np.uint32(token)
            end, following = int(ends[at]), int(starts[np.uint32(token + 1)]) if token < last else limit
            if kinds[at] & (Word.NUMBER | CALENDAR):
                for char in range(starts[at], end):
                    values = chain(values, 31, chars[char])
                # Digits joined by marks or letters, as in a time or a UUID, are one figure.
                figures += kinds[at] & Word.NUMBER != 0 and (token == first or _is_space(chars[starts[at] - 1]))
            elif kinds[at] & Word.ARABIC or not _touches_digit(chars, starts[at], end):
                key = chain(key, 1_000_003, scanned.words[at])
            if token < last and following == end + 1 and chars[np.uint32(end)] == _SPACE:
                continue
            may_stop = token - first + 1 >= _SHORTEST and end - starts[at] > _ABBREVIATION
            ending, border = _ending(chars, end, following, may_stop, token == last)
            if token == last or (ending and not (following == end + 1 and _is_decimal(chars, end))):
                border = limit if token == last else border
                table[row, KEY], table[row, VALUES] = (mix(key) | 1) * (key != 0), mix(values)
                table[row, FIGURES], table[row, WORDS], table[row, FIRST_TOKEN] = figures, token - first + 1, first
                table[row, START], table[row, END], table[row, ENDING] = start, border - origin, ending
                key = values = figures = 0
                row, first, start = row + 1, token + 1, border - origin
        bounds[text + 1] = row


@kernel
def _ending(chars: NDArray[np.uint32], start: int, end: int, may_stop: bool, at_end: bool) -> tuple[int, int]:
    """How the characters between two words end a sentence, and where the next one starts."""
    stopped = broken = False
    border, dots = end, 0
    for at in range(start, end):
        kind = class_of(chars[at])
        stopped |= Char.FULL_STOP <= kind <= Char.EXCLAMATION
        dots += kind == Char.FULL_STOP
        if kind == Char.NEWLINE or (kind == Char.SPACE and not broken):
            border = at + 1
        broken |= kind == Char.NEWLINE
    if broken:
        return STOP if stopped else LINE_BREAK, border
    # Two dots join the halves of a headline.
    return STOP if stopped and (at_end or (may_stop and dots != 2)) else NOTHING, border


@kernel
def _is_space(char: int) -> bool:
    return Char.SPACE <= class_of(char) <= Char.NEWLINE


@kernel
def _is_digit(char: int) -> bool:
    return Char.ARABIC_DIGIT <= class_of(char) <= Char.INDIAN_DIGIT


@kernel
def _touches_digit(chars: NDArray[np.uint32], start: int, end: int) -> bool:
    return _is_digit(chars[start - 1]) or _is_digit(chars[end])


@kernel
def _is_decimal(chars: NDArray[np.uint32], at: int) -> bool:
    """Whether this stop lies within a number or a Latin name, such as a host's."""
    before, after = class_of(chars[at - 1]), class_of(chars[at + 1])
    within = Char.LATIN <= before <= Char.INDIAN_DIGIT and Char.LATIN <= after <= Char.INDIAN_DIGIT
    return within and class_of(chars[at]) == Char.FULL_STOP
