"""The Compose file as Compose reads it, and its broker and its Prometheus as processes on loopback."""

import base64
import json
import os
import re
import subprocess
import urllib.error
import urllib.parse
import urllib.request
from functools import cache
from pathlib import Path

import yaml

from tests.deploy.chart import TARGET
from tests.support.kafka import Kafka, free_port, wait_for
from tests.support.tools import program
from tests.support.workers import ROOT, Deployment


@cache
def services():
    command = [program("docker-compose"), "--file", ROOT / "deploy/compose.yaml", "config", "--format", "json"]
    environment = {key: value for key, value in os.environ.items() if not key.endswith(("_PORT", "_PASSWORD"))}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)["services"]


def mounted(service, path):
    """The file or folder of ours that a service sees at `path`."""
    for volume in services()[service]["volumes"]:
        if volume["type"] == "bind" and Path(path).is_relative_to(volume["target"]):
            return volume["source"] / Path(path).relative_to(volume["target"])
    raise AssertionError(f"{service} has nothing at {path}")


def prometheus_config():
    return yaml.safe_load(mounted("prometheus", "/etc/prometheus/prometheus.yml").read_text())


class ComposeKafka(Kafka):
    """Has the properties that Kafka's image makes of the service's variables, but for addresses and the folder."""

    def __init__(self, folder):
        super().__init__(folder, listeners={"HOST": "PLAINTEXT"})
        inner = services()["worker"]["environment"]["RASID_BROKERS"].rpartition(":")[2]
        ports = {inner: self.ports["PLAINTEXT"], "9092": self.ports["HOST"], "19093": self.ports["CONTROLLER"]}
        self._properties = {
            key.removeprefix("KAFKA_").lower().replace("_", "."): re.sub(
                r"(?:kafka|127\.0\.0\.1)?:(\d+)", lambda found: f"127.0.0.1:{ports[found[1]]}", value
            )
            for key, value in services()["kafka"]["environment"].items()
        } | {"log.dirs": self.folder / "data"}


def page(url, password=None):
    """The status and text of a page of the console. The status is None while nothing listens."""
    headers = {"Authorization": f"Basic {base64.b64encode(f'tester:{password}'.encode()).decode()}"} if password else {}
    try:
        with urllib.request.urlopen(urllib.request.Request(url, headers=headers), timeout=60) as response:
            return response.status, response.read().decode()
    except urllib.error.URLError as error:
        return getattr(error, "code", None), ""


def default_deployment(kafka, folder):
    """Workers with the default names, as in Compose, on a cluster that has no topic yet."""
    deployment = Deployment(kafka, folder, None, group="rasid", prefix="rasid.", inputs="articles", partitions=None)
    deployment.group, deployment.input = "rasid", "articles"
    return deployment


class Prometheus:
    """Compose's configuration, but quicker, with these rules, and with the targets that `scrape` names."""

    def __init__(self, folder, rules):
        self._folder, self._address = folder, f"127.0.0.1:{free_port()}"
        config = prometheus_config() | {"global": {"scrape_interval": "1s", "evaluation_interval": "1s"}}
        (job,) = config["scrape_configs"]
        del job["dns_sd_configs"]
        job["file_sd_configs"] = [{"files": ["targets.json"], "refresh_interval": "1s"}]
        (folder / "prometheus.yml").write_text(json.dumps(config))
        (folder / config["rule_files"][0]).write_text(json.dumps(rules))

    def __enter__(self):
        command = [program("prometheus"), "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
        log = self._folder / "prometheus.log"
        with log.open("wb") as output:
            command.append(f"--web.listen-address={self._address}")
            self._process = subprocess.Popen(command, cwd=self._folder, stdout=output, stderr=output)
        wait_for(lambda: "ready to receive" in log.read_text() or self._process.poll() is not None, "Prometheus")
        assert self._process.poll() is None, log.read_text()
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def scrape(self, *workers):
        targets = [{"targets": [f"127.0.0.1:{worker.port}" for worker in workers], "labels": TARGET}]
        (self._folder / "targets.json").write_text(json.dumps(targets))

    def get(self, path, **parameters):
        url = f"http://{self._address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        try:
            with urllib.request.urlopen(url, timeout=60) as response:
                return json.load(response)["data"]
        except urllib.error.HTTPError as error:
            raise AssertionError(f"{parameters}: {error.read().decode()}") from None

    def query(self, query, **parameters):
        return self.get("query", query=query, **parameters)["result"]
