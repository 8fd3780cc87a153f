import json
import pickle
import re

import msgspec
import pytest

from rasid.errors import RasidError
from rasid.intake import limits
from rasid.intake.limits import BadRecord
from rasid.intake.mapping import Mapping
from rasid.intake.reader import Reader
from rasid.records import Article, Position

TEXT = "ارتفعت أسعار القمح اليوم."


def read(reader=None, **fields):
    return (reader or Reader()).read(json.dumps(fields).encode())


def refusal(value, reader=None):
    with pytest.raises(BadRecord) as caught:
        (reader or Reader()).read(value)
    return caught.value


def test_every_field_is_read_and_others_are_ignored():
    fields = {"id": "a1", "source": "Desk", "text": TEXT, "title": "قمح", "url": "https://example.com/1?utm_id=2"}
    value = json.dumps({**fields, "published": "أمس", "html": "<p>آخر", "extra": [{}]}).encode()
    position = Position("articles", 1, 7)
    assert Reader().read(value, position, 99) == Article(**fields, published="أمس", input=position, timestamp=99)


@pytest.mark.parametrize(
    ("url", "source"),
    [
        ("https://WWW.Example.com/a", "example.com"),
        ("http://news.example.com:8080?a=b", "news.example.com"),
        ("https://example.com./a", "example.com"),
        ("//example.com/a", "example.com"),
        ("example.com/a", "example.com"),
        (" https://example.com/مقال ", "example.com"),
        ("https://example.com/@desk", "example.com"),
        ("https://wwwx.example/", "wwwx.example"),
        ("https://[2001:db8::1]/a", "[2001:db8::1]"),
        ("https://مثال.example/", "مثال.example"),
    ],
)
def test_without_a_source_it_is_the_host(url, source):
    assert read(url=url, source=" ", text=TEXT).source == source


def test_an_address_given_as_the_source_does_not_make_a_source_of_each_article():
    assert read(source="https://www.example.com/news/1", text=TEXT).source == "example.com"


def test_credentials_in_an_address_are_not_passed_on():
    article = read(url="https://crawler:s3@cret@example.com/a", text=TEXT)
    assert (article.source, article.url, article.id) == (
        "example.com",
        "https://example.com/a",
        "https://example.com/a",
    )


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("?utm_source=x&id=7&fbclid=y", "?id=7"),
        ("?UTM_Medium=rss&gclid=1&at_campaign=KARANGA", ""),
        ("?page=2&source=3&utm=4", "?page=2&source=3&utm=4"),
        ("#xtor=RSS-1", ""),
        ("?utm_term=1#!/story/9", "#!/story/9"),
    ],
)
def test_without_an_id_it_is_the_url_less_tracking(given, kept):
    assert read(url=f"https://example.com/a{given}", text=TEXT).id == f"https://example.com/a{kept}"


def test_without_id_and_url_it_follows_from_the_text():
    first, again, other = (read(source="s", text=text).id for text in (TEXT, TEXT, TEXT + "!"))
    assert first == again != other


@pytest.mark.parametrize(("given", "expected"), [(0, "0"), (2**80, str(2**80)), (["a"], "a")])
def test_an_id_becomes_a_string(given, expected):
    assert read(id=given, source="s", text=TEXT).id == expected


@pytest.mark.parametrize("fields", [{}, {"text": None}, {"text": " \n"}, {"text": []}, {"html": "<html></html>"}])
def test_a_source_without_text_is_an_empty_article(fields):
    assert read(source="s", **fields).text == ""


def test_an_array_of_strings_is_paragraphs():
    assert read(source="s", text=["أ", None, "ب"]).text == "أ\nب"


@pytest.mark.parametrize("published", ["2025-03-05", "", 1741168800, 1.5, False, {"$date": 1741168800000}, ["a"]])
def test_published_is_passed_through(published):
    assert read(source="s", text=TEXT, published=published).published == published


@pytest.mark.parametrize(
    "published", ["9" * 30, "9" * 5000, "1e999", "NaN", '"' + "x" * 300 + '"', "[0" + ",0" * 999 + "]"]
)
def test_a_published_value_that_cannot_travel_is_left_out(published):
    article = Reader().read(f'{{"source": "s", "text": "{TEXT}", "published": {published}}}'.encode())
    assert (article.text, article.published) == (TEXT, None)


def test_long_fields_are_shortened_and_long_ids_stay_distinct():
    long = "https://example.com/" + "x" * 5000
    first, second = (read(url=long + end, title="ع" * 5000, text=TEXT) for end in "12")
    assert len(first.id) == limits.MAX_ID_CHARS
    assert first.id != second.id
    assert (first.source, first.url, len(first.title)) == ("example.com", None, limits.MAX_TITLE_CHARS)


def test_half_a_surrogate_pair_does_not_cost_the_article():
    article = read(source="s", text=TEXT + "😀", title="قمح \ud83d", published={"\udc00": "\ud800"})
    assert (article.text, article.title, article.published) == (TEXT + "😀", "قمح \ufffd", {"\ufffd": "\ufffd"})


def test_a_byte_order_mark_is_skipped():
    value = json.dumps({"source": "s", "text": TEXT}).encode()
    assert Reader().read(b"\xef\xbb\xbf" + value) == Reader().read(value)


BAD = [
    ("no_value", None, "no value"),
    ("no_value", b"", "no value"),
    ("not_json", b"json failed to parse", "at character 1"),
    ("not_json", b'{"source": "s", "text": "SECRET', "unterminated string"),
    ("not_json", b'{"source": "s"} {"source": "s"}', "extra data"),
    ("not_utf8", '{"source": "s", "text": "نص"}'.encode("cp1256"), "at byte 26"),
    ("not_object", b'["SECRET"]', "an array"),
    ("not_object", b"null", "null"),
    (
        "no_source",
        b'{"link": "x", "text": "SECRET", "a SECRET key": 1}',
        "source or url; its fields are link, text, 1 not",
    ),
    ("no_source", b'{"url": "/SECRET", "text": "x"}', "no host"),
    ("wrong_type", b'{"source": "s", "text": {"a": "SECRET"}}', "text holds an object"),
    ("wrong_type", b'{"source": "s", "text": 7}', "text holds a number"),
    ("wrong_type", b'{"source": {"name": "SECRET"}, "text": "x"}', "source holds an object"),
    ("source_too_long", b'{"source": "%s"}' % (b"SECRET" * 50), "255"),
    ("text_too_long", b'{"source": "s", "text": "%s"}' % (b"x" * (limits.MAX_TEXT_CHARS + 1)), "2,000,000"),
    ("too_large", b" " * limits.MAX_RECORD_BYTES + b"{}", "16,777,216"),
    ("too_nested", b"[" * 50_000, "100 levels"),
    ("too_nested", b'{"a": [%s[]]}' % (b"[]," * limits.MAX_JSON_CONTAINERS), "100,000"),
]


@pytest.mark.parametrize(("code", "value", "cause"), BAD, ids=[code for code, _, _ in BAD])
def test_a_bad_record_names_its_cause_and_none_of_its_text(code, value, cause):
    error = refusal(value)
    assert error.code == code
    assert cause in str(error)
    assert "SECRET" not in str(error)
    assert pickle.loads(pickle.dumps(error)).code == code


def test_every_code_is_tested_and_fit_for_a_label():
    assert {code for code, _, _ in BAD} == set(limits.CODES) - {"failed", "stray"}  # The worker gives those.
    assert all(re.fullmatch(r"[a-z0-9_]+", code) for code in limits.CODES)


def test_the_limit_on_depth_is_exact_and_brackets_in_strings_do_not_count():
    def nested(depth):
        text = json.dumps('\\"[{' * 200 + "\\")
        return f'{{"source": "s", "text": {text}, "x": {"[" * (depth - 1)}{"]" * (depth - 1)}}}'.encode()

    assert Reader().read(nested(limits.MAX_JSON_DEPTH)).source == "s"
    assert refusal(nested(limits.MAX_JSON_DEPTH + 1)).code == "too_nested"


def test_a_record_that_lacks_the_text_field_can_say_which_fields_it_has():
    message = Reader().missing_text(b'{"url": "https://example.com/", "maintext": "x"}')
    assert message == "the record has no text: nothing in text or html; its fields are url, maintext"
    assert Reader().missing_text(b'{"source": "s", "html": "<p>"}') is None


ALIASES = {
    "m.example.com": "example.com",
    "example.com/ar": "arabic",
    "https://www.Example.com/ar/رياضة/": "sport",
    "Old Name": "example.com",
}


@pytest.mark.parametrize(
    ("fields", "source"),
    [
        ({"url": "https://m.example.com/1"}, "example.com"),
        ({"url": "https://example.com/ar?id=1"}, "arabic"),
        ({"url": "https://m.example.com/ar/1"}, "arabic"),
        ({"url": "https://example.com/art/1"}, "example.com"),
        ({"url": "https://example.com/ar/%D8%B1%D9%8A%D8%A7%D8%B6%D8%A9/1"}, "sport"),
        ({"url": "https://example.org/ar/1"}, "example.org"),
        ({"source": "Old Name"}, "example.com"),
        ({"source": "given", "url": "https://example.com/ar/1"}, "given"),
    ],
)
def test_aliases_and_path_rules_come_before_the_suffix(fields, source):
    assert read(Reader(aliases=ALIASES, suffix="#rss"), **fields).source == source + "#rss"


def test_paths_go_through_objects_and_arrays_and_the_first_that_holds_something_wins():
    mapping = Mapping(
        source=("meta.sites.1",), title=("heading", "meta.title"), text=("plain", "body.sections.paragraphs")
    )
    sections = [{"paragraphs": ["أ", "ب"]}, {"headline": "x"}, {"paragraphs": ["ج"]}]
    meta = {"sites": ["a", "b"], "title": "عنوان"}
    article = read(Reader(mapping), heading="", plain=None, meta=meta, body={"sections": sections})
    assert (article.source, article.title, article.text) == ("b", "عنوان", "أ\nب\nج")
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(article), type=Article) == article


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"url": ("u",)}, "one of text"),
        ({"text": ("t",)}, "one of source"),
        ({"url": ("u",), "text": ("a..b",)}, "joined by dots"),
        ({"url": "u", "text": ("t",)}, "tuple"),
    ],
)
def test_a_mapping_that_cannot_work_is_refused(parts, cause):
    with pytest.raises(RasidError, match=cause):
        Mapping(**parts)
