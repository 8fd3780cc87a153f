"""Turns Rasid's records into rows. The rows come out the same in whatever order the topics are read."""

import sqlite3
from collections import Counter
from collections.abc import Mapping
from typing import Any

import msgspec
from xxhash import xxh32_intdigest

from rasid.console import cases, database, retention
from rasid.console.decisions import Dismissal, Signature
from rasid.console.search import fold
from rasid.records import Incident, Position, Receipt, SourceHealth, Verdict
from rasid.reports.history import outcome_of

#: Enough of a URL's path to tell whether it lies in an incident's scope.
PATH_CHARS = 40
# As the alert RasidSourceSilent has it: so many usual pauses, each of at least so many seconds.
SILENT_PAUSES, LEAST_PAUSE = 3, 1200
# As RasidSourceVolumeLow has it: this share of the usual number of articles.
LOW_VOLUME = 0.65
# Verdicts are sorted and written in batches, since each source's rows have pages of their own.
_BATCH_ROWS, _BATCH_BYTES = 25_000, 8 * 2**20
# With this much, an entry of the queue's index stays on its page.
_SEARCHED_BYTES = 600
# A source's health may be written this many seconds after the moment that it describes.
_HEALTH_DELAY = 60
_NOWHERE = Position("", 0, -1)

Row = tuple[Any, ...]
Offsets = Mapping[tuple[str, int], tuple[str, int]]
decode_verdict = msgspec.json.Decoder(Verdict).decode
_encode = msgspec.json.Encoder().encode


class Store:
    """Nothing is seen by the pages until `commit`. Use it from one thread at a time."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        self.rollback()

    def rollback(self) -> None:
        """Go back to the latest commit."""
        self._db.rollback()
        self._ids: dict[str, int] = dict(self._db.execute("SELECT name, id FROM sources"))
        self._arrivals: int = self._db.execute("SELECT arrivals FROM counter").fetchone()[0]
        self._unpruned = Counter[int]()
        self._start_batch()

    def empty(self) -> None:
        """Forget everything, so that the topics are read again."""
        database.empty(self._db)
        self.rollback()

    def offsets(self) -> Offsets:
        """For each topic and partition, the topic's id and the next offset to read."""
        return {(topic, part): (id, at) for topic, part, id, at in self._db.execute("SELECT * FROM offsets")}

    @property
    def is_full(self) -> bool:
        """Whether it is time to commit."""
        return len(self._verdicts) >= _BATCH_ROWS or self._bytes >= _BATCH_BYTES

    def add_verdict(self, value: bytes, time: float) -> None:
        """Take a verdict, as JSON."""
        verdict = decode_verdict(value)
        place, anomaly, category = verdict.input or _NOWHERE, verdict.anomaly, verdict.category
        source = self._ids.get(verdict.source) or self._source(verdict.source)
        self._arrivals += 1
        name = source, place.offset, xxh32_intdigest(value), self._arrivals
        kind = (category.label, category.topic, category.genre) if category else (None, None, None)
        path = "/" + "".join((verdict.url or "").split("/", 3)[3:])
        where = place.topic, place.partition, path[:PATH_CHARS]
        cited = int(verdict.incident is not None)
        outcome = int(outcome_of(verdict))
        self._verdicts.append((*name, time, outcome, anomaly.p_value if anomaly else None, *kind, *where, cited))
        if verdict.flagged:
            codes = "".join(f",{reason.code},{reason.field or ''}" for reason in verdict.reasons) + ","
            flag = verdict.id, path, codes, *kind[1:], _searched(verdict), value
            self._flags.append((*name, time, *flag))
        if cited:
            self._cases.append((source, verdict.incident, *name[1:], value))
        if cited or verdict.flagged:
            self._bytes += len(value)

    def add_incident(self, event: Incident, time: float, in_step: bool = False) -> None:
        """Take an event. It is `in_step` if the verdicts taken so far are just those that came before it."""
        source, opened = self._source(event.source), event.event == "opened"
        origin = str((event.input or event.id, event.cause, event.scope, cases.field_of(event)))
        last = self._arrivals if in_step and not opened else None
        self._db.execute(
            """INSERT INTO incidents (source, id, cause, open, opened, closed, reported, json, origin, last)
            VALUES (?1, ?2, ?3, ?4, iif(?4, ?5, NULL), iif(?4, NULL, ?5), ?5, ?6, ?7, ?8)
            ON CONFLICT (source, id) DO UPDATE SET open = ?4, opened = coalesce(opened, excluded.opened),
                closed = excluded.closed, reported = ?5, json = ?6, origin = ?7, last = ?8""",
            (source, event.id, event.cause, opened, time, _encode(event), origin, last),
        )
        if not opened and not in_step:
            cases.drop_later(self._db, source, event.id, time)
        self._touched.add(source)

    def add_health(self, name: str, health: SourceHealth | None, time: float) -> None:
        """Take a source's condition, or None if it was forgotten. It stands in for events that Kafka no longer has."""
        source, db = self._source(name), self._db
        columns: Row = (None,) * 6
        if health:
            last, pause = health.last_article_at(time), health.usual_pause
            silent_from = None if last is None or pause is None else last + SILENT_PAUSES * max(pause, LEAST_PAUSE)
            slow = bool(health.volume and health.volume.articles < LOW_VOLUME * health.volume.usual)
            columns = health.warm, health.records, health.flag_rate, last, silent_from, slow
        db.execute(
            """UPDATE sources SET (warm, records, flag_rate, last_article, silent_from, slow) = (?, ?, ?, ?, ?, ?)
            WHERE id = ?""",
            (*columns, source),
        )
        db.execute("REPLACE INTO health VALUES (?, ?)", (source, health and _encode(health)))
        listed = {each.id: each.cause for each in health.incidents} if health else {}
        for id, cause in listed.items():
            event = Incident(
                id=id, source=name, event="opened", cause=cause,
                articles=0, flagged=0, reasons=[], examples=[], input=None,
            )  # fmt: skip
            db.execute(
                """INSERT INTO incidents (source, id, cause, open, json) VALUES (?, ?, ?, 1, ?)
                ON CONFLICT (source, id) DO UPDATE SET open = 1 WHERE closed IS NULL""",
                (source, id, cause, _encode(event)),
            )
        db.execute(
            f"""UPDATE incidents SET open = 0 WHERE open = 1 AND source = ? AND reported < ?
            AND id NOT IN ({",".join("?" * len(listed))})""",
            (source, time - _HEALTH_DELAY, *listed),
        )

    def add_decision(self, record: Receipt | Dismissal | Signature, key: str, time: float) -> None:
        """Take a record of the topic of decisions. `key` names a receipt; the others have their own."""
        db = self._db
        if isinstance(record, Signature):
            db.execute(
                "REPLACE INTO signatures VALUES (?, ?, ?)", (self._source(record.source), record.key, record.user)
            )
            return
        if isinstance(record, Receipt) and not record.known:
            return
        asked = record.correction if isinstance(record, Receipt) else record
        source = self._source(asked.source)
        row = source, record.key if isinstance(record, Dismissal) else key, time, asked.action, _encode(record)
        if not db.execute("INSERT OR IGNORE INTO decisions VALUES (?, ?, ?, ?, ?)", row).rowcount:
            return
        rule, scope = "INSERT INTO rules VALUES (?, ?, ?, ?, ?)", (source, asked.id or "", asked.incident or "")
        if isinstance(record, Dismissal):
            db.execute(rule, (*scope, record.until, "dismissed" if record.action == "dismiss" else "waiting"))
        elif asked.action == "accept" and (record.released or record.closed):
            db.execute(rule, (*scope, time, "accepted"))
        elif record.undone == "accept":
            latest = "SELECT max(rowid) FROM rules WHERE source = ? AND state = 'accepted'"
            db.execute(f"DELETE FROM rules WHERE rowid = ({latest})", (source,))
        cases.apply_rules(db, source, article=asked.id)

    def commit(self, offsets: Offsets | None = None) -> None:
        """Write the batch, together with how far the topics have been read."""
        db = self._db
        self._verdicts.sort()
        db.executemany(f"INSERT OR IGNORE INTO verdicts VALUES ({','.join('?' * 14)})", self._verdicts)
        db.executemany(
            "INSERT OR IGNORE INTO flags VALUES (?, ?, ?, ?, ?, ?, ?, 'waiting', ?, ?, ?, ?, ?)", self._flags
        )
        db.executemany("INSERT OR IGNORE INTO cases VALUES (?, ?, ?, ?, ?, NULL, ?)", self._cases)
        added = Counter(row[0] for row in self._verdicts)
        cases.find_first_records(db, added.keys() | self._touched)
        for source in self._touched.union(row[0] for row in (*self._flags, *self._cases)):
            cases.link(db, source, self._arrivals)
            cases.apply_rules(db, source, after=0 if source in self._touched else self._arrivals - len(self._verdicts))
        for source, count in added.items():
            self._unpruned[source] += count
            if self._unpruned[source] >= retention.VERDICTS_OF_SOURCE // 2:
                retention.trim_source(db, source)
                del self._unpruned[source]
        if self._flags or self._cases:
            retention.trim_queues(db)
        db.execute("UPDATE counter SET arrivals = ?", (self._arrivals,))
        db.executemany("REPLACE INTO offsets VALUES (?, ?, ?, ?)", [(*k, *v) for k, v in (offsets or {}).items()])
        db.commit()
        self._start_batch()

    def expire(self, before: float) -> None:
        """Drop what is older than a time. Call it just after `commit`."""
        retention.expire(self._db, before)
        self._db.commit()
        self._ids = dict(self._db.execute("SELECT name, id FROM sources"))

    def _start_batch(self) -> None:
        self._verdicts: list[Row] = []
        self._flags: list[Row] = []
        self._cases: list[Row] = []
        self._touched: set[int] = set()
        self._bytes = 0

    def _source(self, name: str) -> int:
        if name not in self._ids:
            added = self._db.execute("INSERT INTO sources (name, search) VALUES (?, ?)", (name, fold(name)))
            self._ids[name] = added.lastrowid or 0
        return self._ids[name]


def _searched(verdict: Verdict) -> bytes:
    quotes = [reason.quote or " ".join(reason.words or ()) for reason in verdict.reasons]
    parts = (verdict.title or "")[:160], verdict.excerpt or "", *quotes
    return fold(" ".join(parts))[:_SEARCHED_BYTES]
