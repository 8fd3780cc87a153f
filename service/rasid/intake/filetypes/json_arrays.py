"""JSON that is not one record to a line: an array, an object that wraps arrays, or objects one after another."""

import codecs
import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import Any

from rasid.errors import RasidError
from rasid.intake.decoding import json_integer, kind_of
from rasid.intake.files import Row, naming
from rasid.intake.limits import MAX_JSON_DEPTH, MAX_RECORD_BYTES, BadRecord
from rasid.intake.names import folded

_DECODER = json.JSONDecoder(parse_constant=lambda _: None, parse_int=json_integer)
_SPACE = re.compile("[ \t\r\n\ufeff]*+")
# An error this near the end of the text may only mean that the rest of a number, word or escape is still unread.
_LONGEST_TOKEN = 32
_PIECE_BYTES = 2**18  # of a head, which is decoded only as far as it is read


class _Cursor:
    """Reads JSON values one at a time, and holds little more text than the current one."""

    def __init__(self, name: str, data: Iterable[bytes]) -> None:
        self._name = name
        self._chunks = codecs.iterdecode(data, "utf-8")
        self._text = ""
        self._at = self._dropped = self._dropped_lines = 0

    @property
    def offset(self) -> int:
        return self._dropped + self._at

    def peek(self) -> str:
        """The next character that is not white space, or "" at the end."""
        while True:
            self._at = space.end() if (space := _SPACE.match(self._text, self._at)) else self._at
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def take(self, mark: str) -> bool:
        found = self.peek() == mark
        self._at += found
        return found

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                if error.msg.startswith("Unterminated") or error.pos + _LONGEST_TOKEN > len(self._text):
                    if len(self._text) - self._at > MAX_RECORD_BYTES:
                        raise self._error(f"a record is larger than the limit of {MAX_RECORD_BYTES:,} bytes") from None
                    if self._read_more():
                        continue
                    raise self._error("the JSON is broken or cut short in its last record") from None
                self._at = error.pos
                raise self._error(f"this is not JSON: {error.msg.removesuffix(' at').lower()}") from None
            except RecursionError:
                raise self._error(f"a record is nested deeper than the limit of {MAX_JSON_DEPTH} levels") from None
            if not (type(value) in (int, float) and end + _LONGEST_TOKEN > len(self._text) and self._read_more()):
                self._at = end
                return value

    def items(self, closing: str) -> Iterator[None]:
        """Stop before each item of the array or object that has just been opened."""
        while not self.take(closing):
            if not self.peek():
                raise self._error(f"the file ends before the closing {closing}; it may have been cut short")
            yield
            if not self.take(",") and self.peek() not in (closing, ""):
                raise self._error(f"this is not JSON: expecting a comma or {closing}")

    def keys(self) -> Iterator[str]:
        """Stop before each value of the object that has just been opened."""
        for _ in self.items("}"):
            key = self.value()
            if not isinstance(key, str) or not self.take(":"):
                raise self._error("this is not JSON: expecting a name and a colon")
            yield key

    def _read_more(self) -> bool:
        chunk = next(self._chunks, None)
        if chunk is not None:
            self._dropped += self._at
            self._dropped_lines += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :] + chunk, 0
        return chunk is not None

    def _error(self, cause: str) -> RasidError:
        line = self._dropped_lines + self._text.count("\n", 0, self._at) + 1
        return RasidError(f"cannot read {self._name}: line {line:,}: {cause}")


def wrapped_arrays(head: bytes, text_fields: Collection[str]) -> set[str]:
    """The keys of the arrays of records, if the file that starts with `head` is one object that wraps some.

    An object with a text of its own is a record. If no array's items have a text, the records are those of an
    array that fills most of the object, so that the message can name their fields.
    """
    pieces = (head[start : start + _PIECE_BYTES] for start in range(0, len(head), _PIECE_BYTES))
    cursor = _Cursor("", map(str.encode, codecs.iterdecode(pieces, "utf-8", "replace")))
    if not cursor.take("{"):
        return set()
    fitting: set[str] = set()
    sizes: dict[str, int] = {}
    with suppress(RasidError):  # The head may end anywhere.
        for key in cursor.keys():  # noqa: SIM118
            start, is_array = cursor.offset, cursor.take("[")
            values = (cursor.value() for _ in cursor.items("]")) if is_array else [cursor.value()]
            for count, value in enumerate(values):
                if is_array and isinstance(value, dict):
                    sizes[key] = cursor.offset - start if count else 0
                    if _has_text(value, text_fields):
                        fitting.add(key)
                elif folded(key) in text_fields:
                    return set()
        if cursor.peek():
            return set()
    return fitting or {key for key, size in sizes.items() if 2 * size > cursor.offset}


def rows(name: str, data: Iterable[bytes], wrapped: Collection[str], text_fields: Collection[str]) -> Iterator[Row]:
    """The records of a file. `wrapped` is from `wrapped_arrays`."""
    with naming(name):
        for number, (value, size) in enumerate(_values(_Cursor(name, data), wrapped, text_fields), 1):
            if not isinstance(value, dict):
                value = BadRecord("not_object", f"the record is {kind_of(value)}, not a JSON object")
            yield Row(f"{name}: record {number}", value, size)


def _values(cursor: _Cursor, wrapped: Collection[str], text_fields: Collection[str]) -> Iterator[tuple[Any, int]]:
    while cursor.peek():
        if cursor.take("["):
            yield from (_sized(cursor) for _ in cursor.items("]"))
        elif wrapped and cursor.take("{"):
            yield from _unwrapped(cursor, wrapped, text_fields)
        else:
            yield _sized(cursor)
        cursor.take(",")


def _unwrapped(cursor: _Cursor, wrapped: Collection[str], text_fields: Collection[str]) -> Iterator[tuple[Any, int]]:
    """An array that lies past the head is read from its first item with a text."""
    for key in cursor.keys():  # noqa: SIM118
        if not cursor.take("["):
            cursor.value()
            continue
        wanted = key in wrapped
        for _ in cursor.items("]"):
            value, size = _sized(cursor)
            if wanted := wanted or _has_text(value, text_fields):
                yield value, size


def _sized(cursor: _Cursor) -> tuple[Any, int]:
    start = cursor.offset
    return cursor.value(), cursor.offset - start


def _has_text(value: Any, text_fields: Collection[str]) -> bool:
    return isinstance(value, dict) and any(folded(key) in text_fields for key in value)
