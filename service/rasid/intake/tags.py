"""Where the tags of a page are, by the HTML standard's tokenizer. Each kernel takes a place in its UTF-8 bytes."""

from rasid.arabic.hashing import chain
from rasid.compiled import kernel

_OPEN, _CLOSE, _SLASH, _EQUALS, _BANG, _QUERY, _DASH, _QUOTE, _APOSTROPHE = b"<>/=!?-\"'"
_COMMENT, _CDATA, _CDATA_END = tuple(b"!--"), tuple(b"![CDATA["), tuple(b"]]>")
_A, _Z = b"az"
_LOWER = 0x20


@kernel
def next_tag(page: bytes, at: int, foreign: bool) -> tuple[int, bool]:
    """Where the next tag's name starts, or the page ends, and whether that is an end tag.

    Comments are passed over, and so are CDATA sections if this is within SVG or MathML.
    """
    while True:
        at = _find(page, at, _OPEN) + 1
        closing = _byte(page, at) == _SLASH
        if at >= len(page) or _A <= _byte(page, at + closing) | _LOWER <= _Z:
            return min(at + closing, len(page)), closing
        if _stands(page, at, _COMMENT):
            at = _comment_end(page, at + len(_COMMENT))
        elif foreign and _stands(page, at, _CDATA):
            while at < len(page) and not _stands(page, at, _CDATA_END):
                at += 1
        elif closing or page[at] == _BANG or page[at] == _QUERY:
            at = _find(page, at, _CLOSE)


@kernel
def name_key(page: bytes, at: int) -> tuple[int, int]:
    """A hash of a tag's name, in either case, that is never zero; and where the name ends."""
    key = 0
    while at < len(page) and not _ends_name(page[at]):
        key = _mixed(key, page[at] | _LOWER if _A <= page[at] | _LOWER <= _Z else page[at])
        at += 1
    return key | 1, at


@kernel
def attributes(page: bytes, at: int) -> tuple[int, bool, int]:
    """After a tag's name: how many attributes follow, whether the tag closes itself, and where it ends."""
    count = 0
    while True:
        start = at
        while at < len(page) and (_is_space(page[at]) or page[at] == _SLASH):
            at += 1
        if at >= len(page) or page[at] == _CLOSE:
            return count, at > start and page[at - 1] == _SLASH, min(at + 1, len(page))
        count, at = count + 1, at + 1
        while at < len(page) and not _ends_name(page[at]) and page[at] != _EQUALS:
            at += 1
        at = _skip_spaces(page, at)
        if _byte(page, at) == _EQUALS:
            at = _value_end(page, _skip_spaces(page, at + 1))


@kernel
def digest(page: bytes, start: int, end: int) -> int:
    """A hash of some bytes."""
    key = 0
    for at in range(start, end):
        key = _mixed(key, page[at])
    return key


@kernel
def raw_text(page: bytes, at: int, key: int, script: bool) -> int:
    """Within an element that holds no markup: where its end tag starts.

    In a script, a comment may hide a second script, whose end tag does not count.
    """
    commented = hidden = False
    while at < len(page):
        if page[at] == _OPEN:
            closing = _byte(page, at + 1) == _SLASH
            if (closing or commented) and _names(page, at + 1 + closing, key):
                if closing and not hidden:
                    break
                hidden = not closing
            commented |= script and _stands(page, at + 1, _COMMENT)
        elif commented and page[at] == _CLOSE and page[at - 1] == _DASH and page[at - 2] == _DASH:
            commented = hidden = False
        at += 1
    return at


@kernel
def _names(page: bytes, at: int, key: int) -> bool:
    """Whether a short name with this key stands here. Looking no further keeps a run of `<` linear."""
    for end in range(at, min(at + 10, len(page))):
        if _ends_name(page[end]):
            return name_key(page, at)[0] == key
    return False


@kernel
def _stands(page: bytes, at: int, wanted: tuple[int, ...]) -> bool:
    for byte in wanted:
        if _byte(page, at) != byte:
            return False
        at += 1
    return True


@kernel
def _comment_end(page: bytes, start: int) -> int:
    """The dashes that open a comment may close it too, but not with `--!>`."""
    at = _find(page, start, _CLOSE)
    while at < len(page):
        dashes = at - 3 if page[at - 1] == _BANG and at - 3 >= start else at - 2
        if page[dashes] == _DASH and page[dashes + 1] == _DASH:
            break
        at = _find(page, at + 1, _CLOSE)
    return at


@kernel
def _value_end(page: bytes, at: int) -> int:
    if _byte(page, at) == _QUOTE or _byte(page, at) == _APOSTROPHE:
        return _find(page, at + 1, page[at]) + 1
    while at < len(page) and not _is_space(page[at]) and page[at] != _CLOSE:
        at += 1
    return at


@kernel
def _skip_spaces(page: bytes, at: int) -> int:
    while _is_space(_byte(page, at)):
        at += 1
    return at


@kernel
def _find(page: bytes, at: int, byte: int) -> int:
    while at < len(page) and page[at] != byte:
        at += 1
    return at


@kernel
def _byte(page: bytes, at: int) -> int:
    return int(page[at]) if at < len(page) else 0


@kernel
def _is_space(byte: int) -> bool:
    return byte == 32 or (9 <= byte <= 13 and byte != 11)


@kernel
def _ends_name(byte: int) -> bool:
    return _is_space(byte) or byte in (_SLASH, _CLOSE)


@kernel
def _mixed(key: int, byte: int) -> int:
    return chain(key ^ key >> 29 ^ int(byte), -0x61C8864680B583EB, 1)
