"""Every metric of the worker as a whole. Those of single sources are in `source_metrics.py`."""

from collections import Counter as Tally
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from itertools import product
from typing import get_args

import numpy as np
from prometheus_client import CollectorRegistry, Counter, Gauge, Info, ProcessCollector, disable_created_metrics
from prometheus_client.core import HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from rasid.intake.limits import CODES
from rasid.records import Cause, Incident, ReasonCode, Status, Verdict

STATUSES: tuple[str, ...] = get_args(Status)
REASONS: tuple[str, ...] = get_args(ReasonCode)
CAUSES: tuple[str, ...] = get_args(Cause)
_LATENCY_BOUNDS = (0.01, 0.025, 0.05, 0.1, 0.15, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 1800, 7200, np.inf)

# What is counted of a verdict: its source, status and label, and its reason codes if it is flagged.
Facts = tuple[str, str, str | None, frozenset[str] | None]


def tally(verdicts: Iterable[Verdict]) -> Tally[Facts]:
    """How many of the verdicts are alike for the metrics."""
    return Tally(
        (
            verdict.source,
            verdict.status,
            verdict.category.label if verdict.category else None,
            frozenset(reason.code for reason in verdict.reasons) if verdict.flagged else None,
        )
        for verdict in verdicts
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
        self.replays = counter("skipped_replays", "Records skipped because they had already been applied.")
        self.verdicts = counter("verdicts", "Verdicts written.", status=STATUSES)
        self.flagged = counter("flagged", "Flagged verdicts written.", status=("scored", "unusable"))
        self.reasons = counter("flag_reasons", "Flagged verdicts that give a reason.", reason=REASONS)
        self.labels = counter("labels", "Verdicts that give a category.", label=labels)
        self.incidents = counter("incidents", "Incident events written.", event=("opened", "closed"), cause=CAUSES)
        self.corrections = counter("corrections", "Corrections applied.", action=("accept", "reset"))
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
        self.recovery = gauge("recovery_seconds", "How long the latest recovery from the changelog took.")
        self.ready = gauge("ready", "1 if /readyz succeeds.")
        self.healthy = gauge("healthy", "1 if /healthz succeeds; 0 if the worker is stuck.")

    def count(self, verdicts: Tally[Facts], incidents: Sequence[Incident]) -> None:
        """Count outputs that are on the broker."""
        merged: Tally[tuple[str, str | None, frozenset[str] | None]] = Tally()
        for facts, number in verdicts.items():
            merged[facts[1:]] += number
        for (status, label, reasons), number in merged.items():
            self.verdicts.labels(status).inc(number)
            if label is not None:
                self.labels.labels(label).inc(number)
            if reasons is not None:
                self.flagged.labels(status).inc(number)
                for reason in reasons:
                    self.reasons.labels(reason).inc(number)
        for incident in incidents:
            self.incidents.labels(incident.event, incident.cause).inc()

    def _counter(self, name: str, text: str, **labels: Sequence[str]) -> Counter:
        counter = Counter(f"rasid_{name}", text, list(labels), registry=self._registry)
        for values in product(*labels.values()) if labels else ():
            counter.labels(*values)
        return counter

    def _gauge(self, name: str, text: str, *labels: str) -> Gauge:
        return Gauge(f"rasid_{name}", text, labels, registry=self._registry)
