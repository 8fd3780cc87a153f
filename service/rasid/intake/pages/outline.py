"""One walk over a page: its lines of text, and how much prose each element holds."""

import re
from collections.abc import Iterable

from msgspec import Struct
from turbohtml import Element, Text

from rasid.intake.pages.furniture import FURNITURE, HIDDEN, NEUTRAL, role_of

_PARAGRAPHS = frozenset(("p", "h1", "h2", "h3", "h4"))  # A blank line stands around these.
_GROUPS = frozenset(("ul", "ol", "dl", "li", "blockquote", "table", "tbody", "tr", "pre"))  # parts of running text
_BLOCKS = _PARAGRAPHS | _GROUPS | frozenset((
    "address", "article", "aside", "body", "caption", "center", "dd", "details", "dialog", "div", "dt", "fieldset",
    "figcaption", "figure", "footer", "form", "h5", "h6", "header", "hgroup", "hr", "main", "menu", "nav", "section",
    "summary",
))  # fmt: skip
_SKIPPABLE = frozenset(("nav", "footer", "figcaption", "ul"))
_CELL, _INDENT = "\0", "  "  # The parser lets no null character through.
_SPACES = re.compile(r"[ \t\n\r\f]+")
_LONGEST_LINK = 400  # characters; a longer one was left open by mistake
_LABEL = 25  # characters; so many count for little in each line, since buttons and labels are as long
_LABEL_WEIGHT = 0.2
_LINKED = 0.7  # A line with so much of its text in links is a link.
_LONGEST_LEAD_IN = 80  # characters beside the links of such a line, as in "Read also:"
_SHORTEST_HEADLINE, _LONGEST_TEASER = 20, 300
_DEEPEST = 150  # levels; the walk recurses, so what lies deeper is read as plain lines
_DECAY = 0.6  # Prose counts for less with each level that gathers it, so the closest container scores best.


class Line(Struct, gc=False):
    """Text between two breaks, as the page has it. `gap` is the number of line breaks before it.

    `tag` is that of its block, and `passed` counts the characters of the long lines before it.
    """

    text: str
    gap: int
    indent: int
    tag: str
    passed: int
    is_link: bool
    is_preformatted: bool


class Region(Struct, gc=False):
    """An element that holds text: the lines `start:end`, and the regions directly within it.

    `prose` counts characters that are in no link and no furniture. `score` is the same with nearer ones counting more,
    and `peak` is the highest score of this region or of any within it.
    """

    element: Element
    tag: str
    start: int
    end: int
    prose: float
    score: float
    peak: float
    role: int
    children: list[Region]


class Outline:
    """`landmarks` are the elements that cannot be furniture. Without them, the walk only gathers lines."""

    def __init__(self, root: Element, landmarks: set[Element] | None = None) -> None:
        self.lines: list[Line] = []
        self._landmarks = landmarks
        self._pieces: list[str] = []
        self._linked = self._gap = self._indent = self._preformatted = 0
        self._prose = 0.0  # of the lines that no region has taken yet
        self._tag, self._passed, self._depth, self._in_link = "body", 0, 0, False
        self.regions: list[Region] = []
        self._block(root, "body", self.regions)

    def _read(self, element: Element, regions: list[Region]) -> None:
        if self._depth >= _DEEPEST:
            self._read_flat(element)
            return
        self._depth += 1
        pieces = self._pieces
        for child in element:
            if type(child) is Text:
                text = child.data
                if pieces or self._preformatted or not text.isspace():
                    pieces.append(text)
            elif type(child) is Element:
                tag = child.tag
                if tag in _BLOCKS:
                    self._block(child, tag, regions)
                elif tag == "a" and self._landmarks is not None and not self._in_link:
                    self._link(child, regions)
                elif tag == "br":
                    self._end_line()
                    self._gap += 1
                elif len(child):
                    self._inline(child, tag, regions)
        self._depth -= 1

    def _read_flat(self, element: Element) -> None:
        for node in element.descendants:
            if type(node) is Text:
                self._pieces.append(node.data)
            elif type(node) is Element and (node.tag in _BLOCKS or node.tag in ("br", "td")):
                self._end_line()
                self._gap = 1

    def _link(self, element: Element, regions: list[Region]) -> None:
        text = element.text
        size = len(text.strip())
        if size > _LABEL:
            size = len(" ".join(text.split()))
        if size < _LONGEST_LINK and element.attr("href"):
            self._pieces.append(text)
            self._linked += size
        else:
            self._in_link = True
            self._read(element, regions)
            self._in_link = False

    def _inline(self, element: Element, tag: str, regions: list[Region]) -> None:
        """A cell or an inline element is furniture only if it starts its line: a date within a sentence stays."""
        pieces = self._pieces
        if tag in ("td", "th"):
            if element.select_one("p, div, br, table"):
                self._block(element, tag, regions)
                return
            pieces.append(_CELL)
        elif self._landmarks is not None and not "".join(pieces[-3:]).strip() and role_of(element, tag) < NEUTRAL:
            self._block(element, tag, regions)
            return
        self._read(element, regions)

    def _block(self, element: Element, tag: str, regions: list[Region]) -> None:
        if self._pieces:
            self._end_line()
        gap = 2 if tag in _PARAGRAPHS else 1
        if gap > self._gap:
            self._gap = gap
        if not len(element) or (tag in _SKIPPABLE and self._skips(element, tag)):
            return
        start, outer, outer_tag = len(self.lines), self._prose, self._tag
        self._tag = tag
        children: list[Region] = []
        self._prose = 0.0
        if tag in _GROUPS:
            indent, preformatted = tag in ("ul", "ol"), tag == "pre"
            self._indent, self._preformatted = self._indent + indent, self._preformatted + preformatted
            self._read(element, children)
            self._end_line()
            self._indent, self._preformatted = self._indent - indent, self._preformatted - preformatted
        else:
            self._read(element, children)
            if self._pieces:
                self._end_line()
        if gap > self._gap:
            self._gap = gap
        if (self._prose or children) and self._landmarks is not None:
            regions.append(self._region(element, tag, start, children))
        self._prose, self._tag = outer, outer_tag

    def _skips(self, element: Element, tag: str) -> bool:
        """Menus are most of a page's elements, so it saves much time not to walk them."""
        if self._landmarks is None or element in self._landmarks:
            return False
        if tag != "ul":
            return True
        if self._indent or self._in_link:
            return False
        unlinked = len("".join(element.text.split()))
        for link in element.iter_elements("a"):
            unlinked -= len("".join(link.text.split()))
            if unlinked <= 0:
                return True
        return False

    def _region(self, element: Element, tag: str, start: int, children: list[Region]) -> Region:
        prose = score = self._prose
        peak = 0.0
        if children:
            best_article, kept = 0.0, []
            for child in children:
                if child.peak > peak:
                    peak = child.peak
                if child.role >= NEUTRAL:
                    kept.append(child)
            for child in kept:
                prose += child.prose
                if child.tag == "article":  # Each is complete in itself, so several do not add up to one.
                    best_article = max(best_article, child.score)
                elif not child.children or child.tag in _GROUPS or (len(kept) == 1 and not self._prose):
                    score += child.score
                else:
                    score += _DECAY * child.score
            score += _DECAY * best_article
        role = role_of(element, tag)
        if prose < _LONGEST_TEASER and role == NEUTRAL and tag != "p" and self._opens_with_headline(start):
            role = FURNITURE
        if HIDDEN < role < NEUTRAL and element in (self._landmarks or ()):
            role = NEUTRAL
        return Region(
            element, tag, start, len(self.lines), prose, score, peak if peak > score else score, role, children
        )

    def _opens_with_headline(self, start: int) -> bool:
        """A linked headline with a line or two after it is a teaser for another article."""
        for line in self.lines[start : start + 3]:
            if len(line.text.strip()) >= _SHORTEST_HEADLINE:
                return line.is_link
        return False

    def _end_line(self) -> None:
        text = "".join(self._pieces)
        self._pieces.clear()
        if text and not text.isspace():
            size, linked = len(text.strip()), self._linked
            if size > _LABEL and ("  " in text or "\t" in text):
                size = len(" ".join(text.split()))
            is_link = (
                linked > _LINKED * size and linked > size - _LONGEST_LEAD_IN and not text.lstrip().startswith("http")
            )
            self.lines.append(
                Line(text, self._gap, self._indent, self._tag, self._passed, is_link, self._preformatted > 0)
            )
            if not is_link and size > _LABEL:
                self._passed += size
                self._prose += max(size - linked - _LABEL, 0) + _LABEL_WEIGHT * _LABEL
            elif not is_link:
                self._prose += _LABEL_WEIGHT * size
            self._gap = 0
        self._linked = 0


def render(lines: Iterable[Line]) -> str:
    """Plain text: a blank line around paragraphs and headings, list items indented, and two tabs between cells."""
    parts: list[str] = []
    for line in lines:
        text = line.text
        if not line.is_preformatted:
            text = _SPACES.sub(" ", text).strip(" ") if "\xa0" in text else " ".join(text.split())
        if _CELL in text:
            text = "\t\t".join(cell.strip(" ") for cell in text.split(_CELL)).strip("\t")
        parts += ("\n" * line.gap, _INDENT * line.indent, text)
    return "".join(parts).strip()
