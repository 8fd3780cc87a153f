"""Time workers between an input topic and a topic of verdicts on a real broker."""

import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial

import msgspec
from confluent_kafka import Consumer, TopicPartition

from rasid.kafka.topics import DEFAULT_PARTITIONS
from tests.benchmarks.articles import FILL, records
from tests.benchmarks.bench import PEERS
from tests.benchmarks.processes import Cost, check_scored, cpu_seconds, peak_memory
from tests.support.kafka import wait_for
from tests.support.workers import ROOT, Deployment

# Time for the state and offsets that follow the last verdict. It counts as CPU time, but not as wall time.
_AFTERMATH = 0.5
_STALLED = 60
_CHUNK = 20_000


class Pipeline(Deployment):
    """Workers of one kind, and the stream of `sources` that they are sent: unkeyed, over 8 partitions."""

    def __init__(self, bench, sources, **settings):
        settings = {"partitions": None, "session_timeout": None} | settings
        super().__init__(bench.kafka, bench.folder, DEFAULT_PARTITIONS, **settings)
        self.sources, self.fields = sources, bench.corpus.whole
        self.verdicts = self.topic("verdicts")
        self.judges = True
        self._sent = 0
        self._producer = self.kafka.producer({"queue.buffering.max.kbytes": 2**21})
        # The broker stamps each verdict as it takes it, whatever the worker's client would have written.
        self.kafka.create(self.verdicts, DEFAULT_PARTITIONS, {"message.timestamp.type": "LogAppendTime"})

    def __exit__(self, *error):
        if error[0]:
            return super().__exit__(*error)
        for worker in self.workers:
            worker.kill()
        return self.kafka.delete(*self.topics())

    @property
    def processes(self):
        return [worker.process for worker in self.workers]

    def topics(self):
        return [topic for topic in self.kafka.topics() if topic.startswith((f"{self.group}.", f"{self.group}-"))]

    def fill(self, count):
        """Send articles that are not timed, a part at a time so that little waits in memory."""
        for start in range(0, count, _CHUNK):
            self._send(min(_CHUNK, count - start))
            self._await_verdicts(self._sent - _CHUNK)
        self._await_verdicts(self._sent)
        time.sleep(_AFTERMATH)

    def backlog(self, count, *, suspend=True):
        """The workers' cost for a backlog, and the broker's CPU seconds. They are suspended while it is written."""
        ends = self.kafka.ends(self.verdicts)
        if suspend:
            with self._suspended():
                self._send(count)
        cpu, broker, started = cpu_seconds(*self.processes), cpu_seconds(self.kafka.process), time.perf_counter()
        if not suspend:
            self._send(count)
        self._await_verdicts(self._sent)
        wall = time.perf_counter() - started
        time.sleep(_AFTERMATH)
        cost = self._cost(count, cpu, wall), cpu_seconds(self.kafka.process) - broker
        self._read(ends, count)
        return cost

    def paced(self, rate, seconds):
        """The cost of articles sent evenly, and the seconds from each one's turn until its verdict is on the broker.

        An article that this process sends late still counts from its turn.
        """
        ends, count, first = self.kafka.ends(self.verdicts), int(rate * seconds), self._sent
        cpu, started = cpu_seconds(*self.processes), time.time()
        for number, record in enumerate(self._take(count)):
            if (early := started + number / rate - time.time()) > 0:
                time.sleep(early)
            self._producer.produce(self.input, record)
            self._producer.poll(0)
        self._producer.flush()
        self._await_verdicts(self._sent)
        cost = self._cost(count, cpu, time.time() - started)
        return cost, [stamp - (started + (number - first) / rate) for number, stamp in self._read(ends, count)]

    def idle(self, seconds):
        """The share of a core that the workers use with nothing to do."""
        time.sleep(2)
        cpu = cpu_seconds(*self.processes)
        time.sleep(seconds)
        return (cpu_seconds(*self.processes) - cpu) / seconds

    def stored_bytes(self, topic):
        """The size of a topic on the broker's disk."""
        return sum(path.stat().st_size for path in (self.kafka.folder / "data").glob(f"{topic}-[0-9]/*.log"))

    def _cost(self, count, cpu, wall):
        return Cost(count, cpu_seconds(*self.processes) - cpu, wall, max(map(peak_memory, self.processes)))

    def _take(self, count):
        self._sent += count
        return records(self.fields, self.sources, count, self._sent - count)

    def _send(self, count):
        for number, record in enumerate(self._take(count)):
            self._producer.produce(self.input, record, partition=number // 64 % DEFAULT_PARTITIONS)
            if number % _CHUNK == _CHUNK - 1:
                self._producer.flush()
        self._producer.flush()

    @contextmanager
    def _suspended(self):
        for process in self.processes:
            process.send_signal(signal.SIGSTOP)
        yield
        for process in self.processes:
            process.send_signal(signal.SIGCONT)

    def _await_verdicts(self, count):
        seen, since = 0, time.monotonic()
        while (now := sum(self.kafka.ends(self.verdicts).values())) < count:
            if now > seen:
                seen, since = now, time.monotonic()
            assert all(worker.alive for worker in self.workers), "a worker has ended"
            assert time.monotonic() < since + _STALLED, f"the verdicts have stopped at {now} of {count}"
            time.sleep(0.05)

    def _read(self, starts, count):
        """Check that the latest articles have one verdict each, and return the number and time of each."""
        if not self.judges:
            return []
        consumer = Consumer({"bootstrap.servers": self.kafka.address, "group.id": "bench", "enable.auto.commit": False})
        consumer.assign([TopicPartition(self.verdicts, *start) for start in starts.items()])
        messages = consumer.consume(count, _STALLED)
        consumer.close()
        verdicts = [msgspec.json.decode(message.value()) for message in messages]
        numbers = [int(verdict["id"]) for verdict in verdicts]
        assert sorted(numbers) == list(range(self._sent - count, self._sent)), "verdicts are missing or repeated"
        check_scored((verdict["status"] for verdict in verdicts), count)
        return [(number, message.timestamp()[1] / 1000) for number, message in zip(numbers, messages, strict=True)]


@contextmanager
def rasid(bench, sources, workers=1, **settings):
    """`rasid worker`, with the partitions shared out and the windows full."""
    with Pipeline(bench, sources, **settings) as pipeline:
        for _ in range(workers):
            pipeline.start().ready()

        def shared():
            shares = [worker.events("running")[-1]["internal_partitions"] for worker in pipeline.workers]
            return shares == [DEFAULT_PARTITIONS // workers] * workers

        wait_for(lambda: all(worker.events("running") for worker in pipeline.workers) and shared(), "the rebalance")
        pipeline.fill(FILL * sources)
        yield pipeline


@contextmanager
def peer(bench, sources, name):
    """One of the peers' workers, warmed up. Only Rasid's engine has windows to fill."""
    with Pipeline(bench, sources) as pipeline:
        python, arguments, fill = sys.executable, [], 1000
        if name == "quix_worker":
            python, fill = bench.quix_python, FILL * sources
            pipeline.kafka.create(pipeline.topic("measurements"), DEFAULT_PARTITIONS)
        elif name == "usual_worker":
            arguments = [bench.svm]
        else:
            pipeline.judges = False
        folder = bench.folder / pipeline.group
        command = [python, "-m", f"{PEERS}.{name}", bench.kafka.address, pipeline.group, folder, *arguments]
        pipeline.start(partial(_launch, command))
        # Stock Faust can drop what it fetches while it recovers, so nothing is sent until it has had time to start.
        wait_for(lambda: _has_joined(pipeline), "the peer to join its group")
        time.sleep(3)
        pipeline.fill(fill)
        yield pipeline


def _launch(command, environment, log):
    with log.open("wb") as output:
        return subprocess.Popen(command, env=environment, stdout=output, stderr=output, cwd=ROOT)


def _has_joined(pipeline):
    assert pipeline.workers[0].alive, "the peer has ended"
    group = pipeline.kafka.admin.describe_consumer_groups([pipeline.group])[pipeline.group].result()
    return any(member.assignment.topic_partitions for member in group.members)
