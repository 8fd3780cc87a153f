"""A source over time."""

import pytest
from msgspec.structs import replace

from rasid import Article, Correction, sample
from rasid.records import Position
from tests.support.streams import Feed, flag_rate, interleaved


def cut(texts):
    return [text[: len(text) * 3 // 10] for text in texts]


def test_the_same_items_on_every_poll_are_duplicates():
    feed = Feed()
    poll = feed.articles(feed.news(49) + feed.passages("fiction", 1))
    assert feed.send_articles(poll)[-1].flagged
    before = feed.health
    again = feed.send_articles(poll * 100)
    assert {(verdict.status, verdict.flagged, verdict.anomaly) for verdict in again} == {("duplicate", False, None)}
    assert feed.health == replace(before, records=before.records + 5000)
    assert feed.events == []


def test_an_item_that_stays_in_the_feed_is_never_forgotten():
    feed = Feed(warm=0)
    pinned = feed.articles(feed.news(1))
    statuses = [feed.send_articles(pinned + feed.articles(feed.news(300)))[0].status for _ in range(10)]
    assert statuses == ["warming"] + ["duplicate"] * 9


def test_a_known_id_with_edited_text_is_a_new_article():
    feed = Feed()
    (text,) = feed.news(1)
    edits = [Article("a", "example.com", f"{text} وبلغ العدد {number}.") for number in (5, 6, 7, 7)]
    assert [verdict.status for verdict in feed.send_articles(edits)] == ["scored"] * 3 + ["duplicate"]


def test_a_storm_of_cookie_pages_is_one_incident_and_leaves_the_baseline_untouched():
    feed, spared = Feed(), Feed()
    news, _ = feed.news(200), spared.news(200)
    pages = feed.articles([sample.junk(feed.rng, "cookies") for _ in range(5000)])
    pages = [replace(page, input=Position("articles", 0, n)) for n, page in enumerate(pages)]
    feed.send_articles(pages[:10])
    assert feed.events == ["repeated_body"]
    assert feed.health.incident == "repeated_body"
    feed.send_articles(pages[10:])
    after, expected = feed.send(news), spared.send(news)
    opened, closed = feed.incidents
    assert (closed.id, closed.resolution, closed.flagged) == (opened.id, "recovered", 4998)
    assert (opened.input.offset, len(opened.examples)) == (2, 3)
    for one, other in zip(after, expected, strict=True):
        assert (one.anomaly.score, one.anomaly.cityblock) == (other.anomaly.score, other.anomaly.cityblock)


def test_an_extractor_that_fails_on_some_pages_is_one_incident():
    feed = Feed()
    feed.send([text if feed.rng.random() < 0.8 else "" for text in feed.news(2000)] + feed.news(150))
    assert feed.events == ["empty", "recovered"]


def test_a_stray_empty_item_on_every_poll_is_no_incident():
    feed = Feed()
    feed.send_articles(feed.articles([*feed.news(49), ""]) * 50)
    assert feed.events == []


def test_cut_bodies_are_one_shift_that_names_length():
    feed = Feed()
    feed.send(cut(feed.news(100)))
    assert feed.events == ["shift"]
    (length,) = (reason for reason in feed.incidents[0].reasons if reason.feature == "length")
    assert length.observed < length.typical
    assert feed.health.drift["length"] < -1
    feed.send(feed.news(200))
    assert feed.events == ["shift", "recovered"]


def test_one_in_four_being_fiction_is_one_incident_and_stays_flagged():
    feed = Feed()
    texts, planted = interleaved(feed.news(900), feed.passages("fiction", 300))
    verdicts = feed.send(texts[:100])
    assert feed.events in (["style"], ["vocabulary"])
    verdicts += feed.send(texts[100:])
    assert len(feed.events) == 1
    assert flag_rate(verdicts[planted][-50:]) >= 0.8
    assert flag_rate(verdicts[-800::4]) <= 0.02


def test_a_lasting_change_is_adopted_and_false_alarms_return_to_budget():
    feed = Feed()
    verdicts = feed.send(feed.news(3000, "sport"))
    assert feed.events == ["shift", "adopted"]
    assert flag_rate(verdicts[400:]) <= 0.01


def test_junk_is_never_adopted():
    feed = Feed()
    verdicts = feed.send([text.encode().decode("cp1256") for text in feed.news(1500)])
    assert feed.events == ["garbled"]
    assert flag_rate(verdicts) == 1


@pytest.mark.parametrize("articles", [30, 150])
def test_accept_ends_a_change_at_once(articles):
    feed = Feed()
    feed.send(feed.news(articles, "sport"))
    feed.incidents += feed.engine.correct(Correction("accept", "example.com"))
    verdicts = feed.send(feed.news(1000, "sport"))
    assert feed.events == ["shift", "accepted"]
    assert flag_rate(verdicts) <= 0.02


def test_a_source_that_breaks_while_it_has_changed_has_both_incidents():
    feed = Feed()
    feed.send(feed.news(50, "sport") + [""] * 10)
    assert feed.events == ["shift", "empty"]
    assert feed.health.incident == "empty"


def test_rhythm_follows_new_articles_and_not_duplicates():
    feed, hour = Feed(warm=0), 3_600_000
    times = [day * 24 * hour + at * hour for day in range(20) if day != 15 for at in range(8, 18)]
    articles = [replace(each, timestamp=at) for each, at in zip(feed.articles(feed.news(190)), times, strict=True)]
    feed.send_articles(articles[:5])
    assert feed.health.usual_pause is None
    feed.send_articles([*articles[5:], replace(articles[-1], timestamp=times[-1] + 99 * hour)])
    assert (feed.health.last_article, feed.health.usual_pause) == (times[-1] / 1000, 15 * 3600)
