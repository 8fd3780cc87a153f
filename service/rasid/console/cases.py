"""Which articles belong to an incident, and which flags a decision covers.

A verdict cites an incident only once that is open, and cites only one. So the flags that have the incident's fault,
in its scope and from its first record to its end, are its cases too.
"""

import sqlite3
from collections.abc import Collection

import msgspec

from rasid.records import Incident

decode_incident = msgspec.json.Decoder(Incident).decode
_STATE = """coalesce((
    SELECT state FROM rules WHERE source = flags.source AND article IN (flags.article, '') AND until >= flags.time
    AND (incident = '' OR EXISTS (
        SELECT 1 FROM cases
        WHERE (source, incident, offset, digest) = (flags.source, rules.incident, flags.offset, flags.digest)
    ))
    ORDER BY rowid DESC LIMIT 1
), 'waiting')"""


def field_of(event: Incident) -> str:
    """The field that an incident is about, if any."""
    return next((reason.field for reason in event.reasons if reason.field), "")


def find_first_records(db: sqlite3.Connection, sources: Collection[int]) -> None:
    """Note where these sources' incidents begin, if their first records have been read."""
    for row, source, origin in db.execute("SELECT rowid, source, origin FROM incidents WHERE first IS NULL").fetchall():
        if source not in sources:
            continue
        place = decode_incident(db.execute("SELECT json FROM incidents WHERE rowid = ?", (row,)).fetchone()[0]).input
        if place and (
            found := db.execute(
                """SELECT first, began FROM incidents WHERE source = ?1 AND origin = ?2 AND first IS NOT NULL UNION ALL
                SELECT arrival, time FROM verdicts WHERE source = ?1 AND offset = ?3 AND input = ?4 AND part = ?5""",
                (source, origin, place.offset, place.topic, place.partition),
            ).fetchone()
        ):
            db.execute("UPDATE incidents SET first = ?, began = ? WHERE rowid = ?", (*found, row))


def link(db: sqlite3.Connection, source: int, arrivals: int) -> None:
    """Give a source's incidents the cases that do not cite them, up to the latest arrival."""
    query = "SELECT json, origin, max(first - 1, linked), last, closed FROM incidents WHERE source = ? AND first"
    for json, origin, after, last, closed in db.execute(query, (source,)).fetchall():
        event = decode_incident(json)
        codes = ("style", "vocabulary") if event.cause == "shift" else (event.cause, event.cause)
        values = {"source": source, "id": event.id, "origin": origin, "after": after, "scope": event.scope or "/"}
        values |= {"last": last or arrivals, "closed": None if last else closed}
        values |= {f"code{number}": f",{code},{field_of(event)}," for number, code in enumerate(codes)}
        db.execute(
            """INSERT OR IGNORE INTO cases SELECT source, :id, offset, digest, arrival, time, json FROM flags
            WHERE source = :source AND arrival > :after AND arrival <= :last AND time <= coalesce(:closed, time)
            AND (instr(codes, :code0) OR instr(codes, :code1)) AND instr(path, :scope) = 1""",
            values,
        )
        db.execute(
            """INSERT OR IGNORE INTO cases SELECT source, :id, offset, digest, arrival, NULL, json FROM cases
            WHERE source = :source AND arrival > :after AND inferred IS NULL AND incident IN (
                SELECT earlier.id FROM incidents AS earlier JOIN incidents AS this USING (source, origin)
                WHERE source = :source AND this.id = :id AND earlier.closed <= this.opened AND earlier.id != :id
            )""",
            values,
        )
    db.execute("UPDATE incidents SET linked = ? WHERE source = ? AND first", (arrivals, source))


def drop_later(db: sqlite3.Connection, source: int, incident: str, closed: float) -> None:
    """Take back the cases that were inferred from after an incident's end, before its closing event was read."""
    db.execute("DELETE FROM cases WHERE source = ? AND incident = ? AND inferred > ?", (source, incident, closed))


def apply_rules(db: sqlite3.Connection, source: int, after: int = 0, article: str | None = None) -> None:
    """Set the state of a source's flags: those after an arrival, or those of one article."""
    which = "article = :article" if article else "arrival > :after"
    db.execute(
        f"UPDATE flags SET state = {_STATE} WHERE source = :source AND {which} AND state != {_STATE}",
        {"source": source, "after": after, "article": article},
    )
