"""The metrics of single sources, of which only a capped number have series of their own."""

import heapq
from collections import Counter as Tally
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Protocol
from urllib.parse import quote

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from rasid.records import Incident, SourceHealth
from rasid.worker.monitoring.metrics import CAUSES, REASONS, STATUSES, Facts

# The `source` label of all sources past the cap.
OVERFLOW = "(other)"
DRIFT_SERIES = 5

_GAUGES: dict[str, tuple[str, Callable[[SourceHealth], float | None]]] = {
    "records": ("Records judged since the source was first seen or reset.", lambda h: h.records),
    "window_articles": ("Articles in the reference window.", lambda h: h.window),
    "warm": ("1 once the source's articles are scored.", lambda h: h.warm),
    "flag_ratio": ("The share of recent scored articles that were flagged.", lambda h: h.flag_rate),
    "false_alarm_budget_ratio": ("The source's false_alarm_rate.", lambda h: h.false_alarm_rate),
    "score": ("The mean anomaly score of recent articles.", lambda h: h.score),
    "held_articles": ("Flagged articles that are held aside, unlearned.", lambda h: h.held),
    "last_article_timestamp_seconds": ("Kafka time of the latest record but duplicates.", lambda h: h.last_article),
    "usual_pause_seconds": ("The longest pause that is ordinary for the source.", lambda h: h.usual_pause),
}
_COUNTERS = {
    "verdicts": ("Verdicts written for the source.", "status"),
    "flagged": ("Flagged verdicts written for the source.", "status"),
    "flag_reasons": ("The source's flagged verdicts that give a reason.", "reason"),
    "labels": ("The source's verdicts that give a category.", "label"),
}


@lru_cache(maxsize=16_384)
def label_of(source: str) -> str:
    """A source's label: its name, with what a terminal would obey or Grafana cannot quote percent-encoded."""
    return "".join(char if char.isprintable() and char not in "`%" else quote(char, safe="") for char in source)


class Sources(Protocol):
    """The part of a judge that the metrics read."""

    def sources(self) -> Collection[str]: ...

    def health(self, source: str) -> SourceHealth: ...


class SourceMetrics:
    """Past `cap` sources, series go to those with an open incident and then to the busiest.

    Gauges come from stored state alone, so a restart does not change them. Use it on the judges' own thread.
    """

    def __init__(self, cap: int, labels: Sequence[str]) -> None:
        self._cap = cap
        values = {"verdicts": STATUSES, "flagged": ("scored", "unusable"), "flag_reasons": REASONS, "labels": labels}
        self._zeros = {(name, value): 0 for name in _COUNTERS for value in values[name]}
        self._judges: dict[int, Sources] = {}
        self._records: Tally[str] = Tally()
        self._incidents: dict[str, str] = {}
        self._stirred: set[str] = set()
        self._counts = {OVERFLOW: Tally(self._zeros)}

    def watch(self, judges: Mapping[int, Sources]) -> None:
        """Follow these judges, by partition, and drop the series of all others."""
        for partition, judge in judges.items():
            if self._judges.get(partition) is not judge:
                for source in judge.sources():
                    health = judge.health(source)
                    self._records[source] = health.records
                    self._set_incident(source, health.incident)
        self._judges = dict(judges)
        self.review()

    def count(self, verdicts: Tally[Facts], incidents: Sequence[Incident]) -> None:
        """Count outputs that are on the broker."""
        for (source, status, label, reasons), number in verdicts.items():
            self._records[source] += number
            if source not in self._counts and len(self._counts) <= self._cap:
                self._counts[source] = Tally(self._zeros)
            counts = self._counts.get(source) or self._counts[OVERFLOW]
            counts["verdicts", status] += number
            if label is not None:
                counts["labels", label] += number
            if reasons is not None:
                counts["flagged", status] += number
                for reason in reasons:
                    counts["flag_reasons", reason] += number
        self._stirred.update(incident.source for incident in incidents)

    def review(self) -> dict[str, Sources]:
        """Forget the sources that are gone, choose again which have series, and return each source's judge."""
        owners = {source: judge for judge in self._judges.values() for source in judge.sources()}
        self._records = Tally({source: self._records[source] for source in owners})
        # An event does not tell whether the source has another incident open.
        for source in self._stirred & owners.keys():
            self._set_incident(source, owners[source].health(source).incident)
        self._stirred.clear()
        self._incidents = {source: cause for source, cause in self._incidents.items() if source in owners}
        named = heapq.nlargest(self._cap, owners.keys() - {OVERFLOW}, key=self._claim)
        self._counts = {source: self._counts.get(source) or Tally(self._zeros) for source in (OVERFLOW, *named)}
        return owners

    def collect(self) -> list[Metric]:
        """The present value of every series."""
        owners = self.review()
        healths = {source: owners[source].health(source) for source in self._counts if source != OVERFLOW}
        totals = {
            "sources": ("Sources that this worker judges.", len(owners)),
            "sources_without_series": ("Sources past max_source_series.", len(owners) - len(healths)),
        }
        opened = GaugeMetricFamily("rasid_open_incidents", "Sources with an open incident.", labels=["cause"])
        causes = Tally(self._incidents.values())
        for cause in CAUSES:
            opened.add_metric([cause], causes[cause])
        whole = [GaugeMetricFamily(f"rasid_{name}", text, value) for name, (text, value) in totals.items()]
        return [*whole, opened, *self._counters(), *_gauges(healths)]

    def _claim(self, source: str) -> tuple[bool, int]:
        """A source's right to series. One that has them keeps them until another is twice as busy."""
        return source in self._incidents, self._records[source] * (2 if source in self._counts else 1)

    def _set_incident(self, source: str, cause: str | None) -> None:
        if cause is None:
            self._incidents.pop(source, None)
        else:
            self._incidents[source] = cause

    def _counters(self) -> Iterable[Metric]:
        families = {
            name: CounterMetricFamily(f"rasid_source_{name}", text, labels=["source", label])
            for name, (text, label) in _COUNTERS.items()
        }
        for source, counts in self._counts.items():
            for (name, value), number in counts.items():
                families[name].add_metric([label_of(source), value], number)
        return families.values()


def _gauges(healths: Mapping[str, SourceHealth]) -> Iterable[Metric]:
    for name, (text, read) in _GAUGES.items():
        family = GaugeMetricFamily(f"rasid_source_{name}", text, labels=["source"])
        for source, health in healths.items():
            if (value := read(health)) is not None:
                family.add_metric([label_of(source)], float(value))
        yield family
    incident = GaugeMetricFamily("rasid_source_incident", "1 while an incident is open.", labels=["source", "cause"])
    drift = GaugeMetricFamily(
        "rasid_source_drift",
        f"For the {DRIFT_SERIES} features that moved most, the recent mean in standard deviations from the window's.",
        labels=["source", "feature"],
    )
    for source, health in healths.items():
        if health.incident:
            incident.add_metric([label_of(source), health.incident], 1)
        for feature, shift in heapq.nlargest(DRIFT_SERIES, health.drift.items(), key=lambda item: abs(item[1])):
            drift.add_metric([label_of(source), feature], shift)
    yield from (incident, drift)
