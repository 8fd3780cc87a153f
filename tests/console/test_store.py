import sqlite3
import time
from contextlib import closing
from random import Random

import pytest
from msgspec.json import encode

from rasid.console import database, retention
from rasid.console.decisions import Dismissal
from rasid.console.queries import Filter, Queries
from rasid.console.store import Store
from rasid.errors import RasidError
from rasid.records import Category, Correction, OpenIncident, Reason, Receipt, SourceHealth, Volume
from tests.support.console import incident, verdict


@pytest.fixture
def kept():
    with database.writing(None) as (_, connection):
        yield Store(connection), Queries(connection)


def add(store, verdicts):
    """Each verdict's time is its number."""
    for each in verdicts:
        store.add_verdict(encode(each), each.input.offset)
    store.commit()


def ids(verdicts):
    return [int(each.id[1:]) for each in verdicts]


def queue(db, **wanted):
    return ids(flag.verdict for flag in db.flags(Filter(**wanted), 1000)[0])


def health(**changes):
    return SourceHealth(**{"records": 100, "false_alarm_rate": 0.005, "flag_rate": 0, "warm": True} | changes)


def story():
    """Two faults at once in /news/, an accept of one, its undo, a dismissal, and a stray fault after the end."""
    verdicts = [verdict(n) for n in range(10)]
    verdicts += [verdict(n, "truncated", "markup", incident="cut" if n >= 15 else None) for n in range(10, 20)]
    verdicts += [verdict(20, "truncated", url="https://example.com/video/20"), verdict(21, "style")]
    verdicts += [verdict(n, "truncated", incident="again") for n in range(30, 33)] + [verdict(40, "markup")]
    events = [
        (incident("cut", "truncated", 10, scope="/news/"), 15),
        (incident("tags", "markup", 10), 15),
        (incident("cut", "truncated", 10, "accepted", scope="/news/"), 22),
        (incident("again", "truncated", 10, scope="/news/"), 25),
        (incident("tags", "markup", 10, "recovered"), 35),
    ]
    decisions = [
        (Receipt(Correction("accept", "s", incident="cut"), True, 22, 0, closed=["cut"]), "0:1", 22),
        (Receipt(Correction("undo", "s"), True, 22, 0, undone="accept"), "0:2", 25),
        (Dismissal("k1", "dismiss", "s", 40, incident="tags"), "", 41),
        (Dismissal("k2", "restore", "s", 40, id="a12"), "", 42),
    ]
    return {
        "add_verdict": [(encode(each), each.input.offset) for each in verdicts],
        "add_incident": events,
        "add_decision": decisions,
        "add_health": [("s", health(incidents=[OpenIncident("again", "truncated")]), 40)],
    }


@pytest.mark.parametrize("seed", range(40))
def test_the_rows_are_the_same_however_the_topics_interleave_and_repeat(kept, seed):
    (store, db), rng, topics = kept, Random(seed), story()
    for name in ("add_verdict", "add_decision"):
        end = rng.randint(1, len(topics[name]))
        topics[name][end:end] = topics[name][rng.randrange(end) : end]
    weights = {name: rng.choice((0.01, 1, 100)) for name in topics}
    while names := [name for name in topics if topics[name]]:
        (name,) = rng.choices(names, [weights[each] for each in names])
        getattr(store, name)(*topics[name].pop(0))
        if rng.random() < 0.4:
            store.commit()
    store.commit()
    rows = db.incidents()
    assert [(row.event.id, row.open, row.since) for row in rows] == [
        ("again", True, 10),
        ("cut", False, 10),
        ("tags", False, 10),
    ]
    assert [ids(db.cases(row.event)) for row in rows] == [[*range(10, 20), 30, 31, 32], *[list(range(10, 20))] * 2]
    assert queue(db) == [40, 32, 31, 30, 21, 20, 12]
    assert db.good_article(rows[0]).offset == 9
    assert db.history("s", 0.005, rows).records == 26
    assert len(db.decisions()) == 4


def test_an_accept_clears_its_flags_but_not_later_ones(kept):
    store, db = kept
    add(store, [verdict(1, "style"), verdict(2, "style")])
    store.add_decision(Receipt(Correction("accept", "s", "a1"), True, 2, 1), "0:1", 3)
    assert (queue(db), queue(db, state="accepted")) == ([2], [1])
    store.add_decision(Receipt(Correction("accept", "s"), True, 2, 1), "0:2", 4)
    add(store, [verdict(5, "style")])
    assert queue(db) == [5]


def test_the_good_article_is_in_the_scope_and_from_well_before_a_change(kept):
    store, db = kept
    store.add_incident(incident("1", "boilerplate", 90), 90)
    store.add_incident(incident("2", "markup", 90, scope="/sport/"), 90)
    add(store, [verdict(0, url="https://example.com/sport/0"), *map(verdict, range(1, 100))])
    assert [db.good_article(row).offset for row in db.incidents()] == [60, 0]


def test_sources_come_worst_first(kept):
    (store, db), now = kept, time.time()
    for name, changes in {
        "ok": {"last_article": now - 7000, "usual_pause": 3600},
        "warming": {"warm": False},
        "slow": {"volume": Volume(48, 10, 100)},
        "silent": {"last_article": now - 12_000, "usual_pause": 3600},
        "changed": {"incidents": [OpenIncident("1", "shift")]},
        "broken": {"incidents": [OpenIncident("2", "shift"), OpenIncident("3", "empty")]},
    }.items():
        store.add_health(name, health(**changes), now)
    names = ["broken", "changed", "silent", "slow", "warming", "ok"]
    assert [(row.source, row.condition) for row in db.sources()] == list(zip(names, names, strict=True))
    assert [row.source for row in db.sources("L", "silent")] == ["silent"]


def test_an_incident_whose_closing_event_was_lost_ends_with_the_sources_health(kept):
    store, db = kept
    store.add_incident(incident("1", "empty", 0), 1000)
    store.add_health("s", health(), 1001)
    assert db.incidents()[0].open
    store.add_health("s", health(), 5000)
    assert not db.incidents()[0].open


@pytest.mark.parametrize(
    "asked", ["الامارات", "الإِمَارات", "إمـــارات", "مسئول", "مسؤول اماراتِ", "2024", "opec", "رياضه"]
)
def test_a_search_ignores_hamza_diacritics_digits_and_case(kept, asked):
    store, db = kept
    add(store, [verdict(1, "style", title="مسؤولٌ في الإماراتِ", excerpt="رياضة OPEC ٢٠٢٤"), verdict(2, "style")])
    assert queue(db, q=asked) == [1]


def test_the_queue_is_filtered(kept):
    store, db = kept
    poem = Category("culture", 1, "arts", 1, "verse")
    add(store, [verdict(1, "style", category=poem), verdict(2, Reason("missing_field", field="title"), source="t")])
    assert queue(db, topic="arts") == queue(db, genre="verse") == queue(db, source="s") == [1]
    assert queue(db, reason="missing_field") == [2]
    assert queue(db, source="nobody") == queue(db, q="%") == queue(db, q="中") == queue(db, reason="field") == []


def test_a_flood_is_bounded_but_keeps_the_list_to_crawl_and_a_good_article(kept, monkeypatch):
    store, db = kept
    monkeypatch.setattr(retention, "VERDICTS_OF_SOURCE", 50)
    monkeypatch.setattr(retention, "FLAGS", 30)
    store.add_incident(incident("1", "empty", 20), 20)
    for start in range(0, 400, 20):
        add(store, [verdict(n, "empty", incident="1") if start else verdict(n) for n in range(start, start + 20)])
    assert store._db.execute("SELECT count(*) FROM verdicts").fetchone()[0] <= 75 + retention.GOOD_KEPT
    assert queue(db) == list(range(399, 369, -1))
    (row,) = db.incidents()
    assert (row.cases, db.good_article(row).offset) == (380, 19)


def test_old_rows_go_but_an_open_incident_keeps_its_articles(kept):
    store, db = kept
    store.add_incident(incident("1", "empty", 1), 1)
    store.add_incident(incident("2", "empty", 2, "recovered", "gone"), 3)
    add(
        store,
        [verdict(1, "empty", incident="1"), verdict(2, "empty", source="gone", incident="2"), verdict(9, "style")],
    )
    store.expire(5)
    assert [(row.event.id, row.cases) for row in db.incidents()] == [("1", 1)]
    assert (queue(db), db.knows("gone")) == ([9], False)


def test_the_file_is_private_has_one_writer_and_is_never_another_programs(tmp_path):
    with database.writing(tmp_path / "a.db"), pytest.raises(RasidError, match="another console is using"):
        database.writing(tmp_path / "a.db").__enter__()
    assert (tmp_path / "a.db").stat().st_mode & 0o077 == 0
    with closing(sqlite3.connect(tmp_path / "b.db")) as other:
        other.execute("CREATE TABLE precious (x)")
    (tmp_path / "c.db").write_text("some text " * 100)
    for name, cause in (("b.db", "another program's database"), ("c.db", "not a database")):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(RasidError, match=cause):
            database.writing(tmp_path / name).__enter__()
        assert (tmp_path / name).read_bytes() == before


def test_a_file_of_another_layout_is_emptied(tmp_path):
    with database.writing(tmp_path / "a.db") as (_, connection):
        Store(connection).commit({("verdicts", 0): ("id", 7)})
    with database.writing(tmp_path / "a.db") as (_, connection):
        assert Store(connection).offsets() == {("verdicts", 0): ("id", 7)}
        connection.execute("PRAGMA user_version = 1")
    with database.writing(tmp_path / "a.db") as (_, connection):
        assert Store(connection).offsets() == {}
