"""Labelled articles, scanned once and kept as numbers."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from rasid.arabic.roots import bare
from rasid.arabic.scan import Scan, scan
from rasid.categories.terms import IGNORED

_BATCH = 256


class Example(NamedTuple):
    """One article to learn from."""

    label: str
    text: str
    title: str | None = None


@dataclass(frozen=True, eq=False)
class Corpus:
    """The tokens of many texts, laid out as in a `Scan`, and each text's label as an index into `labels`.

    `spellings` gives each stem's most frequent word.
    """

    stems: NDArray[np.uint32]
    kinds: NDArray[np.uint32]
    bounds: NDArray[np.int64]
    targets: NDArray[np.intp]
    labels: tuple[str, ...]
    spellings: dict[int, str]

    def __len__(self) -> int:
        return len(self.targets)

    def only(self, chosen: NDArray[np.bool_]) -> "Corpus":
        """The texts for which `chosen` is true."""
        lengths = np.diff(self.bounds)
        tokens, bounds = np.repeat(chosen, lengths), np.concatenate([[0], lengths[chosen].cumsum()])
        return replace(
            self, stems=self.stems[tokens], kinds=self.kinds[tokens], bounds=bounds, targets=self.targets[chosen]
        )

    def sizes(self) -> NDArray[np.intp]:
        """How many texts each label has."""
        return np.bincount(self.targets, minlength=len(self.labels))

    def label_weights(self) -> NDArray[np.float64]:
        """What a text of each label must weigh for all labels to weigh the same, if the mean text weighs one."""
        return np.asarray(len(self) / len(self.labels) / self.sizes().clip(1))

    def fingerprints(self) -> NDArray[np.uint64]:
        """A number for each text, the same for texts with the same stems."""
        texts = np.split(self.stems, self.bounds[1:-1])
        return np.array([xxh3_64_intdigest(stems.tobytes()) for stems in texts], np.uint64)


def build_corpus(examples: Iterable[Example]) -> Corpus:
    """Scan `examples` batch by batch, keeping none of their text."""
    names: list[str] = []
    stems, kinds, lengths = [np.empty(0, np.uint32)], [np.empty(0, np.uint32)], [np.zeros(1, np.int64)]
    words = _Words()
    remaining = iter(examples)
    while batch := list(islice(remaining, _BATCH)):
        scanned = scan([example.text for example in batch], [example.title for example in batch])
        names += [example.label for example in batch]
        stems.append(scanned.stems.copy())
        kinds.append(scanned.kinds.copy())
        lengths.append(np.diff(scanned.bounds))
        words.add(scanned)
    index = {label: place for place, label in enumerate(sorted(set(names)))}
    targets = np.array([index[name] for name in names], np.intp)
    bounds = np.concatenate(lengths).cumsum()
    return Corpus(np.concatenate(stems), np.concatenate(kinds), bounds, targets, tuple(index), words.spellings())


class _Words:
    """How often each word occurs, and its first spelling. A word's key has its stem in the upper half."""

    def __init__(self) -> None:
        self._counts: dict[int, int] = {}
        self._spellings: dict[int, str] = {}

    def add(self, scanned: Scan) -> None:
        tokens = np.flatnonzero(scanned.kinds & IGNORED == 0)
        keys = scanned.stems[tokens].astype(np.uint64) << np.uint64(32) | scanned.words[tokens]
        words, first, counts = np.unique(keys, return_index=True, return_counts=True)
        for word, token, count in zip(words.tolist(), tokens[first].tolist(), counts.tolist(), strict=True):
            if word not in self._counts:
                self._spellings[word] = scanned.spelling(token)
            self._counts[word] = self._counts.get(word, 0) + count

    def spellings(self) -> dict[int, str]:
        commonest = {word >> 32: word for word in sorted(self._counts, key=self._counts.__getitem__)}
        return {stem: bare(self._spellings[word]) for stem, word in commonest.items()}
