"""The latest records of a source, by their hashes, and how a new record matches them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rasid.checks.memory.identity import ADDRESS, BODY, CONTENT, EXACT, ID, SKETCH, Identity, hashes_in
from rasid.compiled import entry_kernel, kernel
from rasid.pinned import pinned

# A poll has an earlier record's id and content, a copy only its content, and an edit its id and some sentences.
NEW, POLL, COPY, EDIT, WALL, REPEATED_BODY = range(6)
REMEMBERED = 2048  # records
MOST_ADDRESSES = 6  # AMP, print, mobile and a few sections; one page at more addresses is a wall
_FIRST_SIZE = 32
_NAME_BYTES = 24  # for each record on average; with longer ids, copies are known for a shorter time
_BODY_SPAN = 256  # records within which the third id with one body is junk
_BLOCK = 512  # records whose tags are compared at once
_RECORDS, _NAMED = 0, 1  # `Seen.counts`: the records and the bytes of names that were ever written
_SKETCH, _ADDRESS, _NAME_AT, _NAME_SIZE = range(4)  # the columns of `Seen.details`


@pinned
class Seen(NamedTuple):
    """Rings that grow up to `REMEMBERED` records. `names` has the id of each record's first copy, end to end.

    `addresses` counts the addresses at which a record's content has come, and is 0 if it cannot be copied. `flawed`
    is a hash of the date, URL or markup for which a record was flagged, and otherwise 0. `tags` has 16 bits of
    each id, and of each content.
    """

    counts: NDArray[np.int64]
    ids: NDArray[np.int64]
    contents: NDArray[np.int64]
    bodies: NDArray[np.int64]
    details: NDArray[np.uint32]
    addresses: NDArray[np.uint8]
    flawed: NDArray[np.uint16]
    names: NDArray[np.uint8]
    tags: NDArray[np.uint16]


def new_seen(size: int = _FIRST_SIZE) -> Seen:
    """No records."""
    ids, contents, bodies = (np.zeros(size, np.int64) for _ in range(3))
    tags = np.zeros((2, size), np.uint16)
    small = np.zeros(size, np.uint8), np.zeros(size, np.uint16), np.zeros(size * _NAME_BYTES, np.uint8)
    return Seen(np.zeros(2, np.int64), ids, contents, bodies, np.zeros((size, 4), np.uint32), *small, tags)


def grown(seen: Seen) -> Seen:
    """The same records in larger rings. Nothing has wrapped round yet, so each keeps its place."""
    larger = new_seen(len(seen.ids) * 4)
    for field in Seen._fields:
        old = getattr(seen, field)
        getattr(larger, field)[tuple(map(slice, old.shape))] = old
    return larger


def name_of(seen: Seen, place: int) -> str:
    """The id of a record's first copy; empty if it is no longer kept."""
    start, size = seen.details[place, _NAME_AT:].tolist()
    named = int(seen.counts[_NAMED])
    age = named - start & 0xFFFFFFFF
    if age > len(seen.names):
        return ""
    start = (named - age) % len(seen.names)
    name = seen.names[start : start + size].tobytes()
    return (name + seen.names[: size - len(name)].tobytes()).decode(errors="surrogatepass")


@entry_kernel
def look_up(seen: Seen, identity: Identity) -> tuple[int, int]:
    """How a record matches, and the place of the newest record that it matches."""
    hashes = hashes_in(identity)
    name, exact, content, body = hashes[ID], hashes[EXACT], hashes[CONTENT], hashes[BODY]
    ids, contents, bodies, size = seen.ids, seen.contents, seen.bodies, len(seen.ids)
    if not _may_match(seen, hashes):
        return NEW, -1
    kind, found, known_address, same_bodies, other = NEW, -1, False, 0, name
    for age in range(1, size + 1):
        place = np.uint32(seen.counts[_RECORDS] - age & size - 1)
        if ids[place] == exact or (ids[place] == name and contents[place] == content):
            return POLL, int(place)
        if contents[place] == content and content & 1 and seen.addresses[place]:
            known_address |= seen.details[place, _ADDRESS] == hashes[ADDRESS]
            if kind != COPY and _age_of_name(seen, int(place)) <= len(seen.names):
                kind, found = COPY, int(place)
        elif ids[place] == name and kind == NEW and _overlap(seen.details[place, _SKETCH], hashes[SKETCH]):
            kind, found = EDIT, int(place)
        if bodies[place] == body and age <= _BODY_SPAN and ids[place] != name and ids[place] != other:
            same_bodies, other = same_bodies + 1, ids[place]
    if kind == COPY:
        return WALL if seen.addresses[found] + (not known_address) > MOST_ADDRESSES else COPY, found
    return (REPEATED_BODY, -1) if same_bodies >= 2 else (kind, found)


@entry_kernel
def remember(
    seen: Seen, kind: int, match: int, identity: Identity, shared: bool, flawed: int, first_copy: bytes
) -> bool:
    """Add a record that `look_up` matched so. Returns False if the rings must grow first.

    A record that keeps coming is written again before the ring forgets it.
    """
    counts, size, addresses, hashes = seen.counts, len(seen.ids), int(shared), hashes_in(identity)
    content, body, sketch, address = hashes[CONTENT], hashes[BODY], hashes[SKETCH], hashes[ADDRESS]
    name = hashes[ID] if content else hashes[EXACT]
    if size < REMEMBERED and (counts[_RECORDS] == size or counts[_NAMED] + len(first_copy) > len(seen.names)):
        return False
    if kind == POLL:
        if counts[_RECORDS] - 1 - match & size - 1 < REMEMBERED * 3 // 4:
            return True
        addresses, flawed = seen.addresses[match], seen.flawed[match]
    elif kind in (COPY, WALL):
        known = False
        for place in range(size):
            known |= (seen.contents[place] == content) & (seen.details[place, _ADDRESS] == address)
        addresses = min(seen.addresses[match] + (not known), MOST_ADDRESSES + 1)
        flawed = seen.flawed[match]
    elif kind == EDIT:
        seen.bodies[match] = 0
    place, details = counts[_RECORDS] & size - 1, seen.details
    seen.ids[place], seen.contents[place] = name, content
    seen.tags[0, place], seen.tags[1, place] = _tag(name), _tag(content)
    seen.bodies[place] = body if shared and kind != POLL and kind != COPY else 0
    seen.addresses[place], seen.flawed[place] = addresses, flawed
    fits = len(first_copy) <= len(seen.names)
    details[place, _SKETCH], details[place, _ADDRESS] = sketch, address
    details[place, _NAME_AT], details[place, _NAME_SIZE] = counts[_NAMED], len(first_copy) * fits
    at = counts[_NAMED] % len(seen.names)
    for byte in range(len(first_copy) * fits):
        seen.names[at] = first_copy[byte]
        at = (at + 1) * (at + 1 < len(seen.names))
    counts[_NAMED] += len(first_copy) * fits
    counts[_RECORDS] += 1
    return True


@kernel
def _tag(hashed: int) -> np.uint16:
    return np.uint16(hashed >> 16)


@kernel
def _may_match(seen: Seen, hashes: NDArray[np.int64]) -> bool:
    """Most records are new. The tags say so for a quarter of the reading, but for one hit in about ten records."""
    name, exact, content, size = hashes[ID], hashes[EXACT], hashes[CONTENT] | 1, len(seen.ids)
    hits = 0
    for start in range(0, size, _BLOCK):
        ids, contents, tagged = seen.tags[0][start : start + _BLOCK], seen.tags[1][start : start + _BLOCK], False
        for at in range(len(ids)):
            tagged |= (ids[at] == _tag(name)) | (ids[at] == _tag(exact)) | (contents[at] == _tag(content))
        for at in range(start, start + len(ids) * tagged):
            hits += (seen.ids[at] == name) | (seen.ids[at] == exact) | (seen.contents[at] == content)
    end = seen.counts[_RECORDS] & size - 1
    for bodies in (seen.bodies[max(end - _BODY_SPAN, 0) : end], seen.bodies[max(size + end - _BODY_SPAN, end) :]):
        for at in range(len(bodies)):
            hits += bodies[at] == hashes[BODY]
    return hits > 0


@kernel
def _age_of_name(seen: Seen, place: int) -> int:
    return int(seen.counts[_NAMED] - seen.details[place, _NAME_AT] & 0xFFFFFFFF)


@kernel
def _overlap(sketch: int, other: int) -> bool:
    return (sketch ^ other) & 0xFFFF == 0 or (sketch ^ other) >> 16 == 0
