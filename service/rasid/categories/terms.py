"""From a text's stems to its TF-IDF vector. Training and inference share this code, so they cannot drift apart."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.lexicon import Kind
from rasid.compiled import kernel

IGNORED = int(Kind.STOP | Kind.NUMBER)
_PAIR_FACTOR = 0x9E3779B1
_KEY, _TERM = 0, 1
_EMPTY = 0xFFFFFFFF
_SUBLINEAR = (1 + np.log(np.arange(256).clip(1))).astype(np.float32)


class Tokens(Protocol):
    """The part of a `Scan` that a model reads."""

    @property
    def stems(self) -> NDArray[np.uint32]: ...
    @property
    def kinds(self) -> NDArray[np.uint32]: ...
    @property
    def bounds(self) -> NDArray[np.int64]: ...


class Vectors(NamedTuple):
    """Sparse rows. Text `i` has `terms[bounds[i]:bounds[i + 1]]`, in the order in which they first occur."""

    bounds: NDArray[np.int64]
    terms: NDArray[np.uint32]
    counts: NDArray[np.uint32]
    weights: NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The terms that a model knows.

    A key is the hash of a stem or, with `pairs`, of two stems in a row. `terms[i]` is the term that `keys[i]` counts
    for; several keys share one where the terms are roots.
    """

    keys: NDArray[np.uint32]
    terms: NDArray[np.uint32]
    idf: NDArray[np.float32]
    pairs: bool = False

    def vectors(self, tokens: Tokens) -> Vectors:
        """Each text's terms less stop words and numbers, weighted (1 + ln count) × IDF and scaled to unit length."""
        room = len(tokens.stems) * (1 + self.pairs) + 1
        bounds, (terms, counts) = np.zeros(len(tokens.bounds), np.int64), np.empty((2, room), np.uint32)
        out = Vectors(bounds, terms, counts, np.empty(room, np.float32))
        _fill(out, tokens.stems, tokens.kinds, tokens.bounds, self._table, self.idf, self.pairs)
        return Vectors(bounds, terms[: bounds[-1]], counts[: bounds[-1]], out.weights[: bounds[-1]])

    @cached_property
    def _table(self) -> NDArray[np.uint32]:
        table = np.full((4 << len(self.keys).bit_length(), 2), _EMPTY, np.uint32)
        _insert(table, self.keys, self.terms)
        return table


def all_keys(tokens: Tokens, pairs: bool) -> NDArray[np.uint32]:
    """The key of every stem, then of every pair, as if the texts were one: the candidates for a vocabulary."""
    keys = np.empty(len(tokens.stems) * (1 + pairs) + 1, np.uint32)
    return keys[: _keys(keys, tokens.stems, tokens.kinds, pairs)]


@kernel
def _slot(table: NDArray[np.uint32], key: int) -> int:
    mask = len(table) - 1
    slot = key & mask
    while (table[slot, _KEY] != key) & (table[slot, _TERM] != _EMPTY):
        slot = slot + 1 & mask
    return slot


@kernel
def _insert(table: NDArray[np.uint32], keys: NDArray[np.uint32], terms: NDArray[np.uint32]) -> None:
    for entry in range(len(keys)):
        slot = _slot(table, int(keys[entry]))
        table[slot, _KEY], table[slot, _TERM] = keys[entry], terms[entry]


@kernel
def _fill(
    out: Vectors,
    stems: NDArray[np.uint32],
    kinds: NDArray[np.uint32],
    bounds: NDArray[np.int64],
    table: NDArray[np.uint32],
    idf: NDArray[np.float32],
    pairs: bool,
) -> None:
    tally = np.zeros(len(idf), np.uint32)
    for text in range(len(bounds) - 1):
        first, end, start = bounds[text], bounds[text + 1], out.bounds[text]
        terms = out.terms[start:]
        terms = terms[: _keys(terms, stems[first:end], kinds[first:end], pairs)]
        terms = terms[: _look_up(terms, table)]
        terms = terms[: _count(terms, tally)]
        _weigh(terms, tally, idf, out.counts[start:], out.weights[start:])
        out.bounds[text + 1] = start + len(terms)


# The next three each rewrite one array in place and return its new length. They store first and advance only if the
# entry is wanted: a branch there would be mispredicted on every third word.
@kernel
def _keys(keys: NDArray[np.uint32], stems: NDArray[np.uint32], kinds: NDArray[np.uint32], pairs: bool) -> int:
    size = 0
    for token in range(len(stems)):
        keys[size] = stems[token]
        size += kinds[token] & IGNORED == 0
    for token in range(1, len(stems) * pairs):
        keys[size] = np.int64(stems[token - 1]) * _PAIR_FACTOR + stems[token] & _EMPTY
        size += (kinds[token - 1] | kinds[token]) & IGNORED == 0
    return size


@kernel
def _look_up(keys: NDArray[np.uint32], table: NDArray[np.uint32]) -> int:
    size = 0
    for at in range(len(keys)):
        term = table[_slot(table, int(keys[at])), _TERM]
        keys[size] = term
        size += term != _EMPTY
    return size


@kernel
def _count(terms: NDArray[np.uint32], tally: NDArray[np.uint32]) -> int:
    size = 0
    for at in range(len(terms)):
        term = terms[at]
        terms[size] = term
        size += tally[term] == 0
        tally[term] += 1
    return size


@kernel
def _weigh(
    terms: NDArray[np.uint32],
    tally: NDArray[np.uint32],
    idf: NDArray[np.float32],
    counts: NDArray[np.uint32],
    weights: NDArray[np.float32],
) -> None:
    """Move the counts out of `tally`, and weigh them. A count weighs no more past 255."""
    squares = np.float32(1e-12)
    for at in range(len(terms)):
        term = terms[at]
        counts[at], tally[term] = tally[term], 0
        weights[at] = _SUBLINEAR[min(counts[at], len(_SUBLINEAR) - 1)] * idf[term]
        squares += weights[at] * weights[at]
    scale = np.float32(1) / np.sqrt(squares)
    for at in range(len(terms)):
        weights[at] *= scale
