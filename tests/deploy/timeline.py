"""Made-up workers, scraped once a minute, as input for `promtool test rules`."""

import json
from urllib.parse import urlencode

from tests.deploy.chart import TARGET, alerts

MINUTES = 180
LONG_AGO = -1e6


class Timeline:
    """A value is a number, or a function of the minute that gives None while the series is absent."""

    def __init__(self):
        self._series = {}
        self._expected = {}

    def worker(self, instance="a", alive=lambda minute: True, **target):
        """Add a worker in good health. Returns a function that adds or replaces one of its series."""

        def put(metric, value, **labels):
            labels = TARGET | target | {"instance": instance} | labels
            name = metric + "{" + ",".join(f"{key}={json.dumps(text)}" for key, text in sorted(labels.items())) + "}"
            value_at = value if callable(value) else lambda _: value
            self._series[name] = [value_at(minute) if alive(minute) else None for minute in range(MINUTES + 1)]

        for metric in ("up", "rasid_ready", "rasid_healthy"):
            put(metric, 1)
        put("process_start_time_seconds", LONG_AGO)
        for topic in ("articles", "rasid.measurements"):
            put("rasid_caught_up_timestamp_seconds", now, topic=topic, partition=instance)
        return put

    def quiet(self, *minutes):
        """No alert at all fires at these minutes."""
        self._expected |= {minute: [] for minute in minutes}

    def fires(self, minutes, alert, description, **labels):
        """This alert fires at these minutes, and none fires then but those that are named so."""
        for minute in minutes:
            self._expected.setdefault(minute, []).append((alert, description, TARGET | labels))

    def unit_test(self, rule_files):
        """The content of promtool's file. `rule_files` maps each one's path to its rules."""
        assert self._expected
        rules = {name: rule for content in rule_files.values() for name, rule in alerts(content).items()}
        checks = [
            {
                "eval_time": f"{minute}m",
                "alertname": name,
                "exp_alerts": [
                    {
                        "exp_labels": rule["labels"] | labels,
                        "exp_annotations": rule["annotations"] | {"description": text} | _link(rule, labels),
                    }
                    for alert, text, labels in expected
                    if alert == name
                ],
            }
            for minute, expected in self._expected.items()
            for name, rule in rules.items()
        ]
        series = [{"series": name, "values": _notation(values)} for name, values in self._series.items()]
        test = {"interval": "1m", "input_series": series, "alert_rule_test": checks}
        return {"rule_files": [str(path) for path in rule_files], "evaluation_interval": "1m", "tests": [test]}


def now(minute):
    return 60 * minute


def between(first, last, value=1, otherwise=None):
    return lambda minute: value if first <= minute <= last else otherwise


def _link(rule, labels):
    """The console's page that an alert with these labels should lead to."""
    if "console_url" not in rule["annotations"]:
        return {}
    if labels["source"] == "(other)":
        page = "incidents"
    elif "cause" in labels:
        page = "incident?" + urlencode({"source": labels["source"], "cause": labels["cause"]})
    else:
        page = "source?" + urlencode({"name": labels["source"]})
    return {"console_url": f"http://localhost:6067/{page}"}


def _notation(values):
    """A series that a scrape no longer finds is marked stale."""
    return " ".join(
        str(value) if value is not None else "_" if before is None else "stale"
        for before, value in zip([None, *values], values, strict=False)
    )
