"""The genre weights, which tell other writing from news, and the words that open a sentence of news."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.scan import Scan
from rasid.checks.coherence.words import GENRE_BITS, GENRE_STEPS, OPENING_MASK, STEPS, Words, genre_keys
from rasid.compiled import kernel
from scripts.coherence.corpus import Article, scans

WINDOW = 12  # tokens. Short windows spread the weight over many words, which carries over to unseen writing.
WINDOWS = 150_000  # of each of: other writing, the newspaper, the news sites
LEARNING_RATE = 0.05
READ = 3000  # characters of each article
NEWSPAPER, SERMONS = "alkhaleej", "Religion"
KEYS = 5
PRIOR = 20.0  # uses of a word, at the average rate, that are added to its own
_SENTENCE_START = re.compile(r"[.؟!\n]\W*([^\W\d]+)")


def fit_genre(news: Sequence[Article], others: Sequence[Article]) -> NDArray[np.int8]:
    """Logistic regression on short windows of text."""
    rng = np.random.default_rng(0)
    reports = [Article(each.origin, None, each.text[:READ]) for each in news if each.section != SERMONS]
    groups = [others, *([each for each in reports if (each.origin == NEWSPAPER) == paper] for paper in (True, False))]
    windows = np.concatenate([_windows(group, rng) for group in groups])
    order = rng.permutation(len(windows))
    weights = _descend(windows[order], order < WINDOWS)
    return _to_bytes(weights * GENRE_STEPS)


def fit_openings(news: Sequence[Article]) -> NDArray[np.int8]:
    """For each word, the log odds that it opens a sentence other than the first, less those of the average word."""
    firsts = [Article("", None, " ".join(_SENTENCE_START.findall(each.text))) for each in news]
    opening, used = (
        np.bincount(np.concatenate([each.words & OPENING_MASK for each in scans(texts)]), minlength=OPENING_MASK + 1)
        for texts in (firsts, news)
    )
    usual = opening.sum() / used.sum()
    rate = np.minimum((opening + PRIOR * usual) / (used + PRIOR), 0.99)
    return _to_bytes(STEPS * np.log(rate / (1 - rate) * (1 - usual) / usual))


def genre_scores(articles: Sequence[Article], words: Words) -> NDArray[np.float64]:
    """The mean genre weight of each article's tokens."""
    sums = ((np.append(0, words.genre[_keys(each)].sum(axis=1).cumsum()), each.bounds) for each in scans(articles))
    return np.concatenate([np.diff(totals[bounds]) / np.diff(bounds) for totals, bounds in sums])


def _to_bytes(steps: NDArray[np.float64]) -> NDArray[np.int8]:
    return np.round(steps).clip(-127, 127).astype(np.int8)


def _windows(articles: Sequence[Article], rng: np.random.Generator) -> NDArray[np.uint32]:
    keys = np.concatenate([_keys(each) for each in scans(articles)])
    places = rng.integers(len(keys) - WINDOW, size=(WINDOWS, 1)) + np.arange(WINDOW)
    return np.asarray(keys[places]).reshape(WINDOWS, -1)


@kernel
def _keys(scanned: Scan) -> NDArray[np.uint32]:
    keys = np.empty((len(scanned.words), KEYS), np.uint32)
    for token in range(len(keys)):
        for column, key in enumerate(genre_keys(scanned, token)):
            keys[token, column] = key
    return keys


@kernel
def _descend(windows: NDArray[np.uint32], targets: NDArray[np.bool_]) -> NDArray[np.float64]:
    """One pass of AdaGrad."""
    weights, squares, bias = np.zeros(1 << GENRE_BITS), np.ones(1 << GENRE_BITS), 0.0
    for row in range(len(windows)):
        error = 1 / (1 + np.exp(-bias - weights[windows[row]].sum())) - targets[row]
        bias -= 0.01 * error
        for key in windows[row]:
            squares[key] += error * error
            weights[key] -= LEARNING_RATE * error / np.sqrt(squares[key])
    return weights
