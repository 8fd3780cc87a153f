"""An article's text as a page shows it: the offending parts marked, and long stretches between them left out."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal, NamedTuple

from rasid.records import Reason

# In characters: enough to see how an article starts and ends, and what stands around a mark, on one screen.
HEAD, TAIL, AROUND = 520, 260, 140
# A shorter gap would save the reader nothing.
_LEAST_GAP = 200
_MOST_MARKS = 24
# Boilerplate recurs with other dates and numbers.
_DIGIT = re.compile(r"\d")


class Piece(NamedTuple):
    """A stretch of text. That of a `gap` is not shown."""

    kind: Literal["plain", "marked", "gap"]
    text: str


def pieces(text: str, reasons: Iterable[Reason] = ()) -> list[Piece]:
    """`text`, with its spaces tidied, in pieces.

    >>> pieces("a  <b> c", [Reason("markup", quote="<b>")])
    [Piece(kind='plain', text='a '), Piece(kind='marked', text='<b>'), Piece(kind='plain', text=' c')]
    """
    text = "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))
    found: list[Piece] = []
    done = 0
    for start, end in sorted(islice(_marks(text, reasons), _MOST_MARKS)):
        if end > done:
            found += _shortened(text[done:start], AROUND if done else HEAD, AROUND)
            found.append(Piece("marked", text[max(start, done) : end]))
            done = end
    return found + _shortened(text[done:], AROUND if done else HEAD, TAIL)


def _marks(text: str, reasons: Iterable[Reason]) -> Iterator[tuple[int, int]]:
    flat = _comparable(text)
    for reason in reasons:
        quote = _comparable(" ".join((reason.quote or "").strip("…").split()))
        start = flat.find(quote) if quote else -1
        while start >= 0:
            yield start, start + len(quote)
            start = flat.find(quote, start + len(quote))
        for word in reason.words or ():
            if match := re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text):
                yield match.span()


def _comparable(text: str) -> str:
    """Of the same length as `text`."""
    return _DIGIT.sub("0", text.replace("\n", " "))


def _shortened(text: str, head: int, tail: int) -> list[Piece]:
    if len(text) < head + _LEAST_GAP + tail:
        return [Piece("plain", text)] if text else []
    # The cuts move to a space, if there is one near.
    start = max(text.rfind(" ", 0, head), head // 2)
    end = text.find(" ", -tail, -tail // 2) + 1 or len(text) - tail
    return [Piece("plain", text[:start]), Piece("gap", text[start:end]), Piece("plain", text[end:])]
