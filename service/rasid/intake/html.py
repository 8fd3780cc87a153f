"""The article in a page or in a feed's markup."""

import binascii

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.encoding import bytes_to_str, detect_encoding
from resiliparse.parse.html import HTMLTree


def extract(page: str) -> tuple[str, str | None]:
    """A page's main text and its title."""
    tree = HTMLTree.parse(page)
    return extract_plain_text(tree, main_content=True, alt_texts=False, list_bullets=False), tree.title or None


def strip_tags(markup: str) -> str:
    """All the text of a fragment."""
    return str(extract_plain_text(HTMLTree.parse(markup), alt_texts=False, list_bullets=False))


def from_base64(page: str, charset: str | None) -> str:
    """Decode a page if it is base64. No record says whether it is, but markup is never valid base64."""
    try:
        data = binascii.a2b_base64(page, strict_mode=True)
    except ValueError:
        return page
    return str(bytes_to_str(data, charset or detect_encoding(data, from_html_meta=True) or "utf-8"))
