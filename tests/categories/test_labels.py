"""What holds for every model."""

import unicodedata
from collections import defaultdict
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rasid import sample
from rasid.arabic.scan import scan
from rasid.categories.taxonomy import GENRES, LABELS_OF, TOPICS

TEXTS = [sample.article(Random(seed), desk, 60) for seed in range(5) for desk in sample.DESKS]
MARKS = [*map(chr, range(0x64B, 0x653)), "\u0670", "\u0640"]
SHAPES = defaultdict(list)
for shape in map(chr, range(0xFE80, 0xFEF5)):
    SHAPES[unicodedata.normalize("NFKC", shape)].append(shape)
RESPELLINGS = {
    "presentation forms": lambda text: "".join(SHAPES.get(c, [c])[-1] for c in text.replace("لا", "\ufefb")),
    "decomposed hamza": lambda text: unicodedata.normalize("NFD", text),
    "bare alef": lambda text: text.translate(str.maketrans("أإآ", "ااا")),
    "Persian keyboard": lambda text: text.translate(str.maketrans("يك", "یک")),
    "Indian digits": lambda text: text.translate(str.maketrans("0123456789", "٠١٢٣٤٥٦٧٨٩")),
    "direction marks": lambda text: "\ufeff" + text.replace(" ", "\u200f \u200e"),
    "other spaces": lambda text: text.replace("\n", "\r\n\r\n").replace(" ", "\xa0"),
}


def scores_of(model, texts, titles=None):
    scores = model.classifier.scores(scan(texts, titles))
    return np.hstack(scores) if isinstance(scores, tuple) else scores


@given(text=st.sampled_from(TEXTS), seed=st.integers(0, 2**32), rate=st.floats(0, 1))
def test_diacritics_and_tatweel_change_no_score(model, text, seed, rate):
    random = Random(seed)
    marked = "".join(
        c + "".join(random.choices(MARKS, k=random.randint(1, 3) * (c.isalpha() and random.random() < rate)))
        for c in text
    )
    stripped = text.translate(dict.fromkeys(map(ord, MARKS)))
    scores = scores_of(model, [text, marked, stripped], [text, marked, stripped])
    assert (scores == scores[0]).all()


@pytest.mark.parametrize("name", RESPELLINGS)
def test_other_spellings_change_no_score(model, name):
    respelt = list(map(RESPELLINGS[name], TEXTS))
    assert respelt != TEXTS
    assert np.array_equal(scores_of(model, respelt), scores_of(model, TEXTS))


def test_a_score_does_not_depend_on_the_batch(model):
    assert np.array_equal(np.vstack([scores_of(model, [text]) for text in TEXTS]), scores_of(model, TEXTS))


def test_any_text_gets_a_whole_category(model):
    texts = ["", "في من", "only Latin", "الفريق " * 70_000, "قال"]
    for category in model.categorise(scan(texts, [None, "", "title", None, "عنوان " * 5000])):
        assert 1 / len(model.labels) <= category.confidence <= 1
        assert 1 / len(TOPICS) <= category.topic_confidence <= 1
        assert category.label in model.labels and category.topic in TOPICS and category.genre in GENRES
    assert model.categorise(scan([])) == []


def test_topic_and_genre_always_come_from_the_bundled_model(model, bundled):
    given, expected = (
        [(c.topic, c.topic_confidence, c.genre) for c in m.categorise(scan(TEXTS))] for m in (model, bundled)
    )
    assert given == expected


def test_the_bundled_label_agrees_with_the_topic_even_for_mixed_texts(bundled):
    random, words = Random(0), " ".join(TEXTS).split()
    categories = bundled.categorise(
        scan([" ".join(random.choices(words, k=random.randrange(12))) for _ in range(3000)])
    )
    assert len({category.topic for category in categories}) > 10
    assert all(category.label in LABELS_OF[category.topic] for category in categories)


@pytest.mark.parametrize(
    ("topic", "label", "text"),
    [
        ("politics", "politics", "صوت البرلمان على حجب الثقة عن الحكومة بعد انسحاب حزبين من الائتلاف"),
        ("conflict", "politics", "قصفت المدفعية مواقع المسلحين وتواصلت الاشتباكات على الجبهة"),
        ("economy", "economy", "رفع البنك المركزي سعر الفائدة لكبح التضخم فتراجعت الأسهم"),
        ("sport", "sport", "تأهل المنتخب إلى نهائي الكأس بهدفين في الشوط الثاني"),
        ("arts", "culture", "صدرت للشاعر رواية أولى يستعيد فيها ذاكرة المسرح في مدينته"),
        ("science", "technology", "يسد التحديث الجديد ثغرة في متصفح الهواتف الذكية"),
        ("health", "health", "ينصح الأطباء مرضى السكري بفحص الكلى قبل تغيير الدواء"),
        ("religion", "religion", "بين الفقهاء أحكام الزكاة والصيام من القرآن وسنة النبي"),
        ("crime", "society", "أوقفت الشرطة عصابة لسرقة المنازل بعد شكاوى من أهالي الحي"),
        ("disaster", "society", "انتشلت فرق الإنقاذ ناجين من تحت الأنقاض بعد الزلزال"),
        ("education", "society", "يبدأ تلاميذ المدارس الثانوية امتحانات آخر العام الدراسي"),
        ("weather", "society", "تتوقع الأرصاد طقسا غائما وأمطارا رعدية وانخفاضا في الحرارة"),
        ("society", "society", "تكفل الجمعية الخيرية الأيتام والأرامل وترعى المسنين"),
        ("environment", None, "يهدد التلوث والنفايات البلاستيكية السلاحف في المحمية"),
        ("labour", None, "أعلنت النقابة إضراب العمال احتجاجا على تأخر الأجور"),
        ("lifestyle", None, "المقادير: ملعقة زبدة وكوب طحين، ويقدم الطبق ساخنا مع القهوة"),
        ("human_interest", None, "تلقى العريس التهاني في حفل زفافه بين أقاربه وأصدقائه"),
    ],
)
def test_the_bundled_model_knows_each_topic(bundled, topic, label, text):
    (category,) = bundled.categorise(scan([text]))
    assert (category.topic, category.label) == (topic, label or category.label)


@pytest.mark.parametrize(
    ("label", "text"),
    [
        ("society", "انتقل إلى رحمة الله عم زميلنا، وصلي عليه في الجامع ودفن أمس. تغمد الله الفقيد برحمته"),
        ("society", "احتفلت العائلة بزفاف ابنها في قاعة الأفراح، وتلقى العريس التهاني على أنغام فرقة شعبية"),
        ("society", "يخلط الدقيق بملعقة سكر وكوب حليب، وتخبز العجينة في الفرن وتقدم على إفطار رمضان"),
        ("religion", "صلاة الجنازة فرض كفاية عند جمهور الفقهاء، وقد بين النبي صلى الله عليه وسلم ثواب من شهدها"),
        ("culture", "توفي الروائي تاركا عشرين رواية ومجموعة قصصية، ونعاه اتحاد الكتاب"),
    ],
)  # fmt: skip
def test_family_notices_and_recipes_are_society_though_they_share_words_with_other_labels(bundled, label, text):
    assert bundled.categorise(scan([text]))[0].label == label


def test_a_column_and_a_report_on_one_subject_differ_in_genre(bundled):
    column = (
        "لا أدري لماذا نقبل أن تغرق شوارعنا كلما نزل المطر. أليس من حقنا أن نسأل أين ذهبت الميزانيات؟ لعل المشكلة "
        "ليست في المال، بل في أننا لا نحاسب أحدا. وأعتقد أن علينا أن نبدأ من هنا، وإلا فلن يتغير شيء!"
    )
    report = (
        "أعلنت البلدية أمس بدء مشروع لتصريف مياه المطر في الشوارع الرئيسية. وقال مدير المشروع إن الميزانية اعتمدت "
        "الشهر الماضي، مشيرا إلى أن العمل ينتهي خلال عام. وأضاف أن الفرق باشرت الحفر في ثلاثة أحياء."
    )
    given = bundled.categorise(scan([column, report, column, report], ["مطر وأسئلة", "مشروع للتصريف", None, None]))
    assert [category.genre for category in given] == ["opinion", "report"] * 2
