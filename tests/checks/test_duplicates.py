"""One article, however often and wherever it comes; and one body that is no article."""

from random import Random

import pytest
from msgspec.structs import replace

from rasid import Article, sample
from rasid.intake.reader import Reader
from rasid.records import Position
from tests.support.sites import Site, codes
from tests.support.streams import Feed

NOTICE = "نستخدم ملفات تعريف الارتباط لتحسين تجربتك في هذا الموقع، وبمتابعة التصفح فإنك توافق على ذلك. {}"


def statuses(verdicts):
    return [verdict.status for verdict in verdicts]


def test_the_same_items_on_every_poll_are_duplicates():
    feed = Feed()
    poll = feed.articles(feed.news(49) + feed.passages("fiction", 1))
    assert feed.send_articles(poll)[-1].flagged
    before = feed.health
    again = feed.send_articles(poll * 100)
    assert {(verdict.status, verdict.flagged, verdict.anomaly) for verdict in again} == {("duplicate", False, None)}
    assert all(verdict.duplicate_of == verdict.id for verdict in again)
    assert feed.health == replace(before, records=before.records + 5000)
    assert feed.events == []


def test_an_item_that_stays_in_the_feed_is_never_forgotten():
    feed = Feed(warm=0)
    pinned = feed.articles(feed.news(1))
    seen = [feed.send_articles(pinned + feed.articles(feed.news(300)))[0].status for _ in range(10)]
    assert seen == ["warming"] + ["duplicate"] * 9


def test_copies_at_a_few_addresses_are_duplicates_of_the_first():
    site = Site(warm=0)
    pages = site.pages(700)
    copies = [replace(p, id=f"{p.id}{end}", url=f"{p.url}{end}") for p in pages for end in ("", "/amp", "/مطبوعة")]
    verdicts = site.send_articles(copies)
    assert [verdict.duplicate_of for verdict in verdicts] == [name for p in pages for name in (None, p.id, p.id)]
    assert (site.health.warm, site.events) == (True, [])


@pytest.mark.parametrize("length", [1, 100, 2048])
def test_a_copy_names_the_first_id_whatever_its_length(length):
    site = Site(warm=0)
    for page in site.pages(100):
        first = replace(page, id=f"{page.id}\ud800".ljust(length, "ع"))
        assert site.send_articles([first, replace(page, url=f"{page.url}/amp")])[1].duplicate_of == first.id


def test_a_new_id_on_each_poll_is_a_duplicate_for_ever():
    site = Site()
    (page,) = site.pages(1)
    verdicts = site.send_articles([replace(page, id=f"guid-{n}") for n in range(3000)])
    assert {verdict.duplicate_of for verdict in verdicts[1:]} == {"guid-0"}
    assert site.events == []


def test_one_page_under_dozens_of_addresses_is_a_wall():
    site = Site()
    (wall,), window = site.pages(1), site.health.window
    verdicts = site.crawl(40, lambda page: {"title": wall.title, "text": wall.text})
    assert set(statuses(verdicts[6:])) == {"unusable"}
    assert (site.events, site.health.window) == (["repeated_body"], window)


@pytest.mark.parametrize(
    "lines",
    [["عدد القراءات: 12", "عدد القراءات: 1,340"], ["منذ 3 ساعات", "منذ ساعتين"], ["", "آخر تحديث 4 مارس 10:15"]],
)
@pytest.mark.parametrize("layout", ["{text}\n{line}", "{line}\n{text}"])
def test_a_poll_with_only_a_counter_changed_is_a_duplicate(lines, layout):
    site = Site(warm=60)
    (page,) = site.pages(1)
    polls = [replace(page, text=layout.format(text=page.text, line=line)) for line in lines]
    assert statuses(site.send_articles(polls)) == ["scored", "duplicate"]


def test_an_edit_is_judged_again_and_replaces_the_first_in_the_window():
    site = Site(warm=100)
    (page,), window = site.pages(1), site.health.window
    edits = [replace(page, text=f"{page.text} وبلغ العدد {number}.") for number in (*range(20), 19)]
    assert statuses(site.send_articles(edits)) == ["scored"] * 20 + ["duplicate"]
    assert (site.health.window, site.health.boilerplate, site.events) == (window + 1, [], [])


def test_other_articles_under_one_id_are_no_edits():
    site = Site(warm=0)
    site.crawl(60, lambda page: {"id": "the same"})
    assert site.health.warm


def test_a_table_whose_figures_change_is_no_duplicate():
    table = "\n".join(f"سعر {name} {{}}" for name in ("الدولار", "اليورو", "الريال", "الدرهم", "الدينار", "الذهب"))
    texts = [f"أعلن البنك المركزي أسعار الصرف لهذا اليوم.\n{table.format(*range(n, n + 6))}" for n in range(2)]
    assert "duplicate" not in statuses(Feed(warm=0).send_articles([Article("a", "b", text) for text in texts]))


@pytest.mark.parametrize("lost", ["title", "published"])
def test_an_article_that_is_crawled_again_with_its_field_mended_is_judged_again(lost):
    site = Site()
    pages = site.pages(20)
    broken = [replace(page, **{lost: None}) for page in pages]
    assert site.send_articles(broken)[-1].flagged
    assert statuses(site.send_articles([broken[-1], pages[-1], pages[-1]])) == ["duplicate", "scored", "duplicate"]


def test_an_empty_item_on_every_poll_is_flagged_once_and_is_no_incident():
    feed = Feed(warm=60)
    empty = feed.send_articles(feed.articles([*feed.news(9), ""]) * 50)[9::10]
    assert [(verdict.flagged, verdict.category) for verdict in empty] == [(True, None)] + [(False, None)] * 49
    assert feed.events == []


def test_junk_with_one_title_under_many_ids_is_named_each_time():
    verdicts = Site().crawl(
        5, lambda page: {"title": "Just a moment", "text": "We are checking that you are a person."}
    )
    assert (set(statuses(verdicts)), codes(verdicts)) == ({"unusable"}, {"not_arabic"})


@pytest.mark.parametrize(
    "endings",
    [
        ["", "", "", ""],
        ["آخر تحديث: 3 مارس 2025 10:15", "آخر تحديث: 4 أبريل 2025 11:20", "آخر تحديث: 5 مايو 2025 9:01"] * 2,
        [f"رقم الطلب {Random(n).getrandbits(96):x}-{n}f3a-77b1-9c0d-5e5e" for n in range(4)],
    ],
    ids=["unchanged", "dated", "with an id"],
)
@pytest.mark.parametrize("between", [2, 29])
def test_a_notice_under_many_ids_is_junk_from_the_third_and_the_first_two_are_unlearned(endings, between):
    feed, spared = Feed(warm=0), Feed(warm=0)
    news = [feed.news(between) for _ in endings]
    texts = [text for ending, others in zip(endings, news, strict=True) for text in (NOTICE.format(ending), *others)]
    notices = feed.send(texts)[:: between + 1]
    spared.send([text for others in news for text in others])
    assert statuses(notices[:2]) == ["warming"] * 2
    assert (codes(notices[2:]), set(statuses(notices[2:]))) == ({"repeated_body"}, {"unusable"})
    assert feed.health.window == pytest.approx(spared.health.window, abs=between // 20)


def test_a_storm_of_cookie_pages_is_one_incident_and_leaves_the_baseline_untouched():
    feed, spared = Feed(), Feed()
    news, _ = feed.news(200), spared.news(200)
    pages = feed.articles([sample.junk(feed.rng, "cookies") for _ in range(5000)])
    feed.send_articles([replace(page, input=Position("articles", 0, n)) for n, page in enumerate(pages)])
    assert feed.health.incident == "repeated_body"
    after, expected = feed.send(news), spared.send(news)
    opened, closed = (event for event in feed.incidents if event.cause == "repeated_body")
    assert (closed.id, closed.resolution, closed.flagged) == (opened.id, "recovered", 4998)
    assert (opened.input.offset, len(opened.examples)) == (2, 3)
    assert [each.anomaly.cityblock for each in after] == pytest.approx(
        [each.anomaly.cityblock for each in expected], rel=0.02
    )


def test_a_daily_bulletin_is_not_a_repeated_body():
    feed = Feed(warm=0)
    rates = "سجل الدولار {} جنيها، وبلغ اليورو {}، والريال {}، والدرهم {}، والدينار {}، في حين وصل الذهب إلى {}."
    assert set(statuses(feed.send([rates.format(*feed.rng.sample(range(10, 999), 6)) for _ in range(20)]))) == {
        "warming"
    }


@pytest.mark.parametrize(
    "fault",
    [
        lambda page: {"id": f"hash of {page.id}", "url": None},
        lambda page: {"id": "https://example.com/", "url": "https://example.com/"},
        lambda page: {"text": f"{page.text}\n<script>var page = 1;</script>"},
    ],
    ids=["no url", "one url", "script"],
)
def test_a_mended_article_with_the_same_content_reaches_the_clean_stream_once(fault):
    site = Site(warm=100, clean=True)
    pages = site.pages(20)
    broken = [replace(page, **fault(page)) for page in pages]
    assert site.send_articles(broken)[-1].flagged
    outputs = site.engine.run([broken[-1], pages[-1], pages[-1]])
    assert statuses(outputs.verdicts) == ["duplicate", "scored", "duplicate"]
    assert [article.text for article in outputs.clean] == [pages[-1].text]


def test_a_copy_that_has_the_same_flaw_is_a_duplicate():
    site = Site(warm=100)
    pages = [replace(page, published=None) for page in site.pages(20)]
    assert site.send_articles(pages)[-1].flagged
    assert statuses(site.send_articles([replace(pages[-1], id="amp", url=f"{pages[-1].url}/amp")])) == ["duplicate"]


def test_empty_records_without_an_id_or_a_url_open_an_incident():
    feed = Feed(warm=60)
    verdicts = feed.send_articles([Reader().read({"source": "example.com", "text": ""})] * 10)
    assert (set(statuses(verdicts)), feed.events) == ({"unusable"}, ["empty"])
