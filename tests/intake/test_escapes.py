import json

from hypothesis import given
from hypothesis import strategies as st

from rasid.intake.escapes import unescaped
from rasid.intake.reader import Reader

PIECES = ["\\", "\\\\", "\\u", "u", '"', "0646", "00e9", "0022", "005C", "2028", "d83d", "DE00", "06", "g", "n", " "]


def parsed(data):
    try:
        return json.loads(bytes(data).decode())
    except ValueError:
        return "broken"


@given(st.lists(st.sampled_from([*PIECES, "\\u0646", "\\u20AC"]), max_size=8).map("".join) | st.text().map(json.dumps))
def test_json_keeps_its_value_and_broken_json_stays_broken(text):
    for data in (text.encode(), f'"{text}"'.encode()):
        assert parsed(unescaped(data)) == parsed(data)


def test_arabic_comes_out_as_utf8():
    assert bytes(unescaped(json.dumps("نص €").encode())).decode() == '"نص €"'


def test_a_reader_gives_the_same_article_before_and_after_it_starts_to_use_the_kernel():
    reader, text = Reader(), 'نص "\\u0646" 😀\n'
    record = json.dumps({"source": "صحيفة", "text": text}).encode()
    assert {(each.source, each.text) for each in map(reader.read, [record] * 3000)} == {("صحيفة", text)}
