"""The incidents that consumers know as open.

Replaying the journal with another version of Rasid can open and close other incidents than were published. So what
was published is stored too, and after a recovery any difference is published.
"""

from collections.abc import Iterable

from msgspec import UNSET
from msgspec.structs import replace

from rasid.engine import Judge
from rasid.records import Incident

CLOSED_BY_UPGRADE = "Closed because Rasid was upgraded, and no longer finds this incident as it was opened."


class Published:
    """`open` has the opening event of each incident that has no closing event yet, by id."""

    def __init__(self, opened: Iterable[Incident] = ()) -> None:
        self.open = {event.id: event for event in opened}

    def note(self, events: Iterable[Incident]) -> None:
        """Take in events, in the order in which they are published."""
        for event in events:
            if event.event == "opened":
                self.open[event.id] = event
            else:
                self.open.pop(event.id, None)

    def reconcile(self, judge: Judge, known: Iterable[Incident]) -> list[Incident]:
        """The events that make the published incidents those that the judge has open. They are noted.

        `known` are events that the judge gave, which are used where they fit.
        """
        given = {(event.id, event.event): event for event in known}
        wanted = {event.id: event for event in open_incidents(judge)}
        closings = [
            given.get((name, "closed")) or replace(event, event="closed", resolution="reset", summary=CLOSED_BY_UPGRADE)
            for name, event in sorted(self.open.items())
            if name not in wanted
        ]
        openings = [given.get((name, "opened"), wanted[name]) for name in sorted(wanted.keys() - self.open.keys())]
        self.note(events := closings + openings)
        return events


def open_incidents(judge: Judge) -> list[Incident]:
    """An opening event for each incident that a judge has open, with only its id, source and cause."""
    return [
        Incident(
            id=each.id,
            source=source,
            event="opened",
            cause=each.cause,
            articles=0,
            flagged=0,
            reasons=[],
            examples=[],
            input=None,
            resolution=UNSET,
        )
        for source in judge.sources()
        for each in judge.health(source).incidents
    ]
