"""Taking a decision back, and trying one out."""

import pytest

from tests.support.sites import FOOTER, Site, codes, teaser
from tests.support.streams import flag_rate, interleaved


def troubled():
    """A source with held articles and an open incident."""
    site = Site()
    site.send_articles(interleaved(site.pages(200), site.articles(site.passages("fiction", 5)))[0])
    site.crawl(20, teaser)
    return site


def afterwards(site):
    verdicts = site.crawl(10, teaser) + site.send(site.passages("fiction", 3)) + site.crawl(100)
    return [(v.status, v.flagged, v.anomaly, v.reasons, v.incident is None) for v in verdicts]


@pytest.mark.parametrize("action", ["accept", "reset"])
def test_undo_restores_the_verdicts_that_would_have_come(action):
    site, untouched = troubled(), troubled()
    site.decide(action)
    site.engine.judge.load(site.engine.judge.dump("example.com"))
    assert site.decide("undo").undone == action
    assert afterwards(site) == afterwards(untouched)
    opened, closed, reopened, ended = site.incidents
    assert (opened.id, reopened.id) == (closed.id, ended.id)
    assert (reopened.cause, reopened.id != opened.id) == ("truncated", True)


def test_undo_also_forgets_what_the_decision_let_in():
    site = troubled()
    site.decide("accept")
    assert "truncated" not in codes(site.crawl(300, teaser))
    assert site.decide("undo").undone == "accept"
    assert flag_rate(site.crawl(20, teaser)) == 1
    assert flag_rate(site.crawl(100)) <= 0.03


def test_an_adoption_that_is_undone_is_not_adopted_again():
    site = Site()
    site.desk = "sport"
    site.crawl(700)
    assert site.events == ["shift", "adopted"]
    assert site.decide("undo").undone == "adoption"
    site.crawl(700)
    assert site.events[2:] == ["shift"]
    site.desk = "economy"
    site.crawl(400)
    assert site.events[3:] == ["recovered"]


def test_there_is_one_step_to_undo_and_a_decision_that_did_nothing_is_not_it():
    site = troubled()
    assert site.decide("undo").undone is None
    site.decide("reset")
    site.decide("reset")
    site.decide("accept")
    assert [site.decide("undo").undone for _ in range(2)] == ["reset", None]
    assert site.health.warm


@pytest.mark.parametrize("action", ["accept", "reset", "undo"])
def test_a_dry_run_tells_what_would_happen_and_changes_nothing(action):
    site = troubled()
    if action == "undo":
        site.decide("reset")
    before, events = site.engine.judge.dump("example.com"), len(site.incidents)
    preview = site.decide(action, dry_run=True)
    assert (site.engine.judge.dump("example.com"), len(site.incidents)) == (before, events)
    receipt = site.decide(action)
    preview.correction.dry_run = False
    assert preview == receipt
    assert receipt.closed or receipt.undone
    assert bool(receipt.examples) == (action == "accept")


def footer(page):
    return {"text": f"{page.text}\n{FOOTER}"}


def test_a_boilerplate_incident_that_is_opened_again_goes_on_to_its_end():
    site = Site()
    site.crawl(20, footer)
    site.decide("accept")
    site.crawl(5, footer)
    site.decide("undo")
    site.crawl(300, footer)
    assert site.events == ["boilerplate", "accepted", "boilerplate", "adopted"]


def test_a_boilerplate_incident_from_after_a_reset_still_closes_when_that_is_undone():
    site = Site(warm=60)
    site.decide("reset")
    site.crawl(100)
    site.crawl(20, footer)
    site.decide("undo")
    site.crawl(60)
    assert site.events == ["boilerplate", "recovered"]


def test_the_same_articles_after_a_reset_open_an_incident_with_another_id():
    site = Site(warm=0)
    empty = site.articles([""] * 10)
    for _ in range(3):
        site.send_articles(empty)
        site.decide("reset")
    assert len({event.id for event in site.incidents}) == 3


@pytest.mark.parametrize(("part", "share", "scope"), [("/arts/", 1, "/arts/"), ("", 0.3, None)])
def test_an_incident_closes_when_only_the_accepted_fault_is_left(part, share, scope):
    site = Site(warm=100)

    def as_always(page):
        return {"text": ""} if part in page.url and site.rng.random() < share else {}

    site.crawl(200, as_always)
    site.decide("accept")
    site.crawl(60, lambda page: {"text": ""})
    site.crawl(200, as_always)
    assert site.incidents[0].scope == scope
    assert site.events == ["empty", "accepted", "empty", "recovered"]
