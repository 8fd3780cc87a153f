"""The genre model: a regression on a text's words, on those that open it, and on its style.

Reports, opinion and interviews are one class here. `article_genres` tells them apart.
"""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace
from scipy.sparse import csr_array, hstack
from scipy.stats import entropy

from rasid.categories.network import Floats
from rasid.categories.news import INTERVIEW, OPINION, REPORT
from rasid.categories.style import LENGTH_MEASURES, TITLE_MEASURES
from rasid.categories.taxonomy import GENRES, LABELS
from rasid.training.features import Matrix
from rasid.training.news.article_genres import fit_interviews, fit_opinion
from rasid.training.news.corpora import WRITTEN, Text
from rasid.training.news.regression import fit_regression
from rasid.training.news.vectors import GenreWeights, Terms, genre_vectors

_PENALTY, _STEPS = 2e-5, 70
_OPENING_SCALE, _STYLE_SCALE, _MARKER_SCALE = 0.1, 0.1, 0.7  # against the words' vector, whose length is one
# An article's importance is 1. Old essays only resemble columns, and the model-written texts are few.
_PASSAGE_IMPORTANCE, _ESSAY_IMPORTANCE, _WRITTEN_IMPORTANCE = 0.8, 0.3, 3.0
_GENERALITY_POWER = 3
# With outlets and works left out, these are taken for articles.
_OFFSETS = {"fiction": 0.75, "religious": 0.5, "advert": 1.0}
_EXCERPT_WORDS = 90


def generality(terms: Terms, articles: Sequence[Text], counts: Matrix) -> Floats:
    """For each term, from 0 to 1, how evenly the outlets' sections use its stem.

    The known columns are on few subjects, and a subject must not stand for a genre. Religion is both, and is left out.
    """
    sections = np.array([article.sections[0] if article.sections else "" for article in articles])
    stems = (counts @ terms.to_stems).sign()
    uses = np.array([stems[sections == label].sum(axis=0) for label in LABELS if label != "religion"])
    shares = uses / uses.sum(axis=1, keepdims=True).clip(1) + 1e-7
    return np.asarray(entropy(shares, base=len(shares))[terms.stem_of] ** _GENERALITY_POWER, np.float32)


def fit_genres(terms: Terms, texts: Sequence[Text], general: Floats) -> GenreWeights:
    """Learn from the texts that have a genre. Each is taught whole and as an excerpt.

    `general` is each term's generality: the lower it is, the more a weight for that term costs.
    """
    known = [each for each in texts if each.genre]
    counted = terms.count(known + [_excerpt(each) for each in known])
    genres = np.tile([GENRES.index(each.genre) for each in known], 2)
    mean, scale = counted.style.mean(axis=0), _STYLE_SCALE / counted.style.std(axis=0).clip(0.01)
    scale[TITLE_MEASURES] = 0  # The passages have no titles, but a poem or a story in a newspaper has one.
    scale[LENGTH_MEASURES] = 0  # The passages were cut to one length.
    words, openings = genre_vectors(counted.counts), counted.openings * _OPENING_SCALE
    markers = terms.markers() * _MARKER_SCALE
    blocks = [words, words @ terms.to_stems, openings, words @ markers, csr_array((counted.style - mean) * scale)]
    targets = np.eye(len(GENRES), dtype=np.float32)[np.where(np.isin(genres, (OPINION, INTERVIEW)), REPORT, genres)]
    importance = np.tile([_importance(each) for each in known], 2)
    freedom = np.ones((sum(block.shape[1] for block in blocks), len(GENRES)), np.float32)
    freedom[: 3 * len(terms), REPORT] = np.tile(general, 3)
    model = fit_regression(hstack(blocks, format="csr"), targets, importance, _PENALTY, steps=_STEPS, freedom=freedom)
    ends = np.cumsum([block.shape[1] for block in blocks[:-1]])
    by_word, by_stem, by_opening, by_marker, by_style = np.split(model.weights, ends)
    style = by_style * scale[:, None]
    by_word = by_word + by_stem[terms.stem_of] + markers @ by_marker
    biases = model.biases - mean @ style + np.array([_OFFSETS.get(genre, 0) for genre in GENRES], np.float32)
    weights = GenreWeights(by_word, by_opening * _OPENING_SCALE, style, biases)
    second_step = fit_opinion(terms, texts, general), fit_interviews(terms, texts)
    for part, opinion, interview in zip(weights, *second_step, strict=True):
        part[..., OPINION], part[..., INTERVIEW] = opinion, interview
    return weights


def _importance(text: Text) -> float:
    if text.work:
        return _ESSAY_IMPORTANCE if text.genre == "opinion" else _PASSAGE_IMPORTANCE
    return _WRITTEN_IMPORTANCE if text.source == WRITTEN else 1.0


def _excerpt(text: Text) -> Text:
    """The first words, on one line and with no title: each corpus has its own lengths and line breaks."""
    return replace(text, text=" ".join(text.text.split()[:_EXCERPT_WORDS]), title=None)
