"""The article in a page or in a feed's markup. Resiliparse does the work, charsets included."""

import binascii

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.encoding import bytes_to_str, detect_encoding, map_encoding_to_html5
from resiliparse.parse.html import HTMLTree

from rasid.intake.limits import MAX_HTML_DEPTH
from rasid.intake.nesting import check_depth, check_nesting


def extract(page: str) -> tuple[str, str | None]:
    """A page's main text, without its headline, captions and readers' comments, and its title."""
    tree = _parse(page)
    text = extract_plain_text(
        tree,
        main_content=True,
        alt_texts=False,
        list_bullets=False,
        comments=False,
        post_meta=False,
        skip_elements=("h1", "figcaption"),
    )
    # The title meant for sharing is the headline alone, where <title> adds the site's name.
    shared = tree.head.query_selector('meta[property="og:title"]') if tree.head else None
    title = (shared.get_attribute("content") if shared else None) or tree.title or ""
    return text.strip(), " ".join(title.split()) or None


def strip_tags(markup: str) -> str:
    """All the text of a fragment, with its character references resolved."""
    if "<" not in markup and "&" not in markup:
        return markup
    return extract_plain_text(_parse(markup), alt_texts=False, list_bullets=False).strip()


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
    encoding = map_encoding_to_html5(charset or "", fallback_utf8=False) or detect_encoding(data, from_html_meta=True)
    return bytes_to_str(data, encoding or "utf-8", errors="replace", fallback_encodings=())


def warm_up() -> None:
    """Compile or load the check on nesting, so that it does not stall real work."""
    check_nesting("")


def _parse(page: str) -> HTMLTree:
    check_nesting(page)
    tree = HTMLTree.parse(page.removeprefix("\ufeff"))
    if page.count("<") > MAX_HTML_DEPTH:  # On a feed's teaser, the check would cost more than the parsing.
        check_depth(tree)
    return tree
