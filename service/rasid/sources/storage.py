"""A source's whole state as bytes: a mark, the format, a checksum, and MessagePack.

Each check's state is a part with its own name and version. A part that is missing starts empty, so a new check needs
no new format. A part is refused if its arrays have other shapes, or if it was stored with other bundled tables.
"""

import re
import struct
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import msgspec
from msgspec import Raw, Struct
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from rasid.arrays import decode_array, encode_array
from rasid.checks.catalogue import types_of
from rasid.checks.check import Check
from rasid.errors import RasidError
from rasid.incidents.tracker import Tracked
from rasid.policy import Policy
from rasid.sources.migrations import source_from_format_1
from rasid.sources.source import Snapshot, Source

FORMAT = 2
_MARK = b"RSDS"
_HEADER = struct.Struct("<4sHQ")
_SURROGATE = re.compile("[\ud800-\udfff]")
_ENCODER = msgspec.msgpack.Encoder(enc_hook=encode_array)


class _Part(Struct):
    version: int
    tables: str
    state: Raw


class _Stored(Struct):
    name: str
    records: int
    scored: int
    turn: int
    flag_rate: float
    incidents: Tracked
    parts: dict[str, _Part]
    snapshot: Snapshot | None


def dump(source: Source, with_snapshot: bool = True) -> bytes:
    """The state of a source."""
    parts = {
        check.name: _Part(check.version, _digest(check.tables), Raw(_encode(check.dump()))) for check in source.checks
    }
    counts = source.records, source.scored, source.turn, source.flag_rate
    snapshot = source.snapshot if with_snapshot else None
    body = _encode(_Stored(source.name, *counts, source.incidents.tracked, parts, snapshot))
    return _HEADER.pack(_MARK, FORMAT, xxh3_64_intdigest(body)) + body


def load(data: bytes, policy: Policy, shared: dict[str, Any]) -> Source:
    """A source from its state, in this format or an earlier one."""
    if len(data) < _HEADER.size or not data.startswith(_MARK):
        raise RasidError("this is not the stored state of a source")
    _, version, checksum = _HEADER.unpack_from(data)
    if version > FORMAT:
        raise RasidError(f"a source's state has format {version}, and this Rasid reads up to {FORMAT}: upgrade it")
    body = memoryview(data)[_HEADER.size :]
    if xxh3_64_intdigest(body) != checksum:
        raise RasidError("a source's stored state is damaged: its checksum does not match")
    if version == 1:
        return source_from_format_1(msgspec.msgpack.decode(body), policy, shared)
    stored = msgspec.msgpack.decode(body, type=_Stored)
    source = Source(stored.name, policy, shared)
    source.records, source.scored, source.turn = stored.records, stored.scored, stored.turn
    source.flag_rate, source.incidents.tracked, source.snapshot = stored.flag_rate, stored.incidents, stored.snapshot
    for check in source.checks:
        if part := stored.parts.get(check.name):
            try:
                _load_part(check, part)
            except (RasidError, ValueError) as error:
                raise RasidError(f"the {check.name} state of {stored.name!r} cannot be used: {error}") from None
    return source


def _encode(state: Any) -> bytes:
    """An article that was made in Python may have half of a surrogate pair, which UTF-8 cannot hold."""
    try:
        return _ENCODER.encode(state)
    except UnicodeEncodeError:
        plain = msgspec.to_builtins(state, builtin_types=(bytes, memoryview), enc_hook=_plain)
        return _ENCODER.encode(_without_surrogates(plain))


def _plain(value: Any) -> Any:
    return msgspec.msgpack.decode(value if isinstance(value, Raw) else _ENCODER.encode(value))


def _without_surrogates(value: Any) -> Any:
    if isinstance(value, dict):
        return dict(map(_without_surrogates, value.items()))
    if isinstance(value, list | tuple):
        return list(map(_without_surrogates, value))
    return _SURROGATE.sub("\ufffd", value) if isinstance(value, str) else value


def _load_part(check: Check[Any, Any], part: _Part) -> None:
    if part.version > check.version:
        raise RasidError(f"it has version {part.version}, and this Rasid reads up to {check.version}: upgrade it")
    if part.version < check.version:
        check.migrate(part.version, msgspec.msgpack.decode(part.state))
    elif part.tables != _digest(check.tables):
        raise RasidError("it was stored with other bundled tables than this Rasid has")
    else:
        check.load(_decoder(types_of(type(check))[1]).decode(part.state))


@cache
def _digest(tables: Callable[[], Sequence[bytes]]) -> str:
    return xxh3_64_hexdigest(b"\0".join(tables()))


@cache
def _decoder(state_type: Any) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(state_type, dec_hook=decode_array)
