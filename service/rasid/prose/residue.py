"""Finds what an extractor should have removed: tags, script, style, shortcodes and entities.

Each pattern needs a sign that prose seldom has, and looks a bounded way around it, so the time is linear.
Signs alone are never enough: Arabic puts verses in braces, and quotations in angle brackets.
"""

import re
from html.entities import entitydefs

_QUOTE_CHARS = 120
_CONTEXT_CHARS = 40
_BARE_TAGS = "p|br|hr|div|span|b|i|u|em|strong|li|ul|ol|h[1-6]|table|tr|td|blockquote|figure|script|style|html|body"
_ATTRIBUTE = r"[ \t\n]{1,9}[\w:-]{1,30}[ ]?=[ ]?[\S]"
_ENTITIES = "|".join(sorted({*entitydefs, "apos"}))
_ASSIGNED = r"=(?:(?<=[a-z_\d]=)|(?<=[a-z_\d] =)) ?"
_STRING = r"""(?:"[^"\n]{0,300}"|'[^'\n]{0,300}')"""
# By the sign that each starts with
_PATTERNS = {
    "<": (
        rf"<(?:/[a-z][\w:-]{{0,30}}>|(?:{_BARE_TAGS}) ?/?>|[a-z][\w:-]{{0,30}}(?: [a-z-]{{1,30}})?{_ATTRIBUTE})",
        r"<(?:!--|!\[CDATA\[|!DOCTYPE|\?php|\?xml)",
    ),
    "[": (rf"\[(?:/[a-z][\w-]{{0,30}}\]|[a-z][\w-]{{0,30}}(?:{_ATTRIBUTE}|=\S)|[a-z]{{1,20}}_\w{{1,30}}\])",),
    "{": (
        r"""\{\s{0,40}(?:-?[a-z][\w-]{1,40}|"[\w@-]{1,40}"|'[\w@-]{1,40}') ?:\s{0,9}[-\w#.!"'\[{]""",
        r"\{(?:(?<=\)\{)|(?<=\) \{)|(?<==> \{))\s{0,40}[a-z_$}]",  # the start of a block
        r"\{[{%] ?[a-z_][\w. |]{0,60}[%}]\}",  # a template's variable
    ),
    "=": (
        rf"""=(?<=[a-z]{{2}}=){_STRING}(?: ?/?>| [a-z-]{{2,30}}=["'])""",  # the rest of a tag that was cut
        rf"{_ASSIGNED}(?:\[\]|\{{\}}|function\b|new [a-z]|(?:window|document)\.[a-z]|(?:{_STRING}|true|false|null);)",
    ),
    ";": (r";(?:(?<=\(\);)|(?<=[\"'}\]]\);)|(?<=\)\);))",),  # the end of a call
    "\\": (r"\\(?:u[\da-f]{4}|xa0|r\\n|n\\[nt])",),  # an escape
    "&": (rf"&(?:#\d{{2,7}};|#x[\da-f]{{2,6}};|nbsp|(?=\w{{2,8}};)(?:{_ENTITIES});)",),
}
_SEARCHES = {sign: [re.compile(each, re.ASCII | re.IGNORECASE) for each in _PATTERNS[sign]] for sign in _PATTERNS}
# Script that has none of the above shows itself in a declaration, or in a call on an object.
_SEARCHES[";"].append(
    re.compile(r"(?:\b(?:var|let|const) [\w$]{1,40} ?=|\w\.[a-z]\w{1,40}\([^\n(]{0,200}\);)", re.ASCII)
)
_ASCII_TAIL = re.compile(r"(?:[\w#@<\[({$]|\.\w)[ -~]*\Z", re.ASCII)


def find_residue(text: str) -> str | None:
    """The first markup in `text`, as a short quote on one line."""
    matches = (search.search(text) for sign, searches in _SEARCHES.items() if sign in text for search in searches)
    at = min((match.start() for match in matches if match), default=None)
    if at is None:
        return None
    before = text[max(at - _CONTEXT_CHARS, 0) : at]
    if text[at] == "&":  # An entity is shown among its words, and the others from where the Arabic stops.
        before = before.partition(" ")[2] if at > _CONTEXT_CHARS else before
    else:
        before = tail[0] if (tail := _ASCII_TAIL.search(before)) else ""
    return " ".join((before + text[at : at + _QUOTE_CHARS].partition("\n")[0]).split())[:_QUOTE_CHARS]
