"""What accepted examples let through, and what they do not."""

from random import Random

import pytest

from rasid import Correction
from rasid.baseline.kinds import NEWS, kind_model
from rasid.baseline.profile import split
from tests.support.adverts import CAMPAIGNS, advert
from tests.support.streams import Feed, flag_rate, interleaved


def sparsely(feed, texts):
    mixed, planted = interleaved(feed.news(30 * len(texts)), texts)
    return feed.send(mixed)[planted]


def test_the_model_tells_news_from_other_writing():
    feed = Feed(warm=0)
    texts = [*feed.news(1), *(feed.passages(kind, 1)[0] for kind in ("fiction", "sermon", "legal"))]
    measured = feed.engine.measurer.measure(feed.articles(texts))
    found = [kind_model().probabilities(*split(each.parts.context.data)) for each in measured]
    assert [each.sum() for each in found] == pytest.approx([1] * 4)
    assert found[0].argmax() == NEWS
    assert len({each.argmax() for each in found}) == 4


def test_an_accepted_template_passes_and_fiction_does_not():
    feed, rng = Feed(), Random(3)
    assert flag_rate(sparsely(feed, [advert(rng, "betting") for _ in range(6)])) == 1
    feed.engine.correct(Correction("accept", "example.com"))
    assert flag_rate(sparsely(feed, [advert(rng, "betting") for _ in range(6)])) == 0
    assert flag_rate(sparsely(feed, feed.passages("fiction", 6))) == 1


def test_accepted_news_of_another_subject_lets_no_advert_through():
    feed, rng = Feed(), Random(4)
    assert flag_rate(sparsely(feed, feed.news(8, "sport"))) >= 0.75
    feed.engine.correct(Correction("accept", "example.com"))
    assert flag_rate(sparsely(feed, feed.news(10, "sport"))) <= 0.1
    assert flag_rate(sparsely(feed, [advert(rng, campaign) for campaign in CAMPAIGNS])) == 1
