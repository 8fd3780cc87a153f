import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from rasid.arabic import letters
from rasid.arabic.letters import normalise


@given(st.text("ابوي e\u064e\u0651\u0653\u0654\u0655\u0301", max_size=29))
def test_ordinary_text_is_composed_as_unicode_says(text):
    assert normalise(f"{text}ب" * 3) == unicodedata.normalize("NFC", f"{text}ب" * 3)


def test_unicode_is_never_given_a_long_run_of_marks_to_sort(monkeypatch):
    """The sort is quadratic in the length of the run."""
    marks = "".join(mark for mark in map(chr, range(0x20000)) if unicodedata.combining(mark)) + "\u0f73\ufe76"
    pieces = []
    monkeypatch.setattr(letters.unicodedata, "normalize", lambda _, piece: pieces.append(piece) or piece)
    text = "ب" + marks * 20
    assert len(normalise(text)) == len(text)
    assert max(map(len, pieces)) <= 31


def test_ligatures_cannot_make_a_text_many_times_as_long():
    assert normalise("محمد ﷺ") == "محمد صلى الله عليه وسلم"
    assert len(normalise("ﷺ" * 200_000)) < 400_000
