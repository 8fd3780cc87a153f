"""A correction as a record of the internal topic, and the receipt that answers it in the changelog."""

import msgspec
from msgspec import Struct

from rasid.kafka.changelog import parse_key
from rasid.records import Action, Correction, Receipt


class SentCorrection(Struct, array_like=True, tag="c2", gc=False):
    """Format 2. It has a tag of its own, since a reader of format 1 would take a dry run for a real correction."""

    action: Action
    source: str
    id: str | None
    incident: str | None
    dry_run: bool


def encode(correction: Correction) -> bytes:
    """The value of the record. Its key is the source, and its partition is `partition_of` that key."""
    return msgspec.msgpack.encode(SentCorrection(**msgspec.structs.asdict(correction)))


def receipt_in(key: bytes | None, value: bytes | None, offset: int) -> Receipt | None:
    """The receipt in a record of the changelog, if it answers the correction at `offset` of the same partition."""
    parsed = parse_key(key)
    if parsed and value and (parsed[0].kind, parsed[0].offset) == ("receipt", offset):
        return msgspec.msgpack.decode(value, type=Receipt)
    return None
