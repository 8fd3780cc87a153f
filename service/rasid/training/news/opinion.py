"""Telling opinion from reports.

The known columns are on few subjects, so a regression on words learns those subjects and fails on others. This one
rests on groups of words that argue or attribute, and on style. A single word can add little to its group's weight.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, hstack

from rasid.categories.network import Floats
from rasid.categories.style import LINES_MEASURE
from rasid.training.news.corpora import Text
from rasid.training.news.regression import fit_regression
from rasid.training.news.vectors import GenreWeights, Terms, genre_vectors

# These were chosen with whole sections left out, for the best F1 where one article in nine is opinion.
_PENALTY, _STEPS = 4e-5, 120
_MARKER_SCALE, _WORD_SCALE, _OPENING_SCALE, _STYLE_SCALE = 0.5, 0.15, 0.2, 0.05
_OFFSET = 1.8  # Columns on a subject that the model has not seen score lower than those that it has.
_ESSAY_SECTIONS = {"culture", "religion"}  # Elsewhere, nearly every article with no known genre is a report.
_MOST_PRESUMED, _PRESUMED_IMPORTANCE = 5000, 0.5
_SECTION_SHARE = 0.5  # of a section's log odds of opinion is given to the regression, which then need not learn it
_PRIOR_OPINIONS, _PRIOR_TEXTS = 1, 8  # added to each section's counts


def fit_opinion(terms: Terms, texts: Sequence[Text], general: Floats) -> GenreWeights:
    """The log odds of opinion against report. `general` is each term's generality, which scales its own weight."""
    known = [each for each in texts if each.genre in ("report", "opinion") and not each.work]
    plain = [each for each in texts if not each.genre and _ESSAY_SECTIONS.isdisjoint(each.sections)]
    presumed = [plain[row] for row in np.random.default_rng(0).permutation(len(plain))[:_MOST_PRESUMED]]
    opinion = np.array([each.genre == "opinion" for each in known + presumed])
    importance = np.repeat([1, _PRESUMED_IMPORTANCE], [len(known), len(presumed)])
    start = np.append(_section_odds(known, opinion[: len(known)]) * _SECTION_SHARE, np.zeros(len(presumed)))

    counted = terms.count(known + presumed)
    ties = hstack([terms.markers() * _MARKER_SCALE, diags_array(general * _WORD_SCALE) @ terms.to_features], "csr")
    mean, scale = counted.style.mean(axis=0), _STYLE_SCALE / counted.style.std(axis=0).clip(0.01)
    scale[LINES_MEASURE] = 0  # Line breaks tell the corpora apart, not columns from reports.
    words, openings = genre_vectors(counted.counts) @ ties, counted.openings @ ties * _OPENING_SCALE
    matrix = hstack([words, openings, csr_array((counted.style - mean) * scale)], "csr")
    targets = np.eye(2, dtype=np.float32)[opinion.astype(np.intp)]
    model = fit_regression(matrix, targets, importance, _PENALTY, np.outer(start, [0, 1]).astype(np.float32), _STEPS)

    by_word, by_opening, by_style = np.split(model.weights @ [-1, 1], [ties.shape[1], 2 * ties.shape[1]])
    bias = model.biases @ [-1, 1] - mean @ (by_style * scale) + _OFFSET
    return GenreWeights(ties @ by_word, ties @ by_opening * _OPENING_SCALE, by_style * scale, bias)


def _section_odds(texts: Sequence[Text], opinion: NDArray[np.bool_]) -> NDArray[np.float64]:
    """For each text, the log odds of opinion in its outlet's section, less their mean."""
    sections = np.unique([f"{each.source} {each.sections}" for each in texts], return_inverse=True)[1]
    shares = (np.bincount(sections, opinion) + _PRIOR_OPINIONS) / (np.bincount(sections) + _PRIOR_TEXTS)
    odds = np.log(shares / (1 - shares))[sections]
    return np.asarray(odds - odds.mean())
