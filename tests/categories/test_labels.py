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
from rasid.categories.model import load_model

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


@given(text=st.sampled_from(TEXTS), seed=st.integers(0, 2**32), rate=st.floats(0, 1))
def test_diacritics_and_tatweel_change_no_score(model, text, seed, rate):
    random = Random(seed)
    marked = "".join(
        c + "".join(random.choices(MARKS, k=random.randint(1, 3) * (random.random() < rate))) for c in text
    )
    stripped = text.translate(dict.fromkeys(map(ord, MARKS)))
    scores = model.scores(scan([text, marked, stripped], [text, marked, stripped]))
    assert (scores == scores[0]).all()


@pytest.mark.parametrize("name", RESPELLINGS)
def test_other_spellings_change_no_score(model, name):
    respelt = list(map(RESPELLINGS[name], TEXTS))
    assert respelt != TEXTS
    assert np.array_equal(model.scores(scan(respelt)), model.scores(scan(TEXTS)))


def test_a_score_does_not_depend_on_the_batch(model):
    assert np.array_equal(np.vstack([model.scores(scan([text])) for text in TEXTS]), model.scores(scan(TEXTS)))


def test_any_text_gets_a_probability(model):
    _, confidence = model.predict(scan(["", "في من", "only Latin", "الفريق " * 70_000]))
    assert ((1 / len(model.labels) <= confidence) & (confidence <= 1)).all()
    assert len(model.predict(scan([]))[0]) == 0


@pytest.mark.parametrize(
    ("topic", "text"),
    [
        ("politics", "صوت البرلمان على حجب الثقة عن الحكومة بعد انسحاب حزبين من الائتلاف"),
        ("economy", "رفع البنك المركزي سعر الفائدة لكبح التضخم فتراجعت الأسهم"),
        ("sport", "تأهل المنتخب إلى نهائي الكأس بهدفين في الشوط الثاني"),
        ("culture", "صدرت للشاعر رواية أولى يستعيد فيها ذاكرة المسرح في مدينته"),
        ("technology", "يسد التحديث الجديد ثغرة في متصفح الهواتف الذكية"),
        ("health", "ينصح الأطباء مرضى السكري بفحص الكلى قبل تغيير الدواء"),
        ("religion", "بين الفقهاء أحكام الزكاة والصيام من القرآن وسنة النبي"),
        ("society", "أوقفت الشرطة عصابة لسرقة المنازل بعد شكاوى من أهالي الحي"),
    ],
)
def test_the_bundled_model_knows_each_topic(topic, text):
    model = load_model()
    assert model.labels[model.predict(scan([text]))[0][0]] == topic
