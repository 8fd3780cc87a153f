"""Runs the commands of docs/tutorial.md in order. Processes on loopback stand in for Docker's containers."""

import os
import re
import shlex
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from tests.deploy import chart
from tests.deploy.compose import ComposeKafka, Prometheus, default_deployment, services
from tests.support.kafka import free_port, wait_for
from tests.support.workers import ROOT, Forked

pytestmark = pytest.mark.kafka
TUTORIAL = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")


class Reader:
    """Types the tutorial's commands, with a free port and a folder of the test's own."""

    def __init__(self, folder, deployment, running):
        self._folder, self._deployment, self._running, self._port = folder, deployment, running, free_port()
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self._options = {"cwd": folder, "env": deployment.environment() | {"PATH": path, "COLUMNS": "200"}}
        (folder / "examples/tutorial").mkdir(parents=True)
        for script in (ROOT / "examples/tutorial").glob("*.py"):
            (folder / script.relative_to(ROOT)).write_text(self._moved(script.read_text()))

    def follow(self, step, shows=""):
        """Run a step's commands, and repeat the last until its output matches `shows`."""
        section, output = re.search(rf"^## {step}\. .*?(?=^## |\Z)", TUTORIAL, re.M | re.S)[0], None
        for line in "".join(re.findall(r"```sh\n(.*?)```", section, re.S)).splitlines():
            output = self._type(self._moved(line))
        if shows and not re.search(shows, output):
            wait_for(lambda: re.search(shows, self._type(line)), f"{shows} after {output}", 60)

    def _moved(self, text):
        return text.replace("8000", str(self._port)).replace("/tmp/", f"{self._folder}/")

    def _type(self, line):
        if line.endswith("&"):
            server = subprocess.Popen(f"exec {line[:-1]}", shell=True, stdout=subprocess.DEVNULL, **self._options)
            self._running.enter_context(server)
            self._running.callback(server.kill)
            return wait_for(self._site_answers, "the site")
        line = re.sub("^scrapy ", "python -m scrapy ", line)
        result = subprocess.run(line, shell=True, capture_output=True, text=True, **self._options)
        assert result.returncode == 0, f"{line}\n{result.stderr}"
        if line.startswith("rasid feed"):
            self._deployment.settle()
        return result.stdout

    def _site_answers(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self._port)):
            return True


def test_the_services_that_the_tutorial_starts_exist():
    (line,) = re.findall(r"^docker compose .* up .*$", TUTORIAL, re.M)
    assert set(shlex.split(line.partition("--wait")[2])) < services().keys()


def test_a_redesign_raises_the_alert_and_the_mended_spider_ends_the_incident(tmp_path):
    with ExitStack() as running:
        rules = chart.rule_file(alerts={"RasidSourceBroken": {"for": "1s"}})
        prometheus = running.enter_context(Prometheus(tmp_path, rules))
        kafka = running.enter_context(ComposeKafka(tmp_path / "kafka"))
        deployment = running.enter_context(default_deployment(kafka, tmp_path))
        worker = deployment.start(Forked).ready()
        prometheus.scrape(worker)
        reader = Reader(tmp_path, deployment, running)

        reader.follow(2)
        reader.follow(3, r"\b300\b.*news\.example")
        assert not deployment.outputs("incidents")
        reader.follow(4, "truncated")

        def firing():
            return [each for each in prometheus.get("alerts")["alerts"] if each["state"] == "firing"]

        (alert,) = worker.until(firing, "the alert")
        assert f"> {alert['annotations']['description']}\n" in TUTORIAL

        reader.follow(6, "recovered")
        events = [(each["event"], each["cause"]) for each in deployment.outputs("incidents")]
        assert events == [("opened", "truncated"), ("closed", "truncated")]
        verdicts = sorted(deployment.outputs("verdicts"), key=lambda each: each["input"]["offset"])
        assert sum(each["flagged"] for each in verdicts[300:360]) >= 45
        assert sum(each["flagged"] for each in verdicts[360:]) <= 3
