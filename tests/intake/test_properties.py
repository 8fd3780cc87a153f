"""Whatever comes in, a reader gives a small, encodable article or a `BadRecord`."""

import base64
import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rasid.intake import limits
from rasid.intake.formats import FORMATS
from rasid.intake.limits import BadRecord
from rasid.intake.mapping import PARTS
from rasid.intake.reader import Reader
from rasid.records import Article

READERS = {name: Reader(mapping, {"example.com/a": "a"}) for name, mapping in FORMATS.items()}
TAGS = "a b body div form frameset li math option p script select style svg table td template title"
PIECES = [f"<{slash}{tag}>" for tag in TAGS.split() for slash in ("", "/")] + [
    "<!--",
    "-->",
    "<a b='",
    "&#",
    "نص",
    "\0",
]
MARKUP = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)
STRINGS = st.one_of(
    st.text(st.characters(exclude_categories=())),
    st.text("htp:/.@?#%[]w=&", max_size=20),
    st.sampled_from(["https://example.com/a", "None", "ع" * 3000, "\ud800", "cp1256", "utf-16", "idna"]),
    st.binary().map(lambda data: base64.b64encode(data).decode()),
    MARKUP,
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**70), 2**70) | st.floats() | STRINGS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["url", "link", "0"]), inner),
    max_leaves=6,
)


def check(reader, value):
    try:
        article = reader.read(value)
    except BadRecord as error:
        assert error.code in limits.CODES
        assert error.message.isascii()
        assert error.message.isprintable()
        return
    assert article.id
    assert article.source
    for codec in (msgspec.json, msgspec.msgpack):
        assert codec.decode(codec.encode(article), type=Article) == article
    assert len(msgspec.msgpack.encode(msgspec.structs.replace(article, text=""))) < 20_000


@given(st.binary())
def test_arbitrary_bytes(value):
    for reader in READERS.values():
        check(reader, value)


@given(st.binary(max_size=4), st.integers(0, 120), st.integers(0, 3))
def test_a_record_damaged_anywhere(damage, start, length):
    value = '{"id": 1e3, "source": "s", "title": "\\u0639", "text": "نص", "published": [1, {"a": null}], "x": "y"}'
    check(READERS["rasid"], value.encode()[:start] + damage + value.encode()[start + length :])


@pytest.mark.parametrize("name", FORMATS)
@given(data=st.data())
def test_arbitrary_json_in_a_formats_fields(name, data):
    mapping = FORMATS[name]
    names = sorted({path.split(".")[0] for part in PARTS for path in mapping.paths(part)})
    record = data.draw(st.dictionaries(st.sampled_from(names), STRINGS | VALUES))
    check(READERS[name], json.dumps(record).encode())
    check(READERS[name], json.dumps({**record, mapping.url[0]: "https://example.com/a"}).encode())


@given(MARKUP, st.binary(), STRINGS)
def test_arbitrary_pages_in_arbitrary_charsets(page, data, charset):
    for body in (page, base64.b64encode(page.encode() + data).decode()):
        record = {"url": "example.com", "link": "example.com", "body": body, "message": body, "encoding": charset}
        check(READERS["scrapy-cluster"], json.dumps(record).encode())
        check(READERS["logstash-rss"], json.dumps(record).encode())
