"""A source over time: templates, foreign text among its articles, sections, shifts and seasons."""

from random import Random

import pytest
from msgspec.structs import replace

from rasid import Correction
from rasid.baseline.window import TEMPLATE
from rasid.checks.context import Context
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
def test_adverts_that_creep_in_are_flagged_throughout_and_are_one_incident(campaign):
    feed, rng = Feed(), Random(1)
    planted = [rng.random() < 0.02 + 0.28 * min(n / 600, 1) for n in range(1000)]
    verdicts = feed.send([advert(rng, campaign) if odd else feed.news(1)[0] for odd in planted])
    assert flag_rate([verdict for verdict, odd in zip(verdicts, planted, strict=True) if odd]) >= 0.98
    assert [event.event for event in feed.incidents] == ["opened"]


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


def test_a_template_that_got_through_at_first_is_unlearned():
    feed, rng = Feed(false_alarm_rate=1e-6), Random(5)
    adverts = feed.articles([advert(rng, "betting") for _ in range(6)])
    verdicts = [feed.send_articles([*feed.articles(feed.news(150)), each])[-1] for each in adverts[:1]]
    verdicts += [feed.send_articles([*feed.articles(feed.news(30)), each])[-1] for each in adverts[1:]]
    (context,) = (each for each in feed.engine.judge._registry.get("example.com").checks if isinstance(each, Context))
    window, first = context.baseline.window, feed.engine.measurer.measure(adverts)[0].fingerprints.body
    assert not verdicts[0].flagged
    assert window.roles[window.bodies == first].tolist() == [TEMPLATE]
