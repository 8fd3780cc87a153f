"""The article in a page or in a feed's markup. turbohtml parses it, in linear time whatever the markup."""

import binascii
import re
from itertools import islice
from typing import NamedTuple

import turbohtml
from turbohtml.detect import detect

from rasid.intake.limits import MAX_HTML_TAGS, BadRecord
from rasid.intake.pages.body import main_text
from rasid.intake.pages.furniture import UNREAD
from rasid.intake.pages.outline import Outline, render
from rasid.intake.pages.structured import stated

_TAG = re.compile("<[a-zA-Z/!?]")
_SHOWN_SHARE = 0.5  # A page that shows less than this of its stated body fills in the rest by script.


class Page(NamedTuple):
    """`published` is the date as the page states it, in ISO 8601."""

    text: str
    title: str | None = None
    published: str | None = None


def extract(page: str) -> Page:
    """A page's main text, without its headline, captions and readers' comments, and its title and date."""
    document = _parse(page)
    title, published, body = stated(document)
    root = _readable(document)
    text = main_text(root, title or "") if root else ""
    if body and len(text) < _SHOWN_SHARE * len(body):
        body = strip_tags(body)
        text = body if len(text) < _SHOWN_SHARE * len(body) else text
    return Page(text, title, published)


def strip_tags(markup: str) -> str:
    """All the text of a fragment, with its character references resolved."""
    if "<" not in markup and "&" not in markup:
        return markup
    root = _readable(_parse(markup))
    return render(Outline(root).lines) if root else ""


def from_base64(page: str, charset: str | None) -> str:
    """Decode a page if it is base64. No record says whether it is, but markup is never valid base64."""
    if not page.isascii():
        return page
    try:
        data = binascii.a2b_base64(page.replace("\r", "").replace("\n", ""), strict_mode=True)
    except binascii.Error:
        return page
    return decode(data, charset)


def decode(data: bytes, charset: str | None) -> str:
    """A page's bytes as text. `charset` is the one that its HTTP header named."""
    try:
        return data.decode(f"whatwg-{charset}")
    except LookupError, ValueError:  # no charset, or an unknown one
        return data.decode(detect(data).codec or "utf-8", "replace")


def _parse(page: str) -> turbohtml.Document:
    may_have_too_many = len(page) > 3 * MAX_HTML_TAGS and page.count("<") > MAX_HTML_TAGS
    if may_have_too_many and next(islice(_TAG.finditer(page), MAX_HTML_TAGS, None), None):
        raise BadRecord("too_nested", f"the HTML has more than {MAX_HTML_TAGS:,} tags")
    return turbohtml.parse(page.removeprefix("\ufeff"), positions=False, scripting=True)


def _readable(document: turbohtml.Document) -> turbohtml.Element | None:
    body = document.find("body")
    return body.remove(UNREAD) if body else None
