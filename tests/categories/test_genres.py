"""Genres that show in a text's structure. The texts are model-written, and none is a training text."""

import numpy as np
import pytest

from rasid.arabic.scan import scan
from rasid.categories.style import TURN_MEASURES, style
from rasid.categories.turns import Turn

OPENING = "تدير المهندسة محطة المياه منذ عشر سنوات، وهذا نص الحوار معها."
TURNS = [
    (
        "كيف بدأت رحلتك في المحطة؟",
        "دخلتها متدربة وكنت أنوي البقاء صيفا واحدا، ثم أحببت العمل في المختبر ولم أغادره منذ ذلك اليوم.",
    ),
    (
        "ما أصعب ما واجهكم هذا العام؟",
        "واجهنا جفافا طويلا خفض منسوب السد إلى النصف، فاضطررنا إلى حفر آبار جديدة في أقل من شهرين.",
    ),
    (
        "هل ترون أن الأسعار عادلة؟",
        "أعتقد أنها منخفضة جدا، فنحن نبيع المتر بثلث كلفته، وهذا لا يشجع أحدا على التوفير في بيته.",
    ),
    (
        "وما خططكم للسنة المقبلة؟",
        "لدينا مشروع لتبديل الأنابيب القديمة في وسط المدينة، ونأمل أن ننتهي منه قبل حلول الصيف المقبل.",
    ),
]
EXPLAINER = """أعلنت الوزارة أمس خطة لتقنين المياه في العاصمة.
ما سبب الأزمة؟
انخفض منسوب السد إلى النصف بعد ثلاثة مواسم جافة، وفق تقرير أصدرته الهيئة الوطنية للمياه الشهر الماضي.
ماذا تتضمن الخطة؟
تقضي الخطة بقطع المياه ست ساعات في الليل، وبمنع غسل السيارات وري الحدائق العامة حتى نهاية الصيف.
ما موقف المعارضة؟
قال المتحدث باسم الحزب إن الحكومة تأخرت في صيانة الشبكة، وطالب بجلسة عاجلة للبرلمان خلال الأسبوع المقبل.
متى تنتهي القيود؟
تتوقع الأرصاد أمطارا في الخريف، لكن الوزارة لم تحدد موعدا لرفع القيود عن الأحياء السكنية والمناطق الصناعية."""


def interview(layout="\n{}\n{}"):
    return OPENING + "".join(layout.format(*turn) for turn in TURNS)


def turns(*texts):
    return (style(scan(texts))[:, TURN_MEASURES] ** 2).round().astype(int)


@pytest.mark.parametrize("layout", ["\n{}\n{}", " {} {}", "\nس: {}\nج: {}", "* {}- {}", "\nالمحرر: {}\nالمهندسة: {}"])
def test_an_interview_is_found_in_any_layout(bundled, layout):
    assert bundled.categorise(scan([interview(layout)]))[0].genre == "interview"


def test_a_report_with_questions_for_headings_is_a_report(bundled):
    assert bundled.categorise(scan([EXPLAINER]))[0].genre == "report"


def test_turns_are_counted_by_kind():
    plain, dashed, quoted, explainer = turns(interview(), interview(" {} - {}"), interview(" «{}» {}"), EXPLAINER)
    assert plain[[Turn.ANY, Turn.ADDRESSED, Turn.MARKED, Turn.REPORTED]].tolist() == [4, 4, 0, 0]
    assert plain[Turn.PERSONAL] >= 3
    assert (dashed[Turn.MARKED], quoted[Turn.REPORTED]) == (4, 4)
    assert explainer[[Turn.ANY, Turn.ADDRESSED, Turn.PERSONAL]].tolist() == [4, 0, 0]


def test_questions_with_no_answer_are_no_turns():
    assert not turns(" ".join(question for question, _ in TURNS * 5), "؟ ؟ ؟", "من؟ أين؟", "", interview()[:80]).any()


def test_marks_and_other_spellings_change_no_turn():
    text = interview()
    marked = "".join(char + "\u0650\u0640" * char.isalpha() for char in text)
    counts = turns(text, marked, text.translate(str.maketrans("يك؟", "یک?")), text.replace(" ", "\u200f \u200e"))
    assert np.array_equal(counts, counts[[0] * 4])


def test_an_advert_and_a_report_on_one_subject_differ_in_genre(bundled):
    advert = "مياه نقية في مطبخك كل يوم. اطلب جهاز التنقية الآن واحصل على تركيب مجاني وضمان عامين. للطلب اتصل بنا."
    report = "قالت الجمعية أمس إن مبيعات أجهزة تنقية المياه ارتفعت هذا العام، وأضافت أن المتاجر قدمت خصومات كبيرة."
    assert [category.genre for category in bundled.categorise(scan([advert, report]))] == ["advert", "report"]


WAR_POEM = """يا جنود الفجر قد طال الحصار
والمدى نار وفي الصدر انكسار
كم قتيل نام في حضن الثرى
والردى يمشي وفي كفيه نار
أيها الجيش الذي هز الدجى
هل لليل الحرب يا قلبي نهار
فسلاما يا ديارا هدمت
قد بكاها الدمع والدمع غزار"""
FAMILY_STORY = """فتحت عينيها ببطء، فرأت زوجها واقفا عند الباب. همست: هل عاد الأولاد من المدرسة؟ ابتسم ولم يجب، ثم وضع
المفتاح على الطاولة وخرج. أغمضت عينيها وتذكرت أمها. كانت جارتها تنظر إليها في صمت. قالت لها وهي ترتجف: لا تتركيني وحدي.
فجلست بجانبها، وأمسكت يدها حتى نامت."""
RULING = """ما حكم من باع سيارته بالتقسيط، ثم ندم؟ الجواب: لا حرج في ذلك إذا كان الثمن معلوما والأجل معلوما، ولا يجوز له
أن يرجع فيها إلا برضا المشتري، وعليه أن يفي بما وعد. وفق الله الجميع."""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (WAR_POEM, ("verse", "arts", "culture")),
        (FAMILY_STORY, ("fiction", "arts", "culture")),
        (RULING, ("religious", "religion", "religion")),
    ],
    ids=["verse", "fiction", "religious"],
)
def test_a_genre_outweighs_a_few_words_of_another_topic(bundled, text, expected):
    [category] = bundled.categorise(scan([text]))
    assert (category.genre, category.topic, category.label) == expected


def test_a_genre_does_not_outweigh_many_words_of_another_topic(bundled):
    [category] = bundled.categorise(scan([RULING + " وكذلك الأسهم والقروض والأرباح والبنوك والاستثمار في البورصة."]))
    assert (category.genre, category.topic) == ("religious", "economy")
