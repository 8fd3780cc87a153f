"""The records that the console adds to the topic of decisions, beside the workers' receipts."""

from typing import Literal

import msgspec
from msgspec import Struct

from rasid.records import Receipt


class Dismissal(Struct, tag="dismissal"):
    """Takes flags out of the queue, or puts them back. The engine never hears of it.

    It covers the flags of one article (`id`) or one `incident` that are no newer than `until`.
    """

    key: str
    action: Literal["dismiss", "restore"]
    source: str
    until: float
    id: str | None = None
    incident: str | None = None


class Signature(Struct, tag="signature"):
    """Who made the decision `key`: a dismissal's own key, or a correction's `PARTITION:OFFSET`."""

    key: str
    source: str
    user: str


class _Kind(Struct):
    type: str | None = None


def decode(value: bytes) -> Receipt | Dismissal | Signature:
    """A record of the topic. A receipt has no `type`."""
    if msgspec.json.decode(value, type=_Kind).type is None:
        return msgspec.json.decode(value, type=Receipt)
    record: Dismissal | Signature = msgspec.json.decode(value, type=Dismissal | Signature)
    return record
