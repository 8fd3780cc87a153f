"""Floors under the figures in docs/evaluation.md, a little below what is measured."""

import numpy as np
import pytest

from rasid import Article, Engine
from tests.benchmarks.detection import OTHER_KINDS, PAPER_KINDS, Corpora, mean_recall, planted, read, top_n, unplanted


@pytest.fixture(scope="module")
def texts(corpora):
    return Corpora(corpora)


def test_ranking(texts):
    ranks = top_n(texts, trials=60)
    for metric, top, floor in (("combined", 1, 0.87), ("combined", 10, 0.98), ("cityblock", 10, 0.78)):
        assert np.mean([ranks[metric, kind] <= top for kind in PAPER_KINDS]) >= floor


@pytest.mark.parametrize(("group", "paper", "other"), [("news sites", 0.95, 0.78), ("newspapers", 0.70, 0.50)])
def test_recall_on_streams(texts, group, paper, other):
    shares = planted(texts, group)
    assert shares["news"] <= 0.0125
    assert mean_recall(shares, PAPER_KINDS) >= paper
    assert mean_recall(shares, OTHER_KINDS) >= other


def test_budgets_with_nothing_planted(texts):
    groups = [unplanted(texts, group, (0.001, 0.005)) for group in texts.outlets]
    articles = [found["articles"] for found in groups]
    for rate in (0.001, 0.005):
        assert rate / 2 <= np.average([found[rate] for found in groups], weights=articles) <= rate * 2
    assert sum(found["unusable"] for found in groups) <= 0.002 * sum(articles)
    assert sum(found["incidents"] for found in groups) <= 2e-4 * sum(articles)


@pytest.mark.parametrize(
    ("origin", "code", "floor"),
    [("persian", "not_arabic", 1), ("urdu", "not_arabic", 1), ("boilerplate", "not_prose", 0.9)],
)
def test_real_junk(corpora, origin, code, floor):
    (path,) = corpora.glob(f"outliers/{origin}.*")
    verdicts = Engine().process([Article(row["id"], row["id"], row["text"]) for row in read(path)]).verdicts
    assert np.mean([[reason.code for reason in verdict.reasons] == [code] for verdict in verdicts]) >= floor
