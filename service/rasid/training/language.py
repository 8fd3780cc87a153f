"""Fits the bundled model of written Arabic: `python -m rasid.training.language FOLDER`, with the news corpora."""

import json
import lzma
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.language import BOUNDARY, FILE, PAIR_BITS, SYMBOL_OF, SYMBOLS, UNITS_PER_BIT, pair_bit
from rasid.arabic.lexicon import Word
from rasid.arabic.scan import batches, scan
from rasid.training.news.corpora import TRAINING_CORPORA

_WORDS = 32_000  # They cover nine tenths of running text, and their table stays in the cache.
_PAIRS = 12_000
_PAIR_SKEW = 20  # A listed pair is so many times as common as its reverse.
_FEWEST_USES = 2  # A word that is seen once is often a slip.
_PRIOR_COUNT = 2.0  # How much a context leans on the shorter one
_PRIOR_HEADLINES = 3.0  # The same for a word's count in headlines, towards even odds


class Counts:
    """Words by their hashes, in bodies and in headlines, with the spelling that each was first seen in."""

    def __init__(self) -> None:
        self.bodies, self.headlines, self.titled_bodies = Counter[int](), Counter[int](), Counter[int]()
        self.pairs: list[NDArray[np.uint64]] = []
        self.spellings: dict[int, NDArray[np.uint32]] = {}

    def add(self, texts: list[str], titles: list[str | None]) -> None:
        """Count a batch of articles."""
        scanned = scan(texts, titles)
        article = np.repeat(np.arange(len(texts)), np.diff(scanned.bounds))
        in_title = np.arange(len(article)) < scanned.title_ends[article]
        titled = (scanned.title_ends > scanned.bounds[:-1])[article]
        words, arabic = scanned.words, scanned.kinds & Word.ARABIC != 0
        self.bodies.update(words[arabic & ~in_title].tolist())
        self.titled_bodies.update(words[arabic & ~in_title & titled].tolist())
        self.headlines.update(words[arabic & in_title].tolist())
        self.pairs.append((words[:-1].astype(np.uint64) << 32 | words[1:])[arabic[:-1] & arabic[1:]])
        for word, token in zip(*(column.tolist() for column in np.unique(words, return_index=True)), strict=True):
            if word not in self.spellings:
                self.spellings[word] = scanned.chars[scanned.starts[token] : scanned.ends[token]].copy()


def fit(counts: Counts) -> dict[str, Any]:
    """The arrays of the model's file."""
    used = {word: count for word, count in counts.bodies.items() if count >= _FEWEST_USES}
    symbols = {word: _symbols(counts.spellings[word]) for word in used}
    running = np.concatenate([symbols[word][2:] for word in used])
    weights = np.repeat(list(used.values()), [len(symbols[word]) - 2 for word in used])
    chance = (np.bincount(running, weights, SYMBOLS) + 1.0) / (weights.sum() + SYMBOLS)
    trigrams = _units(_trigram_probabilities(list(symbols.values()), chance) / chance)
    words, total = [word for word, _ in counts.bodies.most_common(_WORDS)], counts.bodies.total()
    evidence = _units(np.array([used[word] / total / chance[symbols[word][2:]].prod() for word in words]))
    expected = np.array([counts.titled_bodies[word] for word in words]) * counts.headlines.total()
    expected = expected / counts.titled_bodies.total()
    seen = np.array([counts.headlines[word] for word in words])
    return {
        "words": np.array(words, np.uint32),
        "evidence": evidence,
        "headline": _units((seen + _PRIOR_HEADLINES) / (expected + _PRIOR_HEADLINES)),
        "trigrams": trigrams,
        "letters": chance,
        "pairs": _pairs(np.concatenate(counts.pairs)),
    }


def _symbols(spelling: NDArray[np.uint32]) -> NDArray[np.uint8]:
    letters = SYMBOL_OF[np.minimum(spelling, len(SYMBOL_OF) - 1)]
    return np.array([BOUNDARY, BOUNDARY, *letters[letters != BOUNDARY], BOUNDARY], np.uint8)


def _trigram_probabilities(words: list[NDArray[np.uint8]], chance: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each distinct word counts once, since the model is for rare words."""
    counts = np.zeros((SYMBOLS,) * 3)
    columns = (np.concatenate([word[start : len(word) - 2 + start] for word in words]) for start in range(3))
    np.add.at(counts, tuple(columns), 1)
    probabilities = chance
    for table in (counts.sum(0), counts):
        probabilities = (table + _PRIOR_COUNT * probabilities) / (table.sum(-1, keepdims=True) + _PRIOR_COUNT)
    return probabilities


def _pairs(keys: NDArray[np.uint64]) -> NDArray[np.uint8]:
    pairs, counts = np.unique(keys, return_counts=True)
    reverse = pairs << 32 | pairs >> 32
    places = np.searchsorted(pairs, reverse).clip(max=len(pairs) - 1)
    counts[counts < _PAIR_SKEW * np.where(pairs[places] == reverse, counts[places], 0)] = 0
    bits = np.zeros(1 << PAIR_BITS, np.bool_)
    for pair in pairs[np.argsort(-counts, kind="stable")[:_PAIRS]].tolist():
        bits[pair_bit(pair >> 32, pair & 0xFFFFFFFF)] = True
    return np.packbits(bits, bitorder="little")


def _units(odds: NDArray[np.float64]) -> NDArray[np.int8]:
    return np.asarray((UNITS_PER_BIT * np.log2(odds)).round().clip(-127, 127), np.int8)


def _articles(folder: Path) -> Iterator[dict[str, Any]]:
    for name in TRAINING_CORPORA:
        with lzma.open(folder / f"{name}.jsonl.xz") as lines:
            yield from map(json.loads, lines)


def main(folder: Path) -> None:
    """Fit the model to the training corpora in `folder`, and replace the bundled one."""
    counts, articles = Counts(), list(_articles(folder))
    texts = [article["text"] for article in articles]
    for part in batches(texts):
        counts.add(texts[part], [article["title"] for article in articles[part]])
    np.savez_compressed(str(FILE), **fit(counts))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
