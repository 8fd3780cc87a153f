"""What is not an article is unusable from a source's first record on, and what only looks odd is not."""

import json
import re
from random import Random
from urllib.parse import quote

import pytest

from rasid import Article, Engine, sample

TEXT = sample.article(Random(1), "economy", words=150)
LINKS = "الرئيسية,أخبار محلية,اقتصاد,رياضة,ثقافة وفنون,صحة,تقنية,فيديو,صور,الأكثر قراءة,اتصل بنا"
LINKS += ",سياسة الخصوصية,خريطة الموقع"
HEADLINES = [
    "البنك المركزي يثبت سعر الفائدة للمرة الثالثة",
    "مصرع ثلاثة أشخاص في حادث على الطريق الساحلي",
    "المنتخب يتأهل إلى نصف النهائي بعد فوز صعب",
    "دراسة: قلة النوم ترفع خطر أمراض القلب",
    "وزير التعليم يعلن موعد امتحانات الثانوية",
    "هل تنجح المفاوضات في إنهاء أزمة الوقود؟",
    "بالصور.. أمطار غزيرة تغرق شوارع العاصمة",
    "النفط يتراجع مع ارتفاع المخزونات الأمريكية",
    "مهرجان السينما يكرم مخرجا شابا في ختام دورته",
    "الشرطة تضبط شبكة لتهريب الأدوية عبر الحدود",
]
NAMES = (
    "فويتشيخ كوفالتشيك,خفيتشا بيريدزه,يوشكو هورفاتوفيتش,إيلكاي أوزتورك,نغولو ديابي,غرانيت كراسنيتشي,تاكيفوسا ياماغوتشي"
)
NAMES += ",باستيان شتاينبرغر,أوريليان دوشوفور,فيكتور أوكونكوو,سيرغي تشيرنينكو,ماتيس فيرهوفن,جيانلويجي إسبوزيتو"
VERSE = """وقفت على شط المساء مسائلا
عن الركب هل مروا وهل عاد غائب
فما رد موج البحر غير أنينه
ولا لاح في ليل المرافئ قارب
أعد نجوم الليل حتى تملني
ويسأم من طول انتظاري الصاحب
إذا هبت الريح الشمال ذكرتهم
وفاضت على خدي الدموع السواكب"""
PERSIAN = "قیمت نان در این شهر از ماه گذشته بالا رفته است و مردم برای خرید آن در صف هستند."
SHORT = "أعلنت بلدية المدينة أنها ستغلق الجسر القديم أمام السيارات حتى نهاية الأسبوع لإصلاح أعمدته."
RNG = Random(2)

JUNK = {
    "utf-8 as latin-1": ("garbled", TEXT.encode().decode("latin-1")),
    "utf-8 as cp1252": ("garbled", TEXT.encode().decode("cp1252", "replace")),
    "utf-8 as cp1256": ("garbled", TEXT.encode().decode("cp1256")),
    "cp1256 as latin-1": ("garbled", TEXT.encode("cp1256", "ignore").decode("latin-1")),
    "cp1256 as utf-8": ("garbled", TEXT.encode("cp1256", "ignore").decode(errors="replace")),
    "question marks": ("garbled", TEXT.encode("ascii", "replace").decode()),
    "replacement characters": ("garbled", re.sub("[ء-ي]", "\ufffd", TEXT)),
    "a short line as cp1256": ("garbled", "ارتفعت أسعار النفط اليوم".encode().decode("cp1256")),
    "spaces lost": ("garbled", TEXT.replace(" ", "")),
    "most spaces lost": ("garbled", re.sub(" ", lambda _: " " * (RNG.random() < 0.3), TEXT)),
    "letters spaced": ("garbled", " ".join(TEXT)),
    "a space after each letter that does not join": ("garbled", re.sub("([ادذرزو])", r"\1 ", TEXT)),
    "lines reversed": ("garbled", "\n".join(line[::-1] for line in TEXT.split("\n"))),
    "words in reverse order": ("garbled", " ".join(TEXT.split()[::-1])),
    "a wrong font map": ("garbled", TEXT.translate(str.maketrans("التعمسقد", "عمسقدالت"))),
    "dots lost": ("garbled", TEXT.translate(str.maketrans("تثنيجخذزشضظغق", "ببببححدرسصطعف"))),
    "letters doubled": ("garbled", re.sub(r"(\w)", r"\1\1", TEXT)),
    "iso 8859-6 as cp1256": ("garbled", TEXT.encode("iso8859_6", "ignore").decode("cp1256")),
    "cp1256 as iso 8859-6": ("garbled", TEXT.encode("cp1256", "ignore").decode("iso8859_6", "ignore")),
    "cp720 as cp1256": ("garbled", TEXT.encode("cp720", "ignore").decode("cp1256")),
    "cp1256 as cyrillic": ("garbled", TEXT.encode("cp1256", "ignore").decode("cp1251", "replace")),
    "utf-8 as cyrillic": ("garbled", TEXT.encode().decode("cp1251", "replace")),
    "escapes": ("garbled", json.dumps(TEXT)),
    "numeric entities": ("garbled", TEXT.encode("ascii", "xmlcharrefreplace").decode()),
    "percent signs": ("garbled", quote(TEXT)),
    "russian": ("not_arabic", "В Москве в понедельник открылась выставка, на которую приехали гости из 40 стран."),
    "hindi": ("not_arabic", "शहर में आज सुबह से बारिश हो रही है और लोगों को दफ़्तर जाने में कठिनाई हो रही है।"),
    "chinese": ("not_arabic", "今天上午\uff0c市政府宣布\uff0c新的公交线路将于3月开通\uff0c全长12公里。"),
    "headlines": ("not_prose", "\n".join(HEADLINES)),
    "headlines with dates": ("not_prose", "\n".join(f"{line}\n2025-03-1{n}" for n, line in enumerate(HEADLINES))),
    "headlines with ages": ("not_prose", "\n".join(f"{line}...\nمنذ 3 ساعات\nاقرأ المزيد" for line in HEADLINES)),
    "robot check": ("not_arabic", "Please confirm that you are a person. This check takes a few seconds."),
    "french": ("not_arabic", "Le marché a progressé après l'été, à la faveur des résultats déjà publiés."),
    "persian": ("not_arabic", PERSIAN),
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
    "a rule of underscores": f"{SHORT}\n{'_' * 25}\nوقالت إن الحافلات ستغير مسارها.",
    "a rule of equals signs": f"{SHORT}\n{'=' * 60}\nوقالت إن الحافلات ستغير مسارها.",
    "hashtags": f"{SHORT} #الجسر_القديم #بلدية_المدينة #إغلاق_الطرق #حركة_السير_اليوم #صباح_الخير",
    "a spelled acronym": "قالت شركة أس أس بي إنها وقعت عقدا مع مجموعة أي أس أس لتوريد أجهزة جي بي أس إلى الموانئ.",
    "persian in quotes": f"{SHORT} وكتبت صحيفة إيرانية: «{PERSIAN}» وأضافت: «{PERSIAN[22:]}» ولم تعلق الحكومة.",
    "a long address": f"{SHORT} https://example.com/{quote(SHORT)}",
    "initials": "الرباط - و.م.ع.",
    "dialect": "الواد جه امبارح وقاللي مش هينفع نروح دلوقتي عشان العربية بايظة، فقلتله متشيلش هم وهنشوف بكرة.",
    "laughter": "ههههههههههههههه والله ضحكتني يا رجل، جووووووول في آخر دقيقة!",
    "verse": VERSE,
    "foreign names": NAMES.replace(",", "، ") + ".",
    "names after a sentence": "وضمت قائمة الفريق اللاعبين التالية أسماؤهم:\n" + NAMES.replace(",", "\n"),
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
    verdict = first_verdict(text)
    assert (verdict.status, verdict.reasons) == ("warming", [])


@pytest.mark.parametrize("kind", ["sermon", "verse", "fiction", "legal"])
def test_other_kinds_of_arabic_are_usable(kind):
    rng = Random(3)
    assert {first_verdict(sample.passage(rng, kind, words)).status for words in (15, 40, 150)} == {"warming"}
