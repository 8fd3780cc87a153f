"""Leaving one outlet out: the test by which the recipe is chosen, and to which confidence is calibrated."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rasid.categories.classifier import Calibration
from rasid.categories.network import Floats
from rasid.training.calibration import fit_calibration
from rasid.training.evaluation import assign_folds
from rasid.training.news.corpora import TOPICS, News
from rasid.training.news.recipe import balanced, fit_news

_FEWEST_ARTICLES = 50


def leave_outlets_out(news: News, score: Callable[[News, News], Floats]) -> Floats:
    """Each article's scores from a model of the other outlets. `score` trains on its first argument."""
    scores = np.zeros((len(news.topics), len(TOPICS)), np.float32)
    for outlet in np.unique(news.outlets):
        inside = news.outlets == outlet
        scores[inside] = score(news.only(~inside), news.only(inside))
    return scores


def held_out_recalls(news: News) -> dict[str, float]:
    """The recipe's recall on a fifth of the articles, when it is fitted to the rest of the same outlets."""
    held_out = assign_folds(news.corpus, 5, seed=0) == 0
    tested = news.only(held_out)
    return recalls(tested, fit_news(news.only(~held_out)).scores(tested.corpus).argmax(axis=1))


def recalls(news: News, given: NDArray[np.intp]) -> dict[str, float]:
    """Each topic's recall, as a mean over the outlets that have enough of it."""
    right, found = news.right(given), {}
    for index, topic in enumerate(TOPICS):
        groups = [news.testable & (news.topics == index) & (news.outlets == each) for each in np.unique(news.outlets)]
        if shares := [right[group].mean() for group in groups if group.sum() >= _FEWEST_ARTICLES]:
            found[topic] = float(np.mean(shares))
    return found


def calibrate(news: News, scores: Floats) -> Calibration:
    """Fit confidence to left-out scores, on the topics that another outlet could teach."""
    shared = [topic for topic in range(len(TOPICS)) if len(np.unique(news.outlets[news.topics == topic])) > 1]
    rows = news.testable & np.isin(news.topics, shared)
    right = news.right(scores.argmax(axis=1))
    return fit_calibration(scores[rows], right[rows], balanced(news.topics[rows], news.outlets[rows]))
