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


class LabelledText(NamedTuple):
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
    words: NDArray[np.uint32]
    kinds: NDArray[np.uint32]
    bounds: NDArray[np.int64]
    targets: NDArray[np.intp]
    labels: tuple[str, ...]
    spellings: dict[int, str]

    def __len__(self) -> int:
        return len(self.targets)

    def only(self, chosen: NDArray[np.bool_]) -> Corpus:
        """The texts for which `chosen` is true."""
        lengths = np.diff(self.bounds)
        tokens, bounds = np.repeat(chosen, lengths), np.concatenate([[0], lengths[chosen].cumsum()])
        stems, words, kinds = self.stems[tokens], self.words[tokens], self.kinds[tokens]
        return replace(self, stems=stems, words=words, kinds=kinds, bounds=bounds, targets=self.targets[chosen])

    def cut(self, parts: int) -> Corpus:
        """Each text as `parts` texts of about equal length, with its label."""
        starts = self.bounds[:-1, None] + np.diff(self.bounds)[:, None] * np.arange(parts) // parts
        return replace(self, bounds=np.append(starts, self.bounds[-1]), targets=self.targets.repeat(parts))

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


def build_corpus(examples: Iterable[LabelledText]) -> Corpus:
    """Scan `examples` batch by batch, keeping none of their text."""
    names: list[str] = []
    tokens, lengths, seen = [np.empty((3, 0), np.uint32)], [np.zeros(1, np.int64)], _Words()
    remaining = iter(examples)
    while batch := list(islice(remaining, _BATCH)):
        scanned = scan([example.text for example in batch], [example.title for example in batch])
        names += [example.label for example in batch]
        tokens.append(np.stack([scanned.stems, scanned.words, scanned.kinds]))
        lengths.append(np.diff(scanned.bounds))
        seen.add(scanned)
    index = {label: place for place, label in enumerate(sorted(set(names)))}
    targets = np.array([index[name] for name in names], np.intp)
    stems, words, kinds = np.concatenate(tokens, axis=1)
    return Corpus(stems, words, kinds, np.concatenate(lengths).cumsum(), targets, tuple(index), seen.spellings())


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
