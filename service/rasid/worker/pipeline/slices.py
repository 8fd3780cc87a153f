"""The unit of work: a run of one partition's records, and the place that reading has reached."""

import asyncio
import re
from dataclasses import dataclass, field
from typing import Self

from aiokafka import ConsumerRecord, TopicPartition


@dataclass
class Cursor:
    """All records from `since` up to `offset` are handled, in the topic with `topic_id`, by the readers `recipe`.

    This is committed as the offset's metadata, which no longer holds once an operator has moved the offset.
    """

    offset: int
    since: int = 0
    topic_id: str = ""
    recipe: str = ""

    @property
    def metadata(self) -> str:
        return f"{self.topic_id} {self.recipe} {self.since}-{self.offset}"

    @classmethod
    def resume(cls, offset: int, metadata: str, topic_id: str, recipe: str) -> Self | None:
        """Go on from a committed offset, unless it is that of an earlier topic with the same name."""
        match metadata.split(" "):
            case [committed_id, committed_recipe, span] if match := re.fullmatch(rf"([0-9]+)-{offset}", span):
                if committed_id != topic_id:
                    return None
                # Other readers may make articles of what these made dead letters, if an operator rewinds.
                if committed_recipe == recipe:
                    return cls(offset, int(match[1]), topic_id, recipe)
        return cls(offset, offset, topic_id, recipe)


@dataclass(repr=False)
class Slice:
    """Every record from `cursor` up to the offset `end`. It may have none, as when a transaction was aborted."""

    place: TopicPartition
    cursor: Cursor
    end: int
    records: list[ConsumerRecord]
    handled: "asyncio.Future[None]" = field(default_factory=asyncio.Future)

    def acknowledge(self) -> None:
        """Move the cursor, and so the next commit, past these records."""
        self.cursor.offset = self.end
        self.handled.set_result(None)
