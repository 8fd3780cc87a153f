"""Finds the passages that a text has more than once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.lexicon import Word
from rasid.arabic.scan import Scan
from rasid.compiled import kernel, tight_kernel

_SHORTEST = 12  # words; titles of office and set phrases are shorter
_SLOTS_PER_WORD = 4


class Repeats(NamedTuple):
    """For each body: how many of its words repeat an earlier passage, and the characters of the longest repeat."""

    words: NDArray[np.int64]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]


def find_repeats(scanned: Scan) -> Repeats:
    """The repeats of a batch, in linear time."""
    longest = int(np.diff(scanned.bounds).max(initial=0))
    found = Repeats(*np.zeros((3, len(scanned.title_ends)), np.int64))
    _find_all(scanned, found, np.zeros(1 << (_SLOTS_PER_WORD * longest).bit_length(), np.uint32))
    return found


@tight_kernel
def _find_all(scanned: Scan, found: Repeats, latest: NDArray[np.uint32]) -> None:
    """As LZ77 does: `latest` has the last place of each three words, and a match is followed as far as it goes."""
    words = scanned.words
    for text in range(len(found.words)):
        first, end = scanned.title_ends[text], scanned.bounds[text + 1]
        slots = 1  # The text alone sets their number, so that its result does not depend on the batch.
        while 2 * slots <= _SLOTS_PER_WORD * (end - first):
            slots *= 2
        latest[:slots] = end
        token, longest = first, 0
        while token + _SHORTEST <= end:
            at = np.uint32(token)
            slot = np.uint32((words[at] + 3 * words[at + np.uint32(1)] + 5 * words[at + np.uint32(2)]) & slots - 1)
            earlier, latest[slot] = np.uint32(min(latest[slot], token)), token
            token += 1
            if (words[earlier] == words[at]) & (earlier != at):
                length = _match(scanned, int(earlier), token - 1, end)
                if length >= _SHORTEST:
                    found.words[text] += length
                    token += length - 1
                    if length > longest:
                        longest, found.starts[text], found.ends[text] = (
                            length,
                            scanned.starts[at],
                            scanned.ends[token - 1],
                        )


@kernel
def _match(scanned: Scan, earlier: int, later: int, end: int) -> int:
    """For how many tokens two places agree. All numbers have one hash, so their digits are compared."""
    length = 0
    while later + length < end and scanned.words[earlier + length] == scanned.words[later + length]:
        if scanned.kinds[later + length] & Word.NUMBER and not _same_digits(scanned, earlier + length, later + length):
            break
        length += 1
    return length


@kernel
def _same_digits(scanned: Scan, one: int, other: int) -> bool:
    length = scanned.ends[one] - scanned.starts[one]
    if length != scanned.ends[other] - scanned.starts[other]:
        return False
    differences = 0
    for at in range(length):
        differences += scanned.chars[scanned.starts[one] + at] != scanned.chars[scanned.starts[other] + at]
    return differences == 0
