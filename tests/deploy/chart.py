"""The chart as Helm renders it."""

import json
import subprocess
import tomllib
from functools import cache

import yaml

from tests.support.tools import program
from tests.support.workers import ROOT

CHART = ROOT / "helm/rasid"
FULL = yaml.safe_load((CHART / "ci/full-values.yaml").read_text(encoding="utf-8"))
RELEASE, NAMESPACE = "news", "crawl"
# What the chart's ServiceMonitor leads Prometheus to add to every series.
TARGET = {"namespace": NAMESPACE, "job": f"{RELEASE}-rasid"}


def helm(*arguments, values=None):
    command = [program("helm"), *arguments, "--values", "-"]
    return subprocess.run(command, input=json.dumps(values or {}), capture_output=True, encoding="utf-8")


def template(values=None, release=RELEASE):
    return helm("template", release, CHART, "--namespace", NAMESPACE, "--kube-version", "1.33", values=values)


def render(values=None, release=RELEASE):
    """Every object of a release."""
    result = template(values, release)
    assert result.returncode == 0, result.stderr
    return [each for each in yaml.safe_load_all(result.stdout) if each]


def find(objects, kind, suffix="rasid"):
    (found,) = (each for each in objects if each["kind"] == kind and each["metadata"]["name"].endswith(suffix))
    return found


def pod(objects, suffix="rasid"):
    return find(objects, "Deployment", suffix)["spec"]["template"]


def settings(objects):
    return tomllib.loads(find(objects, "ConfigMap")["data"]["rasid.toml"])


def rule_file(release=RELEASE, **options):
    """What the operator makes of the PrometheusRule."""
    return find(render({"prometheusRule": {"enabled": True, **options}}, release), "PrometheusRule")["spec"]


def alerts(rules):
    return {rule["alert"]: rule for group in rules["groups"] for rule in group["rules"]}


@cache
def plain_rule_file():
    """The same rules as Compose loads them."""
    return yaml.safe_load((CHART / "files/alerts.yaml").read_text())
