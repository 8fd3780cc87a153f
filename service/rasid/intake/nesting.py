"""Refuses HTML that would hold up the parser, in one pass over its tags.

An HTML5 parser searches the open elements at each tag, compares each attribute or option with those before it, and
opens again, in every block, the formatting that was left unclosed. A page of 200 KB can take tens of seconds. The
pass follows the standard's rules just far enough to estimate that work, in steps of one level of nesting.
In case it errs, an element that was not plainly closed by its own end tag goes on costing a little.
"""

import numpy as np
from numpy.typing import NDArray
from resiliparse.parse.html import HTMLTree

from rasid.compiled import kernel
from rasid.intake.elements import ENDS, SHIELDS, TRAITS, Trait, elements, row_of
from rasid.intake.limits import MAX_HTML_DEPTH, MAX_HTML_STEPS, BadRecord
from rasid.intake.tags import attributes, digest, name_key, next_tag, raw_text

# What things cost, as measured.
_STEPS_PER_TAG = 5
_STEPS_PER_REOPENING = 10
_ATTRIBUTE_PAIRS_PER_STEP = 40
_OPTION_PAIRS_PER_STEP = 5
_COPIED_CHARS_PER_STEP = 70
_DOUBTS_PER_STEP = 250
_ORDINARY_DEPTH, _ORDINARY_TAG_BYTES = 64, 500
_TOO_DEEP = f"the HTML is nested deeper than the limit of {MAX_HTML_DEPTH} levels"
_PAST_THE_LIMIT = "body" + ">*" * (MAX_HTML_DEPTH + 1)

# A list of elements. Row 0 holds their number, so the last is in the row of that number.
Elements = NDArray[np.int64]
_NAME, _TRAITS, _ATTRIBUTES = range(3)
_FOREIGN, _HOLDING_HTML = Trait.SVG | Trait.MATH, Trait.SCOPE | Trait.BLOCK | Trait.ITEM_SHIELD
# Each unclosed element makes every later tag dearer, so the steps run out before a list is this long.
_ROWS = 2 * MAX_HTML_DEPTH + int((2 * MAX_HTML_STEPS / _STEPS_PER_REOPENING) ** 0.5) + 8


def check_nesting(page: str) -> None:
    """Raise `BadRecord` if a page is past the limit on depth or on steps."""
    steps, deepest = _estimate(page.encode(errors="surrogatepass"), elements(), *np.zeros((2, _ROWS, 3), np.int64))
    if deepest > MAX_HTML_DEPTH:
        raise BadRecord("too_nested", _TOO_DEEP)
    # The extractor copies text once for each level above it.
    if steps + len(page) * max(0, deepest - _ORDINARY_DEPTH) // _COPIED_CHARS_PER_STEP > MAX_HTML_STEPS:
        raise BadRecord("too_nested", f"the HTML would take more than the limit of {MAX_HTML_STEPS:,} steps to parse")


def check_depth(tree: HTMLTree) -> None:
    """Raise `BadRecord` if a parsed page is too deep after all. The extractor's time is quadratic in that."""
    if tree.body and tree.body.query_selector(_PAST_THE_LIMIT):
        raise BadRecord("too_nested", _TOO_DEEP)


@kernel
def _estimate(page: bytes, table: NDArray[np.int64], stack: Elements, unclosed: Elements) -> tuple[int, int]:
    """The steps and the greatest depth, up to where either passes its limit."""
    at = steps = deepest = doubts = options = root_count = root_size = 0
    while steps <= MAX_HTML_STEPS and deepest <= MAX_HTML_DEPTH:
        at, closing = next_tag(page, at, stack[_size(stack), _TRAITS] & _FOREIGN != 0)
        if at == len(page):
            break
        name, start = name_key(page, at)
        count, closes_itself, at = attributes(page, start)
        row, size = row_of(table, name), at - start
        traits, shields = table[row, TRAITS], table[row, SHIELDS]
        steps += _STEPS_PER_TAG + _size(stack) + _STEPS_PER_REOPENING * _size(unclosed) + doubts // _DOUBTS_PER_STEP
        while not closing and traits & Trait.HTML_AGAIN and _language(stack):
            _remove(stack, _size(stack))
        language = _language(stack) or traits & _FOREIGN
        if closing:
            doubts -= stack[_size(stack), _NAME] == name and _size(stack) > 0
            _end(stack, unclosed, name, traits, shields)
        elif language:
            holds_html = traits & (Trait.HTML_IN_SVG.value if language & Trait.SVG else Trait.HTML_IN_MATH.value)
            if not closes_itself:
                doubts += 1
                _append(stack, name, language | (_HOLDING_HTML if holds_html else 0), 0)
        elif traits & Trait.RAW:
            at = raw_text(page, at, name, traits & Trait.SCRIPT != 0)
        elif traits & Trait.ROOT:
            count, size = root_count, root_size = root_count + count, root_size + size
        elif not traits & Trait.VOID:
            doubts += 1
            if not traits & Trait.TABLE_PART or _innermost(stack, 0, Trait.TABLE_SCOPE.value, 0):
                _make_way(stack, unclosed, traits, table[row, ENDS], shields)
                _append(stack, name, traits, digest(page, start, at) if traits & Trait.FORMATTING else 0)
        deepest = max(deepest, _size(stack))
        if traits & (Trait.SELECT | Trait.OPTION) and not closing:
            options = options + 1 if traits & Trait.OPTION else 0
            steps += options // _OPTION_PAIRS_PER_STEP
        if size > _ORDINARY_TAG_BYTES:
            steps += count * count // _ATTRIBUTE_PAIRS_PER_STEP + size // _COPIED_CHARS_PER_STEP
    return steps, deepest


@kernel
def _language(stack: Elements) -> int:
    """`Trait.SVG` or `Trait.MATH` where a start tag would be theirs, and 0 in HTML."""
    traits = int(stack[_size(stack), _TRAITS])
    return 0 if traits & Trait.SCOPE else traits & _FOREIGN


@kernel
def _make_way(stack: Elements, unclosed: Elements, traits: int, ends: int, shields: int) -> None:
    """Close the element of its own kind that a start tag ends."""
    if ends:
        _close(stack, unclosed, _innermost(stack, 0, ends, shields))
    elif traits & stack[_size(stack), _TRAITS] & Trait.OPTION:
        _remove(stack, _size(stack))


@kernel
def _end(stack: Elements, unclosed: Elements, name: int, traits: int, shields: int) -> None:
    """An end tag. That of formatting leaves open what is within, and may come after the block that it began in."""
    place = _size(stack)
    while stack[place, _TRAITS] & _FOREIGN:
        if stack[place, _NAME] == name:
            _close(stack, unclosed, place)
            return
        place -= 1
    if not traits & (Trait.FORMATTING | Trait.LINK | Trait.FORM):
        _close(stack, unclosed, _innermost(stack, name, 0, shields))
        return
    place = _innermost(stack, name, 0, Trait.SCOPE.value)
    _remove(stack, place)
    if not place and not _innermost(stack, 0, Trait.SCOPE.value, 0):
        _remove(unclosed, _innermost(unclosed, name, 0, 0))


@kernel
def _close(stack: Elements, unclosed: Elements, place: int) -> None:
    """Close the element at a place, unless that is 0, and all within it."""
    if not place:
        return
    closed, size = stack[place, _TRAITS], _size(stack)
    stack[0, _NAME] = place - 1
    for inner in range(place + 1, size + 1):
        name, traits, held = stack[inner, _NAME], stack[inner, _TRAITS], stack[inner, _ATTRIBUTES]
        if traits & Trait.FORMATTING:
            if not closed & Trait.BLOCK:  # The parser opens these again at once, around whatever comes next.
                _append(stack, name, traits, held)
            elif not closed & Trait.TABULAR and not _holds(unclosed, name, held):
                _append(unclosed, name, traits, held)


@kernel
def _innermost(listed: Elements, name: int, traits: int, shields: int) -> int:
    """The place of the last element with a name or one of some traits; 0 if none, or one of `shields` is later."""
    for place in range(_size(listed), 0, -1):
        if listed[place, _NAME] == name or listed[place, _TRAITS] & traits:
            return place
        if listed[place, _TRAITS] & shields:
            break
    return 0


@kernel
def _holds(listed: Elements, name: int, held: int) -> bool:
    for place in range(1, _size(listed) + 1):
        if listed[place, _NAME] == name and listed[place, _ATTRIBUTES] == held:
            return True
    return False


@kernel
def _size(listed: Elements) -> int:
    return int(listed[0, _NAME])


@kernel
def _append(listed: Elements, name: int, traits: int, held: int) -> None:
    place = listed[0, _NAME] = min(_size(listed) + 1, _ROWS - 1)
    listed[place, _NAME], listed[place, _TRAITS], listed[place, _ATTRIBUTES] = name, traits, held


@kernel
def _remove(listed: Elements, place: int) -> None:
    if place:
        for later in range(place, _size(listed)):
            for column in range(3):
                listed[later, column] = listed[later + 1, column]
        listed[0, _NAME] -= 1
