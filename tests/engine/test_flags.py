"""What is flagged, with which reasons, and how an operator corrects it."""

import math

import msgspec
import pytest

from rasid import Correction, Policy, RasidError, sample
from rasid.policy import METRICS, SCORE_SHARE
from tests.support.streams import Feed, flag_rate, interleaved


def test_a_source_warms_for_fifty_articles():
    feed = Feed(warm=0)
    verdicts = feed.send(feed.news(52))
    assert [verdict.status for verdict in verdicts] == ["warming"] * 50 + ["scored"] * 2
    assert all(verdict.category and (verdict.anomaly is None) == (verdict.status == "warming") for verdict in verdicts)


@pytest.mark.parametrize("kind", sample.PASSAGES)
def test_a_passage_is_flagged_with_its_features_and_its_own_words(kind):
    feed = Feed()
    (text,) = feed.passages(kind, 1)
    (verdict,) = feed.send([text])
    assert verdict.flagged
    assert verdict.anomaly.p_value <= 0.005
    assert " ".join(text.split()).startswith(verdict.excerpt)
    styles = [reason for reason in verdict.reasons if reason.code == "style"]
    (vocabulary,) = (reason for reason in verdict.reasons if reason.code == "vocabulary")
    assert styles
    assert all(reason.observed != reason.typical for reason in styles)
    assert all(word in text for word in vocabulary.words)


def test_a_reason_gives_the_value_that_the_text_has():
    feed = Feed()
    words = [word for word in feed.passages("fiction", 1)[0].split() if word.isalpha()][:80]
    (verdict,) = feed.send([" ".join(word + "!" * (n % 2) for n, word in enumerate(words))])
    (reason,) = (reason for reason in verdict.reasons if reason.feature == "exclamations")
    assert (reason.observed, reason.typical) == (0.5, 0.0)


def test_an_unflagged_verdict_has_no_excerpt_and_no_reasons():
    feed = Feed()
    published = [msgspec.to_builtins(verdict) for verdict in feed.send(feed.news(20)) if not verdict.flagged]
    assert published
    assert all("excerpt" not in verdict and verdict["reasons"] == [] for verdict in published)


def test_a_flagged_article_is_not_learned():
    feed = Feed()
    texts, planted = interleaved(feed.news(600), feed.passages("fiction", 5))
    assert flag_rate(feed.send(texts)[planted]) == 1


@pytest.mark.parametrize("metric", METRICS)
def test_each_metric_can_decide_and_keeps_the_budget(metric):
    feed = Feed(metric=metric, false_alarm_rate=0.02)
    verdicts = feed.send(feed.news(3000))
    # The sample is more uniform than any real source, and the paper's distances then keep well inside the budget.
    assert (0.007 if metric == "combined" else 0.002) <= flag_rate(verdicts) <= 0.04
    for verdict in verdicts:
        by_score = any(reason.code in ("style", "vocabulary") for reason in verdict.reasons)
        assert by_score == (verdict.anomaly.p_value <= 0.02 * SCORE_SHARE)
    texts, planted = interleaved(feed.news(400), feed.passages("sermon", 10))
    assert flag_rate(feed.send(texts)[planted]) >= (0.3 if metric == "cosine" else 0.9)


def test_a_source_can_have_its_own_budget():
    feed = Feed(false_alarm_rate=0.001, false_alarm_rates={"example.com": 0.1})
    assert 0.05 < flag_rate(feed.send(feed.news(1000))) < 0.2


@pytest.mark.parametrize(
    "wrong", [{"false_alarm_rate": 0}, {"false_alarm_rate": math.nan}, {"window": 8}, {"metric": "x"}]
)
def test_a_policy_out_of_range_is_refused_by_name(wrong):
    with pytest.raises(RasidError, match=next(iter(wrong))):
        Policy(**wrong)


def test_a_constant_feature_is_normal_and_every_number_is_finite():
    feed = Feed(warm=0)
    texts = [" ".join(word for word in text.split() if word.isalpha()) + "." for text in feed.news(520)]
    verdicts = feed.send([*texts, texts[0] + " ١٢٣ ؟"])
    assert flag_rate(verdicts[500:520]) <= 0.05
    assert all(math.isfinite(value) for each in verdicts[50:] for value in msgspec.structs.astuple(each.anomaly))


@pytest.mark.parametrize(("accepted", "other"), [("fiction", "legal"), ("sermon", "fiction"), ("legal", "verse")])
def test_after_accept_a_kind_passes_for_good_and_other_kinds_do_not(accepted, other):
    feed = Feed()
    texts, planted = interleaved(feed.news(300), feed.passages(accepted, 6))
    assert flag_rate(feed.send(texts)[planted]) == 1
    feed.engine.correct(Correction("accept", "example.com"))
    assert feed.health.held == 0
    feed.send(feed.news(2000))
    for kind, low, high in ((accepted, 0, 0.1), (other, 0.9, 1)):
        texts, planted = interleaved(feed.news(600), feed.passages(kind, 20))
        assert low <= flag_rate(feed.send(texts)[planted]) <= high


def test_accepting_one_article_leaves_the_others_held():
    feed = Feed()
    story, law = feed.send(feed.passages("fiction", 1) + feed.passages("legal", 1))
    held = feed.health.held
    feed.engine.correct(Correction("accept", "example.com", "no such id"))
    assert feed.health.held == held
    feed.engine.correct(Correction("accept", "example.com", law.id))
    assert feed.health.held == held - 1
    assert [verdict.flagged for verdict in feed.send(feed.passages("fiction", 1) + feed.passages("legal", 1))] == [
        story.flagged,
        False,
    ]


def test_reset_forgets_a_source_and_closes_its_incident():
    feed = Feed(warm=60)
    feed.send([""] * 10)
    feed.incidents += feed.engine.correct(Correction("reset", "example.com"))
    assert feed.events == ["empty", "reset"]
    assert feed.send(feed.news(1))[0].status == "warming"


def test_a_correction_for_an_unknown_source_does_nothing():
    engine = Feed(warm=0).engine
    assert engine.correct(Correction("accept", "nobody")) == engine.correct(Correction("reset", "nobody")) == []
    assert not engine.judge.sources()
