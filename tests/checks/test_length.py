"""Articles that are cut short, for their source."""

import pytest
from msgspec.structs import replace

from tests.support.sites import Site, codes, lead, teaser

AT_ONCE = {
    "a teaser": teaser,
    "a teaser with brackets": lambda page: {"text": teaser(page)["text"][:-1] + " [...]"},
    "the title alone": lambda page: {"text": page.title},
    "a caption": lambda page: {"text": "جانب من المؤتمر الصحفي الذي عقد في العاصمة أمس."},
}


@pytest.mark.parametrize("fault", AT_ONCE.values(), ids=AT_ONCE)
def test_one_article_that_is_plainly_cut_is_flagged_and_not_learned(fault):
    site = Site()
    window = site.health.window
    (verdict,) = site.crawl(1, fault)
    reason = verdict.reasons[0]
    assert (verdict.status, reason.code, site.health.window) == ("scored", "truncated", window)
    assert reason.observed < 40 < 150 < reason.typical


def test_one_lead_is_a_news_brief():
    assert "truncated" not in codes(Site().crawl(1, lead))


@pytest.mark.parametrize("share", [1, 0.3])
@pytest.mark.parametrize("fault", [lead, lambda page: {"text": page.text[: len(page.text) * 3 // 10]}])
def test_cut_bodies_are_one_incident_that_stays_open_until_they_are_mended(fault, share):
    site = Site()
    verdicts = site.crawl(900, lambda page: fault(page) if site.rng.random() < share else {})
    assert site.events == ["truncated"]
    assert sum(verdict.incident == site.incidents[0].id for verdict in verdicts[-300:]) > 0.7 * share * 300
    assert "cut short" in site.incidents[0].summary
    mended = site.crawl(200)
    assert site.events == ["truncated", "recovered"]
    assert sum(verdict.flagged for verdict in mended) <= 3


def test_a_fault_in_one_section_names_it():
    site = Site()
    site.crawl(150, lambda page: lead(page) if "/money/" in page.url else {})
    (opened,) = site.incidents
    assert (opened.cause, opened.scope) == ("truncated", "/money/")
    assert "under /money/" in opened.summary


@pytest.mark.parametrize("form", [lead, teaser])
def test_a_feed_of_teasers_is_not_truncated(form):
    site = Site(warm=0)
    assert "truncated" not in codes(site.crawl(400, form))


def test_a_section_that_was_always_brief_is_not_truncated():
    site = Site(warm=0)
    for _ in range(20):
        site.send_articles(site.pages(28) + [replace(page, **lead(page)) for page in site.pages(1, "video")])
    assert "truncated" not in codes(site.send_articles([replace(p, **lead(p)) for p in site.pages(30, "video")]))
