import numpy as np
import pytest

pytest.importorskip("sklearn")

from rasid.categories.classifier import ConfidenceCurve
from rasid.training.calibration import calibration_error, fit_calibration
from rasid.training.corpus import build_corpus
from rasid.training.evaluation import Evaluation, assign_folds, cross_validate
from tests.support.models import examples


def test_figures_of_a_known_confusion():
    evaluation = Evaluation(("a", "b"), np.array([0, 0, 0, 1]), np.eye(2, dtype=np.float32)[[0, 0, 1, 1]])
    assert evaluation.confusion == [[2, 1], [0, 1]]
    assert evaluation.by_label[0][1:] == pytest.approx((3, 1, 2 / 3, 0.8))
    assert evaluation.macro[1:] == pytest.approx((4, 0.75, 5 / 6, 11 / 15))


def test_labels_are_spread_over_the_folds_and_copies_stay_together():
    corpus = build_corpus(examples(10) * 2)
    folds = assign_folds(corpus, 5, seed=0)
    assert folds[:60].tolist() == folds[60:].tolist()
    assert set(np.bincount(folds * 6 + corpus.targets)) == {4}


def test_each_article_is_tested_once_by_a_model_that_has_not_seen_it():
    corpus, tested = build_corpus(examples(10)), []

    def score(taught, held_out):
        assert not set(taught.fingerprints()) & set(held_out.fingerprints())
        tested.extend(held_out.fingerprints())
        return np.eye(6, dtype=np.float32)[held_out.targets]

    assert cross_validate(corpus, score, assign_folds(corpus, 3, seed=0), 3).right.all()
    assert sorted(tested) == sorted(corpus.fingerprints())


def test_a_known_calibration_is_recovered():
    random = np.random.default_rng(0)
    scores = random.normal(size=(20_000, 4)).astype(np.float32)
    right = random.random(len(scores)) < ConfidenceCurve(3.0, 0.1).confidence(scores)
    fitted = fit_calibration(scores, right)
    assert (fitted.sharpness, fitted.noise) == pytest.approx((3.0, 0.1), rel=0.2)
    assert calibration_error(fitted.confidence(scores), right) < 0.02


def test_a_few_right_answers_do_not_make_a_model_certain():
    scores = np.eye(2, dtype=np.float32).repeat(4, axis=0)
    assert fit_calibration(scores, np.ones(8, bool)).confidence(scores) == pytest.approx(0.9, abs=0.01)


def test_calibration_error_does_not_let_bins_cancel():
    assert calibration_error(np.array([1.0, 1.0, 0.5, 0.5]), np.array([True, False, True, True])) == 0.5
