"""Real workers, each in a process of its own, on a real broker."""

import itertools
import json
import multiprocessing
import os
import signal
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import suppress
from pathlib import Path

import msgspec
from prometheus_client.parser import text_string_to_metric_families

from rasid.cli.main import main
from tests.support.kafka import wait_for

ROOT = Path(__file__).parents[2]
_numbers = itertools.count()


def encoded(records):
    return [msgspec.json.encode(record) for record in records]


def launch(environment, log):
    """Start `rasid worker` as a user would."""
    with log.open("wb") as output:
        return subprocess.Popen(
            [sys.executable, "-m", "rasid", "worker"], env=environment, stdout=output, stderr=output
        )


def _work(environment, log, prepare):
    os.environ.clear()
    os.environ.update(environment)
    with log.open("ab") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    if prepare:
        prepare()
    main(["worker"])


class Forked:
    """A quicker `launch`, with what the tests use of `Popen`. `prepare` is called in the worker's process first.

    The process is forked from one that has loaded the engine, which would otherwise take most of a test's time.
    """

    def __init__(self, environment, log, prepare=None):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["tests.support.workers_loaded"])
        log.touch()
        self._process = context.Process(target=_work, args=(environment, log, prepare))
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout):
        self._process.join(timeout)
        assert self.poll() is not None, f"the worker is still there after {timeout} s"
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)


class Worker:
    """A process that runs `rasid worker`, with its log in a file."""

    def __init__(self, process, log):
        self.process = process
        self.log = log

    @property
    def alive(self):
        return self.process.poll() is None

    def events(self, name=None):
        """The log's finished lines, each of which must be JSON."""
        events = [json.loads(line) for line in self.log.read_text().split("\n")[:-1]]
        return [event for event in events if name in (None, event["event"])]

    def until(self, condition, what):
        """Wait for something while the worker lives."""

        def met():
            assert self.alive, self.log.read_text()
            return condition()

        return wait_for(met, what)

    @property
    def port(self):
        return self.until(lambda: self.events("starting"), "the web port")[0]["web_port"]

    def get(self, path):
        """The status and body of a page."""
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{self.port}{path}", timeout=60) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    def ready(self):
        self.until(lambda: self.get("/readyz")[0] == 200, "the worker to be ready")
        return self

    def samples(self):
        return [each for family in text_string_to_metric_families(self.get("/metrics")[1]) for each in family.samples]

    def metric(self, name, **labels):
        """The sum of a metric's series that have these labels, or None if there are none."""
        values = [s.value for s in self.samples() if s.name == name and labels.items() <= s.labels.items()]
        return sum(values) if values else None

    def stop(self, how=signal.SIGTERM):
        """Signal the worker, and return its exit status. It has 30 s."""
        self.process.send_signal(how)
        return self.process.wait(30)

    def kill(self):
        self.stop(signal.SIGKILL)

    def failure(self):
        """Wait for the worker to give up, and return the cause that it names."""
        assert self.process.wait(120) == 1, self.log.read_text()
        return self.events("cannot go on")[0]["error"]


class Deployment:
    """A group, an input topic and a prefix that nothing else on the broker uses; a context manager.

    `settings` are the workers', passed as variables. `input` is created here unless `input_partitions` is None.
    """

    def __init__(self, kafka, folder, input_partitions=1, **settings):
        self.kafka = kafka
        self.folder = Path(folder)
        self.group = f"t{next(_numbers)}"
        self.input = f"{self.group}.articles"
        self.workers = []
        self.variables = {key: value for key, value in os.environ.items() if not key.startswith("RASID_")}
        self.settings = {
            "brokers": kafka.address,
            "group": self.group,
            "prefix": f"{self.group}.",
            "inputs": self.input,
            "partitions": 2,
            "session_timeout": 6,
            "web_port": 0,
        } | settings
        if input_partitions:
            kafka.create(self.input, input_partitions)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for worker in self.workers:
            worker.kill()
            print(f"--- {worker.log.name}\n{worker.log.read_text()}")

    def topic(self, name):
        return self.settings["prefix"] + name

    def environment(self, **settings):
        chosen = {key: value for key, value in (self.settings | settings).items() if value is not None}
        return self.variables | {f"RASID_{key.upper()}": str(value) for key, value in chosen.items()}

    def start(self, launcher=launch, **settings):
        """Start a worker."""
        log = self.folder / f"{self.group}-worker-{len(self.workers)}.log"
        self.workers.append(Worker(launcher(self.environment(**settings), log), log))
        return self.workers[-1]

    def command(self, *arguments, **settings):
        """Run another of Rasid's commands with the deployment's settings."""
        command = [sys.executable, "-m", "rasid", *map(str, arguments)]
        return subprocess.run(command, env=self.environment(**settings), capture_output=True, text=True)

    def send(self, records):
        """Write articles, or bytes as they are, to the input, and return the (partition, offset) of each."""
        values = [each if each is None or isinstance(each, bytes) else msgspec.json.encode(each) for each in records]
        return self.kafka.send(self.input, values)

    def lag(self, *topics):
        """The group's lag as Kafka's own tools see it: that of the inputs first, since they feed the internal topic."""
        total = 0
        for topic in (*(topics or [self.input]), self.topic("measurements")):
            if not self.kafka.partitions(topic):
                return None
            committed = self.kafka.committed(self.group, topic)
            total += sum(abs(end - committed[partition]) for partition, end in self.kafka.ends(topic).items())
        return total

    def settle(self, *topics, timeout=120):
        """Wait for lag 0."""

        def settled():
            assert any(worker.alive for worker in self.workers), "no worker is left"
            return self.lag(*topics) == 0

        wait_for(settled, "lag 0", timeout)

    def outputs(self, name):
        """The records of `verdicts`, `flagged` or `incidents`, repeats included."""
        return [json.loads(message.value()) for message in self.kafka.read(self.topic(name))]

    def dead_letters(self):
        """The key, value and headers of each dead letter."""
        messages = self.kafka.read(self.topic("dead-letters"))
        return [(each.key(), each.value(), {k: v and v.decode() for k, v in each.headers()}) for each in messages]
