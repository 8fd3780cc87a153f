"""An article that repeats itself is flagged, unless that is its source's way."""

from random import Random

import pytest

from rasid.arabic.scan import scan
from rasid.prose.repeats import find_repeats
from tests.support.streams import Feed


def with_lead(text):
    return " ".join(text.split()[:35]) + "\n" + text


def repeated(verdicts):
    return [any(reason.code == "repeated_text" for reason in verdict.reasons) for verdict in verdicts]


def test_a_doubled_article_is_flagged_and_quoted():
    feed = Feed(warm=30)
    (text,) = feed.news(1)
    (verdict,) = feed.send([f"{text}\n{text}"])
    assert verdict.reasons[0].code == "repeated_text"
    assert " ".join(text.split()).startswith(verdict.reasons[0].quote)


def test_a_source_that_has_always_repeated_its_lead_is_flagged_only_for_more():
    feed = Feed(warm=0)
    assert not any(repeated(feed.send([with_lead(text) for text in feed.news(250)])))
    long = max(feed.news(20), key=len)
    assert repeated(feed.send([f"{long}\n{long}"])) == [True]


def test_a_source_that_has_always_doubled_its_articles_is_not_taken_for_normal():
    feed = Feed(warm=0)
    assert all(repeated(feed.send([f"{text}\n{text}" for text in feed.news(100) if len(text.split()) > 130])))


def test_a_lead_that_starts_to_come_twice_is_an_incident_until_it_stops():
    feed = Feed(warm=300)
    assert all(repeated(feed.send([with_lead(text) for text in feed.news(100)]))[8:])
    assert not any(repeated(feed.send(feed.news(200))))
    assert feed.events == ["repeated_text", "recovered"]


def test_sentences_that_differ_in_their_numbers_are_no_repeats():
    line = "وسجل سعر الذهب في السوق المحلية {} جنيها للغرام عند الإغلاق مقابل {} جنيها في اليوم السابق."
    assert find_repeats(scan([" ".join(line.format(10 + n, 50 + n) for n in range(9))])).words.tolist() == [0]


@pytest.mark.parametrize("seed", range(5))
def test_repeats_are_counted_at_any_length_and_in_any_batch(seed):
    rng = Random(seed)
    sizes = [rng.randint(40, 10**power) for power in (2, 3, 4)]
    halves = [" ".join("".join(rng.choices("بتجدرسعفقكلمن", k=6)) for _ in range(size)) for size in sizes]
    texts = [f"{half} {half}" for half in halves]
    together = find_repeats(scan(texts)).words.tolist()
    assert together == [find_repeats(scan([text])).words[0] for text in texts]
    assert together == pytest.approx(sizes, abs=8)
