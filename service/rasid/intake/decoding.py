"""From a record's bytes to the values of the fields that a format uses."""

import codecs
import json
import re
from collections.abc import Sequence
from typing import Any

import msgspec

from rasid.intake.limits import MAX_JSON_CONTAINERS, MAX_JSON_DEPTH, MAX_RECORD_BYTES, BadRecord

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_SURROGATE = re.compile("[\ud800-\udfff]")
_KINDS = {list: "an array", dict: "an object", str: "a string", bool: "true or false", type(None): "null"}


class FieldDecoder:
    """Decodes the named top-level fields of a JSON object, and skips the others."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        attributes = {f"field{index}": name for index, name in enumerate(names)}
        record = msgspec.defstruct("Record", [(each, Any, None) for each in attributes], rename=attributes, gc=False)
        self._decode = msgspec.json.Decoder(record).decode

    def decode(self, value: bytes) -> Sequence[Any]:
        """The fields' values in the order of their names, with None for those that are absent."""
        if len(value) > MAX_RECORD_BYTES:
            raise BadRecord("too_large", f"the record is larger than the limit of {MAX_RECORD_BYTES:,} bytes")
        # `replace` searches with memchr, which makes this several times quicker than `count`.
        if 2 * len(value) - len(value.replace(b"[", b"")) - len(value.replace(b"{", b"")) > MAX_JSON_DEPTH:
            _check_nesting(value)
        try:
            return msgspec.structs.astuple(self._decode(value))
        except (msgspec.DecodeError, UnicodeDecodeError):
            record = decode_object(value)
            return [_encodable(record.get(name)) for name in self._names]


def decode_object(value: bytes) -> dict[str, Any]:
    """Decode a whole record within the limits, slowly, or say what is wrong with it.

    This accepts what crawlers in Python, Java and JavaScript really write although strict JSON forbids it: NaN,
    and half of a surrogate pair where a string was cut.
    """
    try:
        text = value.removeprefix(codecs.BOM_UTF8).decode()
    except UnicodeDecodeError as error:
        raise BadRecord("not_utf8", f"the record is not UTF-8 at byte {error.start + 1}") from None
    try:
        record = json.loads(text, parse_constant=lambda _: None, parse_int=_integer)
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at character {error.pos + 1}"
        raise BadRecord("not_json", f"the record is not JSON: {cause[0].lower()}{cause[1:]}") from None
    if not isinstance(record, dict):
        raise BadRecord("not_object", f"the record is {kind_of(record)}, not a JSON object")
    return record


def kind_of(value: Any) -> str:
    """The JSON type of a value, for a message."""
    return _KINDS.get(type(value), "a number")


def _integer(digits: str) -> int | str:
    """Python refuses to convert very long integers, and nothing here needs their value."""
    return int(digits) if len(digits) <= 200 else digits


def _encodable(value: Any) -> Any:
    if isinstance(value, str):
        return _SURROGATE.sub("\ufffd", value)
    if isinstance(value, list):
        return [_encodable(item) for item in value]
    if isinstance(value, dict):
        return {_encodable(key): _encodable(item) for key, item in value.items()}
    return None if value in (float("inf"), float("-inf")) else value


def _check_nesting(value: bytes) -> None:
    """Refuse deep nesting before a decoder recurses into it, so that the limit does not depend on the stack."""
    import numpy as np

    unescaped = value.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(None, _NOT_STRUCTURE), np.uint8)
    quotes = marks == ord('"')
    brackets = marks[~(np.logical_xor.accumulate(quotes) | quotes)]
    opens = (brackets == ord("[")) | (brackets == ord("{"))
    if np.count_nonzero(opens) > MAX_JSON_CONTAINERS:
        raise BadRecord("too_nested", f"the record has more than {MAX_JSON_CONTAINERS:,} arrays and objects")
    if np.where(opens[: 2 * MAX_JSON_CONTAINERS], 1, -1).cumsum().max(initial=0) > MAX_JSON_DEPTH:
        raise BadRecord("too_nested", f"the record is nested deeper than the limit of {MAX_JSON_DEPTH} levels")
