"""What the console's database keeps. Besides the age limit, these counts bound it however fast articles come."""

import sqlite3

from rasid.reports.history import Outcome

#: The latest of a source's verdicts, which its page draws.
VERDICTS_OF_SOURCE = 10_000
#: A search of the queue reads them all.
FLAGS = 100_000
#: The articles of all incidents together.
CASES = 500_000
#: A source's latest good articles outlast its other verdicts, to be shown beside damaged ones.
GOOD_KEPT = 10
GOOD = f"outcome IN ({Outcome.ORDINARY}, {Outcome.WARMING}) AND NOT cited"


def trim_source(db: sqlite3.Connection, source: int) -> None:
    """Drop a source's verdicts past its limit."""
    latest = "SELECT arrival FROM verdicts WHERE source = ?1 {} ORDER BY arrival DESC"
    db.execute(
        f"""DELETE FROM verdicts WHERE source = ?1 AND arrival <= ({latest.format("")} LIMIT 1 OFFSET ?2)
        AND arrival NOT IN ({latest.format(f"AND {GOOD}")} LIMIT ?3)""",
        (source, VERDICTS_OF_SOURCE, GOOD_KEPT),
    )


def trim_queues(db: sqlite3.Connection) -> None:
    """Drop the flags and cases past their limits."""
    for table, most in (("flags", FLAGS), ("cases", CASES)):
        db.execute(f"DELETE FROM {table} WHERE rowid <= (SELECT max(rowid) FROM {table}) - ?", (most,))


def expire(db: sqlite3.Connection, before: float) -> None:
    """Drop what is older than a time. An open incident keeps its articles, and the log keeps every decision."""
    for table in ("verdicts", "flags"):
        db.execute(f"DELETE FROM {table} WHERE time < ?", (before,))
    over = "NOT open AND reported < ?"
    db.execute(
        f"DELETE FROM cases WHERE (source, incident) IN (SELECT source, id FROM incidents WHERE {over})", (before,)
    )
    db.execute(f"DELETE FROM incidents WHERE {over}", (before,))
    db.execute("DELETE FROM rules WHERE until < ?", (before,))
    users = ("verdicts", "flags", "incidents", "cases", "decisions", "signatures")
    unused = " AND ".join(f"NOT EXISTS (SELECT 1 FROM {table} WHERE source = sources.id)" for table in users)
    db.execute(f"DELETE FROM sources WHERE records IS NULL AND {unused}")
    db.execute("DELETE FROM health WHERE json IS NULL")
