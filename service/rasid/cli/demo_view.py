"""The demo's consumer of the output topics."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from multiprocessing.process import BaseProcess

import click
import msgspec
from confluent_kafka import OFFSET_BEGINNING, Message, TopicPartition

from rasid.cli.terminal import print_table, safe, warn
from rasid.control.remote import Remote
from rasid.errors import RasidError
from rasid.intake.files import Line
from rasid.records import Incident, Reason, Verdict
from rasid.worker.embedded import UNREAD_BYTES, UNREAD_RECORDS

# A table shows this many of one source's flags with one reason.
SHOWN_ALIKE = 2
SHOWN_ROWS = 60


class Audience:
    """Feeds the worker no faster than it answers, and keeps what there is to show."""

    def __init__(self, remote: Remote, worker: BaseProcess) -> None:
        self._remote = remote
        self._worker = worker
        self._names = remote.cluster.names
        self._outputs = [place for topic in self._names.outputs for place in remote.partitions(topic)]
        remote.consumer.assign([TopicPartition(p.topic, p.partition, OFFSET_BEGINNING) for p in self._outputs])
        self._read: Counter[tuple[str | None, int | None]] = Counter()
        self._handled = 0
        self._statuses: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._labels: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._flagged: list[Verdict] = []
        self._incidents: list[Incident] = []
        self._dead: Counter[str] = Counter()

    def feed(self, lines: Iterable[Line], progress: Callable[[int], None]) -> None:
        """Return when every output of these records has been read."""
        sent = 0
        for portion in _portions(lines):
            sent += self._remote.feed(self._names.inputs[0], 0, portion, warn)
            while self._handled < sent:
                self._poll()
            progress(sent)
        for _ in self._remote.backlog([self._names.measurements]):
            self._poll()
        for place in self._outputs:
            end = self._remote.span(place)[1]
            while self._read[place.topic, place.partition] < end:
                self._poll()

    def show(self) -> None:
        self._show_news()
        rows = [
            (source, *(counts[key] for key in ("warming", "scored", "duplicate", "unusable", "flagged")), labels)
            for source, counts in sorted(self._statuses.items(), key=lambda item: (-item[1].total(), item[0]))
            for labels in [", ".join(f"{label} {count}" for label, count in self._labels[source].most_common(3))]
        ]
        header = ("source", "warming", "scored", "duplicate", "unusable", "flagged", "main labels")
        print_table(
            header, rows[:SHOWN_ROWS], f"{self._names.verdicts}: {self._handled - self._dead.total():,} verdicts"
        )
        for cause, count in self._dead.most_common(5):
            click.echo(f"{self._names.dead_letters}: {count:,} × {safe(cause)}")

    def follow(self) -> None:
        """Show flags and incidents as they come, until Ctrl-C."""
        with suppress(KeyboardInterrupt):
            while True:
                deadline = time.monotonic() + 1
                while time.monotonic() < deadline:
                    self._poll()
                self._show_news()

    def _show_news(self) -> None:
        rows = [
            (v.source, v.anomaly and v.anomaly.score, v.category and v.category.topic, _why(v.reasons), v.excerpt or "")
            for v in _worth_showing(self._flagged)
        ]
        if rows:
            title = f"{self._names.flagged}: {len(self._flagged):,} articles, {len(rows)} shown"
            print_table(("source", "score", "topic", "why", "excerpt"), rows, title)
        if self._incidents:
            events = [
                (e.source, e.event, e.cause, e.resolution or e.summary)
                for e in sorted(self._incidents, key=lambda each: each.source)[:SHOWN_ROWS]
            ]
            header = ("source", "event", "cause", "what happened")
            print_table(header, events, f"{self._names.incidents}: {len(self._incidents):,} events")
        self._flagged, self._incidents = [], []

    def _poll(self) -> None:
        if not self._worker.is_alive():
            raise RasidError("the worker has stopped; its message is above")
        for message in self._remote.consumer.consume(UNREAD_RECORDS, 0.02):
            if not message.error():
                self._read[message.topic(), message.partition()] = (message.offset() or 0) + 1
                self._take(message)

    def _take(self, message: Message) -> None:
        names, topic, value = self._names, message.topic(), message.value() or b""
        if topic == names.flagged:
            self._flagged.append(msgspec.json.decode(value, type=Verdict))
        elif topic == names.incidents:
            self._incidents.append(msgspec.json.decode(value, type=Incident))
        elif topic == names.dead_letters:
            self._handled += 1
            cause = dict(message.headers() or ())["rasid.message"]
            self._dead[cause.decode() if isinstance(cause, bytes) else str(cause)] += 1
        else:
            self._handled += 1
            verdict = msgspec.json.decode(value, type=Verdict)
            self._statuses[verdict.source].update({verdict.status: 1, "flagged": verdict.flagged})
            if verdict.category:
                self._labels[verdict.source][verdict.category.label] += 1


def _portions(lines: Iterable[Line]) -> Iterator[list[Line]]:
    portion: list[Line] = []
    size = 0
    for line in lines:
        if portion and (size + len(line.value) > UNREAD_BYTES or len(portion) == UNREAD_RECORDS):
            yield portion
            portion, size = [], 0
        portion.append(line)
        size += len(line.value)
    yield portion


def _worth_showing(flagged: list[Verdict]) -> list[Verdict]:
    """For each source and reason, the highest scores or the first junk, in order of arrival."""
    alike: Counter[tuple[str, str]] = Counter()
    chosen = []
    for verdict in sorted(flagged, key=lambda each: -each.anomaly.score if each.anomaly else 0):
        kind = (verdict.source, verdict.reasons[0].code)
        alike[kind] += 1
        if alike[kind] <= SHOWN_ALIKE:
            chosen.append((alike[kind], verdict))
    fairly = sorted(chosen, key=lambda each: each[0])[:SHOWN_ROWS]
    return sorted((verdict for _, verdict in fairly), key=lambda each: each.input.offset if each.input else 0)


def _why(reasons: list[Reason]) -> str:
    return ", ".join(list(dict.fromkeys(reason.code for reason in reasons))[:2])
