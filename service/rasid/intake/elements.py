"""What the HTML standard says of each element, as far as it bears on which elements are open."""

from enum import IntEnum
from functools import cache

import numpy as np
from numpy.typing import NDArray

from rasid.compiled import kernel
from rasid.intake.tags import name_key

KEY, TRAITS, ENDS, SHIELDS = range(4)  # the columns of the table
_SLOTS = 512


class Trait(IntEnum):
    """Bits: an element has several."""

    VOID = 1 << 0
    SVG = 1 << 1
    RAW = 1 << 2  # holds text, not markup
    FORMATTING = 1 << 3
    MATH = 1 << 4
    HTML_AGAIN = 1 << 5  # ends SVG and MathML
    SCOPE = 1 << 6
    BLOCK = 1 << 7
    ITEM_SHIELD = 1 << 8
    TABLE_SCOPE = 1 << 9
    TABLE_PART = 1 << 10
    TABULAR = 1 << 11
    ROOT = 1 << 12
    LINK = 1 << 13
    FORM = 1 << 14
    SELECT = 1 << 15
    OPTION = 1 << 16
    SCRIPT = 1 << 17
    PARAGRAPH = 1 << 18
    ITEM = 1 << 19
    DEFINITION = 1 << 20
    ROW = 1 << 21
    CELL = 1 << 22
    HTML_IN_SVG = 1 << 23  # in SVG, what it holds is HTML
    HTML_IN_MATH = 1 << 24


_TABLE_PARTS = "td th tr tbody thead tfoot caption colgroup"
_SCOPES = "table td th caption object applet marquee select template"
_ITEM_SHIELDS = (
    f"{_TABLE_PARTS} {_SCOPES} address article aside blockquote button center dd details dialog dir dl dt fieldset "
    "figcaption figure footer form frameset h1 h2 h3 h4 h5 h6 header hgroup li listing main menu nav noscript ol pre "
    "search section summary ul"
)
_NAMES = {
    Trait.VOID: "area base br col embed head hr img input link meta param source track wbr",
    Trait.RAW: "script style textarea title xmp iframe noembed noframes",
    Trait.FORMATTING: "b big code em font i nobr s small strike strong tt u",
    Trait.SVG: "svg",
    Trait.MATH: "math",
    Trait.HTML_IN_SVG: "foreignobject desc title",
    Trait.HTML_IN_MATH: "mi mn mo ms mtext",
    Trait.HTML_AGAIN: (
        "b big blockquote body br center code dd div dl dt em embed h1 h2 h3 h4 h5 h6 head hr i img li listing menu "
        "meta nobr ol p pre ruby s small span strike strong sub sup table tt u ul var"
    ),
    Trait.SCOPE: _SCOPES,
    Trait.BLOCK: f"{_ITEM_SHIELDS} div p",
    Trait.ITEM_SHIELD: _ITEM_SHIELDS,
    Trait.TABLE_SCOPE: "table template",
    Trait.TABLE_PART: _TABLE_PARTS,
    Trait.TABULAR: f"{_TABLE_PARTS} table",
    Trait.ROOT: "html body",
    Trait.LINK: "a",
    Trait.FORM: "form",
    Trait.SELECT: "select",
    Trait.OPTION: "option",
    Trait.SCRIPT: "script",
    Trait.PARAGRAPH: "p",
    Trait.ITEM: "li",
    Trait.DEFINITION: "dd dt",
    Trait.ROW: "tr",
    Trait.CELL: "td th",
}
# Elements whose end tag is optional: the next of their kind closes them.
_ENDED_BY_THEIR_KIND = Trait.LINK | Trait.PARAGRAPH | Trait.ITEM | Trait.DEFINITION | Trait.ROW | Trait.CELL
# What keeps a tag from closing an element further out, by the first of these traits that the tag has.
_SHIELDS = (
    (Trait.TABULAR, Trait.TABLE_SCOPE),
    (Trait.ITEM | Trait.DEFINITION, Trait.ITEM_SHIELD),
    (Trait.PARAGRAPH, Trait.BLOCK),
    (Trait.BLOCK, Trait.SCOPE),
)


@cache
def elements() -> NDArray[np.int64]:
    """A hash table for `row_of`. An empty row describes every element that is not listed."""
    table = np.zeros((_SLOTS, 4), np.int64)
    table[:, SHIELDS] = Trait.BLOCK
    lists = {trait: set(names.split()) for trait, names in _NAMES.items()}
    for name in sorted(set().union(*lists.values())):
        key, traits = name_key(name.encode(), 0)[0], sum(trait for trait, names in lists.items() if name in names)
        shields = next((shield for having, shield in _SHIELDS if traits & having), Trait.BLOCK)
        table[row_of(table, key)] = key, traits, traits & _ENDED_BY_THEIR_KIND, shields
    return table


@kernel
def row_of(table: NDArray[np.int64], key: int) -> int:
    """The row of the element whose name has this key."""
    row = key >> 40 & _SLOTS - 1
    while table[row, KEY] != key and table[row, KEY] != 0:
        row = row + 1 & _SLOTS - 1
    return row
