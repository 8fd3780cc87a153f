"""The console over files, with an engine in its own process. Its decisions last as long as it runs."""

import itertools
import sqlite3
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from rasid.console import database
from rasid.console.decisions import Dismissal, Signature
from rasid.console.store import Store
from rasid.engine import Engine
from rasid.records import Article, Correction, Incident, Position, Receipt

_encode = msgspec.json.Encoder().encode


class Archive:
    """A `Backend`. A record's time is its own date, where that is ISO 8601."""

    is_archive, trouble, reading = True, None, False

    def __init__(self, engine: Engine, path: Path, connection: sqlite3.Connection) -> None:
        self.database = path
        self.missing: list[str] = []
        self._engine, self._db, self._store = engine, connection, Store(connection)
        self._numbers = itertools.count()
        self._writing = threading.Lock()
        connection.execute("CREATE TABLE articles (offset INTEGER PRIMARY KEY, json BLOB)")

    def add(self, articles: Sequence[Article]) -> None:
        """Judge the next articles."""
        with self._writing:
            for article in articles:
                article.input = Position("", 0, number := next(self._numbers))
                self._db.execute("INSERT INTO articles VALUES (?, ?)", (number, _encode(article)))
            outputs = self._engine.run(articles)
            events: dict[int, list[Incident]] = defaultdict(list)
            for place, event in zip(outputs.places, outputs.incidents, strict=True):
                events[place].append(event)
            for place, verdict in enumerate(outputs.verdicts):
                when = _seconds(verdict.published)
                self._store.add_verdict(_encode(verdict), when)
                for event in events.get(place, ()):
                    self._store.add_incident(event, when, in_step=True)
            self._commit()

    def correct(self, correction: Correction, user: str | None) -> Receipt:
        with self._writing:
            outputs = self._engine.judge.judge([correction])
            (receipt,) = outputs.receipts
            if not correction.dry_run:
                for event in outputs.incidents:
                    self._store.add_incident(event, time.time(), in_step=True)
                self._decide(receipt, correction.source, str(next(self._numbers)), user)
            return receipt

    def dismiss(self, dismissal: Dismissal, user: str | None) -> None:
        with self._writing:
            self._decide(dismissal, dismissal.source, dismissal.key, user)

    def article(self, place: Position) -> Article | None:
        with database.reading(self.database) as connection:
            row = connection.execute("SELECT json FROM articles WHERE offset = ?", (place.offset,)).fetchone()
        return msgspec.json.decode(row[0], type=Article) if row else None

    def _decide(self, record: Receipt | Dismissal, source: str, key: str, user: str | None) -> None:
        for each in (record, *([Signature(key, source, user)] if user else [])):
            self._store.add_decision(each, key, time.time())
        self._commit()

    def _commit(self) -> None:
        judge = self._engine.judge
        for source in judge.take_changed():
            self._store.add_health(source, judge.health(source) if source in judge.sources() else None, 0)
        self._store.commit()


@contextmanager
def exploring(engine: Engine) -> Iterator[Archive]:
    """An empty archive in a temporary database."""
    with database.writing(None) as (path, connection):
        yield Archive(engine, path, connection)


def _seconds(published: object) -> float:
    """0 stands for a date that is not known."""
    try:
        date = datetime.fromisoformat(str(published))
        return min(max(date.replace(tzinfo=date.tzinfo or UTC).timestamp(), 0), time.time())
    except ValueError, OverflowError:
        return 0
