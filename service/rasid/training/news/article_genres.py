"""Telling opinion and interviews from reports.

The known columns and interviews are on few subjects, so a regression on words learns those subjects and fails on
others. These rest on groups of words that argue, attribute or ask, and on style. A single word can add little.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, hstack

from rasid.categories.network import Floats
from rasid.categories.style import LENGTH_MEASURES, LINES_MEASURE, STYLE_MEASURES, TURN_MEASURES
from rasid.categories.turns import Turn
from rasid.training.features import Matrix
from rasid.training.news.corpora import WRITTEN, Text
from rasid.training.news.regression import fit_regression
from rasid.training.news.vectors import Counted, GenreWeights, Terms, genre_vectors

# These were chosen with whole sections left out, for the best F1. One article in nine was taken to be opinion.
_PENALTY, _STEPS = 2.5e-5, 120
_OPENING_SCALE = 0.2
_OPINION_MARKERS, _OPINION_WORDS, _OPINION_STYLE = 0.7, 0.35, 0.05
_INTERVIEW_MARKERS, _INTERVIEW_STYLE, _INTERVIEW_TURNS = 0.5, 0.02, 0.2
# A text on a subject that the model has not seen scores lower than those that it has.
_OPINION_OFFSET, _INTERVIEW_OFFSET = 1.9, 1.0
_ESSAY_SECTIONS = {"culture", "religion"}  # Elsewhere, nearly every article with no known genre is a report.
_MOST_PRESUMED, _PRESUMED_IMPORTANCE = 6000, 0.5
_WRITTEN_IMPORTANCE = 3.0  # They have the only short interviews, and nearly all the others are from one outlet.
_SECTION_SHARE = 0.5  # of a section's log odds of opinion is given to the regression, which then need not learn it
_PRIOR_OPINIONS, _PRIOR_TEXTS = 1, 8  # added to each section's counts


class _Lessons(NamedTuple):
    """For each text: whether it is of the genre, its importance, and log odds that the regression need not explain."""

    chosen: NDArray[np.bool_]
    importance: NDArray[np.float64]
    start: NDArray[np.float64]


def fit_opinion(terms: Terms, texts: Sequence[Text], general: Floats) -> GenreWeights:
    """The log odds of opinion against report. `general` is each term's generality, which scales its own weight."""
    known = [each for each in texts if each.genre in ("report", "opinion") and not each.work]
    plain = [each for each in texts if not each.genre and _ESSAY_SECTIONS.isdisjoint(each.sections)]
    presumed = [plain[row] for row in np.random.default_rng(0).permutation(len(plain))[:_MOST_PRESUMED]]
    opinion = np.array([each.genre == "opinion" for each in known + presumed])
    importance = np.repeat([1, _PRESUMED_IMPORTANCE], [len(known), len(presumed)])
    start = np.append(_section_odds(known, opinion[: len(known)]) * _SECTION_SHARE, np.zeros(len(presumed)))
    counted = terms.count(known + presumed)
    ties = hstack([terms.markers() * _OPINION_MARKERS, diags_array(general * _OPINION_WORDS) @ terms.to_features])
    scale = _OPINION_STYLE / counted.style.std(axis=0).clip(0.01)
    scale[TURN_MEASURES] = 0
    return _fit_odds(counted, csr_array(ties), scale, _Lessons(opinion, importance, start), _OPINION_OFFSET)


def fit_interviews(terms: Terms, texts: Sequence[Text]) -> GenreWeights:
    """The log odds of an interview against any other article. One that is retold with no questions is not taught."""
    known = [each for each in texts if each.genre and not each.work]
    counted = terms.count(known)
    interview = np.array([each.genre == "interview" for each in known])
    retold = interview & (counted.style[:, TURN_MEASURES][:, Turn.ANY] == 0)
    scale = np.full(STYLE_MEASURES, _INTERVIEW_STYLE) / counted.style.std(axis=0).clip(0.01)
    scale[TURN_MEASURES], scale[LENGTH_MEASURES] = _INTERVIEW_TURNS, 0
    importance = [_WRITTEN_IMPORTANCE if each.source == WRITTEN else 1.0 for each in known]
    lessons = _Lessons(interview, np.where(retold, 0.0, importance), np.zeros(len(known)))
    return _fit_odds(counted, terms.markers() * _INTERVIEW_MARKERS, scale, lessons, _INTERVIEW_OFFSET)


def _fit_odds(counted: Counted, ties: Matrix, scale: Floats, lessons: _Lessons, offset: float) -> GenreWeights:
    """`ties[term, feature]` makes features of the terms, and `scale` has a factor for each measure of style."""
    mean = counted.style.mean(axis=0)
    scale = np.where(np.arange(STYLE_MEASURES) == LINES_MEASURE, 0, scale)  # Line breaks only tell the corpora apart.
    words, openings = genre_vectors(counted.counts) @ ties, counted.openings @ ties * _OPENING_SCALE
    matrix = hstack([words, openings, csr_array((counted.style - mean) * scale)], "csr", np.float32)
    targets = np.eye(2, dtype=np.float32)[lessons.chosen.astype(np.intp)]
    start = np.outer(lessons.start, [0, 1]).astype(np.float32)
    model = fit_regression(matrix, targets, lessons.importance, _PENALTY, start, _STEPS)
    by_word, by_opening, by_style = np.split(model.weights @ [-1, 1], [ties.shape[1], 2 * ties.shape[1]])
    bias = model.biases @ [-1, 1] - mean @ (by_style * scale) + offset
    return GenreWeights(ties @ by_word, ties @ by_opening * _OPENING_SCALE, by_style * scale, bias)


def _section_odds(texts: Sequence[Text], opinion: NDArray[np.bool_]) -> NDArray[np.float64]:
    """For each text, the log odds of opinion in its outlet's section, less their mean."""
    sections = np.unique([f"{each.source} {each.sections}" for each in texts], return_inverse=True)[1]
    shares = (np.bincount(sections, opinion) + _PRIOR_OPINIONS) / (np.bincount(sections) + _PRIOR_TEXTS)
    odds = np.log(shares / (1 - shares))[sections]
    return np.asarray(odds - odds.mean())
