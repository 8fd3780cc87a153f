"""One article keeps one id and one source, however its crawler spells them."""

import json
from urllib.parse import quote, unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rasid.intake.formats import FORMATS
from rasid.intake.limits import BadRecord
from rasid.intake.reader import Reader

ARTICLE, FEED = "https://news.example.com/7", "https://news.example.com/rss"


def read(format="rasid", aliases=None, **record):
    return Reader(FORMATS[format], aliases).read(json.dumps(record).encode())


@given(st.text("أخبار-/ 12", max_size=20))
def test_an_arabic_url_has_one_id_which_is_how_scrapy_writes_it(path):
    raw = f"https://example.com/خبر{path}x?q=نص"
    encoded = quote(raw, safe=":/?=")
    for url in (raw, encoded, encoded.lower(), f"\u200f{raw}\u200f"):
        assert read(url=url).id == encoded
    assert (read(url=raw).url, unquote(encoded)) == (raw, raw)


def test_other_ids_stay_as_they_are():
    for url in ("https://example.com/a%2fb c?x=%3a", "https://مثال.example/7"):
        assert read(url=url).id == url
    assert read(id="https://example.com/خبر", source="s").id == "https://example.com/خبر"
    assert read(id=2**70 + 1, source="s").id == str(2**70 + 1)


@pytest.mark.parametrize("name", ["\u200fصحيفة\u200f", "\u202b صحيفة \u202c", "\u2067صحيفة\u2069", "\ufeffصحيفة\u061c"])
def test_a_name_inside_direction_marks_is_the_same_source(name):
    assert read(source=name).source == "صحيفة"
    assert read(source=name, aliases={"صحيفة": "paper"}).source == "paper"
    assert read(source="صحيفة", aliases={name: "paper"}).source == "paper"


def test_entities_stay_in_a_title_unless_the_format_says_that_it_is_markup():
    title = "الوزير: &quot;الخط&quot; يبدأ غدا"
    assert read(source="s", title=title).title == title
    for format in ("connect-rss", "logstash-rss"):
        assert read(format, link=ARTICLE, title=title).title == 'الوزير: "الخط" يبدأ غدا'


@pytest.mark.parametrize(
    ("link", "guid", "feed", "url"),
    [
        ("https://images.example.net/a.JPG?w=600", ARTICLE, FEED, ARTICLE),
        ("https://news.example.com/a.mp3", ARTICLE, FEED, ARTICLE),
        ("https://shared.example.net/fetch/81", ARTICLE, "https://feeds.example.org/x", ARTICLE),
        ("https://shared.example.net/a.png", "guid-7", FEED, None),
        ("https://cdn2.example.net/81", "guid-7", FEED, None),
        (ARTICLE, "https://old.example.org/?p=7", FEED, ARTICLE),
        (ARTICLE, "guid-7", "https://feeds.example.org/x", ARTICLE),
    ],
)
def test_an_enclosure_is_neither_an_items_address_nor_its_source(link, guid, feed, url):
    article = read("connect-rss", link=link, id=guid, feed={"url": feed})
    assert (article.id, article.source, article.url) == (guid, "news.example.com", url)


@pytest.mark.parametrize("schema", [1, 123, 0x7B7B7B7B, 2**32 - 1])
def test_json_behind_schema_registrys_header_is_read(schema):
    record = '{"source": "s", "text": "نص"}'.encode()
    assert Reader().read(b"\0" + schema.to_bytes(4) + record) == Reader().read(record)


@pytest.mark.parametrize("payload", [b"\x02s\x08\xd9\x86\xd8\xb5", b"\x00\x0a\x01s", b"{\x02s"])
def test_avro_and_protobuf_are_named(payload):
    with pytest.raises(BadRecord, match="Avro or Protobuf, with Schema Registry's schema 42"):
        Reader().read(b"\0\0\0\0\x2a" + payload)
