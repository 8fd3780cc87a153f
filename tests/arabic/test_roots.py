"""Roots. The examples are model-labelled."""

import lzma

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rasid.arabic.roots import root
from rasid.arabic.roots_weights import lightest_letters

FAMILIES = {
    "كتب": "كتاب كاتب مكتوب المكتبات يكتبون وكتبت بكتابهم",
    "خرج": "استخراج المخرجين سيخرجون تخرجت",
    "قول": "قال يقولون أقوال قائل مقالات",
    "بيع": "باع يبيع المبيعات بائع",
    "دعو": "دعا يدعو الدعوة استدعاء",
    "رمي": "رمى يرمي الرماية",
    "وصل": "يصل اتصال الاتصالات وصول",
    "مدد": "امتداد تمديد يمتد",
    "سءل": "سأل سؤال المسؤولين أسئلة",
    "زهر": "ازدهار مزدهرة",
    "ضرب": "اضطرابات الضرائب",
    "ترجم": "ترجمة المترجمون",
}
WORDS = [(word, found) for found, words in FAMILIES.items() for word in words.split()]


@pytest.mark.parametrize(("word", "expected"), WORDS)
def test_affixes_patterns_and_weak_letters(word, expected):
    assert root(word) == expected


@pytest.mark.parametrize(("word", "expected"), [("مكاتب", "كتب"), ("استخراج", "خرج"), ("تحرير", "حرر")])
def test_letter_weight_and_order_need_no_list(word, expected):
    assert lightest_letters(word) == expected


@pytest.mark.parametrize(
    ("word", "expected"), [("وعليهم", "على"), ("الفرنسية", "فرنسا"), ("Kafka", "Kafka"), ("", ""), ("ب" * 99, "ب" * 99)]
)
def test_words_without_a_root(word, expected):
    assert root(word) == expected


@given(st.sampled_from(WORDS), st.data())
def test_diacritics_and_tatweel_change_no_root(example, data):
    marks = st.text("\u064b\u064e\u064f\u0650\u0651\u0652\u0640", max_size=2)
    assert root("".join(letter + data.draw(marks) for letter in example[0])) == example[1]


def test_presentation_forms_are_read():
    assert root("\ufedb\ufe98\ufe8e\ufe8f") == "كتب"


@given(st.text(st.characters(min_codepoint=0x621, max_codepoint=0x655), min_size=1, max_size=22))
def test_any_word_gets_an_answer(word):
    assert root(word)


def test_the_floor_on_newswire(corpora):
    with lzma.open(corpora / "roots" / "padt-news.tsv.xz", "rt", encoding="utf-8") as lines:
        gold = [line.rstrip("\n").split("\t") for line in lines]
    hamza = str.maketrans("أإآؤئ", "ءءءءء")
    assert sum(root(word).translate(hamza) in roots.split(";") for word, roots in gold) / len(gold) >= 0.94
