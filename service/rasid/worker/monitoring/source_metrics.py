"""The metrics of single sources, of which only a capped number have series of their own."""

import heapq
import time
from collections import Counter as Tally
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Protocol
from urllib.parse import quote

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from rasid.records import Incident, SourceHealth
from rasid.worker.monitoring.metrics import CAUSES, FLAGGED_STATUSES, REASONS, STATUSES, Counts

# The `source` label of all sources past the cap.
OVERFLOW = "(other)"
DRIFT_SERIES = 5
# How long the time of an incident's opening is shown. It outlasts the look-back of every alert.
OPENING_SECONDS = 3600

_GAUGES: dict[str, tuple[str, Callable[[SourceHealth], float | None]]] = {
    "records": ("Records judged since the source was first seen or reset.", lambda h: h.records),
    "window_articles": ("Articles in the reference window.", lambda h: h.window),
    "warm": ("1 once the source's articles are scored.", lambda h: h.warm),
    "flag_ratio": ("The share of recent scored articles that were flagged.", lambda h: h.flag_rate),
    "false_alarm_budget_ratio": ("The source's false_alarm_rate.", lambda h: h.false_alarm_rate),
    "score": ("The mean anomaly score of recent articles.", lambda h: h.score),
    "held_articles": ("Flagged articles that are held aside, unlearned.", lambda h: h.held),
    "last_article_timestamp_seconds": (
        "Kafka time of the latest record but duplicates.",
        lambda h: h.last_article_at(time.time()),
    ),
    "usual_pause_seconds": ("The longest pause that is ordinary for the source.", lambda h: h.usual_pause),
    "volume_articles": ("New articles in the latest span of hours.", lambda h: h.volume.articles if h.volume else None),
    "usual_volume_articles": ("Those of the same hours in past weeks.", lambda h: h.volume.usual if h.volume else None),
    "volume_span_seconds": ("The length of that span.", lambda h: h.volume.hours * 3600 if h.volume else None),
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

    def __init__(self, cap: int, labels: Sequence[str], clock: Callable[[], float] = time.time) -> None:
        self._cap = cap
        self._clock = clock
        values = {"verdicts": STATUSES, "flagged": FLAGGED_STATUSES, "flag_reasons": REASONS, "labels": labels}
        self._zeros = {(name, value): 0 for name in _COUNTERS for value in values[name]}
        self._judges: dict[int, Sources] = {}
        self._records: Tally[str] = Tally()
        self._incidents: dict[str, set[str]] = {}
        self._openings: dict[tuple[str, str], float] = {}
        self._changed: set[str] = set()
        self._counts = {OVERFLOW: Tally(self._zeros)}

    def watch(self, judges: Mapping[int, Sources]) -> None:
        """Follow these judges, by partition, and drop the series of all others."""
        for partition, judge in judges.items():
            if self._judges.get(partition) is not judge:
                for source in judge.sources():
                    health = judge.health(source)
                    self._records[source] = health.records
                    self._note_causes(source, health)
        self._judges = dict(judges)
        self.review()

    def count(self, counts: Counts, incidents: Sequence[Incident]) -> None:
        """Count outputs that are on the broker."""
        series, overflow = self._counts, self._counts[OVERFLOW]
        for (source, status, label), number in counts.verdicts.items():
            self._records[source] += number
            if source not in series and len(series) <= self._cap:
                series[source] = Tally(self._zeros)
            own = series.get(source, overflow)
            own["verdicts", status] += number
            if label is not None:
                own["labels", label] += number
        for name, flags in (("flagged", counts.flagged), ("flag_reasons", counts.reasons)):
            for (source, value), number in flags.items():
                series.get(source, overflow)[name, value] += number
        for incident in incidents:
            self._note_opening(incident)
        self._changed.update(incident.source for incident in incidents)

    def review(self) -> dict[str, Sources]:
        """Forget the sources that are gone, choose again which have series, and return each source's judge."""
        owners = {source: judge for judge in self._judges.values() for source in judge.sources()}
        self._records = Tally({source: self._records[source] for source in owners})
        # An event does not tell whether the source has another incident open.
        for source in self._changed & owners.keys():
            self._note_causes(source, owners[source].health(source))
        self._changed.clear()
        self._incidents = {source: causes for source, causes in self._incidents.items() if source in owners}
        oldest = self._clock() - OPENING_SECONDS
        self._openings = {key: moment for key, moment in self._openings.items() if moment > oldest}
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
        causes = Tally(cause for causes in self._incidents.values() for cause in causes)
        for cause in CAUSES:
            opened.add_metric([cause], causes[cause])
        whole = [GaugeMetricFamily(f"rasid_{name}", text, value) for name, (text, value) in totals.items()]
        return [*whole, opened, self._opening_times(), *self._counters(), *_gauges(healths)]

    def _claim(self, source: str) -> tuple[bool, int]:
        """A source's right to series. One that has them keeps them until another is twice as busy."""
        return source in self._incidents, self._records[source] * (2 if source in self._counts else 1)

    def _note_causes(self, source: str, health: SourceHealth) -> None:
        if causes := _open_causes(health):
            self._incidents[source] = causes
        else:
            self._incidents.pop(source, None)

    def _note_opening(self, incident: Incident) -> None:
        """A fast source's incident can open and close between two scrapes, so its opening is shown for a while."""
        key = incident.source, incident.cause
        if incident.event == "opened":
            has_room = key in self._openings or len(self._openings) < self._cap
            self._openings[key if has_room else (OVERFLOW, incident.cause)] = self._clock()
        elif incident.resolution in ("accepted", "reset"):
            # An operator has seen it.
            self._openings.pop(key, None)

    def _opening_times(self) -> Metric:
        family = GaugeMetricFamily(
            "rasid_source_incident_opened_timestamp_seconds",
            "When this worker last opened an incident, if within the hour and no operator has closed it.",
            labels=["source", "cause"],
        )
        for (source, cause), moment in self._openings.items():
            family.add_metric([label_of(source), cause], moment)
        return family

    def _counters(self) -> Iterable[Metric]:
        families = {
            name: CounterMetricFamily(f"rasid_source_{name}", text, labels=["source", label])
            for name, (text, label) in _COUNTERS.items()
        }
        for source, counts in self._counts.items():
            for (name, value), number in counts.items():
                families[name].add_metric([label_of(source), value], number)
        return families.values()


def _open_causes(health: SourceHealth) -> set[str]:
    return {each.cause for each in health.incidents}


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
        for cause in sorted(_open_causes(health)):
            incident.add_metric([label_of(source), cause], 1)
        for feature, shift in heapq.nlargest(DRIFT_SERIES, health.drift.items(), key=lambda item: abs(item[1])):
            drift.add_metric([label_of(source), feature], shift)
    yield from (incident, drift)
