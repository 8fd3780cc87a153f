"""Names as people type them, and the way from a dotted path to a record's values."""

import re
import unicodedata
from collections.abc import Collection
from typing import Any, NamedTuple

#: Invisible characters that editors put around right-to-left text, and the byte-order mark.
MARKS = "\u061c\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\ufeff"
_MARK = re.compile(f"[{MARKS}]")


class Route(NamedTuple):
    """Where a `path` leads: to a top-level `field`, and by `steps` from there."""

    field: str
    steps: tuple[str, ...]
    path: str


def without_marks(name: str) -> str:
    """A name less its direction marks, and the spaces around it."""
    return (name if name.isascii() else _MARK.sub("", name)).strip()


def folded(name: str) -> str:
    """The form in which the names of fields are compared."""
    return unicodedata.normalize("NFC", " ".join(without_marks(name).split())).casefold()


def route_to(path: str, spellings: Collection[str] = ()) -> list[Route]:
    """The route of a path as it is written, and then those through fields that `spellings` has in another form.

    A table has no nested fields, so the name of its column may be a whole path, dots included.

    >>> [route.field for route in route_to("body.text", ["Body.Text", "id"])]
    ['body', 'Body.Text']
    """
    first, *steps = path.split(".")
    fields = {first: tuple(steps)}
    wanted = {folded(first): tuple(steps), folded(path): ()}
    for name in spellings:
        if (key := folded(name)) in wanted:
            fields.setdefault(name, wanted[key])
    return [Route(field, rest, path) for field, rest in fields.items()]


def leaves(value: Any, steps: tuple[str, ...]) -> list[Any]:
    """All the values that lie at the end of `steps`, with arrays flattened and nulls left out."""
    if type(value) is list:
        if steps and steps[0].isdecimal():
            return leaves(value[int(steps[0])], steps[1:]) if int(steps[0]) < len(value) else []
        return [leaf for item in value for leaf in leaves(item, steps)]
    if steps:
        return leaves(value.get(steps[0]), steps[1:]) if type(value) is dict else []
    return [] if value is None else [value]
