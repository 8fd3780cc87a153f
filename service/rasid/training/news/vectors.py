"""Choosing the bundled model's terms, and the matrices that they give."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, vstack
from sklearn.preprocessing import normalize

from rasid.arabic import hash_table
from rasid.arabic.scan import Scan, scan
from rasid.categories.network import Floats
from rasid.categories.news_terms import (
    GENRE_WEIGHT_OF_COUNT,
    OPENING_TOKENS,
    STEM_MARK,
    TOPIC_WEIGHT_OF_COUNT,
    term_counts,
)
from rasid.categories.style import style
from rasid.categories.taxonomy import TOPICS
from rasid.categories.terms import IGNORED
from rasid.training.features import Matrix
from rasid.training.news.corpora import Text

_BATCH = 512
_MOST_WORDS, _MOST_STEMS = 40_000, 45_000  # about those that the corpora have 40 and 10 times
_WORD_SHARE = 0.7
_IDF_STEPS = 8  # to a unit: a model file holds the IDF in one byte
_EXACT, _TOPIC_ALONE = "=", "# For the topic alone"
_PREFIXES = ("", "و", "ال", "وال", "بال", "لل")


class Counted(NamedTuple):
    """A row for each text: how often it has each term, the same for its opening, and its style."""

    counts: Matrix
    openings: Matrix
    style: Floats


class GenreWeights(NamedTuple):
    """The weights of a text's terms, of those that open it and of its style. The last axis, if any, is the genre."""

    words: Floats
    openings: Floats
    style: Floats
    biases: Floats


@dataclass(frozen=True, eq=False)
class Terms:
    """Term 0 is any unknown word. The stems follow, then the words. `stem_of` gives each term's stem, as a term."""

    keys: NDArray[np.uint32]
    stem_of: NDArray[np.intp]
    stop: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.stem_of)

    @cached_property
    def to_stems(self) -> Matrix:
        """Multiplying by it adds each word's column to its stem's."""
        size = len(self)
        return _matrix(np.ones(size), self.stem_of, np.arange(size + 1), size)

    @cached_property
    def to_features(self) -> Matrix:
        """The same, but a word also keeps a smaller column of its own: unrelated words may share a stem."""
        words = self.stem_of != np.arange(len(self))
        return csr_array(self.to_stems + diags_array(words * np.float32(_WORD_SHARE)))

    def seeds(self, for_labels: bool = False) -> Floats:
        """For each term and topic, 1 if the term is one of the topic's seed words. Labels use only the surest ones."""
        return np.stack([self.listed(f"seeds/{topic}.txt", for_labels) for topic in TOPICS], axis=1).astype(np.float32)

    def markers(self) -> Matrix:
        """For each term and each group of words in `markers.txt`, 1 if the term is one of those words."""
        keys = np.append(0, self.keys)
        members = np.stack([np.isin(keys, group.words) for group in _marker_groups()], axis=1)
        return csr_array(members.astype(np.float32).reshape(len(self), -1))

    def listed(self, name: str, for_labels: bool = False) -> NDArray[np.bool_]:
        """The terms that a model-written list names.

        A listed word stands for its stem. One that starts with `=` stands for itself alone, with or without the article
        and particles, because its stem is also another word's: رياضة shares one with الرياض, and سورة with سوريا.
        """
        (stems, forms), keys = _word_list(name, for_labels), np.append(0, self.keys)
        return (np.isin(keys[self.stem_of], stems.stems ^ STEM_MARK) | np.isin(keys, forms.words)) & ~self.stop

    def count(self, texts: Sequence[Text]) -> Counted:
        table, parts = hash_table.build(self.keys, np.arange(1, len(self))), []
        for scanned in scans(texts):
            bounds, terms, counts, openings = term_counts(scanned, table, len(self))
            starts = np.arange(len(openings) + 1) * OPENING_TOKENS
            opening = _matrix(np.ones(openings.size), openings.ravel(), starts, len(self))
            parts.append((_matrix(counts, terms, bounds, len(self)), opening, style(scanned)))
        bodies, firsts, measures = zip(*parts, strict=True)
        return Counted(vstack(bodies, format="csr"), vstack(firsts, format="csr"), np.vstack(measures))

    def idf(self, counts: Matrix) -> Floats:
        """Each term's weight for topics, a whole number: its stem's IDF, or 0 if it says nothing of a topic."""
        texts = np.bincount((counts @ self.to_stems).indices, minlength=len(self))[self.stem_of]
        idf = np.round(_IDF_STEPS * (1 + np.log(counts.shape[0] / texts.clip(1)))).clip(max=127)
        return np.asarray(idf * ~(self.stop | self.listed("neutral.txt")), np.float32)


def choose_terms(texts: Sequence[Text]) -> Terms:
    """The commonest words and stems of `texts`, and all seed words and markers."""
    seeds = [scanned for topic in TOPICS for scanned in _word_list(f"seeds/{topic}.txt")] + _marker_groups()
    tokens = np.hstack([(scanned.words, scanned.stems, scanned.kinds) for scanned in chain(seeds, scans(texts))])
    words, first, counts = np.unique(tokens[0], return_index=True, return_counts=True)
    stems, stem_of = np.unique(tokens[1, first] ^ STEM_MARK, return_inverse=True)
    seeded = np.flatnonzero(first < sum(len(scanned.words) for scanned in seeds))
    common = np.union1d(np.argsort(-counts, kind="stable")[:_MOST_WORDS], seeded)
    frequent = stems[np.argsort(-np.bincount(stem_of, counts), kind="stable")[:_MOST_STEMS]]
    kept = np.union1d(frequent, stems[stem_of[common]])
    return Terms(
        np.concatenate([kept, words[common]]),
        np.concatenate([np.arange(len(kept) + 1), 1 + np.searchsorted(kept, stems[stem_of[common]])]),
        np.concatenate([[True], np.zeros(len(kept), np.bool_), tokens[2, first[common]] & IGNORED != 0]),
    )


def topic_vectors(counts: Matrix, idf: Floats) -> Matrix:
    """TF-IDF vectors of length one."""
    return _unit_rows(_weighted(counts, TOPIC_WEIGHT_OF_COUNT) @ diags_array(idf))


def genre_vectors(counts: Matrix) -> Matrix:
    """Vectors of length one, in which a common word weighs as much as a rare one."""
    return _unit_rows(_weighted(counts, GENRE_WEIGHT_OF_COUNT))


def scans(texts: Sequence[Text]) -> Iterator[Scan]:
    """The texts' scans, a batch at a time."""
    for start in range(0, len(texts), _BATCH):
        batch = texts[start : start + _BATCH]
        yield scan([each.text for each in batch], [each.title for each in batch])


def _word_list(name: str, for_labels: bool = False) -> tuple[Scan, Scan]:
    """The words that stand for their stems, and the forms of those that stand for themselves."""
    text = _read(name)
    words = _words(text.partition(_TOPIC_ALONE)[0] if for_labels else text)
    forms = [prefix + word[1:] for word in words if word.startswith(_EXACT) for prefix in _PREFIXES]
    return scan([word for word in words if not word.startswith(_EXACT)]), scan(forms)


def _marker_groups() -> list[Scan]:
    return [scan(words) for group in _read("markers.txt").split("\n\n") if (words := _words(group))]


def _read(name: str) -> str:
    return (files(__package__) / name).read_text(encoding="utf-8")


def _words(text: str) -> list[str]:
    return [word for line in text.splitlines() if not line.startswith("#") for word in line.split()]


def _weighted(counts: Matrix, weight_of_count: Floats) -> Matrix:
    return _matrix(weight_of_count[counts.data.astype(np.intp)], counts.indices, counts.indptr, counts.shape[1])


def _unit_rows(matrix: Matrix) -> Matrix:
    return csr_array(normalize(matrix))


def _matrix(
    values: NDArray[np.number], columns: NDArray[np.integer], bounds: NDArray[np.integer], width: int
) -> Matrix:
    arrays = values.astype(np.float32), columns.astype(np.int32), bounds.astype(np.int32)
    return csr_array(arrays, shape=(len(bounds) - 1, width))
