"""The worker's process: start, run until told to stop or until anything fails, and end without ever hanging."""

import asyncio
import gc
import logging
import os
import signal
import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NoReturn

from aiokafka.errors import GroupAuthorizationFailedError, KafkaError, TopicAuthorizationFailedError
from prometheus_client import CollectorRegistry
from prometheus_client.core import Metric
from prometheus_client.registry import Collector
from xxhash import xxh3_64_hexdigest

from rasid.categories.model import Model, load_model
from rasid.engine import Measurer, warm_up
from rasid.errors import RasidError
from rasid.kafka import aiokafka_overrides
from rasid.kafka.cluster import Cluster
from rasid.kafka.connection import aiokafka_options, check_certificate
from rasid.worker.monitoring.health import Health
from rasid.worker.monitoring.logs import describe
from rasid.worker.monitoring.metrics import Metrics
from rasid.worker.monitoring.source_metrics import SourceMetrics
from rasid.worker.monitoring.web import Web
from rasid.worker.pipeline import app as faust_app
from rasid.worker.pipeline import group, packing
from rasid.worker.pipeline.dead_letters import DeadLetters
from rasid.worker.pipeline.judging import Judging
from rasid.worker.pipeline.measuring import Measuring
from rasid.worker.pipeline.parts import Parts
from rasid.worker.pipeline.writer import Writer
from rasid.worker.state.store import Store

STOP_SECONDS = 8
LEAVE_SECONDS = 3
REVIEW_SECONDS = 10
SCRAPE_SECONDS = 2
# More objects than a round makes. They are freed when it ends, so collecting sooner would walk them for nothing.
YOUNG_OBJECTS = 20_000
log = logging.getLogger(__name__)


def run(cluster: Cluster) -> NoReturn:
    """Run a worker as this process. It may end at any instant without loss, so it never waits long to."""
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: _exit(None))
    try:
        worker = Worker(cluster)
        asyncio.run(worker.serve())
    except Exception as error:
        _exit(error)


def load_kernels(model: Model) -> None:
    """Compile or load every kernel that a worker can call."""
    warm_up(model)
    packing.unpack(0, bytes(packing.pack("")[1]))


class Worker(Collector):
    """Everything that can be refused or is slow is done here, before the worker joins its group."""

    def __init__(self, cluster: Cluster) -> None:
        settings, names = cluster.settings, cluster.names
        self._cluster = cluster
        self._health = health = Health(settings.stuck_after)
        self._loop: asyncio.AbstractEventLoop | None = None
        self._series: list[Metric] = []
        registry = CollectorRegistry()
        web = Web(settings.web_host, settings.web_port, registry, health)
        log.info("starting", extra={"group": settings.group, "inputs": names.inputs, "web_port": web.port})

        self._model = model = load_model(settings.model)
        self._metrics = Metrics(registry, names.inputs, model.name, model.labels)
        self._metrics.lost.labels(names.measurements)
        for reason in ("stray", "failed"):
            self._metrics.dead_letters.labels(names.measurements, reason)
        for topic in (names.measurements, names.changelog):
            self._metrics.truncations.labels(topic)
        self._metrics.healthy.set_function(lambda: not health.stuck())
        self._metrics.ready.set_function(lambda: not health.unready())
        self._sources = SourceMetrics(settings.max_source_series, model.labels)
        registry.register(self)
        cluster.connect()
        check_certificate(settings)
        self._topics = cluster.prepare()
        load_kernels(model)

    async def serve(self) -> NoReturn:
        self._loop = loop = asyncio.get_running_loop()
        ending, ended = asyncio.Event(), asyncio.Event()
        errors: list[BaseException] = []

        def fail(error: BaseException) -> None:
            errors.append(error)
            ending.set()
            loop.call_later(LEAVE_SECONDS, ended.set)

        def stop(*_: Any) -> None:
            threading.Timer(STOP_SECONDS, _exit, (None, "stopped without finishing; that work will be redone")).start()
            loop.call_soon_threadsafe(ending.set)

        aiokafka_overrides.install()
        options = aiokafka_options(self._cluster.settings)
        writer = Writer(options, self._topics, self._cluster.names.optional, self._metrics)
        parts, measuring, judging = self._assemble(writer)
        app = faust_app.build(parts, measuring, judging, options, fail)
        await writer.start()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, stop)
        # All that exists by now lives on, and each full collection would walk it again.
        gc.freeze()
        gc.set_threshold(YOUNG_OBJECTS)
        group.joining(parts)
        tasks = [asyncio.create_task(app.start()), asyncio.create_task(self._tend())]
        for task in tasks:
            task.add_done_callback(app.watch)

        await ending.wait()
        leaving = asyncio.create_task(app.leave(finish=not errors))
        leaving.add_done_callback(lambda _: ended.set())
        await ended.wait()
        _exit(errors[0] if errors else None)

    def collect(self) -> Iterable[Metric]:
        """The sources' series, read between two slices; or the last ones read, if the loop is too busy."""

        async def read() -> None:
            self._series = self._sources.collect()

        if self._loop is not None:
            with suppress(TimeoutError):
                asyncio.run_coroutine_threadsafe(read(), self._loop).result(SCRAPE_SECONDS)
        return self._series

    def _assemble(self, writer: Writer) -> tuple[Parts, Measuring, Judging]:
        cluster, metrics, health, measurer = self._cluster, self._metrics, self._health, Measurer(self._model)
        settings, names = cluster.settings, cluster.names
        store = Store(cluster, measurer, writer, metrics, health)
        dead_letters = DeadLetters(names.dead_letters, writer, metrics)
        readers = {topic: settings.reader(topic) for topic in names.inputs}
        recipe = xxh3_64_hexdigest(
            settings.model_dump_json(include={"inputs", "format", "formats", "aliases"}).encode()
        )
        return (
            Parts(cluster, recipe, writer, store, metrics, self._sources, health),
            Measuring(names.measurements, readers, measurer, writer, dead_letters, metrics, health),
            Judging(names, store, writer, dead_letters, metrics, self._sources, health),
        )

    async def _tend(self) -> None:
        """Show that the loop turns, and forget evicted sources even if nothing scrapes."""
        self._health.expect("loop", "the event loop has not run")
        while True:
            for _ in range(2 * REVIEW_SECONDS):
                await asyncio.sleep(0.5)
                self._health.progress("loop")
            self._sources.review()
            if complaint := self._health.stuck():
                log.error("stuck", extra={"error": complaint})


def _exit(error: BaseException | None, event: str = "stopped") -> NoReturn:
    """End at once. Faust's threads and a broker that is away could otherwise keep the process alive."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if error is None:
        log.info(event)
    elif isinstance(error, GroupAuthorizationFailedError | TopicAuthorizationFailedError):
        kind = "group" if isinstance(error, GroupAuthorizationFailedError) else "topic"
        log.critical("cannot go on", extra={"error": f"the ACLs do not allow Read on the {kind} {error.args[0]}"})
    elif isinstance(error, RasidError | KafkaError):
        log.critical("cannot go on", extra={"error": describe(error)})
    else:
        log.critical("cannot go on", exc_info=error)
    os._exit(0 if error is None else 1)
