"""A source over time: templates, foreign text among its articles, sections, shifts and seasons."""

from random import Random

import numpy as np
import pytest
from msgspec.structs import replace

from rasid import Correction, Policy
from rasid.baseline.baseline import FULLY, Baseline
from rasid.baseline.profile import STYLE
from rasid.baseline.window import TEMPLATE, WAITING
from rasid.baseline.workspace import new_workspace
from rasid.checks.context import Context
from rasid.records import Category
from tests.support.adverts import CAMPAIGNS, advert
from tests.support.streams import Feed, flag_rate, interleaved


def events(feed):
    """Those of the context score. The sample's passages have few sentences, which soon count as boilerplate."""
    own = [event for event in feed.incidents if event.cause in Context.causes]
    return [event.cause if event.event == "opened" else event.resolution for event in own]


def test_a_lasting_change_is_adopted_and_false_alarms_return_to_budget():
    feed = Feed()
    verdicts = feed.send(feed.news(1200, "sport"))
    assert events(feed) == ["shift", "adopted"]
    assert flag_rate(verdicts[300:]) <= 0.01
    assert {verdict.incident for verdict in verdicts[60:250]} == {feed.incidents[0].id}


@pytest.mark.parametrize("away", [120, 1500])
def test_a_source_that_goes_back_gives_no_flood_and_no_second_incident(away):
    feed = Feed()
    feed.send(feed.news(away, "sport"))
    verdicts = feed.send(feed.news(800))
    assert events(feed) == ["shift", "adopted" if away > 300 else "recovered"]
    assert sum(verdict.flagged for verdict in verdicts[:100]) <= 5
    assert flag_rate(verdicts[100:]) <= 0.015


def test_a_season_that_comes_again_is_known():
    feed = Feed()
    feed.send(feed.news(400, "culture") + feed.news(2500))
    verdicts = feed.send(feed.news(400, "culture"))
    assert events(feed) == ["shift", "adopted"]
    assert flag_rate(verdicts) <= 0.015


def test_a_shift_names_only_the_feature_that_moved():
    feed = Feed()
    feed.send([text.replace("،", ",") for text in feed.news(100)])
    assert events(feed) == ["shift"]
    moved = {reason.feature: reason.observed > reason.typical for reason in feed.incidents[0].reasons if reason.feature}
    assert moved == {"commas": False, "latin_commas": True}


@pytest.mark.parametrize("articles", [70, 150])
def test_accept_ends_a_shift_at_once(articles):
    feed = Feed()
    feed.send(feed.news(articles, "sport"))
    feed.incidents += feed.engine.correct(Correction("accept", "example.com"))
    verdicts = feed.send(feed.news(800, "sport"))
    assert events(feed) == ["shift", "accepted"]
    assert flag_rate(verdicts) <= 0.02


def test_one_in_four_being_fiction_is_one_incident_and_is_never_adopted():
    feed = Feed()
    texts, planted = interleaved(feed.news(900), feed.passages("fiction", 300))
    verdicts = feed.send(texts)
    assert events(feed)[0] in ("style", "vocabulary")
    assert events(feed)[1:] in ([], ["recovered"])  # the latter once the fiction's sentences have all been seen
    assert flag_rate(verdicts[planted][-50:]) >= 0.9
    assert flag_rate(verdicts[-800::4]) <= 0.02


@pytest.mark.parametrize("campaign", CAMPAIGNS)
def test_adverts_that_creep_in_are_flagged_throughout_and_open_an_incident(campaign):
    feed, rng = Feed(), Random(1)
    planted = [rng.random() < 0.02 + 0.28 * min(n / 600, 1) for n in range(1000)]
    verdicts = feed.send([advert(rng, campaign) if odd else feed.news(1)[0] for odd in planted])
    assert flag_rate([verdict for verdict, odd in zip(verdicts, planted, strict=True) if odd]) >= 0.98
    assert {event.event for event in feed.incidents} == {"opened"}
    assert len(events(feed)) <= 1  # The adverts are short, so `truncated` may open too.


def test_a_source_that_sends_nothing_but_adverts_is_never_adopted():
    feed, rng = Feed(), Random(2)
    verdicts = feed.send([advert(rng, "betting") for _ in range(600)])
    assert "adopted" not in events(feed)
    assert flag_rate(verdicts) >= 0.98


def test_an_article_that_is_edited_again_and_again_is_no_shift():
    feed = Feed()
    (blog,) = feed.articles(feed.news(1, "sport"))
    feed.send_articles([replace(blog, text=f"{blog.text} {extra}") for extra in feed.news(60, "sport")])
    assert events(feed) == []


def test_the_adverts_that_got_through_are_unlearned_once_their_template_is_known():
    rng, baseline, roles = np.random.default_rng(0), Baseline(Policy(), 0.005, new_workspace()), []
    for body in range(1, 400):
        is_advert = body >= 300 and body % 30 == 0
        terms = np.arange(990, 1090) if is_advert else rng.choice(1000, 100, replace=False)
        profile = rng.random(STYLE, np.float32).tobytes() + terms.astype(np.uint16).tobytes()
        baseline.learn(profile, body, baseline.assess(profile, Category("", 0.0)), False, FULLY)
        roles += baseline.window.roles[baseline.window.bodies == 300].tolist()
    assert (roles[0], roles[-1]) == (WAITING, TEMPLATE)
