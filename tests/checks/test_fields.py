"""Titles, dates and URLs that go missing or stay the same."""

import pytest

from tests.support.sites import Site, codes

STUCK = {"title": "آخر الأخبار الاقتصادية", "published": "2025-01-01T08:30:00", "url": "https://example.com/"}


@pytest.mark.parametrize("field", STUCK)
@pytest.mark.parametrize("code", ["missing_field", "stuck_field"])
def test_a_field_that_breaks_is_named_until_it_is_mended(code, field):
    site = Site()
    value = STUCK[field] if code == "stuck_field" else None
    verdicts = site.crawl(700, lambda page: {field: value})
    (opened,) = (event for event in site.incidents if event.cause == code)
    assert [(reason.field, reason.quote) for reason in opened.reasons] == [(field, value)]
    assert code not in codes(verdicts[:3]), "only an incident makes it a flag"
    assert all(verdict.incident == opened.id and verdict.reasons[0].field == field for verdict in verdicts[40:])
    assert code not in codes(site.crawl(60))
    assert [event.resolution for event in site.incidents if event.id == opened.id][1:] == ["recovered"]


def test_a_lost_title_does_not_hide_a_lost_date():
    site = Site()
    site.crawl(20, lambda page: {"title": None})
    site.crawl(20, lambda page: {"title": None, "published": None})
    assert [event.summary.split(" have ")[1] for event in site.incidents] == ["no title.", "no date."]


def test_two_fields_that_go_together_have_two_ids():
    site = Site()
    site.crawl(20, lambda page: {"title": None, "published": None})
    assert len({event.id for event in site.incidents}) == 2


def test_a_field_that_was_never_given_is_not_missing():
    site = Site(warm=0)
    site.crawl(400, lambda page: {"published": None, "title": page.title if site.rng.random() < 0.7 else None})
    assert site.events == []


def test_a_daily_date_is_stuck_only_after_far_more_than_a_day():
    site = Site(warm=0)
    for day in range(1, 13):
        site.crawl(site.rng.randint(40, 90), lambda page, day=day: {"published": f"2025-03-{day:02}"})
    assert site.events == []
    site.crawl(300, lambda page: {"published": "2025-03-12"})
    assert site.events == ["stuck_field"]
