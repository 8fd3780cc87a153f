"""What the pages and the commands ask of the database."""

import sqlite3
import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple, get_args

import msgspec
from msgspec import Struct

from rasid.console import decisions, retention
from rasid.console.cases import decode_incident
from rasid.console.decisions import Dismissal, Signature
from rasid.console.search import fold
from rasid.console.store import PATH_CHARS, decode_verdict
from rasid.records import Cause, Incident, Position, Receipt, SourceHealth, Verdict
from rasid.reports.history import History, IncidentSpan, Outcome

Condition = Literal["broken", "changed", "silent", "slow", "warming", "ok"]
CONDITIONS: tuple[Condition, ...] = get_args(Condition)
#: The queue is counted this far past the page that is shown.
COUNTED = 1000
_SEARCH_WORDS = 8
# These causes leave the articles whole and readable. Some articles before such an incident have the change already.
_CHANGES, _UNNOTICED = ("shift", "boilerplate"), 30
# A source's condition, as its place in CONDITIONS.
_CONDITION = f"""coalesce(
    (SELECT min(cause IN {_CHANGES}) FROM incidents WHERE open = 1 AND source = sources.id),
    CASE WHEN silent_from < :now THEN 2 WHEN slow THEN 3 WHEN warm THEN 5 ELSE 4 END
)"""


class SourceRow(Struct):
    """A line of `rasid sources`. `incidents` has the causes of the open ones."""

    source: str
    condition: Condition
    incidents: list[Cause]
    records: int
    flag_rate: float
    last_article: float | None


class IncidentRow(NamedTuple):
    """An incident, by its latest event. `first` is the arrival of its first record. What is not known is None."""

    event: Incident
    open: bool
    since: float | None
    closed: float | None
    first: int | None
    cases: int


class Flag(NamedTuple):
    verdict: Verdict
    time: float
    state: str


class Decision(NamedTuple):
    time: float
    user: str | None
    record: Receipt | Dismissal


class Filter(NamedTuple):
    """Which flags to list. An empty field takes any."""

    q: str = ""
    source: str = ""
    reason: str = ""
    topic: str = ""
    genre: str = ""
    state: str = "waiting"


class Queries:
    """A `limit` of -1 is none."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        self._now = time.time()

    def knows(self, source: str) -> bool:
        return self._id(source) > 0

    def conditions(self, search: str = "") -> Counter[Condition]:
        """How many sources are in each condition."""
        found, values = _matching(search)
        rows = self._db.execute(
            f"SELECT {_CONDITION}, count(*) FROM sources WHERE {found} GROUP BY 1", {"now": self._now, **values}
        )
        return Counter({CONDITIONS[rank]: count for rank, count in rows})

    def sources(self, search: str = "", condition: str = "", limit: int = -1, start: int = 0) -> list[SourceRow]:
        """The worst first."""
        found, values = _matching(search)
        if condition in CONDITIONS:
            found += f" AND rank = {CONDITIONS.index(condition)}"
        return self._sources(f"{found} ORDER BY rank, flag_rate DESC, name LIMIT {limit} OFFSET {start}", values)

    def source(self, name: str) -> SourceRow:
        return self._sources("name = :name", {"name": name})[0]

    def health(self, source: str) -> SourceHealth | None:
        json = self._one("SELECT json FROM health WHERE source = ?", self._id(source))
        return msgspec.json.decode(json, type=SourceHealth) if json else None

    def history(self, source: str, budget: float, incidents: list[IncidentRow]) -> History:
        """A source's latest verdicts. Its spans are those of `incidents`, which come newest first."""
        columns = "arrival, time, outcome, p_value, label, topic, genre"
        latest = f"FROM verdicts WHERE source = ? ORDER BY arrival DESC LIMIT {retention.VERDICTS_OF_SOURCE}"
        rows = sorted(self._many(columns, latest, self._id(source)))
        history, outcomes = History(source, budget, incidents=len(incidents)), list(Outcome)
        for _, when, outcome, p_value, label, topic, genre in rows:
            history.plot(outcomes[outcome], p_value, when)
            history.classify(outcome, label, topic, genre)
        for span in history.spans:
            span.published = span.published and datetime.fromtimestamp(span.published, UTC).isoformat()
        arrivals = [row[0] for row in rows]
        for each in reversed(incidents):
            key = self._id(source), each.event.id
            last = self._one("SELECT max(arrival) FROM cases WHERE source = ? AND incident = ?", *key) or each.first
            if rows and (each.open or (last and last >= arrivals[0])):
                began, ended = bisect_left(arrivals, each.first or 0) + 1, bisect_left(arrivals, last or 0) + 1
                history.incident_spans[each.event.id] = IncidentSpan(each.event, began, None if each.open else ended)
        return history

    def incidents(
        self, source: str = "", closed: bool = True, limit: int = -1, start: int = 0, *, id: str = "", cause: str = ""
    ) -> list[IncidentRow]:
        """The open ones first, then the newest."""
        asked = {"name": source, "incidents.id": id, "cause": cause, "open": int(not closed)}
        given = {column: value for column, value in asked.items() if value}
        chosen = self._db.execute(
            f"""SELECT incidents.rowid FROM incidents JOIN sources ON source = sources.id
            WHERE {" AND ".join(f"{column} = ?" for column in given) or 1}
            ORDER BY open DESC, coalesce(began, opened) DESC, name, first DESC, incidents.id
            LIMIT {limit} OFFSET {start}""",
            list(given.values()),
        ).fetchall()
        details = """SELECT json, open, coalesce(began, opened), closed, first,
            (SELECT count(*) FROM cases WHERE source = incidents.source AND incident = incidents.id)
            FROM incidents WHERE rowid = ?"""
        rows = [self._db.execute(details, row).fetchone() for row in chosen]
        return [IncidentRow(decode_incident(json), bool(open), *rest) for json, open, *rest in rows]

    def cases(self, event: Incident, limit: int = -1, start: int = 0) -> Iterator[Verdict]:
        """An incident's articles, in order of arrival."""
        query = "SELECT json FROM cases WHERE source = ? AND incident = ? ORDER BY arrival LIMIT ? OFFSET ?"
        return (
            decode_verdict(row[0]) for row in self._db.execute(query, (self._id(event.source), event.id, limit, start))
        )

    def good_article(self, incident: IncidentRow) -> Position | None:
        """Where a good article lies: one from just before the incident, and in its scope, if there is one."""
        event = incident.event
        found = self._db.execute(
            f"""SELECT instr(path, :scope) = 1, arrival < :first, input, part, offset FROM verdicts
            WHERE source = :source AND {retention.GOOD} AND offset >= 0 ORDER BY 1 DESC, 2 DESC, arrival DESC
            LIMIT {_UNNOTICED if event.cause in _CHANGES else 1}""",
            {"source": self._id(event.source), "scope": (event.scope or "")[:PATH_CHARS], "first": incident.first or 0},
        ).fetchall()
        return next((Position(*row[2:]) for row in reversed(found) if row[:2] == found[0][:2]), None)

    def flags(self, wanted: Filter, limit: int, start: int = 0) -> tuple[list[Flag], int]:
        """Some of the flags, newest first, and how many there are, as far as they are counted."""
        found, values = _matching(wanted.q)
        tests = {
            "source": "source = :source",
            "reason": "instr(codes, ',' || :reason || ',')",
            "topic": "topic = :topic",
            "genre": "genre = :genre",
            "state": "state = :state",
        }
        where = " AND ".join([*(test for name, test in tests.items() if getattr(wanted, name)), found])
        rows = self._many(
            "number",
            f"""FROM (SELECT rowid AS number FROM flags INDEXED BY queue WHERE {where}
            ORDER BY time DESC, offset DESC, digest DESC LIMIT {start + limit + COUNTED})""",
            **wanted._asdict() | values | {"source": self._id(wanted.source)},
        )
        return [flag for (row,) in rows[start : start + limit] if (flag := self._flag("rowid = ?", row))], len(rows)

    def flag(self, source: str, article: str) -> Flag | None:
        """An article's latest flag."""
        return self._flag("source = ? AND article = ? ORDER BY arrival DESC", self._id(source), article)

    def waiting(self, source: str) -> int:
        """How many of a source's flags are in the queue."""
        return int(self._one("SELECT count(*) FROM flags WHERE source = ? AND state = 'waiting'", self._id(source)))

    def latest_flag(self, source: str) -> float:
        """The time of a source's newest flag."""
        query = "SELECT time FROM flags INDEXED BY queue WHERE source = ? ORDER BY time DESC"
        return float(self._one(query, self._id(source)) or 0)

    def decisions(self, source: str = "", limit: int = -1, start: int = 0) -> list[Decision]:
        """The newest first."""
        rows = self._db.execute(
            f"""SELECT time, user, json FROM decisions LEFT JOIN signatures USING (source, key)
            WHERE {f"source = {self._id(source)}" if source else 1} ORDER BY time DESC, key DESC LIMIT ? OFFSET ?""",
            (limit, start),
        )
        records = [(when, user, decisions.decode(json)) for when, user, json in rows]
        return [Decision(when, user, record) for when, user, record in records if not isinstance(record, Signature)]

    def _sources(self, where: str, values: dict[str, Any]) -> list[SourceRow]:
        rows = self._db.execute(
            f"SELECT id, name, {_CONDITION} AS rank, records, flag_rate, last_article FROM sources WHERE {where}",
            {"now": self._now, **values},
        ).fetchall()
        causes = "SELECT DISTINCT cause FROM incidents WHERE open = 1 AND source = ? ORDER BY cause"
        return [
            SourceRow(
                name, CONDITIONS[rank], [c for (c,) in self._db.execute(causes, (id,))], count or 0, rate or 0, last
            )
            for id, name, rank, count, rate, last in rows
        ]

    def _flag(self, where: str, *values: Any) -> Flag | None:
        row = self._db.execute(f"SELECT json, time, state FROM flags WHERE {where}", values).fetchone()
        return Flag(decode_verdict(row[0]), *row[1:]) if row else None

    def _id(self, source: str) -> int:
        return int(self._one("SELECT id FROM sources WHERE name = ?", source) or 0)

    def _one(self, query: str, *values: Any) -> Any:
        row = self._db.execute(query, values).fetchone()
        return row[0] if row else None

    def _many(self, columns: str, rest: str, *values: Any, **named: Any) -> list[list[Any]]:
        """Thousands of rows in one step. Fetched one by one, each would wait for the writing thread to yield."""
        query = f"SELECT json_group_array(json_array({columns})) FROM (SELECT {columns} {rest})"
        return msgspec.json.decode(self._db.execute(query, named or values).fetchone()[0], type=list[list[Any]])


def _matching(search: str) -> tuple[str, dict[str, Any]]:
    """The condition that the column `search` holds each of these words, and its values."""
    words = {f"word{number}": word for number, word in enumerate(fold(search).split()[:_SEARCH_WORDS])}
    return " AND ".join(f"instr(search, :{name})" for name in words) or "1", words
