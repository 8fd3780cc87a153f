"""Testing on texts that a model has not seen: how the recipe is chosen, and what confidence is calibrated to."""

from collections.abc import Sequence
from dataclasses import replace
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import precision_recall_fscore_support

from rasid.categories.news import NewsClassifier, NewsScores
from rasid.categories.taxonomy import GENRES, LABELS, TOPICS
from rasid.training.calibration import fit_calibration
from rasid.training.news.corpora import WRITTEN, Text
from rasid.training.news.recipe import fit_news
from rasid.training.news.vectors import scans

Given = NDArray[np.intp]
_FOLDS = 3
_REGIONS = {"alkhaleej": 0, "hespress": 1, "jawharafm": 1}  # The pan-Arab outlets are the last fold.
_FEWEST_ARTICLES, _FEWEST_CHARACTERS = 10, 300
_ONE_OUTLET = ("health", "religion")  # only one outlet has these sections, and it files much else under them


def left_out_scores(texts: Sequence[Text]) -> tuple[list[Text], NewsScores]:
    """The texts in the order tested, and their scores from models of the other folds."""
    tested: list[Text] = []
    scores: list[NewsScores] = []
    for fold in range(_FOLDS):
        held_out = [text for text in texts if _fold(text) == fold]
        classifier = fit_news([text for text in texts if _fold(text) != fold])
        tested += held_out
        scores += map(classifier.scores, scans(held_out))
    return tested, NewsScores(*map(np.vstack, zip(*scores, strict=True)))


def calibrated(classifier: NewsClassifier, texts: Sequence[Text], scores: NewsScores) -> NewsClassifier:
    """`classifier` with its confidence fitted to left-out `scores`."""
    topics, labels, _ = scores.best()
    drawn = np.array([text.random for text in texts])
    topic_curve = fit_calibration(scores.topics[drawn], (_true_topics(texts, topics) == topics)[drawn])
    groups = [rows for label in LABELS if label not in _ONE_OUTLET for rows in _sections(texts, label)]
    rows, weights = np.concatenate(groups), np.concatenate([np.full(len(rows), 1 / len(rows)) for rows in groups])
    label_curve = fit_calibration(scores.labels[rows], _right_labels(texts, labels)[rows], weights)
    return replace(classifier, topic_curve=topic_curve, label_curve=label_curve)


def figures(texts: Sequence[Text], topics: Given, labels: Given, genres: Given) -> dict[str, tuple[int, float]]:
    """Each figure of the model card, with the number of texts behind it."""
    article = np.array([not text.work and text.source != WRITTEN for text in texts])
    drawn, right = np.array([text.random for text in texts]), _right_labels(texts, labels)
    true_topics = _true_topics(texts, topics)
    true_genres = np.array([GENRES.index(text.genre) if text.genre else -1 for text in texts])
    found: dict[str, tuple[int, float]] = {}
    for task, names, true, given in (("topic", TOPICS, true_topics, topics), ("genre", GENRES, true_genres, genres)):
        known = article & (true >= 0)
        *_, f1, sizes = precision_recall_fscore_support(
            true[known], given[known], labels=range(len(names)), average=None, zero_division=0
        )
        found[f"{task}: accuracy, random sample"] = drawn.sum(), (true == given)[drawn].mean()
        found |= {f"{task}: F1, {name}": (size, value) for name, size, value in zip(names, sizes, f1, strict=True)}
    for genre, name in enumerate(GENRES):
        if (rows := ~article & (true_genres == genre)).any():
            found[f"passages and written texts: recall, {name}"] = rows.sum(), (genres[rows] == genre).mean()
    for label in LABELS:
        if groups := _sections(texts, label):
            found[f"label: recall, {label}"] = sum(map(len, groups)), float(np.mean([right[g].mean() for g in groups]))
    return found


def _fold(text: Text) -> int:
    """A fold that keeps an outlet's articles together, and a work's passages."""
    if text.work or text.source == WRITTEN:
        return crc32((text.work or text.id).encode()) % _FOLDS
    return _REGIONS.get(text.source, _FOLDS - 1)


def _true_topics(texts: Sequence[Text], given: Given) -> Given:
    """Each text's second topic if that was given, else its first, or -1."""
    first = np.array([TOPICS.index(text.topic) if text.topic else -1 for text in texts])
    second = np.array([TOPICS.index(text.second) if text.second else -1 for text in texts])
    return np.where(given == second, second, first)


def _right_labels(texts: Sequence[Text], given: Given) -> NDArray[np.bool_]:
    return np.array([LABELS[label] in text.sections for text, label in zip(texts, given, strict=True)])


def _sections(texts: Sequence[Text], label: str) -> list[NDArray[np.intp]]:
    """For each outlet that has enough of them, the rows of a label's articles that are long enough to show it."""
    rows: dict[str, list[int]] = {}
    for row, text in enumerate(texts):
        if text.sections[:1] == [label] and len(text.text) >= _FEWEST_CHARACTERS:
            rows.setdefault(text.source, []).append(row)
    return [np.array(each) for each in rows.values() if len(each) >= _FEWEST_ARTICLES]
