"""What a backtest remembers of one source. Its size does not depend on the number of records."""

import heapq
import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from rasid.records import Incident, Verdict

MAX_SPANS = 480
MAX_FLAGS = 6
MAX_INCIDENTS = 12
#: The rarest score that a chart tells apart is one in ten to this power.
RAREST = 6


@dataclass(slots=True)
class Span:
    """A run of consecutive records. `peak` and `total` are the highest and the sum of the scored ones' rarities."""

    published: Any = None
    scored: int = 0
    flagged: int = 0
    unusable: int = 0
    warming: int = 0
    peak: float = 0.0
    total: float = 0.0

    def __add__(self, later: "Span") -> "Span":
        return Span(
            self.published,
            self.scored + later.scored,
            self.flagged + later.flagged,
            self.unusable + later.unusable,
            self.warming + later.warming,
            max(self.peak, later.peak),
            self.total + later.total,
        )


@dataclass(slots=True)
class Episode:
    """An incident, by its latest event, with the numbers of the source's records at which it opened and closed."""

    event: Incident
    began: int
    opened: int
    closed: int | None = None


@dataclass(slots=True)
class History:
    """One source's counts, its records in spans of `stride`, its first incidents and its strongest flags.

    `flagged` counts the scored articles that were flagged. `junk` has the count and the first verdict of each kind.
    """

    name: str
    budget: float
    records: int = 0
    flagged: int = 0
    incidents: int = 0
    stride: int = 1
    spans: list[Span] = field(default_factory=list)
    statuses: Counter[str] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)
    junk: dict[str, tuple[int, Verdict]] = field(default_factory=dict)
    episodes: dict[str, Episode] = field(default_factory=dict)
    _flags: list[tuple[float, int, Verdict]] = field(default_factory=list)

    def add(self, verdict: Verdict) -> None:
        """Note the source's next verdict."""
        if self.records % self.stride == 0:
            if len(self.spans) == MAX_SPANS:
                self.spans = [first + second for first, second in zip(self.spans[::2], self.spans[1::2], strict=True)]
                self.stride *= 2
            self.spans.append(Span(verdict.published))
        span = self.spans[-1]
        self.records += 1
        self.statuses[verdict.status] += 1
        if verdict.category and verdict.status != "duplicate":
            self.labels[verdict.category.label] += 1
        if verdict.anomaly:
            height = rarity(verdict.anomaly.p_value)
            span.scored += 1
            span.total += height
            span.peak = max(span.peak, height)
            if verdict.flagged:
                span.flagged += 1
                self.flagged += 1
                keep = heapq.heappush if len(self._flags) < MAX_FLAGS else heapq.heappushpop
                keep(self._flags, (verdict.anomaly.score, -self.records, verdict))
        elif verdict.status == "unusable":
            span.unusable += 1
            count, first = self.junk.get(verdict.reasons[0].code, (0, verdict))
            self.junk[verdict.reasons[0].code] = count + 1, first
        elif verdict.status == "warming":
            span.warming += 1

    def note(self, incident: Incident) -> None:
        """Note an event that came with the latest verdict."""
        if incident.event == "opened":
            self.incidents += 1
            if len(self.episodes) < MAX_INCIDENTS:
                began = max(1, self.records - incident.articles + 1)
                self.episodes[incident.id] = Episode(incident, began, self.records)
        elif episode := self.episodes.get(incident.id):
            episode.event, episode.closed = incident, self.records

    @property
    def flags(self) -> list[tuple[int, Verdict]]:
        """The highest-scoring flagged articles, each with its number among the source's records."""
        return [(-order, verdict) for _, order, verdict in sorted(self._flags, reverse=True)]

    @property
    def flag_rate(self) -> float:
        """The share of the scored articles that were flagged."""
        return self.flagged / max(1, self.statuses["scored"])


def rarity(p_value: float) -> float:
    """A score on a scale that is the same for every source: 2 means that one ordinary article in 100 reaches it."""
    return -math.log10(max(p_value, 10.0**-RAREST))
