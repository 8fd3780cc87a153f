"""The records of the internal topic, and the largest outputs."""

import json
from random import Random

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rasid.errors import RasidError
from rasid.intake.limits import MAX_TEXT_CHARS
from rasid.kafka import corrections
from rasid.records import CleanArticle, Correction
from rasid.worker.pipeline import outputs, packing, wire
from tests.worker.streams import forwarded, forwards


def test_the_text_arrives_whole_and_takes_less_room_than_it_had():
    text = "ارتفعت أسعار النفط اليوم. " * 10_000
    [value] = forwarded([("a", text)])
    measurement = wire.decode(value).measurement
    assert (measurement.text + measurement.tail, measurement.cut) == (text, False)
    assert len(value) < len(text.encode())


@given(
    text=st.text()
    | st.text(st.sampled_from("a\0\x7f\x80ÿ\u05ff\u0600ب\u067d\u067e\u067f\u0680«\ufeff😀"), max_size=300)
)
def test_any_text_is_unpacked_as_it_was(text):
    count, packed = packing.pack(text)
    assert packing.unpack(count, bytes(packed)) == text


def test_arabic_and_ascii_take_one_byte_for_each_character():
    assert packing.pack("نص 1،«") == (6, b"\xc6\xb5 1\x8c\xff\xab\0")


@pytest.mark.parametrize(
    ("count", "packed"), [(-1, b""), (2**40, b"a"), (1, b"ab"), (1, b"\xff"), (2, b"\xff\xffab"), (1, b"\xff\0\xd8")]
)
def test_a_damaged_packed_text_is_refused(count, packed):
    with pytest.raises(ValueError, match=r"packed|utf-16"):
        packing.unpack(count, packed)


@pytest.mark.parametrize("alphabet", [range(0x621, 0x64B), range(0x20000, 0x2A000)], ids=["arabic", "four bytes"])
@pytest.mark.parametrize("separator", [" ", ".\n"], ids=["words", "lines"])
def test_the_longest_text_fits_kafkas_default_size_although_it_does_not_compress(alphabet, separator):
    rng, letters = Random(0), list(map(chr, alphabet))
    text = separator.join("".join(rng.choices(letters, k=5)) for _ in range(MAX_TEXT_CHARS // 5))[:MAX_TEXT_CHARS]
    [value] = forwarded([("a", text)])
    measurement = wire.decode(value).measurement
    assert len(value) <= wire.MAX_FORWARD_BYTES
    assert measurement.cut
    assert text.startswith(measurement.text + measurement.tail)


def test_a_clean_article_that_json_makes_too_large_is_cut_and_says_so():
    articles = [CleanArticle("1", "a", None, None, None, text, None) for text in ("نص", "\x01" * 900_000)]
    (_, small), (_, large) = outputs.clean(articles)
    assert "cut" not in json.loads(small)
    assert json.loads(large)["cut"]
    assert 0.9 * wire.MAX_FORWARD_BYTES < len(large) <= wire.MAX_FORWARD_BYTES


def test_corrections_of_both_formats_are_read_and_a_dry_run_has_not_the_tag_of_format_1():
    dry_run = Correction("accept", "a", incident="i", dry_run=True)
    assert wire.decode(corrections.encode(dry_run)) == dry_run
    assert msgspec.msgpack.decode(corrections.encode(dry_run))[0] != "c"
    assert wire.decode(msgspec.msgpack.encode(["c", "accept", "a", "7"])) == Correction("accept", "a", "7")


STRAYS = [["f2"], ["f2", 2**40, b"x"], ["f2", -1, b""], ["f2", 9, b"garbage"], ["c", "drop", "a"], ["f1", 1], {}]


@given(value=st.binary() | st.sampled_from(STRAYS).map(msgspec.msgpack.encode))
def test_anything_else_is_a_stray(value):
    assert wire.decode(value) is None


def test_a_record_that_was_cut_short_is_a_stray():
    [value] = forwards("a")
    assert wire.decode(value[:-1]) is None


def test_a_later_format_is_refused_with_the_remedy():
    with pytest.raises(RasidError, match=r"format 3.*upgrade Rasid"):
        wire.decode(msgspec.msgpack.encode(["f3", "anything"]))
