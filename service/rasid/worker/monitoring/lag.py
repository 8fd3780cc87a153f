"""How far behind each partition is, in records and in time."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import suppress

from aiokafka import TopicPartition

from rasid.kafka.client import Client
from rasid.worker.monitoring.health import Health
from rasid.worker.monitoring.metrics import Metrics
from rasid.worker.pipeline.slices import Cursor, Slice

SURVEY_SECONDS = 2
ANSWER_SECONDS = 10
_REMEMBERED = 1000
log = logging.getLogger(__name__)


class Lag:
    """Asks the brokers where the partitions end, since a consumer that has stalled no longer hears of it."""

    def __init__(self, cursors: Mapping[TopicPartition, Cursor], metrics: Metrics, health: Health) -> None:
        self._cursors = cursors
        self._metrics = metrics
        self._health = health
        self._ends: dict[TopicPartition, deque[tuple[float, int]]] = {}
        self._caught_up: dict[TopicPartition, float] = {}

    def handled(self, piece: Slice) -> None:
        """Until a surveyed end is reached, the records' own times say how far the worker has come."""
        self._health.progress(piece.place)
        if piece.records:
            self._catch_up(piece.place, min(piece.records[-1].timestamp / 1000, time.time()))

    async def follow(self, client: Client, inputs: Iterable[str]) -> None:
        """Survey until cancelled, and then drop the partitions' series. Inputs that do not exist are reported."""
        health = self._health
        health.expect("survey", "Kafka has not answered")
        try:
            while True:
                for topic in inputs:
                    self._metrics.missing_input.labels(topic).set(missing := not client.knows(topic))
                    if missing:
                        log.warning("an input topic does not exist; waiting for it", extra={"topic": topic})
                asked, ends = time.time(), None
                with suppress(TimeoutError):
                    async with asyncio.timeout(ANSWER_SECONDS):
                        ends = await client.ends(self._cursors)
                health.phase = "running" if ends is not None else "Kafka does not answer"
                if ends is not None:
                    health.progress("survey")
                    for place, end in ends.items():
                        self._note(place, asked, end)
                await asyncio.sleep(SURVEY_SECONDS)
        finally:
            health.done("survey", *self._cursors)
            self._metrics.lag.clear()
            self._metrics.caught_up.clear()

    def _note(self, place: TopicPartition, asked: float, end: int) -> None:
        offset = self._cursors[place].offset
        ends = self._ends.setdefault(place, deque(maxlen=_REMEMBERED))
        ends.append((asked, end))
        while ends and ends[0][1] <= offset:
            self._catch_up(place, ends.popleft()[0])
        self._metrics.lag.labels(*place).set(max(end - offset, 0))
        self._metrics.caught_up.labels(*place).set(self._caught_up.get(place, 0))
        if end > offset:
            self._health.expect(place, f"{place.topic}[{place.partition}] has had lag and no progress")
        else:
            self._health.done(place)

    def _catch_up(self, place: TopicPartition, moment: float) -> None:
        self._caught_up[place] = max(self._caught_up.get(place, 0), moment)
