"""A source's whole state as bytes: a mark, the format version, a checksum, and MessagePack.

Arrays are stored as their little-endian bytes, so a restored source carries on exactly as it would have.
"""

import struct
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from rasid.baseline.accepted import Accepted
from rasid.baseline.baseline import Sample
from rasid.baseline.calibration import metric_of
from rasid.baseline.held import Held
from rasid.baseline.window import STALE, Window, new_window, oldest_first, resized, term_places
from rasid.baseline.workspace import Workspace
from rasid.checks.silence import Rhythm
from rasid.errors import RasidError
from rasid.policy import METRICS, Policy
from rasid.sources.incidents import Episode
from rasid.sources.source import Source

FORMAT = 1
_MARK = b"RSDS"
_HEADER = struct.Struct("<4sHQ")


class _StoredWindow(msgspec.Struct):
    slots: int
    arrays: list[bytes]
    terms: bytes


class _Stored(msgspec.Struct):
    name: str
    records: int
    scored: int
    turn: int
    flag_rate: float
    warm: bool
    settling: int
    window: _StoredWindow
    accepted: Accepted | None
    arrays: list[bytes]
    rhythm: Rhythm
    held: Held
    deferred: list[Sample] | None
    broken: Episode | None
    changed: Episode | None


def dump(source: Source) -> bytes:
    """The state of a source."""
    stored = _Stored(
        name=source.name,
        records=source.records,
        scored=source.scored,
        turn=source.turn,
        flag_rate=source.flag_rate,
        warm=source.baseline.warm,
        settling=source.baseline.settling,
        window=_dump_window(source.baseline.window),
        accepted=source.baseline.accepted,
        arrays=_trimmed(_source_arrays(source)),
        rhythm=source.rhythm,
        held=source.held,
        deferred=source.deferred,
        broken=source.broken,
        changed=source.changed,
    )
    body = msgspec.msgpack.encode(stored)
    return _HEADER.pack(_MARK, FORMAT, xxh3_64_intdigest(body)) + body


def load(data: bytes, policy: Policy, space: Workspace) -> Source:
    """A source from its state. One stored under another window size or metric keeps its articles."""
    if len(data) < _HEADER.size or not data.startswith(_MARK):
        raise RasidError("this is not the stored state of a source")
    _, version, checksum = _HEADER.unpack_from(data)
    if version > FORMAT:
        raise RasidError(f"a source's state has format {version}, and this Rasid reads up to {FORMAT}: upgrade it")
    body = memoryview(data)[_HEADER.size :]
    if xxh3_64_intdigest(body) != checksum:
        raise RasidError("a source's stored state is damaged: its checksum does not match")
    stored = msgspec.msgpack.decode(body, type=_Stored)
    source = Source(stored.name, policy, space)
    source.records, source.scored, source.turn = stored.records, stored.scored, stored.turn
    source.flag_rate, source.rhythm = stored.flag_rate, stored.rhythm
    source.broken, source.changed = stored.broken, stored.changed
    source.held = stored.held
    source.deferred = stored.deferred
    _fill(_source_arrays(source), stored.arrays)
    baseline = source.baseline
    baseline.window, baseline.warm, baseline.settling = _load_window(stored.window), stored.warm, stored.settling
    baseline.accepted = stored.accepted
    if stored.window.slots > policy.window:
        baseline.window = resized(baseline.window, policy.window)
    if METRICS[metric_of(baseline.calibration)] != policy.metric:
        source.baseline = baseline.rebuilt(_samples(baseline.window))
    return source


def _source_arrays(source: Source) -> Sequence[NDArray[Any]]:
    return (*source.baseline.calibration, source.baseline.drift, *source.memory)


def _window_arrays(window: Window) -> Sequence[NDArray[Any]]:
    return (
        window.state[:STALE],
        window.moments,
        window.styles,
        window.norms,
        window.sizes,
        window.bodies,
        window.reprieves,
    )


def _trimmed(arrays: Iterable[NDArray[Any]]) -> list[bytes]:
    """Each array up to its last element that is not zero: a young source's rings are mostly empty."""
    flat = (array.ravel() for array in arrays)
    return [values[: len(values) - int(np.argmax(values[::-1] != 0))].tobytes() * bool(values.any()) for values in flat]


def _fill(arrays: Sequence[NDArray[Any]], stored: list[bytes]) -> None:
    for array, data in zip(arrays, stored, strict=True):
        values, flat = np.frombuffer(data, array.dtype), array.reshape(-1)
        flat[: len(values)], flat[len(values) :] = values, 0


def _dump_window(window: Window) -> _StoredWindow:
    arrays = [array.tobytes() for array in _window_arrays(window)]
    return _StoredWindow(len(window.norms), arrays, window.terms[term_places(window)].tobytes())


def _load_window(stored: _StoredWindow) -> Window:
    window = new_window(stored.slots)
    _fill(_window_arrays(window), stored.arrays)
    window.terms[term_places(window)] = np.frombuffer(stored.terms, np.uint16)
    return window


def _samples(window: Window) -> Iterable[Sample]:
    for slot in oldest_first(window):
        profile = window.styles[:, slot].tobytes() + window.terms[slot, : window.sizes[slot]].tobytes()
        yield Sample("", profile, int(window.bodies[slot]))
