"""The one mechanism behind all incidents: opening, scope, closing, and an operator's accept."""

import pytest
from msgspec.structs import replace

from rasid.incidents.scope import prefixes_of
from tests.support.sites import Site, codes, teaser
from tests.support.streams import Feed, flag_rate


def garbled(page):
    return {"text": page.text.encode().decode("cp1256")}


def with_empty_videos(site, how_many, fault=lambda page: {}):
    pages = [
        replace(*site.pages(1, "video/clips"), text="") if site.rng.random() < 0.3 else replace(page, **fault(page))
        for page in site.pages(how_many)
    ]
    return site.send_articles(pages)


def test_an_extractor_that_fails_on_some_pages_is_one_incident():
    feed = Feed()
    feed.send([text if feed.rng.random() < 0.8 else "" for text in feed.news(2000)] + feed.news(150))
    assert feed.events == ["empty", "recovered"]


def test_junk_is_never_adopted():
    site = Site()
    verdicts = site.crawl(1500, garbled)
    assert (site.events, flag_rate(verdicts)) == (["garbled"], 1)


def test_verdicts_cite_their_incident_from_the_opening_record_on():
    site = Site()
    verdicts = site.crawl(8, garbled) + site.crawl(1)
    (opened,) = site.incidents
    assert [verdict.incident for verdict in verdicts] == [None] * 5 + [opened.id] * 3 + [None]
    assert opened.summary == "6 of 6 recent articles have garbled text."


def test_each_cause_has_its_own_incident_and_another_fault_is_no_recovery():
    site = Site()
    site.crawl(10, teaser)
    site.crawl(10, lambda page: {"text": ""})
    site.crawl(100, garbled)
    assert [each.cause for each in site.health.incidents] == ["truncated", "empty", "garbled"] == site.events
    site.crawl(250)
    assert site.events[3:] == ["recovered"] * 3


def test_a_part_of_a_site_can_be_accepted_as_it_is_and_the_next_fault_still_opens():
    site = Site(warm=0)
    with_empty_videos(site, 200)
    (opened,) = site.incidents
    assert (opened.cause, opened.scope) == ("empty", "/video/")
    assert site.decide("accept", incident=opened.id).closed == [opened.id]
    assert {verdict.incident for verdict in with_empty_videos(site, 500)} == {None}
    with_empty_videos(site, 30, garbled)
    with_empty_videos(site, 30, lambda page: {"text": ""})
    assert site.events == ["empty", "accepted", "garbled", "empty"]


def test_an_open_incident_in_one_part_does_not_hide_the_same_fault_in_the_rest():
    site = Site(warm=0)
    with_empty_videos(site, 200)
    with_empty_videos(site, 30, lambda page: {"text": ""})
    assert [(event.cause, event.scope) for event in site.incidents] == [("empty", "/video/"), ("empty", None)]


def test_a_share_that_was_accepted_opens_again_when_it_grows():
    site = Site()

    def sometimes_empty(page):
        return {"text": ""} if site.rng.random() < 0.3 else {}

    site.crawl(200, sometimes_empty)
    site.decide("accept")
    site.crawl(1000, sometimes_empty)
    assert site.events == ["empty", "accepted"]
    site.crawl(30, lambda page: {"text": ""})
    assert site.events[2:] == ["empty"]


def test_accepted_damage_is_no_longer_flagged():
    site = Site()
    site.crawl(50, teaser)
    site.decide("accept", incident=site.incidents[0].id)
    assert "truncated" not in codes(site.crawl(1000, teaser))
    assert site.events[:2] == ["truncated", "accepted"]
    assert "truncated" not in site.events[2:]


@pytest.mark.parametrize(
    ("url", "prefixes"),
    [
        ("https://example.com/news/sport/2025/3/match", ["/news/", "/news/sport/"]),
        ("https://example.com/a/b/c/d/e", ["/a/", "/a/b/", "/a/b/c/"]),
        ("https://example.com/the-slug/", []),
        ("https://example.com/?next=/a/b", []),
        ("no address", []),
        (None, []),
    ],
)
def test_a_scope_is_made_of_folders(url, prefixes):
    assert prefixes_of(url) == prefixes


def test_a_fault_in_three_parts_of_a_site_names_each():
    site, parts = Site(warm=0), ["video"] * 4 + ["reports"] * 3 + ["newscast"] * 2 + ["news"] * 21
    pages = [page for _ in range(600) for page in site.pages(1, site.rng.choice(parts))]
    site.send_articles([page if "/news/" in page.url else replace(page, text="") for page in pages])
    assert {event.scope for event in site.incidents} >= {"/video/", "/reports/"}
    assert None not in {event.scope for event in site.incidents}
