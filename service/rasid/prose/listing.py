"""Menus and section pages: lists of links or headlines, which verse, tables and lists of names resemble."""

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.language import UNITS_PER_BIT, Language, headline_evidence
from rasid.arabic.letters import Char
from rasid.arabic.lexicon import CALENDAR, Word
from rasid.arabic.scan import Scan, Total, class_of
from rasid.compiled import kernel, tight_kernel

_NUMBER, _STOP, _REPORTING, _DATELINE = (
    kind.value.bit_length() - 1 for kind in (Word.NUMBER, Word.STOP, Word.REPORTING, Word.DATELINE)
)
_DATES = int(Word.NUMBER | CALENDAR)
_SLASH, _WAW, _ELLIPSIS = map(ord, "/و…")
_FEWEST_HEADLINES = 7
_SHORTEST_HEADLINE, _LONGEST_HEADLINE = 3, 25
_USUAL_HEADLINE = 6  # words, at least; lines of verse and names are shorter
_LONGEST_LABEL = 2  # words, such as a section's name or "read more"
_LONGEST_DATE = 3  # words beside its numbers
_LISTED_SHARE = 0.8  # of a listing's words are in its headlines
# Bits a word for coming from a headline: listings have 0 to 0.7, verse -0.4, and prose -0.7.
# The less a list looks like headlines, the more its words must.
_UNLIKE_PROSE, _UNLIKE_VERSE, _LIKE_HEADLINES = -0.15, 0.03, 0.2
_LEAST_FRESH = 0.7  # the share of words that are no repeats; buttons and menus come again and again, unlike verse
_STUDIED_WORDS = 1000
_SHORTEST_INTRODUCTION, _OPENING_LINES = 5, 3


@tight_kernel
def is_listing(scanned: Scan, text: int, model: Language) -> bool:
    """Whether a body is a menu or a page of headlines. A list that a sentence introduces is an article."""
    chars, kinds, totals = scanned.char_counts[text], scanned.kind_counts[text], scanned.totals[text]
    first, lines = scanned.title_ends[text], totals[Total.LINES]
    end = min(scanned.bounds[text + 1], first + _STUDIED_WORDS)
    if lines >= _FEWEST_HEADLINES and totals[Total.TOKENS] < 0.8 * _LONGEST_HEADLINE * lines:
        if _is_introduced(scanned, first, end):
            return False
        if _has_headlines(scanned, first, end, model):
            return True
    if not _is_terse(chars, kinds, totals) or _is_introduced(scanned, first, end):
        return False
    repeats_labels = totals[Total.FRESH_TOKENS] < _LEAST_FRESH * totals[Total.TOKENS]
    return bool(repeats_labels or _headline_bits(scanned, first, end, model) > _UNLIKE_VERSE)


@kernel
def _is_terse(chars: NDArray[np.int32], kinds: NDArray[np.int32], totals: NDArray[np.int32]) -> bool:
    """Short items with few function words or stops between them. A table of results has numbers, and is news."""
    tokens, lines = totals[Total.TOKENS], totals[Total.LINES]
    stops, marks = kinds[_STOP] / tokens, chars[Char.FULL_STOP.value : Char.SEMICOLON.value + 1].sum()
    if kinds[_NUMBER] > 0.15 * tokens:
        return bool(lines >= 8 and tokens < 3 * lines and totals[Total.FRESH_TOKENS] < 0.3 * tokens)
    if lines >= 6 and tokens < 5.5 * lines:
        return bool(stops < (0.25 if tokens < 3 * lines else 0.15) and marks < 0.5 * lines)
    reports = kinds[_REPORTING] + kinds[_DATELINE] > 0.03 * tokens
    return bool(tokens >= 20 and marks == 0 and stops < 0.06 and not reports and kinds[_NUMBER] < 0.05 * tokens)


@kernel
def _has_headlines(scanned: Scan, first: int, end: int, model: Language) -> bool:
    """Whether nearly all lines, dates aside, have a headline's length and words.

    Headlines seldom end in a stop, start with "and" or rhyme, and they have no columns as fixtures do.
    """
    headlines = listed = unlisted = stopped = rows = joined = rhymes = last = before_last = 0
    bits, start = 0.0, first
    while start < end:
        if unlisted > (1 - _LISTED_SHARE) * (end - first):
            return False
        after, numbers, ending, has_columns = _line(scanned, start, end)
        words = after - start - numbers
        if _SHORTEST_HEADLINE + (numbers > 0) <= words <= _LONGEST_HEADLINE:
            headlines, listed, rows = headlines + 1, listed + words, rows + has_columns
            stopped += ending != Char.NEWLINE
            joined += scanned.chars[scanned.starts[start]] == _WAW
            letter = int(scanned.chars[scanned.ends[after - 1] - 1])
            rhymes, last, before_last = rhymes + (letter == before_last and numbers == 0), letter, last
            bits += words * _headline_bits(scanned, start, after, model)
        elif words > (_LONGEST_DATE if numbers else _LONGEST_LABEL):
            unlisted += words
        start = after
    if headlines < _FEWEST_HEADLINES or listed < _LISTED_SHARE * (listed + unlisted) or 2 * rows > headlines:
        return False
    bits /= listed
    if 3 * stopped > headlines or 4 * joined > headlines or 2 * rhymes > headlines:
        return bits > _LIKE_HEADLINES
    return bits > (_UNLIKE_VERSE if listed < _USUAL_HEADLINE * headlines else _UNLIKE_PROSE)


@kernel
def _is_introduced(scanned: Scan, first: int, end: int) -> bool:
    for _line_number in range(_OPENING_LINES):
        after, _numbers, ending, _columns = _line(scanned, first, end)
        if after - first >= _SHORTEST_INTRODUCTION and ending == Char.COLON:
            return True
        first = after
    return False


@kernel
def _line(scanned: Scan, start: int, end: int) -> tuple[int, int, int, bool]:
    """The line that begins at a token: the token after it, its numbers, its closing mark, and if it has columns.

    A line with no closing mark, or an ellipsis, has `NEWLINE` for one. A slash or a spaced dash parts columns.
    """
    numbers, has_columns = 0, False
    for token in range(start, end):
        numbers += scanned.kinds[token] & Word.NUMBER != 0
        at, ending, parted = int(scanned.ends[token]), int(Char.NEWLINE.value), False
        # Every text ends in a line break, so the last token needs no limit.
        while token + 1 == len(scanned.starts) or at < scanned.starts[token + 1]:
            kind = class_of(scanned.chars[at])
            if kind == Char.NEWLINE:
                return token + 1, numbers, ending, has_columns
            if kind == Char.FULL_STOP:
                is_ellipsis = scanned.chars[at] == _ELLIPSIS or scanned.chars[at - 1] == scanned.chars[at]
                ending = Char.NEWLINE.value if is_ellipsis else kind
            elif Char.COMMA <= kind <= Char.COLON:
                ending = kind
            parted |= scanned.chars[at] == _SLASH or (kind == Char.DASH and at > scanned.ends[token])
            at += 1
        has_columns |= parted and scanned.kinds[token] & scanned.kinds[token + 1] != 0
    return end, numbers, int(Char.NEWLINE.value), has_columns


@kernel
def _headline_bits(scanned: Scan, first: int, end: int, model: Language) -> float:
    """The mean evidence that a word comes from a headline. Dates are left out."""
    total = words = 0
    for token in range(first, end):
        if not scanned.kinds[token] & _DATES:
            total, words = total + headline_evidence(model, scanned.words[token]), words + 1
    return total / UNITS_PER_BIT / max(words, 1)
