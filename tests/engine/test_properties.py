"""Random faults and decisions: what must hold in any order of them."""

from datetime import date
from random import Random

import pytest
from msgspec.structs import replace

from rasid import Correction, Engine, Policy, sample
from tests.support.sites import ADVERT, FOOTER, SECTIONS, Site, lead, teaser

SOURCE = "example.com"
FAULTS = (
    lead,
    teaser,
    lambda page: {"text": ""},
    lambda page: {"text": page.text.encode().decode("latin-1")},
    lambda page: {"text": ADVERT, "title": None},
    lambda page: {"text": f"{page.text}\n{FOOTER}"},
    lambda page: {"text": f"{ADVERT}\n{page.text}"},
    lambda page: {"text": f"<div class='body'><p>{page.text}</p></div>"},
    lambda page: {"text": f"{page.text}\n{page.text}"},
    lambda page: {"text": sample.passage(Random(page.id), "fiction", 150)},
    lambda page: dict(zip(("title", "text"), sample.story(Random(page.id), "sport"), strict=True)),
    lambda page: {"title": "الصفحة الرئيسية للموقع"},
    lambda page: {"title": None, "url": None},
    lambda page: {"published": {"day": [1, 2.5, None]}},
    lambda page: {"id": "one id", "url": "https://example.com/"},
)


def history(seed, steps=14):
    """Stretches of faults, in all of a site or a part, with polls and decisions among them. It ends in good health."""
    rng, site = Random(seed), Site(warm=0, seed=seed)
    items = site.pages(rng.choice((0, 30, 150)))
    for _ in range(steps):
        fault, share, section = rng.choice(FAULTS), rng.choice((0.3, 1, 1)), rng.choice(("", "", *SECTIONS[:2]))
        pages = site.pages(rng.choice((12, 40, 40, 100, 330)))
        broken = [replace(p, **fault(p)) if section in p.url and rng.random() < share else p for p in pages]
        items += broken + rng.choice(([], [], broken[-20:], pages[-20:]))
        for _ in range(rng.choice((0, 1, 1, 2))):
            action = rng.choice(("accept", "accept", "undo", "undo", "reset"))
            items += [Correction(action, SOURCE, dry_run=rng.random() < 0.1), *site.pages(rng.choice((0, 3, 60)))]
    return items + site.pages(700)


def check_history(seed):
    policy, rng = Policy(clean=True), Random(seed)
    engine, items = Engine(policy), history(seed)
    measured = iter(engine.measurer.measure([item for item in items if not isinstance(item, Correction)]))
    items = [item if isinstance(item, Correction) else next(measured) for item in items]
    whole = engine.judge.judge(items)

    parts, judge, at = [], Engine(policy).judge, 0
    while at < len(items):
        size = rng.choice((1, 7, 60, 300))
        parts.append(judge.judge(items[at : at + size]))
        at, state, judge = at + size, judge.dump(SOURCE), Engine(policy, engine.measurer.model).judge
        judge.load(state)
    for name in ("verdicts", "incidents", "clean", "receipts"):
        assert [each for part in parts for each in getattr(part, name)] == getattr(whole, name)

    events = {}
    for event in whole.incidents:
        events.setdefault(event.id, []).append(event)
    for opened, *later in events.values():
        assert [event.event for event in (opened, *later)] == ["opened", "closed"], opened.summary
    assert {verdict.incident for verdict in whole.verdicts} <= {None, *events}
    assert not engine.judge.health(SOURCE).incidents


@pytest.mark.parametrize("seed", (0, 1, 6, 13))
def test_each_incident_opens_and_closes_once_and_restarts_change_nothing(seed):
    check_history(seed)


@pytest.mark.parametrize("fields", [{"title": "خبر \ud800"}, {"id": "\udcff"}, {"published": date(2025, 3, 1)}])
def test_state_can_be_stored_whatever_an_article_that_was_made_in_python_holds(fields):
    site = Site(warm=60)
    site.crawl(8, lambda page: fields | teaser(page))
    judge = Engine().judge
    judge.load(site.engine.judge.dump(SOURCE))
    assert judge.health(SOURCE) == site.health
    assert site.decide("accept").closed
