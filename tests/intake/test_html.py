import base64

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from resiliparse.parse.html import HTMLTree

from rasid.intake import html
from rasid.intake.limits import MAX_HTML_DEPTH, BadRecord
from rasid.intake.nesting import check_depth, check_nesting

SENTENCE = "أعلنت هيئة الموانئ اكتمال توسعة الميناء التجاري."
MANY = 40_000

PATHOLOGICAL = {
    "blocks": "<div>" * MANY,
    "blocks that cannot close themselves": "<div/>" * MANY,
    "tables": "<table><td>" * MANY,
    "lists": "<ul><li>x" * MANY,
    "items that do not close each other": "<li><dd>" * MANY,
    "formatting": "".join(f"<b id={n}>" for n in range(MANY)),
    "formatting around blocks": "<b><div></b>" * MANY,
    "formatting opened again in each paragraph": "<p>" + "".join(f"<b id={n}>" for n in range(400)) + "<p>x" * MANY,
    "formatting around links": "<font><a>" * MANY,
    "cells outside a table": "<td><div>" * MANY,
    "forms": "<form><div></form>" * MANY,
    "end tags that close nothing": "<div></body>" * MANY,
    "end tags in attributes": '<div title="</div>">' * MANY,
    "end tags in comments": "<div><!-- </div> -->" * MANY,
    "end tags in declarations": "<div><!</div>" * MANY,
    "end tags in a script that a comment hides": "<div><script><!--<script></script></div>--></script>" * MANY,
    "end tags in an image's character data": "<svg>" + "<g><![CDATA[></g>]]>" * MANY,
    "nesting that the estimate does not follow": "<ruby><p><rt>" * MANY,
    "markup in an image's style": "<svg><style>" + "<div>" * MANY,
    "attributes": "<a " + " ".join(f"a{n}=1" for n in range(MANY)) + ">",
    "attributes added to the body": "".join(f"<body a{n}=1>" for n in range(MANY)),
    "options": "<select>" + "<option>x" * MANY,
    "much within deep blocks": "<div>" * 400 + "<p>x</p>" * MANY,
    "long text within deep blocks": "<div>" * 500 + "x " * 500_000,
}
SLOPPY = {
    "paragraphs": "<p>نص",
    "items": "<ul><li>أ<li><a href=/>ب</ul>",
    "cells": "<table><tr><td><font size=2>أ<td><b>ب<tr><td>ج</table>",
    "spans": "<div><span>أ<span>ب</div>",
    "links": "<a href=/><span>أ",
    "crossed formatting": "<b><i>أ</b></i>",
    "icons": '<svg><path d="M0 0"/><g/></svg>',
    "void elements": "<br><img src=a><hr/><input>",
    "scripts": "<script>s = '<div><div>'</script><!-- <div> -->",
    "upper case": "<DIV>أ</div>",
}


@pytest.mark.parametrize("read", [html.extract, html.strip_tags])
@pytest.mark.parametrize("kind", PATHOLOGICAL)
def test_markup_that_would_stall_the_parser_is_refused_before_it_is_parsed(kind, read, monkeypatch):
    monkeypatch.delattr(html, "HTMLTree")
    with pytest.raises(BadRecord, match="the HTML") as caught:
        read(PATHOLOGICAL[kind])
    assert caught.value.code == "too_nested"


@pytest.mark.parametrize("kind", SLOPPY)
def test_ordinary_carelessness_is_not_taken_for_nesting(kind):
    assert SENTENCE in html.extract(f"<p>{SENTENCE}</p><div>" + SLOPPY[kind] * 2000)[0]


NAMES = "a b body button dd div font form h1 li math mi ol option p select span svg table td template tr"
TAGS = st.sampled_from([form % name for name in NAMES.split() for form in ("<%s>", "</%s>", "<%s/>")])


@settings(max_examples=300)
@given(TAGS, st.lists(TAGS, min_size=1, max_size=3))
def test_the_parser_finds_no_depth_that_the_check_missed(start, repeated):
    page = start + "".join(repeated) * 2 * MAX_HTML_DEPTH
    try:
        check_nesting(page)
    except BadRecord:
        return
    check_depth(HTMLTree.parse(page))


def test_depth_that_the_estimate_misses_is_refused_before_extraction(monkeypatch):
    monkeypatch.setattr(html, "check_nesting", lambda page: None)
    with pytest.raises(BadRecord, match="deeper"):
        html.extract("<div>" * 1000)


def test_the_limit_on_depth_is_exact():
    assert html.extract("<div>" * MAX_HTML_DEPTH + SENTENCE)[0] == SENTENCE
    with pytest.raises(BadRecord, match=str(MAX_HTML_DEPTH)):
        html.extract("<div>" * (MAX_HTML_DEPTH + 1) + SENTENCE)


def test_a_page_of_several_megabytes_is_read():
    menu = "<nav><ul>" + '<li class="item"><a href="/section">قسم</a></li>' * 10_000 + "</ul></nav>"
    page = f"<script>{'var a = [1 < 2];' * 300_000}</script>{'<div>' * 15}{menu}<article><p>{SENTENCE}</p></article>"
    assert html.extract(page)[0] == SENTENCE


@pytest.mark.parametrize("page", ["<html><head><script>a()</script></head></html>", "<frameset></frameset>", "\ufeff"])
def test_a_page_without_a_body_has_no_text(page):
    assert html.extract(page) == ("", None)


def test_the_title_element_serves_where_there_is_no_title_for_sharing():
    assert html.extract("<title>\n عنوان &amp; آخر </title>")[1] == "عنوان & آخر"


def test_bytes_that_do_not_fit_their_charset_show_as_damage():
    page = base64.b64encode(SENTENCE.encode("cp1256")).decode()
    assert "\ufffd" in html.from_base64(page, "utf-8")


def test_plain_text_in_a_feed_is_left_alone():
    assert html.strip_tags("سطر\nوآخر") == "سطر\nوآخر"
    assert html.strip_tags("1 < 2 &amp; 3") == "1 < 2 & 3"
