"""The records of the internal topic."""

import msgspec
from msgspec import Struct

from rasid.engine import Measurement
from rasid.errors import RasidError
from rasid.records import Correction

# A verdict repeats a measurement's strings, and an incident those of three, at up to six bytes of JSON for each.
# So under this limit every output fits a batch.
MAX_FORWARD_BYTES = 48_000


class Forward(Struct, array_like=True, tag="f1", gc=False):
    """A measurement, with what tells whether it is a replay.

    `topic_id` is that of its input topic. Before it was sent, every record of its input partition from the offset
    `since` up to, but not including, `settled` had been forwarded or dead-lettered.
    """

    topic_id: str
    since: int
    settled: int
    measurement: Measurement


Item = Forward | Correction
encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Item).decode


def decode(value: bytes) -> Item:
    try:
        item: Item = _decode(value)
    except msgspec.DecodeError:
        raise RasidError("a record was not written by this version of Rasid, or by Rasid at all") from None
    return item
