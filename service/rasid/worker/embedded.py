"""The demo's broker, librdkafka's in-process cluster, and a real worker beside it in a process of its own."""

import multiprocessing
import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.process import BaseProcess

from confluent_kafka import Producer

from rasid.kafka.cluster import REQUEST_SECONDS, Cluster
from rasid.kafka.settings import WorkerSettings
from rasid.kafka.topics import Topic
from rasid.settings import Settings

# The broker keeps about 5 MB of each partition, so no more than this may be unread.
UNREAD_BYTES = 2**20
UNREAD_RECORDS = 500


class EmbeddedCluster(Cluster):
    """It answers no admin request, and makes a topic when asked about one."""

    def prepare(self) -> dict[str, Topic]:
        maker = Producer(self.options | {"allow.auto.create.topics": True})
        names = (*self.names.inputs, *self.names.written, *self.names.optional)
        return {name: Topic(len(maker.list_topics(name, REQUEST_SECONDS).topics[name].partitions)) for name in names}

    def has_older_workers(self) -> bool:
        return False


@contextmanager
def deployment(shared: Settings, lasting: bool) -> Iterator[tuple[Cluster, BaseProcess]]:
    """A broker and a worker that reads and judges as `shared` says. No setting of a real cluster reaches them.

    Only a `lasting` worker takes the usual web port, if that is free.
    """
    host = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    broker = next(iter(host.list_topics(timeout=REQUEST_SECONDS).brokers.values()))
    settings = WorkerSettings.model_construct(**dict(shared), brokers=f"{broker.host}:{broker.port}")
    port = _free_port(settings.web_port) if lasting else 0
    cluster = EmbeddedCluster(settings.model_copy(update={"web_port": port}))
    cluster.prepare()
    worker = multiprocessing.get_context("spawn").Process(target=_work, args=(cluster.settings,))
    worker.start()
    try:
        yield cluster, worker
    finally:
        worker.kill()
        worker.join()


def _free_port(wanted: int) -> int:
    with socket.socket() as probe:
        try:
            probe.bind(("127.0.0.1", wanted))
        except OSError:
            probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _work(settings: WorkerSettings) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    from rasid.worker.monitoring import logs
    from rasid.worker.run import run

    logs.set_up("error", "text")
    run(EmbeddedCluster(settings))


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(0)
