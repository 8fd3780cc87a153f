"""Input that is built to be slow. Each function takes a size, and gives the same input for the same size."""

import unicodedata
from random import Random

_MARKS = [mark for mark in map(chr, range(0x20000)) if unicodedata.combining(mark)]
_LIGATURES = [chr(code) for code in range(0xFB50, 0xFEFD)]
_LETTERS = "ابتثجحخدذرزسشصضطظعغفقكلمنهوي"
_PROSE = "أعلنت هيئة الموانئ أن الرصيف الجديد يستقبل السفن الكبيرة التي كانت تتجه إلى موانئ مجاورة في العام الماضي. "


def _drawn(pieces, opening=""):
    return lambda size: (opening + "".join(Random(0).choices(pieces, k=size // min(map(len, pieces)))))[:size]


# The size is in characters. Those that open with prose get past the test for junk.
TEXTS = {
    "two marks in turn": _drawn(["\u064e\u0654"], "ب"),
    "any marks": _drawn(_MARKS, "ب"),
    "ligatures": _drawn(_LIGATURES),
    "the longest ligature": _drawn(["ﷺ"]),
    "tiny lines": _drawn([f"{word}\n" for word in _PROSE.split()]),
    "tiny sentences": _drawn([f"{word}. " for word in _PROSE.split()]),
    "blank lines": _drawn(["\n"], _PROSE),
    "one long word": _drawn(_LETTERS),
    "one long number": _drawn("0123456789", _PROSE),
    "shuffled words": _drawn([f"{word} " for word in _PROSE.split()]),
    "one sentence again and again": _drawn([_PROSE]),
    "near misses of markup": _drawn(["<a ", "[a ", "{a ", 'ab="', "&a", "a.b(", "; "], _PROSE),
}


def _numbered(form, times):
    return "".join(form.format(n) for n in range(times))


def _repeated(markup, opening=""):
    return lambda times: opening + markup * times


# The size is the number of times that the markup is repeated.
MARKUP = {
    "blocks": _repeated("<div>"),
    "tables": _repeated("<table><td>x"),
    "lists": _repeated("<ul><li>x"),
    "links in tables": _repeated("<a href=/>some text<table><td>"),
    "formatting": lambda times: _numbered("<b id={}>", times),
    "formatting around blocks": _repeated("<b><div></b>"),
    "formatting opened again in each paragraph": _repeated("<p>x", "<p>" + _numbered("<b id={}>", 400)),
    "attributes copied into each paragraph": lambda times: f"<p><b {_numbered('a{}=1 ', times)}>" + "<p>x" * times,
    "formatting around links": _repeated("<font><a>"),
    "forms": _repeated("<form><div></form>"),
    "end tags that close nothing": _repeated("</p>", "<div>" * 500),
    "character data in an image": _repeated("<g><![CDATA[></g>]]>", "<svg>"),
    "attributes added to the body": lambda times: _numbered("<body a{}=1>", times),
    "options": _repeated("<option>x", "<select>"),
    "headlines": _repeated("<article><h1>a headline</h1><p>some text"),
    "much within deep blocks": _repeated("<p>some text</p>", "<div>" * 140),
    "text that belongs before its table": _repeated("x<b></b>", "<table>"),
}
