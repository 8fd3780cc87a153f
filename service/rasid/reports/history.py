"""What a page shows of one source's past. Its size does not depend on the number of records."""

import heapq
import math
from collections import Counter
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, get_args

from rasid.records import DamageCode, Incident, Verdict

MAX_SPANS = 480
MAX_FLAGS = 6
MAX_INCIDENTS = 12
#: The rarest score that a chart tells apart is one in ten to this power.
RAREST = 6
_DAMAGE = frozenset(get_args(DamageCode))


class Outcome(IntEnum):
    """What became of a record, as the charts tell them apart."""

    ORDINARY = 0
    OUT_OF_CONTEXT = 1
    DAMAGED = 2
    UNUSABLE = 3
    WARMING = 4
    DUPLICATE = 5


_BY_STATUS = {"scored": Outcome.ORDINARY, "warming": Outcome.WARMING, "duplicate": Outcome.DUPLICATE}


def outcome_of(verdict: Verdict) -> Outcome:
    if verdict.status == "unusable":
        return Outcome.UNUSABLE
    if not verdict.flagged:
        return _BY_STATUS[verdict.status]
    return Outcome.DAMAGED if any(reason.code in _DAMAGE for reason in verdict.reasons) else Outcome.OUT_OF_CONTEXT


@dataclass(slots=True)
class Span:
    """A run of consecutive records. `peak` and `total` are the highest and the sum of the scored ones' rarities."""

    published: Any = None
    scored: int = 0
    flagged: int = 0
    damaged: int = 0
    unusable: int = 0
    peak: float = 0.0
    total: float = 0.0

    def __add__(self, later: Span) -> Span:
        return Span(
            self.published,
            self.scored + later.scored,
            self.flagged + later.flagged,
            self.damaged + later.damaged,
            self.unusable + later.unusable,
            max(self.peak, later.peak),
            self.total + later.total,
        )


@dataclass(slots=True)
class IncidentSpan:
    """An incident, by its latest event, with the numbers of the source's records at which it began and closed.

    `cited` counts the verdicts that cite it, after the one with which it opened.
    """

    event: Incident
    began: int
    closed: int | None = None
    cited: int = 0


@dataclass(slots=True)
class History:
    """One source's counts, its records in spans of `stride`, its first incidents and its strongest flags.

    `faults` has the count and the first verdict of each kind of junk and damage.
    """

    name: str
    budget: float
    records: int = 0
    incidents: int = 0
    stride: int = 1
    spans: list[Span] = field(default_factory=list)
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)
    topics: Counter[str] = field(default_factory=Counter)
    genres: Counter[str] = field(default_factory=Counter)
    faults: dict[str, tuple[int, Verdict]] = field(default_factory=dict)
    incident_spans: dict[str, IncidentSpan] = field(default_factory=dict)
    _flags: list[tuple[float, int, Verdict]] = field(default_factory=list)

    def add(self, verdict: Verdict) -> None:
        """Note the source's next verdict."""
        outcome, category = outcome_of(verdict), verdict.category
        self.plot(outcome, verdict.anomaly.p_value if verdict.anomaly else None, verdict.published)
        if span := self.incident_spans.get(verdict.incident or ""):
            span.cited += 1
        if category:
            self.classify(outcome, category.label, category.topic, category.genre)
        if outcome == Outcome.OUT_OF_CONTEXT and verdict.anomaly:
            keep = heapq.heappush if len(self._flags) < MAX_FLAGS else heapq.heappushpop
            keep(self._flags, (verdict.anomaly.score, -self.records, verdict))
        elif outcome in (Outcome.DAMAGED, Outcome.UNUSABLE):
            for code in dict.fromkeys(reason.code for reason in verdict.reasons):
                if outcome == Outcome.UNUSABLE or code in _DAMAGE:
                    count, first = self.faults.get(code, (0, verdict))
                    self.faults[code] = count + 1, first

    def plot(self, outcome: Outcome, p_value: float | None, published: Any) -> None:
        """Count the source's next record, and give it its place in the chart."""
        if self.records % self.stride == 0:
            if len(self.spans) == MAX_SPANS:
                self.spans = [first + second for first, second in zip(self.spans[::2], self.spans[1::2], strict=True)]
                self.stride *= 2
            self.spans.append(Span(published))
        span = self.spans[-1]
        self.records += 1
        self.outcomes[outcome] += 1
        if outcome == Outcome.DAMAGED:
            span.damaged += 1
        elif outcome == Outcome.UNUSABLE:
            span.unusable += 1
        elif p_value is not None:
            height = rarity(p_value)
            span.scored += 1
            span.flagged += outcome == Outcome.OUT_OF_CONTEXT
            span.total += height
            span.peak = max(span.peak, height)

    def classify(self, outcome: Outcome, label: str | None, topic: str | None, genre: str | None) -> None:
        """Count an article in the source's mixes, unless it is a copy."""
        if outcome != Outcome.DUPLICATE:
            for counts, name in ((self.labels, label), (self.topics, topic), (self.genres, genre)):
                if name:
                    counts[name] += 1

    def note(self, incident: Incident) -> None:
        """Note an event that came with the latest verdict."""
        if incident.event == "opened":
            self.incidents += 1
            if len(self.incident_spans) < MAX_INCIDENTS:
                began = max(1, self.records - incident.articles + 1)
                self.incident_spans[incident.id] = IncidentSpan(incident, began)
        elif span := self.incident_spans.get(incident.id):
            span.event, span.closed = incident, self.records

    @property
    def flags(self) -> list[tuple[int, Verdict]]:
        """The highest-scoring flagged articles, each with its number among the source's records."""
        return [(-order, verdict) for _, order, verdict in sorted(self._flags, reverse=True)]

    @property
    def counts(self) -> Counter[str]:
        """The number of `records` and `incidents`, of each outcome by its name, and of the two that are `scored`."""
        counts = Counter({outcome.name.lower(): count for outcome, count in self.outcomes.items()})
        counts.update(
            records=self.records, incidents=self.incidents, scored=counts["ordinary"] + counts["out_of_context"]
        )
        return counts


def rarity(p_value: float) -> float:
    """A score on a scale that is the same for every source: 2 means that one ordinary article in 100 reaches it."""
    return -math.log10(max(p_value, 10.0**-RAREST))
