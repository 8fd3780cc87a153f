"""What is not an article is unusable from a source's first record on, and what only looks odd is not."""

import re
from random import Random

import pytest

from rasid import Article, Engine, sample
from tests.support.streams import Feed

TEXT = sample.article(Random(1), "economy", words=150)
LINKS = "الرئيسية,أخبار محلية,اقتصاد,رياضة,ثقافة وفنون,صحة,تقنية,فيديو,صور,الأكثر قراءة,اتصل بنا"
LINKS += ",سياسة الخصوصية,خريطة الموقع"
NOTICE = "نستخدم ملفات تعريف الارتباط لتحسين تجربتك في هذا الموقع، وبمتابعة التصفح فإنك توافق على ذلك. {}"

JUNK = {
    "utf-8 as latin-1": ("garbled", TEXT.encode().decode("latin-1")),
    "utf-8 as cp1252": ("garbled", TEXT.encode().decode("cp1252", "replace")),
    "utf-8 as cp1256": ("garbled", TEXT.encode().decode("cp1256")),
    "cp1256 as latin-1": ("garbled", TEXT.encode("cp1256", "ignore").decode("latin-1")),
    "cp1256 as utf-8": ("garbled", TEXT.encode("cp1256", "ignore").decode(errors="replace")),
    "question marks": ("garbled", TEXT.encode("ascii", "replace").decode()),
    "replacement characters": ("garbled", re.sub("[ء-ي]", "\ufffd", TEXT)),
    "a short line as cp1256": ("garbled", "ارتفعت أسعار النفط اليوم".encode().decode("cp1256")),
    "robot check": ("not_arabic", "Please confirm that you are a person. This check takes a few seconds."),
    "french": ("not_arabic", "Le marché a progressé après l'été, à la faveur des résultats déjà publiés."),
    "persian": ("not_arabic", "قیمت نان در این شهر از ماه گذشته بالا رفته است و مردم برای خرید آن در صف هستند."),
    "urdu": ("not_arabic", "شہر میں آج صبح سے بارش ہو رہی ہے اور لوگوں کو دفتر جانے میں مشکل کا سامنا ہے۔"),
    "menu in lines": ("not_prose", LINKS.replace(",", "\n")),
    "menu with bars": ("not_prose", LINKS.replace(",", " | ")),
    "menu run together": ("not_prose", LINKS.replace(",", " ") + " دخول تسجيل"),
    "script": ("not_prose", "var page = {id: 7, ads: []}; if (page.id > 0) { load(page); } window.ready = true;"),
    "markup": ("not_prose", '<div class="item"><a href="/news">أخبار اليوم</a></div><p>اقرأ المزيد</p>' * 2),
    "one sentence again and again": ("not_prose", "عذرا، الصفحة التي تبحث عنها غير متاحة في الوقت الحالي. " * 12),
    "digits": ("not_prose", "404 500 2024"),
    "nothing": ("empty", ""),
    "white space": ("empty", " \r\n\t\u00a0\u200f\ufeff"),
    "dots": ("empty", "..."),
}
ORDINARY = {
    "wire item": "عاجل: البنك المركزي يرفع سعر الفائدة",
    "results": "نتائج الجولة:\n"
    + "\n".join(f"فريق {name} {n} - {n % 3} فريق الساحل" for n, name in enumerate(LINKS.split(","))),
    "vowelled": "قَالَ الْخَطِيبُ: الصَّبْرُ مِفْتَاحُ الْفَرَجِ، وَمَنْ جَدَّ وَجَدَ، وَمَنْ زَرَعَ حَصَدَ.",
    "english names": "أعلنت شركة Example Cloud Systems عن جهاز Tablet Pro Max في معرض Tech World الذي افتتح أمس.",
    "maghrebi letters": "افتتح في مدينة أگادير مهرجان الڤيديو بمشاركة فرقة من ڨابس، وسط حضور كبير من الجمهور.",
    "a question": "هل ترتفع الأسعار?",
    "one lost letter": TEXT.replace("ا", "\ufffd", 1),
}


def first_verdict(text):
    return Engine().process([Article("a", "example.com", text)]).verdicts[0]


@pytest.mark.parametrize(("code", "text"), JUNK.values(), ids=JUNK)
def test_junk_is_named(code, text):
    verdict = first_verdict(text)
    assert (verdict.status, verdict.flagged, verdict.anomaly, verdict.category) == ("unusable", True, None, None)
    assert [reason.code for reason in verdict.reasons] == [code]


@pytest.mark.parametrize("text", ORDINARY.values(), ids=ORDINARY)
def test_odd_looking_news_is_usable(text):
    assert first_verdict(text).status == "warming"


def test_unusable_comes_before_duplicate():
    verdicts = Engine().process([Article("a", "example.com", "")] * 3).verdicts
    assert {verdict.status for verdict in verdicts} == {"unusable"}


@pytest.mark.parametrize(
    "endings",
    [
        ["", "", "", ""],
        ["آخر تحديث: 3 مارس 2025 10:15", "آخر تحديث: 4 أبريل 2025 11:20", "آخر تحديث: 5 مايو 2025 9:01"] * 2,
        [f"رقم الطلب {Random(n).getrandbits(96):x}-{n}f3a-77b1-9c0d-5e5e" for n in range(4)],
    ],
    ids=["unchanged", "dated", "with an id"],
)
def test_a_notice_under_many_ids_is_junk_from_the_third_and_the_first_two_are_unlearned(endings):
    feed = Feed(warm=10)
    texts = [text for ending in endings for text in (NOTICE.format(ending), *feed.news(2))]
    notices = feed.send(texts)[::3]
    assert [verdict.status for verdict in notices[:2]] == ["warming"] * 2
    assert {verdict.reasons[0].code for verdict in notices[2:]} == {"repeated_body"}
    assert feed.health.window == 10 + 2 * len(endings)


def test_a_daily_bulletin_is_not_a_repeated_body():
    feed = Feed(warm=0)
    rates = "سجل الدولار {} جنيها، وبلغ اليورو {}، والريال {}، والدرهم {}، والدينار {}، في حين وصل الذهب إلى {}."
    in_a_row = [rates.format(*(feed.rng.randint(10, 99) for _ in range(6))) for _ in range(10)]
    weather = "تتوقع الأرصاد أن يكون الطقس غدا صحوا في معظم المناطق، وأن تبلغ الحرارة {} درجة."
    spread_out = [text for day in range(10) for text in (weather.format(20 + day), *feed.news(15))]
    assert "unusable" not in {verdict.status for verdict in feed.send(in_a_row + spread_out)}
