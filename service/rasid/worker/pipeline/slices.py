"""The unit of work: a run of one partition's records, and the place that reading has reached."""

import asyncio
import re
from dataclasses import dataclass, field
from typing import Self

from aiokafka import TopicPartition

from rasid.kafka.batches import NO_EPOCH, Message

_METADATA = re.compile(r"(?P<id>\S*) (?P<recipe>\S*) (?P<since>[0-9]+)-(?P<offset>[0-9]+)( (?P<epoch>-?[0-9]+))?")


@dataclass
class Cursor:
    """All records from `since` up to `offset` are handled, in the topic with `topic_id`, by the readers `recipe`.

    `epoch` is the leader epoch of the last of them. This is committed as the offset's metadata, which no longer holds
    once an operator has moved the offset.
    """

    offset: int
    since: int = 0
    topic_id: str = ""
    recipe: str = ""
    epoch: int = NO_EPOCH

    @property
    def metadata(self) -> str:
        return f"{self.topic_id} {self.recipe} {self.since}-{self.offset} {self.epoch}"

    @classmethod
    def resume(cls, offset: int, metadata: str, topic_id: str, recipe: str) -> Self | None:
        """Go on from a committed offset, unless it is that of an earlier topic with the same name."""
        match = _METADATA.fullmatch(metadata)
        if not match or int(match["offset"]) != offset:
            return cls(offset, offset, topic_id, recipe)
        if match["id"] != topic_id:
            return None
        # Other readers may make articles of what these made dead letters, if an operator rewinds.
        since = int(match["since"]) if match["recipe"] == recipe else offset
        return cls(offset, since, topic_id, recipe, int(match["epoch"] or NO_EPOCH))


@dataclass(repr=False)
class Slice:
    """Every record from `cursor` up to the offset `end`. It may have none, as when a transaction was aborted."""

    place: TopicPartition
    cursor: Cursor
    records: list[Message]
    end: int
    epoch: int
    handled: asyncio.Future[None] = field(default_factory=asyncio.Future)

    def acknowledge(self) -> None:
        """Move the cursor, and so the next commit, past these records."""
        self.cursor.offset, self.cursor.epoch = self.end, self.epoch
        self.handled.set_result(None)
