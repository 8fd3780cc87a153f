"""Floors, a little under the measured figures, on the public corpora."""

import numpy as np
import pytest

pytest.importorskip("torch")

from rasid.training.corpus import build_corpus
from rasid.training.evaluation import Evaluation, assign_folds
from rasid.training.jindal.method import fit_dbn
from rasid.training.trainer import train
from tests.training.measures import al_jazeera, bundled_topics, unseen_outlets, unseen_topics


@pytest.fixture(scope="module")
def corpus(corpora):
    return build_corpus(al_jazeera(corpora))


def test_the_bundled_model_on_unseen_outlets(corpora):
    figures = unseen_outlets(corpora)
    assert figures.mean_recall >= 0.885
    assert min(figures.recalls.values()) >= 0.82
    assert figures.calibration_error <= 0.05


def test_the_bundled_topics_and_genres_on_unseen_outlets(corpora):
    figures = unseen_topics(corpora, bundled_topics)
    assert figures["topic: accuracy"] >= 0.87
    assert figures["genre: accuracy"] >= 0.93
    assert figures["genre: F1, opinion (64)"] >= 0.77
    assert figures["genre: F1, interview (5)"] >= 0.5


def test_the_linear_kind(corpus):
    assert train(corpus, "linear").evaluation.macro.f1 >= 0.95


def test_the_belief_kind_uses_several_clusters(corpus):
    held_out = assign_folds(corpus, 5, seed=0) == 0
    classifier, tested = fit_dbn(corpus.only(~held_out), 0), corpus.only(held_out)
    assert Evaluation(corpus.labels, tested.targets, classifier.scores(tested)).macro.f1 >= 0.92
    shares = np.bincount(classifier.routes(tested)) / len(tested)
    assert (shares > 0.05).sum() >= 3
