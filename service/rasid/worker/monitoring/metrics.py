"""Every metric of the worker as a whole. Those of single sources are in `source_metrics.py`."""

from collections import Counter as Tally
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from itertools import product
from typing import Any, NamedTuple, get_args

import numpy as np
from prometheus_client import CollectorRegistry, Counter, Gauge, Info, ProcessCollector, disable_created_metrics
from prometheus_client.core import HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from rasid.intake.limits import CODES
from rasid.records import Action, Cause, Genre, Incident, ReasonCode, Status, Topic, Verdict

STATUSES: tuple[str, ...] = get_args(Status)
FLAGGED_STATUSES = ("scored", "unusable")
# Boilerplate is the cause of incidents, but flags nothing.
REASONS: tuple[str, ...] = tuple(code for code in get_args(ReasonCode) if code != "boilerplate")
CAUSES: tuple[str, ...] = get_args(Cause)
_LATENCY_BOUNDS = (0.01, 0.025, 0.05, 0.1, 0.15, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 1800, 7200, np.inf)


class Counts(NamedTuple):
    """A batch of verdicts as the metrics count it. Few keys differ, so the work that follows is small."""

    verdicts: Tally[tuple[str, str, str | None]]  # by source, status and label
    flagged: Tally[tuple[str, str]]  # by source and status
    reasons: Tally[tuple[str, str]]  # by source and reason code
    kinds: Tally[tuple[str | None, str | None]]  # by topic and genre


def tally(verdicts: Sequence[Verdict]) -> Counts:
    """Count a batch once, for both the worker's and the sources' metrics."""
    flagged = [each for each in verdicts if each.flagged]
    return Counts(
        Tally([(each.source, each.status, each.category.label if each.category else None) for each in verdicts]),
        Tally([(each.source, each.status) for each in flagged]),
        Tally([(each.source, code) for each in flagged for code in {reason.code for reason in each.reasons}]),
        Tally([(category.topic, category.genre) for each in verdicts if (category := each.category)]),
    )


class Latency(Collector):
    """A histogram that takes a batch at once, since the client's own costs microseconds for each value."""

    def __init__(self) -> None:
        self._counts = np.zeros(len(_LATENCY_BOUNDS), np.int64)
        self._sum = 0.0

    def observe(self, timestamps: Sequence[int], now: float) -> None:
        """Count the time since each Kafka timestamp. A record without one has -1."""
        stamps = np.array(timestamps, np.float64)
        seconds = np.maximum(now - stamps[stamps > 0] / 1000, 0)
        self._counts += np.bincount(np.searchsorted(_LATENCY_BOUNDS, seconds), minlength=len(_LATENCY_BOUNDS))
        self._sum += float(seconds.sum())

    def collect(self) -> Iterable[HistogramMetricFamily]:
        buckets = zip(map(floatToGoString, _LATENCY_BOUNDS), self._counts.cumsum().tolist(), strict=True)
        text = "Time from an input record's Kafka timestamp until its verdict is on the broker."
        yield HistogramMetricFamily("rasid_latency_seconds", text, buckets=list(buckets), sum_value=self._sum)


class Metrics:
    """Counters count what this process has made durable, and start at zero."""

    def __init__(self, registry: CollectorRegistry, inputs: Sequence[str], model: str, labels: Sequence[str]) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._registry = registry
        ProcessCollector(registry=registry)
        build = Info("rasid_build", "The version and the category model.", registry=registry)
        build.info({"version": version("rasid"), "model": model})
        self.latency = Latency()
        registry.register(self.latency)

        counter, gauge = self._counter, self._gauge
        self.records = counter("input_records", "Records read from an input topic.", topic=inputs)
        self.bytes = counter("input_bytes", "Bytes of the values read from an input topic.", topic=inputs)
        self.dead_letters = counter("dead_letters", "Records that could not be read.", topic=inputs, reason=CODES)
        self.lost = counter("lost_records", "Records that retention deleted before they were read.", topic=inputs)
        self.truncations = counter("log_truncations", "Times that a partition lost records once read.", topic=inputs)
        self.replays = counter("skipped_replays", "Records skipped because they had already been applied.")
        self.verdicts = counter("verdicts", "Verdicts written.", status=STATUSES)
        self.flagged = counter("flagged", "Flagged verdicts written.", status=FLAGGED_STATUSES)
        self.reasons = counter("flag_reasons", "Flagged verdicts that give a reason.", reason=REASONS)
        self.labels = counter("labels", "Verdicts that give a category.", label=labels)
        self.topics = counter("media_topics", "Verdicts that give an IPTC topic.", media_topic=get_args(Topic))
        self.genres = counter("genres", "Verdicts that give a genre.", genre=get_args(Genre))
        self.clean = counter("clean_articles", "Clean articles written.")
        self.incidents = counter("incidents", "Incident events written.", event=("opened", "closed"), cause=CAUSES)
        self.corrections = counter("corrections", "Corrections applied.", action=get_args(Action))
        self.evictions = counter("evicted_sources", "Sources forgotten because a partition held max_sources.")
        self.checkpoints = counter("checkpoints", "Checkpoints written to the changelog.")
        self.changelog_bytes = counter("changelog_bytes", "Bytes written to the changelog.")
        self.write_retries = counter("write_retries", "Batches sent again because the broker did not take them.")
        self.rebalances = counter("rebalances", "Times that partitions were assigned to this worker.")

        self.lag = gauge("lag_records", "Offsets that are not yet handled.", "topic", "partition")
        self.caught_up = gauge(
            "caught_up_timestamp_seconds",
            "Records up to this time are handled: about now if there is no lag, 0 until known.",
            "topic",
            "partition",
        )
        self.missing_input = gauge("missing_input", "1 while an input topic does not exist.", "topic")
        self.unwritable = gauge("unwritable_topic", "1 if the worker runs without a topic of the console.", "topic")
        self.waiting = gauge("waiting_for_older_workers", "1 while workers of another stored format hold the group.")
        self.recovery = gauge("recovery_seconds", "How long the latest recovery from the changelog took.")
        self.ready = gauge("ready", "1 if /readyz succeeds.")
        self.healthy = gauge("healthy", "1 if /healthz succeeds; 0 if the worker is stuck.")

    def count(self, counts: Counts, incidents: Sequence[Incident]) -> None:
        """Count outputs that are on the broker."""
        _add(self.verdicts, counts.verdicts, 1)
        _add(self.labels, counts.verdicts, 2)
        _add(self.flagged, counts.flagged, 1)
        _add(self.reasons, counts.reasons, 1)
        _add(self.topics, counts.kinds, 0)
        _add(self.genres, counts.kinds, 1)
        for incident in incidents:
            self.incidents.labels(incident.event, incident.cause).inc()

    def _counter(self, name: str, text: str, **labels: Sequence[str]) -> Counter:
        counter = Counter(f"rasid_{name}", text, list(labels), registry=self._registry)
        for values in product(*labels.values()) if labels else ():
            counter.labels(*values)
        return counter

    def _gauge(self, name: str, text: str, *labels: str) -> Gauge:
        return Gauge(f"rasid_{name}", text, labels, registry=self._registry)


def _add(counter: Counter, counts: Mapping[Any, int], place: int) -> None:
    """Add counts under the label at this place in their keys. Each series is touched once, since that is slow."""
    sums: dict[str | None, int] = {}
    for key, number in counts.items():
        sums[key[place]] = sums.get(key[place], 0) + number
    for label, number in sums.items():
        if label is not None:
            counter.labels(label).inc(number)
