"""The committed dashboards, and what Grafana does to a query before it sends it."""

import json
import re

from tests.deploy.chart import CHART


def dashboard(uid):
    return json.loads((CHART / f"files/dashboards/{uid}.json").read_text())


def queries(board):
    """Each panel's title with each of its queries."""
    return [(panel["title"], target) for panel in board["panels"] for target in panel.get("targets", ())]


def interpolate(query, **variables):
    """Only the format `regex` escapes anything: the characters that Grafana's escapeRegex does."""

    def value(found):
        text = variables[found[1] or found[2]]
        return re.sub(r"[\\^$*+?.()|\[\]{}/]", r"\\\g<0>", text) if found[2] else text

    return re.sub(r"\$(\w+)|\$\{(\w+):regex\}", value, query)
