"""What the model knows about each word: its rarity, its topic and its genre."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.scan import Scan
from rasid.compiled import kernel, tight_kernel
from rasid.prefetch import prefetch

LISTED = 1 << 15  # stems that have a term of their own; all others are hashed into as many more terms
TERMS = 2 * LISTED
SLOT_BITS = 17
SLOT_MASK = (1 << SLOT_BITS) - 1
WIDTH = 64  # of a topic vector, in bytes
GENRE_BITS = 18
OPENING_MASK = (1 << 16) - 1
# The tables hold natural logarithms in bytes, with so many steps to the unit. The genre weights are small.
STEPS, GENRE_STEPS = 16, 64
_COMMON = 3 * STEPS // 2  # the rarity of a stem that is in a fifth of all articles: it says nothing about the subject
_SPACE = ord(" ")


class Words(NamedTuple):
    """The tables.

    `slots` gives a listed stem its term. `rarity` is each term's inverse document frequency, and `vectors` its topic
    vector, with a last row of zeros for all unlisted terms. `genre` has the weights of `genre_keys`; their sum is high
    for writing that is not news. `openings` has the log odds that a word begins a sentence inside a news article.
    """

    slots: NDArray[np.uint32]
    rarity: NDArray[np.uint8]
    vectors: NDArray[np.int8]
    genre: NDArray[np.int8]
    openings: NDArray[np.int8]


def slots_of(stems: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """A hash table whose entries are a listed stem's high bits and its term.

    The stems were chosen to differ in their low bits, so a search reads one slot and needs no branch.
    """
    slots = np.full(1 << SLOT_BITS, LISTED, np.uint32)
    slots[stems & SLOT_MASK] = stems >> SLOT_BITS << SLOT_BITS | np.arange(len(stems), dtype=np.uint32)
    return slots


@kernel
def term_of(slots: NDArray[np.uint32], stem: int) -> np.uint32:
    """The term of a stem's hash."""
    entry = slots[np.uint32(stem & SLOT_MASK)]
    return np.uint32(entry & SLOT_MASK if (entry ^ stem) >> SLOT_BITS == 0 else LISTED + (stem >> SLOT_BITS))


@tight_kernel
def terms_of(slots: NDArray[np.uint32], stems: NDArray[np.uint32], out: NDArray[np.uint32]) -> None:
    """The same for many."""
    for at in range(len(stems)):
        out[at] = term_of(slots, stems[at])


@kernel
def weight_of(rarity: NDArray[np.uint8], term: np.uint32) -> int:
    """How much it means that two parts of an article share a term, in steps."""
    return max(int(np.int64(rarity[term])) - _COMMON, 0)


@kernel
def genre_keys(scanned: Scan, token: int) -> tuple[np.uint32, ...]:
    """Places in `Words.genre` for a token's word, stem, first letters, last letters, and the mark after it."""
    at, chars = np.uint32(token), scanned.chars
    start, end = np.int64(scanned.starts[at]), np.int64(scanned.ends[at])
    head = chars[np.uint32(start)] << 16 ^ chars[np.uint32(start + 1)] << 4 ^ np.minimum(end - start, 8)
    tail = chars[np.uint32(np.maximum(end - 2, start))] << 20 ^ chars[np.uint32(end - 1)] << 8
    mark = max(chars[np.uint32(end)], np.uint32(_SPACE)) << 8  # A line break counts as a space.
    word, stem = scanned.words[at], scanned.stems[at]
    return (
        _key(word),
        _key(np.uint32(stem + 1)),
        _key(np.uint32(head + 2)),
        _key(np.uint32(tail + 3)),
        _key(np.uint32(mark + 4)),
    )


@kernel
def _key(value: np.uint32) -> np.uint32:
    return np.uint32(np.uint32(value * np.uint32(0x9E3779B1)) >> 32 - GENRE_BITS)


@tight_kernel
def genres_of(scanned: Scan, genre: NDArray[np.int8], out: NDArray[np.int16]) -> None:
    """The sum of each token's genre weights."""
    for token in range(len(out)):
        word, stem, head, tail, mark = genre_keys(scanned, token)
        out[token] = genre[word] + genre[stem] + genre[head] + genre[tail] + genre[mark]


@kernel
def prefetch_topic(vectors: NDArray[np.int8], term: np.uint32) -> None:
    """Start to bring a term's vector into the cache, ahead of `add_topics`. An unlisted term asks for some other."""
    prefetch(vectors, (term & LISTED - 1) * WIDTH)


@kernel
def add_topics(total: NDArray[np.int32], vectors: NDArray[np.int8], terms: NDArray[np.uint32]) -> None:
    """Add the terms' topic vectors to `total`. Four are added at a time, to load and store `total` less often."""
    for at in range(0, len(terms), 4):
        one, two = vectors[_row(terms, at)], vectors[_row(terms, at + 1)]
        three, four = vectors[_row(terms, at + 2)], vectors[_row(terms, at + 3)]
        for axis in range(WIDTH):
            total[axis] += np.int16(one[axis] + two[axis] + three[axis] + four[axis])


@kernel
def _row(terms: NDArray[np.uint32], at: int) -> np.uint32:
    return np.uint32(min(terms[np.uint32(at)], np.uint32(LISTED)) if at < len(terms) else np.uint32(LISTED))


@kernel
def compare(first: NDArray[np.int32], second: NDArray[np.int32]) -> tuple[float, float, float]:
    """The cosine of two topic vectors, which is 0 if either is empty, and their lengths."""
    product = first_squared = second_squared = 0
    for axis in range(WIDTH):
        product += first[axis] * second[axis]
        first_squared += first[axis] * first[axis]
        second_squared += second[axis] * second[axis]
    first_length, second_length = math.sqrt(first_squared), math.sqrt(second_squared)
    return product / (first_length * second_length + 1), first_length, second_length
