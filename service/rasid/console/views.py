"""The pages that only show."""

from collections import Counter
from typing import get_args

from aiohttp import web

from rasid.console.pages import PAGE_ROWS, Visit, link
from rasid.console.queries import CONDITIONS, COUNTED, Filter, IncidentRow
from rasid.incidents.scope import prefixes_of
from rasid.policy import Policy
from rasid.records import Article, Example, Genre, Position, ReasonCode, Topic, Verdict
from rasid.reports.charts import Timeline, mixes
from rasid.reports.history import MAX_INCIDENTS

_FLAG_ROWS, _CASE_ROWS, _DECISION_ROWS = 20, 10, 5
# An incident with no scope shows so many parts of the site, judged by so many of its first articles.
_SECTIONS, _SAMPLED = 3, 1000


def sources(visit: Visit) -> web.Response:
    rows = visit.db.sources(visit["q"], visit["condition"], PAGE_ROWS + 1, visit.start())
    return visit.show(
        "sources.html",
        conditions=CONDITIONS,
        counts=visit.db.conditions(visit["q"]),
        rows=[(row, visit.db.waiting(row.source)) for row in rows[:PAGE_ROWS]],
        more=len(rows) > PAGE_ROWS,
    )


def source(visit: Visit) -> web.Response:
    name, db = visit.source("name"), visit.db
    health, incidents = db.health(name), db.incidents(name, limit=MAX_INCIDENTS)
    history = db.history(name, health.false_alarm_rate if health else Policy.false_alarm_rate, incidents)
    return visit.show(
        "source.html",
        row=db.source(name),
        health=health,
        history=history,
        chart=Timeline(history),
        mixes=mixes(history),
        incidents=incidents,
        numbers={id: number for number, id in enumerate(history.incident_spans, 1)},
        waiting=db.waiting(name),
        decisions=db.decisions(name, _DECISION_ROWS),
    )


def incidents(visit: Visit) -> web.Response:
    rows = visit.db.incidents(visit.name(), True, PAGE_ROWS + 1, visit.start())
    return visit.show("incidents.html", rows=rows[:PAGE_ROWS], more=len(rows) > PAGE_ROWS)


def incident(visit: Visit) -> web.Response:
    """One incident: that with the `id`, or else the open or latest one of the `cause`, which is all an alert knows."""
    row, db = find_incident(visit), visit.db
    event = row.event
    if not visit["id"]:
        raise web.HTTPFound(link("incident", source=event.source, id=event.id, lang=visit["lang"] or None))
    case = next(db.cases(event, 1, visit.number("case") - 1), None)
    shown: Verdict | Example | None = case or next(iter(event.examples), None)
    own = [reason for reason in case.reasons if reason.code == event.cause] if case else []
    return visit.show(
        "incident.html",
        row=row,
        shown=shown,
        others=[each for each in db.incidents(event.source, False, MAX_INCIDENTS) if each.event.id != event.id],
        sections=[] if event.scope else _sections(list(db.cases(event, _SAMPLED))),
        marks=[*own, *event.reasons],
        whole=_article(visit, case.input, event.source, case.id) if case else None,
        good=_article(visit, db.good_article(row), event.source),
        cases=list(enumerate(db.cases(event, _CASE_ROWS, visit.start(_CASE_ROWS)), visit.start(_CASE_ROWS) + 1)),
        more=row.cases > visit.start(_CASE_ROWS) + _CASE_ROWS,
    )


def flags(visit: Visit) -> web.Response:
    wanted = Filter(**{name: visit[name].strip() for name in Filter._fields if name in visit.parameters})
    start = visit.start(_FLAG_ROWS)
    rows, count = visit.db.flags(wanted._replace(source=visit.name()), _FLAG_ROWS, start)
    return visit.show(
        "flags.html",
        wanted=wanted,
        rows=rows,
        count=count,
        exact=count < start + _FLAG_ROWS + COUNTED,
        more=count > start + _FLAG_ROWS,
        choices={
            "reason": [code for code in get_args(ReasonCode) if code != "boilerplate"],
            "topic": get_args(Topic),
            "genre": get_args(Genre),
        },
    )


def flag(visit: Visit) -> web.Response:
    found = visit.db.flag(visit.source(), visit["id"])
    if found is None:
        visit.refuse(web.HTTPNotFound, "no_flag", visit["id"])
    verdict = found.verdict
    return visit.show("flag.html", flag=found, whole=_article(visit, verdict.input, verdict.source, verdict.id))


def decisions(visit: Visit) -> web.Response:
    rows = visit.db.decisions(visit.name(), PAGE_ROWS + 1, visit.start())
    return visit.show("decisions.html", rows=rows[:PAGE_ROWS], more=len(rows) > PAGE_ROWS)


def find_incident(visit: Visit) -> IncidentRow:
    name = visit.source()
    if found := visit.db.incidents(name, limit=1, id=visit["id"], cause=visit["cause"]):
        return found[0]
    if visit["id"]:
        visit.refuse(web.HTTPNotFound, "no_incident", visit["id"])
    raise web.HTTPFound(link("source", name=name))


def _sections(cases: list[Verdict]) -> list[tuple[str, float]]:
    """The parts of the site that have most of these articles, with their shares."""
    counts = Counter(prefix for case in cases for prefix in prefixes_of(case.url)[:1])
    return [(prefix, count / len(cases)) for prefix, count in counts.most_common(_SECTIONS) if count > 1]


def _article(visit: Visit, place: Position | None, source: str, id: str | None = None) -> Article | None:
    """The article at a place, unless that is another's now, as in an input topic that was made again."""
    found = visit.backend.article(place) if place else None
    return found if found and found.source == source and id in (None, found.id) else None
