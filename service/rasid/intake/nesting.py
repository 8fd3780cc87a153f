"""Refuses HTML that would hold up the parser, in one pass over its tags.

An HTML5 parser searches the open elements at each tag, compares each attribute or option with those before it, and
opens again, in every block, the formatting that was left unclosed. A page of 200 KB can take tens of seconds. The
pass follows the standard's rules just far enough to estimate that work, in steps of one level of nesting.
"""

import re
from collections.abc import Collection

from resiliparse.parse.html import HTMLTree

from rasid.intake.limits import MAX_HTML_DEPTH, MAX_HTML_STEPS, BadRecord

_TOKEN = re.compile(
    r"""<(?: (script|style|textarea|title|xmp|iframe|noembed|noframes)(?=[\s/>])((?:[^<]++|<(?!/\1[\s/>]))*+)
           | !--(?:-?>|(?:[^-]++|-(?!-!?>))*+)
           | (/?)([a-z][^\s/>]*+)((?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?)*+) )""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
_QUOTED = re.compile(r"""=\s*+(?:"[^"]*+"|'[^']*+')""")


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_VOID = _names("area base br col embed head hr img input link meta param source track wbr")
_FORMATTING = _names("b big code em font i nobr s small strike strong tt u")
_TABLE_PARTS = _names("td th tr tbody thead tfoot caption colgroup")
_CELLS = _TABLE_PARTS | {"table"}
_FOREIGN = _names("svg math")
_SCOPES = _names("table td th caption object applet marquee select template foreignobject desc mi mn mo ms mtext")
_BLOCKS = (_CELLS | _SCOPES) | _names(
    "address article aside blockquote button center dd details dialog dir div dl dt fieldset figcaption figure footer "
    "form frameset h1 h2 h3 h4 h5 h6 header hgroup li listing main menu nav noscript ol p pre search section summary ul"
)
_HTML_AGAIN = _names("blockquote center dd div dl dt foreignobject h1 h2 h3 h4 h5 h6 li ol p pre table ul")
# For an element whose end tag is optional: what the next one closes, and the elements that shield those from it.
_ENDS = {
    "a": (_names("a"), _BLOCKS),
    "p": (_names("p"), _BLOCKS),
    "li": (_names("li"), _BLOCKS - {"div", "p"}),
    **dict.fromkeys(("dd", "dt"), (_names("dd dt"), _BLOCKS - {"div", "p"})),
    "tr": (_names("tr"), _names("table template")),
    **dict.fromkeys(("td", "th"), (_names("td th"), _names("table template"))),
}
# What things cost, as measured.
_STEPS_PER_TAG = 5
_STEPS_PER_REOPENING = 10
_ATTRIBUTE_PAIRS_PER_STEP = 40
_OPTION_PAIRS_PER_STEP = 5
_COPIED_CHARS_PER_STEP = 70
_ORDINARY_DEPTH = 64
_TOO_DEEP = f"the HTML is nested deeper than the limit of {MAX_HTML_DEPTH} levels"
_PAST_THE_LIMIT = "body" + ">*" * (MAX_HTML_DEPTH + 1)
_SPECIAL = _VOID | _FOREIGN | _TABLE_PARTS | {*_ENDS, "html", "body", "select", "option"}


def check_nesting(page: str) -> None:
    """Raise `BadRecord` if a page is past the limit on depth or on steps."""
    parser = _Parser()
    stack = parser.stack
    steps = deepest = 0
    for token in _TOKEN.finditer(page):
        _, raw_text, slash, name, attributes = token.groups()
        depth = len(stack)
        steps += _STEPS_PER_TAG + depth + parser.reopening
        if slash:
            name = name.lower()
            if depth and stack[-1][0] == name:
                stack.pop()
            else:
                parser.end(name)
        elif name:
            name = name.lower()
            if name in _SPECIAL or len(attributes) > 500 or attributes[-1:] == "/":
                steps += parser.start(name, attributes)
            else:
                stack.append((name, attributes))
            if len(stack) > deepest:
                deepest = len(stack)
        elif raw_text and "<" in raw_text and parser.in_foreign():
            steps += raw_text.count("<") ** 2  # In SVG and MathML this is markup, which the pass has not followed.
        if steps > MAX_HTML_STEPS or deepest > MAX_HTML_DEPTH:
            break
    if deepest > MAX_HTML_DEPTH:
        raise BadRecord("too_nested", _TOO_DEEP)
    # The extractor copies text once for each level above it.
    if steps + len(page) * max(0, deepest - _ORDINARY_DEPTH) // _COPIED_CHARS_PER_STEP > MAX_HTML_STEPS:
        raise BadRecord("too_nested", f"the HTML would take more than the limit of {MAX_HTML_STEPS:,} steps to parse")


def check_depth(tree: HTMLTree) -> None:
    """Raise `BadRecord` if a parsed page is too deep after all. The extractor's time is quadratic in that."""
    if tree.body and tree.body.query_selector(_PAST_THE_LIMIT):
        raise BadRecord("too_nested", _TOO_DEEP)


class _Parser:
    """An HTML parser's open elements, approximately, and what it must do again at each tag."""

    def __init__(self) -> None:
        self.stack: list[tuple[str, str]] = []
        self.reopening = 0
        self._unclosed: set[tuple[str, str]] = set()
        self._root_attributes = ""
        self._options = 0

    def start(self, name: str, attributes: str) -> int:
        """Open an element, and return the steps that this takes beyond the usual."""
        if name in ("html", "body"):
            attributes = self._root_attributes = self._root_attributes + attributes
        elif self._opens(name, attributes):
            if name in _ENDS and (name in _HTML_AGAIN or not self.in_foreign()):
                self._close(*_ENDS[name])
            elif name == "option" and self.stack and self.stack[-1][0] == name and not self.in_foreign():
                self.stack.pop()
            self.stack.append((name, attributes))
        steps = 0
        if name in ("select", "option"):
            self._options = self._options + 1 if name == "option" else 0
            steps = self._options // _OPTION_PAIRS_PER_STEP
        if len(attributes) > 500:
            count = len(_QUOTED.sub(" ", attributes).replace("/", " ").split())
            steps += count**2 // _ATTRIBUTE_PAIRS_PER_STEP + len(attributes) // _COPIED_CHARS_PER_STEP
        return steps

    def end(self, name: str) -> None:
        """Close an element that is not the innermost."""
        if name in _FORMATTING or name in ("a", "form"):
            self._take_out(name)
        elif name in _CELLS:
            self._close({name}, {"table", "template"})
        elif name in _ENDS:
            self._close({name}, _ENDS[name][1])
        else:
            self._close({name}, _SCOPES if name in _BLOCKS else _BLOCKS)

    def in_foreign(self) -> bool:
        """Whether the innermost element is SVG or MathML: a block within those is HTML again."""
        for name, _ in reversed(self.stack):
            if name in _FOREIGN or name in _HTML_AGAIN:
                return name in _FOREIGN
        return False

    def _opens(self, name: str, attributes: str) -> bool:
        """Whether a start tag leaves an element open. SVG and MathML have their own rules for that."""
        if name in _VOID:
            return name not in ("br", "hr", "img", "meta") and not attributes.endswith("/") and self.in_foreign()
        if name in _TABLE_PARTS:
            return any(each in ("table", "template", *_FOREIGN) for each, _ in reversed(self.stack))
        return not (attributes.endswith("/") and (name in _FOREIGN or (name not in _BLOCKS and self.in_foreign())))

    def _close(self, names: Collection[str], shields: Collection[str]) -> None:
        """Close the innermost of `names` and all within it, unless one of `shields` comes first."""
        for depth in range(len(self.stack) - 1, -1, -1):
            name = self.stack[depth][0]
            if name in names:
                formatting = [each for each in self.stack[depth:] if each[0] in _FORMATTING]
                del self.stack[depth:]
                if name == "a":  # The parser opens these again at once, around the next link.
                    self.stack += formatting
                elif formatting and name not in _CELLS:
                    self._unclosed.update(formatting)
                    self.reopening = _STEPS_PER_REOPENING * len(self._unclosed)
                return
            if name in shields:
                return

    def _take_out(self, name: str) -> None:
        """End an element but leave open those within it. Formatting may also end after the block that it began in."""
        for depth in range(len(self.stack) - 1, -1, -1):
            if self.stack[depth][0] == name:
                del self.stack[depth]
                return
            if self.stack[depth][0] in _SCOPES:
                return
        if ended := min((each for each in self._unclosed if each[0] == name), default=None):
            self._unclosed.remove(ended)
            self.reopening -= _STEPS_PER_REOPENING
