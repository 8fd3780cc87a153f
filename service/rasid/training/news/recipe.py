"""Fitting the bundled model's three parts, and packing them into one row of bytes for each term."""

from collections.abc import Sequence

import numpy as np

from rasid.categories import news
from rasid.categories.classifier import ConfidenceCurve
from rasid.categories.news import NewsClassifier
from rasid.training.news.corpora import Text
from rasid.training.news.genres import fit_genres, generality
from rasid.training.news.labels import fit_labels
from rasid.training.news.topics import fit_topics
from rasid.training.news.vectors import choose_terms, topic_vectors

_LARGEST_BYTE = 127


def fit_news(texts: Sequence[Text]) -> NewsClassifier:
    """An uncalibrated classifier. Passages teach it genres, and have no part in its terms, topics or labels."""
    articles = [text for text in texts if not text.work]
    terms = choose_terms(articles)
    counts = terms.count(articles).counts
    idf = terms.idf(counts)
    vectors = topic_vectors(counts, idf)
    topics = fit_topics(terms, articles, vectors)
    labels = fit_labels(terms, articles, vectors)
    genres = fit_genres(terms, texts, generality(terms, articles, counts))

    weights, biases = np.zeros((len(terms), news.ROW), np.float32), np.zeros(news.ROW, np.float32)
    weights[:, news.TOPIC_COLUMNS], biases[news.TOPIC_COLUMNS] = topics
    weights[:, news.LABEL_COLUMNS], biases[news.LABEL_COLUMNS] = labels
    weights[:, news.GENRE_COLUMNS], biases[news.GENRE_COLUMNS] = genres.words, genres.biases
    weights[:, news.OPENING_COLUMNS] = genres.openings
    scales = np.abs(weights).max(axis=0) / _LARGEST_BYTE
    rows = np.round(weights / np.where(scales > 0, scales, 1)).astype(np.int8)
    rows[:, news.IDF_COLUMN] = idf
    return NewsClassifier(terms.keys, rows, scales, biases, genres.style, ConfidenceCurve(), ConfidenceCurve())
