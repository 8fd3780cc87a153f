import unicodedata

from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from rasid.cli.terminal import safe, table_lines


@given(st.text(st.characters(exclude_categories=()) | st.sampled_from("\x1b\x9b\r\n\u202e\u2067\u2028\ud800")))
def test_no_control_or_change_of_direction_survives(text):
    for char in safe(text):
        assert unicodedata.category(char) not in ("Cc", "Cs", "Zl", "Zp")
        assert unicodedata.bidirectional(char) not in ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")


def test_markup_and_arabic_are_left_as_they_are():
    assert safe("[bold]نَصّ[/] <b>\n آخر") == "[bold]نَصّ[/] <b> آخر"


def test_columns_line_up_and_numbers_are_set_right():
    lines = table_lines(("id", "score", "text"), [("a", 12.345, "نص"), ("longer", None, "آخر")], width=80)
    assert list(lines) == ["id      score  text", "a       12.35  نص", "longer      -  آخر"]


def test_the_last_column_loses_its_end_and_others_their_middle():
    _, line = table_lines(("url", "text"), [("https://example.com/" + "x" * 200 + "/17", "نَصٌّ " * 200)], width=100)
    assert cell_len(line) == 100
    assert line.startswith("https://example.com/x")
    assert "x/17  نَصٌّ" in line
    assert line.endswith("…")
