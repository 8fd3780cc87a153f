"""The values of the changelog's entries. The fields that have defaults came with format 2."""

from collections.abc import Sequence

from msgspec import Struct

from rasid.kafka.batches import NO_EPOCH
from rasid.records import Incident
from rasid.worker.state.replays import AppliedInputs

Row = tuple[int, bytes]


class Bookmark(Struct, array_like=True, frozen=True):
    """Where reading goes on in the internal topic: its offset, the leader epoch before that, and the topic's id."""

    offset: int
    epoch: int = NO_EPOCH
    topic_id: str = ""


class Journal(Struct, array_like=True):
    """The offset and value of each record from `start` up to the entry's offset, and the incidents that they led to.

    `policy` is the digest of the policy that they were judged under.
    """

    start: int
    rows: Sequence[Row]
    bookmark: Bookmark | None = None
    policy: int | None = None
    incidents: list[Incident] = []


class Checkpoint(Struct, array_like=True):
    """Each of `sources` is as its newest snapshot up to the entry's offset has it, when loaded under `policy`.

    `incidents` are those that are published as open. `unreported` are the forgotten sources that may still lack a
    tombstone in the topic of sources.
    """

    sources: list[str]
    applied: AppliedInputs
    bookmark: Bookmark | None = None
    policy: int | None = None
    incidents: list[Incident] = []
    unreported: list[str] = []
