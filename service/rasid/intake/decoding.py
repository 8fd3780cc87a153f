"""From a record to the values of the fields that a format uses."""

import codecs
import json
import math
import re
from collections.abc import Callable, Sequence
from datetime import date, time
from typing import Any

import msgspec
lazy import numpy as np

from rasid.intake.limits import MAX_JSON_CONTAINERS, MAX_JSON_DEPTH, MAX_RECORD_BYTES, BadRecord, too_large
lazy from rasid.intake.escapes import unescaped

#: A record: the bytes of a JSON object, or the fields of a row that is decoded already.
Value = bytes | dict[str, Any]

# A short run is not worth the time that it takes to load the kernel for escapes.
_ESCAPED_BEFORE_KERNEL = 500
_REGISTRY_HEADER_BYTES = 5
_BRACKET, _BRACE = b"[{"
_JSON_OBJECT = re.compile(rb'\s*+\{\s*+["}]')
# A run this long is shortened first, since each of its bytes costs a pass over the record.
_MANY_BACKSLASHES = b"\\" * 16
_SURROGATE = re.compile("[\ud800-\udfff]")
_KINDS = {
    list: "an array",
    dict: "an object",
    str: "a string",
    bytes: "bytes",
    bool: "true or false",
    type(None): "null",
}


class FieldDecoder:
    """Decodes the named top-level fields of a record, and skips the others."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._escaped = 0
        attributes = {f"field{index}": name for index, name in enumerate(names)}
        self._decode: Callable[[bytes | memoryview], Any] | None
        try:
            record = msgspec.defstruct(
                "Record", [(each, Any, None) for each in attributes], rename=attributes, gc=False
            )
            self._decode = msgspec.json.Decoder(record).decode
        except ValueError:  # msgspec takes no name with a quote or a control character.
            self._decode = None

    def decode(self, value: Value) -> Sequence[Any]:
        """The fields' values in the order of their names, with None for those that are absent."""
        if isinstance(value, bytes):
            value = _checked(value)
            if self._decode:
                try:
                    return msgspec.structs.astuple(self._decode(self._with_fewer_escapes(value)))
                except msgspec.DecodeError, UnicodeDecodeError:
                    pass  # The record is no object, or no strict JSON.
            value = _decode_leniently(value)
        return [_encodable(value.get(name)) for name in self._names]

    def _with_fewer_escapes(self, value: bytes) -> bytes | memoryview:
        if not (value.isascii() and b"\\u" in value):
            return value
        self._escaped += 1
        if self._escaped <= _ESCAPED_BEFORE_KERNEL:
            return value
        return unescaped(value)


def decode_object(value: Value) -> dict[str, Any]:
    """All the fields of a record, or `BadRecord`."""
    return _decode_leniently(_checked(value)) if isinstance(value, bytes) else value


def encode_object(record: dict[str, Any]) -> bytes:
    """A row as JSON."""
    return msgspec.json.encode(_encodable(record))


def _checked(value: bytes) -> bytes:
    """A record's JSON, if it is within the limits."""
    if len(value) > MAX_RECORD_BYTES:
        raise too_large()
    if value.startswith(b"\0"):
        value = _without_registry_header(value)
    # These search with memchr, which makes them several times quicker than `count`.
    may_nest = _BRACKET in value or value.find(_BRACE, 1) > 0
    if may_nest and 2 * len(value) - len(value.replace(b"[", b"")) - len(value.replace(b"{", b"")) > MAX_JSON_DEPTH:
        _check_nesting(value)
    return value


def _decode_leniently(value: bytes) -> dict[str, Any]:
    """Decode a whole record slowly, or say what is wrong with it.

    This accepts what crawlers in Python, Java and JavaScript really write although strict JSON forbids it: NaN,
    and half of a surrogate pair where a string was cut.
    """
    try:
        text = value.removeprefix(codecs.BOM_UTF8).decode()
    except UnicodeDecodeError as error:
        raise BadRecord("not_utf8", f"the record is not UTF-8 at byte {error.start + 1}") from None
    try:
        record = json.loads(text, parse_constant=lambda _: None, parse_int=json_integer)
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at character {error.pos + 1}"
        raise BadRecord("not_json", f"the record is not JSON: {cause[0].lower()}{cause[1:]}") from None
    if not isinstance(record, dict):
        raise BadRecord("not_object", f"the record is {kind_of(record)}, not a JSON object")
    return record


def kind_of(value: Any) -> str:
    """The JSON type of a value, for a message."""
    return _KINDS.get(type(value), "a number")


def json_integer(digits: str) -> int | str:
    """Python refuses to convert very long integers, and nothing here needs their value."""
    return int(digits) if len(digits) <= 200 else digits


def _encodable(value: Any, depth: int = 1) -> Any:
    """A value as JSON would hold it. Tables and frames also have NaN, dates and arrays of their own."""
    if value is None or type(value) is int or type(value) is bool or type(value) is bytes:
        return value
    if isinstance(value, str):
        try:
            value.encode("utf-16")  # The quickest way to find half of a surrogate pair.
        except UnicodeEncodeError:
            return _SURROGATE.sub("\ufffd", value)
        return str(value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if depth > MAX_JSON_DEPTH:
        raise _too_deep()
    if isinstance(value, list | tuple):
        return [_encodable(item, depth + 1) for item in value]
    if isinstance(value, dict):
        return {_encodable(str(key)): _encodable(item, depth + 1) for key, item in value.items()}
    if isinstance(value, date | time):
        return value.isoformat() if value == value else None  # pandas' missing date is not equal to itself.
    if type(value).__name__ == "NAType":  # pandas' missing value
        return None
    return _encodable(value.tolist(), depth + 1) if hasattr(value, "tolist") else str(value)


def _without_registry_header(value: bytes) -> bytes:
    """Schema Registry's serializers write a zero byte and the schema's id before the record."""
    if len(value) <= _REGISTRY_HEADER_BYTES:
        return value
    if _JSON_OBJECT.match(value, _REGISTRY_HEADER_BYTES):
        return value[_REGISTRY_HEADER_BYTES:]
    schema = int.from_bytes(value[1:_REGISTRY_HEADER_BYTES])
    raise BadRecord(
        "not_json",
        f"the record is Avro or Protobuf, with Schema Registry's schema {schema}; write JSON to this topic",
    )


def _too_deep() -> BadRecord:
    return BadRecord("too_nested", f"the record is nested deeper than the limit of {MAX_JSON_DEPTH} levels")


def _check_nesting(value: bytes) -> None:
    """Refuse deep nesting before a decoder recurses into it, so that the limit does not depend on the stack."""
    if _MANY_BACKSLASHES in value:
        value = value.replace(b"\\\\", b"")
    data = np.frombuffer(value, np.uint8)
    quotes, backslashes = data == ord('"'), data == ord("\\")
    # Each backslash in the run before a quote turns it from a real one to an escaped one, or back.
    escaped = quotes.copy()
    for back in range(1, len(_MANY_BACKSLASHES)):
        escaped[back - 1] = False
        escaped[back:] &= backslashes[:-back]
        if not escaped.any():
            break
        quotes ^= escaped
    folded = data | 0x20  # Square brackets become braces.
    marks = folded[quotes | (folded == ord("{")) | (folded == ord("}"))]
    quotes = marks == ord('"')
    opens = marks[~(np.logical_xor.accumulate(quotes) | quotes)] == ord("{")
    if np.count_nonzero(opens) > MAX_JSON_CONTAINERS:
        raise BadRecord("too_nested", f"the record has more than {MAX_JSON_CONTAINERS:,} arrays and objects")
    if np.where(opens[: 2 * MAX_JSON_CONTAINERS], 1, -1).cumsum().max(initial=0) > MAX_JSON_DEPTH:
        raise _too_deep()
