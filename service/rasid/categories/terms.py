"""From a text's stems to its TF-IDF vector. Training and inference share this code, so they cannot drift apart."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple, Protocol

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from rasid.arabic import hash_table
from rasid.arabic.hash_table import ABSENT, HashTable, find, prefetch_slot
from rasid.arabic.hashing import chain, mix
from rasid.arabic.lexicon import Word
from rasid.compiled import kernel

IGNORED = int(Word.STOP | Word.NUMBER)
_PAIR_FACTOR = 1 << 32
_WORD_MARK = 0x5BD1E995  # keeps a word apart from the stem that is spelt the same
_LEAD_COUNT = 3
_COUNTS = np.arange(256).clip(1)


class Tokens(Protocol):
    """The part of a `Scan` that a model reads."""

    @property
    def stems(self) -> NDArray[np.uint32]: ...
    @property
    def words(self) -> NDArray[np.uint32]: ...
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


class _Stream(NamedTuple):
    """Tokens as compiled code reads them."""

    stems: NDArray[np.uint32]
    words: NDArray[np.uint32]
    kinds: NDArray[np.uint32]
    bounds: NDArray[np.int64]


class _Tables(NamedTuple):
    """A vocabulary as compiled code reads it."""

    slots: HashTable
    by_count: NDArray[np.float32]
    idf: NDArray[np.float32]
    words: bool
    pairs: bool
    lead: int


class Counting(Struct, frozen=True):
    """How a text's terms are counted and weighed.

    Stems always count; with `words` so do whole words, and with `pairs` two stems in a row. The first `lead` known
    stems, which are the title or the opening, count three times. A count n weighs n ** `power`, or else 1 + ln n.
    """

    words: bool = False
    pairs: bool = False
    lead: Annotated[int, Meta(ge=0, le=1000)] = 0
    power: Annotated[float, Meta(gt=0, le=1)] | None = None


@dataclass(frozen=True, eq=False)
class TermIndex:
    """The terms that a model knows.

    A key is the hash of a stem, a word or a pair. `terms[i]` is the term that `keys[i]` counts for; several keys
    share one where the terms are roots.
    """

    keys: NDArray[np.uint32]
    terms: NDArray[np.uint32]
    idf: NDArray[np.float32]
    counting: Counting

    def vectors(self, tokens: Tokens) -> Vectors:
        """Each text's terms less stop words and numbers, weighted by TF-IDF and scaled to unit length."""
        room = _room(tokens, self.counting)
        bounds, (terms, counts) = np.zeros(len(tokens.bounds), np.int64), np.empty((2, room), np.uint32)
        out = Vectors(bounds, terms, counts, np.empty(room, np.float32))
        _fill(out, _stream(tokens), self._tables)
        return Vectors(bounds, terms[: bounds[-1]], counts[: bounds[-1]], out.weights[: bounds[-1]])

    @cached_property
    def _tables(self) -> _Tables:
        power = self.counting.power
        by_count = (_COUNTS**power if power else 1 + np.log(_COUNTS)).astype(np.float32)
        table = hash_table.build(self.keys, self.terms)
        return _Tables(table, by_count, self.idf, self.counting.words, self.counting.pairs, self.counting.lead)


def all_keys(tokens: Tokens, counting: Counting) -> NDArray[np.uint32]:
    """Every key of the texts, read as if they were one: the candidates for a vocabulary."""
    keys = np.empty(_room(tokens, counting), np.uint32)
    return keys[: _keys(keys, _stream(tokens), 0, len(tokens.stems), counting.words, counting.pairs)]


def _room(tokens: Tokens, counting: Counting) -> int:
    return len(tokens.stems) * (1 + counting.words + counting.pairs) + 1


def _stream(tokens: Tokens) -> _Stream:
    return _Stream(tokens.stems, tokens.words, tokens.kinds, tokens.bounds)


@kernel
def _fill(out: Vectors, stream: _Stream, tables: _Tables) -> None:
    tally = np.zeros(len(tables.idf), np.uint32)
    for text in range(len(stream.bounds) - 1):
        first, end, start = stream.bounds[text], stream.bounds[text + 1], out.bounds[text]
        terms = out.terms[start:]
        terms = terms[: _keys(terms, stream, first, end, tables.words, tables.pairs)]
        terms = terms[: _look_up(terms, tables.slots)]
        terms = terms[: count_terms(terms, tally, tables.lead)]
        _weigh(terms, tally, tables, out.counts[start:], out.weights[start:])
        out.bounds[text + 1] = start + len(terms)


# The next three each rewrite one array in place and return its new length. They store first and advance only if the
# entry is wanted: a branch there would be mispredicted on every third word.
@kernel
def _keys(keys: NDArray[np.uint32], stream: _Stream, first: int, end: int, with_words: bool, with_pairs: bool) -> int:
    stems, words, kinds = stream.stems[first:end], stream.words[first:end], stream.kinds[first:end]
    size = 0
    for token in range(len(stems)):
        keys[size] = stems[token]
        size += kinds[token] & IGNORED == 0
    for token in range(len(words) * with_words):
        keys[size] = words[token] ^ _WORD_MARK
        size += kinds[token] & IGNORED == 0
    for token in range(1, len(stems) * with_pairs):
        keys[size] = mix(chain(int(stems[token - 1]), _PAIR_FACTOR, int(stems[token])))
        size += (kinds[token - 1] | kinds[token]) & IGNORED == 0
    return size


@kernel
def _look_up(keys: NDArray[np.uint32], table: HashTable) -> int:
    for key in keys:
        prefetch_slot(table, key)
    size = 0
    for at in range(len(keys)):
        term = find(table, keys[at], keys[at])
        keys[size] = term
        size += term != ABSENT
    return size


@kernel
def count_terms(terms: NDArray[np.uint32], tally: NDArray[np.unsignedinteger], lead: int) -> int:
    """Add each term to `tally`, the first `lead` of them three times, and keep one copy of each."""
    size = 0
    for at in range(len(terms)):
        term = terms[at]
        terms[size] = term
        size += tally[term] == 0
        tally[term] += _LEAD_COUNT if at < lead else 1
    return size


@kernel
def _weigh(
    terms: NDArray[np.uint32],
    tally: NDArray[np.uint32],
    tables: _Tables,
    counts: NDArray[np.uint32],
    weights: NDArray[np.float32],
) -> None:
    """Move the counts out of `tally`, and weigh them. A count weighs no more past 255."""
    by_count, idf, squares = tables.by_count, tables.idf, np.float32(1e-12)
    for at in range(len(terms)):
        term = terms[at]
        counts[at], tally[term] = tally[term], 0
        weights[at] = by_count[min(counts[at], len(by_count) - 1)] * idf[term]
        squares += weights[at] * weights[at]
    scale = np.float32(1) / np.sqrt(squares)
    for at in range(len(terms)):
        weights[at] *= scale
