"""The bundled model: three linear models, of topic, label and genre, that share one row of weights for each term."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rasid.arabic import hash_table
from rasid.arabic.scan import Scan
from rasid.categories.classifier import ConfidenceCurve
from rasid.categories.network import Floats
from rasid.categories.news_terms import GENRE_WEIGHT_OF_COUNT, TOPIC_WEIGHT_OF_COUNT, TermCounts, term_counts
from rasid.categories.style import style
from rasid.categories.taxonomy import AGREES, GENRES, LABELS, TOPIC_OF_GENRE, TOPICS
from rasid.compiled import kernel
from rasid.prefetch import aligned, prefetch
from rasid.records import Category

# A row is 64 signed bytes, one cache line. Its first half is weighed by TF-IDF, the next quarter by counts alone, and
# the last quarter counts only for the words that open the body.
ROW, _HALF, _QUARTER = 64, 32, 16
_FIRST_LABEL, _LABELS_END = len(TOPICS), len(TOPICS) + len(LABELS)
TOPIC_COLUMNS, LABEL_COLUMNS = slice(0, _FIRST_LABEL), slice(_FIRST_LABEL, _LABELS_END)
IDF_COLUMN = _HALF - 1
GENRE_COLUMNS = slice(_HALF, _HALF + len(GENRES))
OPENING_COLUMNS = slice(_HALF + _QUARTER, _HALF + _QUARTER + len(GENRES))
# Genre is decided in two steps. The column of `report` scores reports, opinion and interviews together, against
# the other genres. The columns of `opinion` and `interview` hold their log odds against a report.
REPORT, OPINION, INTERVIEW = GENRES.index("report"), GENRES.index("opinion"), GENRES.index("interview")
_PAIRS = np.ascontiguousarray(np.argwhere(AGREES))
_SUGGESTIONS = np.array([(GENRES.index(genre), TOPICS.index(topic)) for genre, topic in TOPIC_OF_GENRE.items()])
SUGGESTION_WEIGHT = 5.0  # is added to the topic's score if the genre is certain; chosen with outlets left out
_TINY = 1e-12


class NewsScores(NamedTuple):
    """A row for each text, of the scores of `TOPICS`, of `LABELS` and of `GENRES`.

    Topic and label are chosen together, as the pair that agrees and has the highest sum. So a topic's score here is
    that of its best pair, and so is a label's.
    """

    topics: Floats
    labels: Floats
    genres: Floats

    def best(self) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]]:
        """Each text's topic, label and genre. Topic and label agree even where two pairs tie."""
        topics = self.topics.argmax(axis=1)
        return topics, np.where(AGREES[topics], self.labels, -np.inf).argmax(axis=1), self.genres.argmax(axis=1)


@dataclass(frozen=True, eq=False)
class NewsClassifier:
    """Term `i + 1` has the key `keys[i]` and the weights `rows[i + 1] * scales`. Term 0 is any unknown word."""

    keys: NDArray[np.uint32]
    rows: NDArray[np.int8]
    scales: Floats
    biases: Floats
    style_weights: Floats
    topic_curve: ConfidenceCurve
    label_curve: ConfidenceCurve

    @property
    def labels(self) -> tuple[str, ...]:
        return LABELS

    def scores(self, scanned: Scan) -> NewsScores:
        """Each text's scores. They do not depend on the other texts."""
        table, rows = self._tables
        sums = _sum_rows(term_counts(scanned, table, len(rows)), rows) * self.scales + self.biases
        genres = sums[:, GENRE_COLUMNS] + sums[:, OPENING_COLUMNS] + _product(style(scanned), self.style_weights)
        _split_articles(genres)
        _suggest_topics(sums, genres)
        return NewsScores(*_best_pairs(sums), genres)

    def categorise(self, scanned: Scan) -> list[Category]:
        """Each text's category."""
        scores = self.scores(scanned)
        topics, labels, genres = scores.best()
        columns = (
            labels.tolist(),
            self.label_curve.confidence(scores.labels).round(3).tolist(),
            topics.tolist(),
            self.topic_curve.confidence(scores.topics).round(3).tolist(),
            genres.tolist(),
        )
        return [
            Category(LABELS[label], confidence, TOPICS[topic], topic_confidence, GENRES[genre])
            for label, confidence, topic, topic_confidence, genre in zip(*columns, strict=True)
        ]

    @cached_property
    def _tables(self) -> tuple[hash_table.HashTable, NDArray[np.int8]]:
        """The terms by key, and the rows. Common terms go in first, so that they are found at the first probe."""
        order = np.argsort(self.rows[1:, IDF_COLUMN], kind="stable")
        return hash_table.build(self.keys[order], order + 1), aligned(self.rows)


@kernel
def _best_pairs(sums: Floats) -> tuple[Floats, Floats]:
    """For each topic and for each label, the highest sum of a pair that has it and agrees."""
    topics, labels = sums[:, :_FIRST_LABEL], sums[:, _FIRST_LABEL:_LABELS_END]
    by_topic, by_label = np.full(topics.shape, -np.inf, np.float32), np.full(labels.shape, -np.inf, np.float32)
    for text in range(len(topics)):
        for pair in range(len(_PAIRS)):
            topic, label = _PAIRS[pair, 0], _PAIRS[pair, 1]
            total = topics[text, topic] + labels[text, label]
            by_topic[text, topic] = max(by_topic[text, topic], total)
            by_label[text, label] = max(by_label[text, label], total)
    return by_topic, by_label


@kernel
def _split_articles(genres: Floats) -> None:
    """Give the three genres' joint score to the likeliest of them, and less to the other two, by their log odds."""
    for text in range(len(genres)):
        report = genres[text, REPORT] - max(np.float32(0), genres[text, OPINION], genres[text, INTERVIEW])
        genres[text, REPORT] = report
        genres[text, OPINION] += report
        genres[text, INTERVIEW] += report


@kernel
def _suggest_topics(sums: Floats, genres: Floats) -> None:
    """Raise the score of each topic in `TOPIC_OF_GENRE`, by the probability of its genre."""
    for text in range(len(genres)):
        best, total = genres[text, 0], np.float32(0)
        for genre in range(genres.shape[1]):
            best = max(best, genres[text, genre])
        for genre in range(genres.shape[1]):
            total += np.exp(genres[text, genre] - best)
        for pair in range(len(_SUGGESTIONS)):
            genre, topic = _SUGGESTIONS[pair, 0], _SUGGESTIONS[pair, 1]
            sums[text, topic] += SUGGESTION_WEIGHT * np.exp(genres[text, genre] - best) / total


@kernel
def _product(left: Floats, right: Floats) -> Floats:
    """A matrix product. It is not left to BLAS, whose sums would depend on the batch's size."""
    out = np.zeros((len(left), right.shape[1]), np.float32)
    for row in range(len(left)):
        for column in range(right.shape[1]):
            total = np.float32(0)
            for inner in range(len(right)):
                total += left[row, inner] * right[inner, column]
            out[row, column] = total
    return out


@kernel
def _sum_rows(found: TermCounts, rows: NDArray[np.int8]) -> Floats:
    """For each text, the weighted sum of its terms' rows. The topic's and the genre's weights each have length one."""
    out, sums = np.zeros((len(found.openings), ROW), np.float32), np.empty(ROW, np.float32)
    for text in range(len(out)):
        first, end = found.bounds[text], found.bounds[text + 1]
        terms, counts = found.terms[first:end], found.counts[first:end]
        for at in range(len(terms)):
            prefetch(rows, terms[at] * ROW)
        sums[:] = 0
        topic_squares = genre_squares = np.float32(_TINY)
        for at in range(len(terms)):
            term = terms[at]
            topic_weight = TOPIC_WEIGHT_OF_COUNT[counts[at]] * np.float32(rows[term, IDF_COLUMN])
            genre_weight = GENRE_WEIGHT_OF_COUNT[counts[at]]
            topic_squares += topic_weight * topic_weight
            genre_squares += genre_weight * genre_weight
            # One loop over the whole row, of a length that is no constant: the compiler vectorises only that.
            for column in range(rows.shape[1]):
                sums[column] += (topic_weight if column < _HALF else genre_weight) * np.float32(rows[term, column])
        for column in range(_HALF + _QUARTER):
            out[text, column] = sums[column] / np.sqrt(topic_squares if column < _HALF else genre_squares)
        for term in found.openings[text]:
            for column in range(_HALF + _QUARTER, ROW):
                out[text, column] += np.float32(rows[term, column])
    return out
