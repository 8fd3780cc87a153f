import re
from pathlib import Path
from string import Formatter
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rasid
from rasid import records
from rasid.arabic.features import FEATURES
from rasid.console.queries import CONDITIONS
from rasid.records import Reason
from rasid.reports.marking import pieces
from rasid.reports.wording import LANGUAGES, Wording, catalogue
from tests.support.console import incident

PACKAGE = Path(rasid.__file__).parent


def blanks(phrase):
    return {name for _, name, _, _ in Formatter().parse(phrase) if name}


def test_the_arabic_has_each_phrase_that_is_used_and_no_other():
    files = [*PACKAGE.glob("*/templates/*.html"), PACKAGE / "reports/wording.py"]
    text = "".join(file.read_text(encoding="utf-8") for file in files)
    assert {found[1] for found in re.findall(r"""\b(?:t|self)\((["'])(.+?)\1[,)]""", text)} == set(catalogue("arabic"))


def test_both_languages_have_the_same_blanks():
    pairs = [*catalogue("arabic").items(), *(pair for kind in catalogue("terms").values() for pair in kind.values())]
    assert [english for english, arabic in pairs if blanks(english) != blanks(arabic)] == []


def test_every_code_has_its_words():
    causes = get_args(records.Cause)
    for kind, codes in {
        "cause": causes,
        "change": causes,
        "advice": set(causes) - {"style", "vocabulary"},
        "reason": get_args(records.ReasonCode),
        "resolution": get_args(records.Resolution),
        "undone": get_args(records.Decision),
        "topic": get_args(records.Topic),
        "genre": get_args(records.Genre),
        "condition": CONDITIONS,
    }.items():
        assert set(codes) <= set(catalogue("terms")[kind]), kind


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_feature_is_a_sentence_with_both_figures(language):
    for feature in FEATURES:
        sentence = Wording(language).reason(Reason("style", feature.name, 0.5, 0.25))
        assert re.search(r"\b(50|0\.5)\b.*\b(25|0\.25)\.$", sentence) and "_" not in sentence, feature.name


def test_an_arabic_summary_has_the_field_the_scope_and_the_counts():
    event = incident(
        "1", "missing_field", 0, scope="/a%20b/", summary="English", reasons=[Reason("missing_field", field="title")]
    )
    assert (
        Wording("ar").summary(event)
        == "تصل المقالات من دون حقل العنوان في القسم \u200e/a b/\u200e: أُبلغ عن 6 من أصل 6."
    )
    assert Wording("en").summary(event) == "English"


def test_a_quote_is_marked_across_lines_and_changed_digits_far_into_a_text():
    found = pieces(
        "كلمة " * 2000 + "نشر في\n 2024 هنا" + " كلمة" * 2000, [Reason("boilerplate", quote="نشر في 2023 هنا…")]
    )
    assert [piece.text for piece in found if piece.kind == "marked"] == ["نشر في\n2024 هنا"]
    assert sum(len(piece.text) for piece in found if piece.kind != "gap") < 1200


@given(st.text("اب 1\n.(", max_size=60), st.integers(1, 200), st.lists(st.text("اب 1(", max_size=4), max_size=4))
def test_the_pieces_are_the_whole_text(text, times, quotes):
    found = pieces(text * times, [Reason("markup", quote=quote, words=[quote]) for quote in quotes])
    assert "".join(piece.text for piece in found).split() == (text * times).split()
