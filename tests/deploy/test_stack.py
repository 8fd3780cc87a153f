"""Compose's stack as processes: real Kafka, workers and Prometheus, with the sample flowing while a source breaks."""

import math
import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest

from rasid import sample
from rasid.sample.stream import BROKEN_SOURCE, SOURCES
from tests.deploy import chart, grafana
from tests.deploy.compose import ComposeKafka, Prometheus, default_deployment, mounted, page, services
from tests.support.kafka import free_port, wait_for
from tests.support.workers import ROOT, Forked, encoded

pytestmark = pytest.mark.kafka

ODD = ODD_LABEL = "أخبار \"'\\d+ <b>$job</b> {{a}} .*"
STOPPED, FADING = "stopped.example", "fading.example"
HOUR = 3600


def publish(kafka, source, texts, first, step):
    """Send a source's texts, dated from `first` on."""
    producer = kafka.producer()
    for number, record in enumerate(encoded({"source": source, "text": text} for text in texts)):
        producer.produce("articles", record, key=source, timestamp=int((first + number * step) * 1000))
    producer.flush()


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    """Two sources are broken, one of them oddly named. One has sent only duplicates for five hours, one has halved."""
    folder, rng, now = tmp_path_factory.mktemp("stack"), Random(1), time.time()
    rules = chart.rule_file(alerts={"RasidSourceBroken": {"for": "2s"}})
    with ExitStack() as running:
        prometheus = running.enter_context(Prometheus(folder, rules))
        kafka = running.enter_context(ComposeKafka(folder / "kafka"))
        deployment = running.enter_context(default_deployment(kafka, folder))
        worker = deployment.start(Forked).ready()
        prometheus.scrape(worker)

        script = mounted("sample", services()["sample"]["entrypoint"][-1])
        crawler = running.enter_context(subprocess.Popen([sys.executable, script], env=deployment.environment()))
        running.callback(crawler.kill)
        wait_for(lambda: kafka.partitions("articles"), "the sample to create its topic")
        news = [sample.article(rng, "sport") for _ in range(200)]
        publish(kafka, STOPPED, news, now - 5 * HOUR - 200 * 600, 600)
        publish(kafka, STOPPED, news[-20:], now, 0)
        publish(kafka, FADING, news[:120], now - 17 * 24 * HOUR, 2 * HOUR)
        publish(kafka, FADING, news[120:162], now - 7 * 24 * HOUR + 4 * HOUR, 4 * HOUR)
        publish(kafka, ODD, [*news, sample.passage(rng, "verse")], now - 201 * 600, 600)
        wait_for(lambda: prometheus.query('rasid_source_records{source=~"أخبار.*"} == 201'), "a scrape")
        publish(kafka, ODD, [f"<p>{sample.article(rng, 'sport')}</p>"], time.time(), 0)
        publish(kafka, ODD, [sample.junk(rng, "mojibake") for _ in range(10)], time.time(), 0)
        kafka.send("articles", [b"not JSON"])

        stack = SimpleNamespace(prometheus=prometheus, deployment=deployment, worker=worker, rules=chart.alerts(rules))
        worker.until(lambda: len(alerts(stack, "firing")) == 2, "two alerts")
        yield stack


def alerts(stack, state):
    found = [each for each in stack.prometheus.get("alerts")["alerts"] if each["state"] == state]
    return sorted(found, key=lambda each: sorted(each["labels"].items()))


def test_the_alert_fires_for_each_broken_source(stack):
    common = chart.TARGET | {"alertname": "RasidSourceBroken", "severity": "critical"}
    odd, broken = alerts(stack, "firing")
    assert odd["labels"] == common | {"source": ODD_LABEL, "cause": "garbled"}
    assert broken["labels"] == common | {"source": BROKEN_SOURCE, "cause": "repeated_body"}
    assert broken["annotations"]["description"].startswith(f'"{BROKEN_SOURCE}" has sent the same text for many')
    assert "RasidDeadLetters" in {each["labels"]["alertname"] for each in alerts(stack, "pending")}
    assert {rule["health"] for group in stack.prometheus.get("rules")["groups"] for rule in group["rules"]} == {"ok"}


def test_an_alerts_link_opens_its_incident_in_composes_console(stack, tmp_path, request):
    service, address = services()["console"], f"127.0.0.1:{free_port()}"
    assert service["environment"]["RASID_CONSOLE_LISTEN"] == f"0.0.0.0:{service['ports'][0]['target']}"
    here = stack.deployment.environment(console_listen=address, console_database=tmp_path / "console.db")
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    shell, script = service["entrypoint"]
    console = subprocess.Popen(
        [shell, mounted("console", script)], env=service["environment"] | here | path, stdout=subprocess.PIPE, text=True
    )
    request.addfinalizer(lambda: (console.kill(), console.communicate()))
    password = console.stdout.readline().split()[-1]
    incidents = {
        each["source"]: each for each in stack.deployment.outputs("incidents") if each["cause"] != "boilerplate"
    }
    for alert in alerts(stack, "firing"):
        link, incident = (
            alert["annotations"]["console_url"].replace("localhost:6067", address),
            incidents[alert["labels"]["source"]],
        )
        wait_for(lambda link=link, incident=incident: incident["id"] in page(link, password)[1], "the incident's page")
        assert page(link)[0] == 401


def test_only_the_source_that_sends_duplicates_is_silent(stack):
    # The rule looks at whole minutes, so it is asked about the next one.
    silent = stack.prometheus.query(stack.rules["RasidSourceSilent"]["expr"], time=time.time() + 60)
    assert [each["metric"]["source"] for each in silent] == [STOPPED]
    assert stack.worker.metric("rasid_source_verdicts_total", source=STOPPED, status="duplicate") == 20


def test_only_the_source_that_halved_is_low_in_volume(stack):
    (low,) = stack.prometheus.query(stack.rules["RasidSourceVolumeLow"]["expr"], time=time.time() + 60)
    assert (low["metric"]["source"], float(low["value"][1])) == (FADING, pytest.approx(50, abs=3))


def test_promtool_finds_no_fault_in_the_metrics(stack, promtool):
    assert promtool("check", "metrics", stdin=stack.worker.get("/metrics")[1]) == ""


def test_the_rules_use_only_metrics_that_exist(stack):
    used = {name for rule in stack.rules.values() for name in re.findall(r"\b(\w+)\{", rule["expr"])}
    assert used <= set(stack.prometheus.get("label/__name__/values"))


def test_the_manual_lists_every_metric_as_it_is(stack):
    families = re.findall(r"^# TYPE (rasid_\w+) (\w+)$", stack.worker.get("/metrics")[1], re.MULTILINE)
    labels = {re.sub("_bucket$", "", each.name): each.labels.keys() - {"le"} for each in stack.worker.samples()}
    rows = re.findall(r"^\| `(rasid_\w+)` \| (\w+) \|(.*?)\|", (ROOT / "docs/operations.md").read_text(), re.MULTILINE)
    documented = {name: (kind, set(re.findall(r"\w+", names))) for name, kind, names in rows}
    assert documented == {name: (kind, labels[name]) for name, kind in families}


def ask(stack, target, source=""):
    """The finite values that Grafana would get for a query."""
    variables = chart.TARGET | {"source": source, "__range": "300s", "__rate_interval": "60s", "__interval_ms": "2000"}
    query, now = grafana.interpolate(target["expr"], **variables), time.time()
    if target["instant"]:
        points = [each["value"] for each in stack.prometheus.query(query)]
    else:
        found = stack.prometheus.get("query_range", query=query, start=now - 60, end=now, step=2)["result"]
        points = [point for each in found for point in each["values"]]
    return [float(value) for _, value in points if math.isfinite(float(value))]


def panel(stack, uid, title, source=""):
    (target,) = (target for name, target in grafana.queries(grafana.dashboard(uid)) if name == title)
    return ask(stack, target, source)


@pytest.mark.parametrize(
    ("uid", "source"), [("rasid-fleet", ""), ("rasid-source", BROKEN_SOURCE), ("rasid-source", ODD_LABEL)]
)
def test_every_dashboard_query_returns_data(stack, uid, source):
    queries = grafana.queries(grafana.dashboard(uid))
    # Only one source has weeks of history.
    assert [title for title, target in queries if not ask(stack, target, FADING if title == "Volume" else source)] == []


def test_the_variables_offer_the_release_and_its_sources(stack):
    offered = {}
    for variable in grafana.dashboard("rasid-source")["templating"]["list"][1:]:
        series, label = re.fullmatch(r"label_values\((.+), (\w+)\)", variable["query"]).groups()
        match = {"match[]": grafana.interpolate(series, **chart.TARGET)}
        offered[variable["name"]] = set(stack.prometheus.get(f"label/{label}/values", **match))
    sources = {*SOURCES, STOPPED, FADING, ODD_LABEL}
    assert offered == {"namespace": {chart.NAMESPACE}, "job": {chart.TARGET["job"]}, "source": sources}


def test_the_dashboards_tell_the_truth(stack):
    assert panel(stack, "rasid-fleet", "Us: workers ready") == [1]
    assert panel(stack, "rasid-fleet", "Sources broken") == [2]
    assert panel(stack, "rasid-source", "State", BROKEN_SOURCE) == [3]
    assert panel(stack, "rasid-source", "State", STOPPED) == [1]
    assert panel(stack, "rasid-source", "Records", ODD_LABEL) == [212]
    assert panel(stack, "rasid-source", "Usual pause", STOPPED) == [pytest.approx(600, abs=0.01)]
    assert panel(stack, "rasid-source", "Silent for", STOPPED)[0] > 5 * HOUR


def test_alerts_hold_while_their_sources_move_to_another_worker(stack):
    before = alerts(stack, "firing")
    successor = stack.deployment.start(Forked).ready()
    stack.prometheus.scrape(stack.worker, successor)
    assert stack.worker.stop() == 0
    stack.worker = successor
    moved = f'count(rasid_source_incident{{instance="127.0.0.1:{successor.port}"}} offset 2s) == 2'
    successor.until(lambda: stack.prometheus.query(moved), "the sources to move")
    assert alerts(stack, "firing") == before
    assert panel(stack, "rasid-fleet", "Sources broken") == [2]
