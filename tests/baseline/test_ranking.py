from random import Random

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from rasid import rank, sample
from rasid.arabic.features import PAPER_FEATURES, features
from rasid.arabic.scan import scan
from rasid.baseline import ranking


def collection(kind, size=50):
    rng = Random(4)
    return [sample.passage(rng, kind, 200), *(sample.article(rng, "politics") for _ in range(size))]


@pytest.mark.parametrize("metric", ["cityblock", "cosine", "chebyshev"])
def test_the_papers_ranking_is_the_mean_distance_to_all_others(metric):
    texts = collection("sermon")
    values = features(scan(texts))[:, : len(PAPER_FEATURES)]
    z = (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), [each.floor for each in PAPER_FEATURES])
    assert rank(texts, metric) == pytest.approx(cdist(z, z, metric).sum(axis=1) / 50, rel=1e-3)


@pytest.mark.parametrize("kind", sample.PASSAGES)
def test_a_hidden_passage_ranks_first(kind):
    assert rank(collection(kind)).argmax() == 0


def test_past_the_reference_size_the_order_does_not_matter(monkeypatch):
    monkeypatch.setattr(ranking, "REFERENCE", 100)
    texts = collection("fiction", 300)
    assert rank(texts).argmax() == 0
    assert rank(texts[::-1])[::-1] == pytest.approx(rank(texts), abs=1e-6)


@pytest.mark.parametrize("texts", [[], ["نص"], ["", ""], ["نص", "نص", "text"]])
def test_tiny_collections_get_finite_scores(texts):
    scores = rank(texts)
    assert len(scores) == len(texts)
    assert np.isfinite(scores).all()
