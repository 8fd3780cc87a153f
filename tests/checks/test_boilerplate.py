"""What recurs across a source's articles is left out, and quoted when it is new."""

import unicodedata

import pytest
from msgspec.structs import replace

from tests.support.sites import ADVERT, FOOTER, Site, codes, teaser


def footed(page):
    return {"text": f"{page.text}\n{FOOTER}"}


def cleaned(site, pages, fault):
    """The clean texts of some pages that have a fault, by id."""
    outputs = site.engine.run([replace(page, **fault(page)) for page in pages])
    site.incidents += outputs.incidents
    return {each.id: each.text for each in outputs.clean}


def in_the_middle(page, addition, joint):
    at = page.text.index(joint) if joint in page.text else len(page.text) - 1
    return {"text": f"{page.text[: at + 1]}{joint[1]}{addition}{page.text[at + 1 :]}"}


LAYOUTS = {
    "a footer": footed,
    "a header": lambda page: {"text": f"{FOOTER}\n{page.text}"},
    "on the last line": lambda page: {"text": f"{page.text} {FOOTER}"},
    "between paragraphs": lambda page: in_the_middle(page, ADVERT, ".\n"),
    "between sentences": lambda page: in_the_middle(page, ADVERT, ". "),
    "with a date": lambda page: {"text": f"نشر في {page.published[8:10]} مارس الساعة {page.id[1:]}\n{page.text}"},
    "with an address": lambda page: {"text": f"{page.text}\nرابط مختصر: https://example.com/?p={page.id[1:]}"},
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_the_clean_text_is_the_article_alone(layout):
    site = Site(warm=0, clean=True)
    pages = site.pages(100)
    texts = cleaned(site, pages, layout)
    assert len(texts) > 90
    assert [texts[page.id] for page in pages[10:] if page.id in texts] == [p.text for p in pages[10:] if p.id in texts]
    assert site.events == [], "it was there from the start, so it is not new"


def test_boilerplate_changes_neither_the_score_nor_the_label():
    plain, site = Site(window=64), Site(window=64)
    expected, verdicts = plain.crawl(600)[-20:], site.crawl(600, footed)[-20:]
    assert [verdict.category for verdict in verdicts] == [verdict.category for verdict in expected]
    for verdict, other in zip(verdicts, expected, strict=True):
        assert verdict.anomaly.cityblock == pytest.approx(other.anomaly.cityblock, rel=0.1)


def test_places_in_decomposed_text_are_found():
    site = Site(warm=0, clean=True)
    pages = site.pages(20)
    texts = cleaned(site, pages, lambda page: {"text": unicodedata.normalize("NFD", footed(page)["text"])})
    assert texts[pages[-1].id] == pages[-1].text


def test_a_new_footer_is_quoted_flags_nothing_and_is_adopted():
    site = Site()
    verdicts = site.crawl(10, footed)
    (opened,) = site.incidents
    assert (opened.cause, [reason.quote for reason in opened.reasons]) == ("boilerplate", [FOOTER])
    assert FOOTER[:40] in opened.summary
    assert (verdicts[-1].incident, verdicts[-1].flagged) == (opened.id, False)
    assert site.health.boilerplate == [FOOTER]
    site.crawl(300, footed)
    assert site.events == ["boilerplate", "adopted"]


def test_an_advert_in_one_of_ten_is_one_incident_that_ends_with_it():
    site = Site()
    site.crawl(150, lambda page: in_the_middle(page, ADVERT, ".\n") if page.id.endswith("0") else {})
    site.crawl(250)
    events = [event for event in site.incidents if event.cause == "boilerplate"]
    assert [(event.event, event.reasons[0].quote) for event in events] == [("opened", ADVERT), ("closed", ADVERT)]
    assert events[1].resolution == "recovered"


def test_an_open_incident_does_not_hide_the_next_new_line():
    site = Site()
    site.crawl(20, footed)
    site.crawl(20, lambda page: {"text": f"{page.text}\n{FOOTER}\n{ADVERT}"})
    assert [event.reasons[0].quote for event in site.incidents if event.cause == "boilerplate"] == [FOOTER, ADVERT]


def test_a_paywall_is_truncated_and_its_prompt_is_quoted():
    site = Site()
    verdicts = site.crawl(400, lambda page: {"text": f"{teaser(page)['text']}\n{FOOTER}"})
    assert sorted(site.events) == ["adopted", "boilerplate", "truncated"]
    assert all(verdict.reasons[0].code == "truncated" for verdict in verdicts[20:])


def test_a_short_item_with_a_long_footer_is_an_article():
    site = Site(warm=0)
    long_footer = "\n".join(site.news(1))
    verdicts = site.crawl(60, lambda page: {"text": f"{' '.join(page.text.split()[10:30])}.\n{long_footer}"})
    assert "unusable" not in {verdict.status for verdict in verdicts}


def test_an_article_that_is_only_boilerplate_is_unusable():
    site = Site(warm=0)
    site.crawl(60, footed)
    assert codes(site.crawl(1, lambda page: {"text": FOOTER})) == {"repeated_body"}


@pytest.mark.parametrize("shares", [[0.03] * 4, [0.02, 0.1, 0.2, 0.3]], ids=["steady", "creeping"])
def test_spam_from_a_template_stays_flagged(shares):
    site = Site()
    sentences = [text.split(".")[0] + "." for text in site.news(12, "technology")]
    spam = []

    def spammed(share):
        return lambda page: {"text": " ".join(site.rng.sample(sentences, 7))} if site.rng.random() < share else {}

    for share in shares:
        pages = site.pages(400)
        changes = list(map(spammed(share), pages))
        verdicts = site.send_articles([replace(page, **change) for page, change in zip(pages, changes, strict=True)])
        spam += [verdict for verdict, change in zip(verdicts, changes, strict=True) if change]
    assert all(verdict.flagged for verdict in spam[7:])
    assert site.events == ["repeated_body"] * (shares[-1] > 0.1)


def test_a_rare_line_whose_figure_changes_is_news():
    site = Site(warm=0, clean=True)
    pages = site.pages(400)
    price = "وبلغ سعر غرام الذهب في السوق المحلية {} دينارا."
    texts = cleaned(
        site,
        pages,
        lambda p: {"text": f"{p.text} {price.format(p.id[1:])}"} if p.id[-1] == "0" and int(p.id[1:]) % 20 else {},
    )
    assert sum(price[:20] in text for text in texts.values()) >= 18


def test_the_background_of_a_running_story_stays_in_the_text():
    site = Site(clean=True)
    background = "وكانت سفينة الحاويات قد جنحت في القناة وعطلت الملاحة."
    update = "وتواصل القاطرات تعويم سفينة الحاويات لفتح القناة أمام الملاحة منذ {} ساعة."
    pages = site.pages(200)
    story = {page.id: f"{page.text} {update.format(n)} {background}" for n, page in enumerate(pages) if n % 10 == 0}
    texts = cleaned(site, pages, lambda page: {"text": story.get(page.id, page.text)})
    assert len(story.keys() & texts.keys()) > 10
    assert all(texts[name] == story[name] for name in story.keys() & texts.keys())
    assert "boilerplate" not in site.events


def test_screening_alone_where_a_footer_is_expected_changes_no_output():
    site = Site(warm=0, clean=True)
    with_footer = [replace(page, **footed(page)) for page in site.pages(150)]
    pages = with_footer + with_footer[-5:] + site.pages(30) + [replace(page, text=FOOTER) for page in site.pages(5)]
    outputs, was_framed = [], False
    for start in range(0, len(pages), 20):
        was_framed |= bool(site.engine.judge.framed([pages[0].source]))
        outputs.append(site.engine.run(pages[start : start + 20]))
    fresh = Site(warm=0, clean=True).engine
    whole = fresh.judge.judge(fresh.measurer.measure(pages))
    assert was_framed
    for name in ("verdicts", "incidents", "clean"):
        assert [each for part in outputs for each in getattr(part, name)] == getattr(whole, name)
