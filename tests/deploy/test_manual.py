"""The two pages of the manual against what they describe. Their list of metrics is checked in `test_stack.py`."""

import re

import pytest
import yaml

from tests.deploy import chart
from tests.support.workers import ROOT

RUNBOOK, OPERATIONS = ((ROOT / f"docs/{name}.md").read_text(encoding="utf-8") for name in ("runbook", "operations"))


def test_each_alert_links_to_its_entry_and_is_listed_as_it_is():
    rules = chart.alerts(chart.plain_rule_file())
    assert re.findall(r"^## (\w+)$", RUNBOOK, re.MULTILINE) == list(rules)
    for name, rule in rules.items():
        assert rule["annotations"]["runbook_url"] == f"docs/runbook.md#{name.lower()}"
        row = re.search(rf"^\| \[{name}\]\(#{name.lower()}\) \| (\w+) \| (.+) \| (\w+) \|$", RUNBOOK, re.MULTILINE)
        assert (row[1], row[3]) == (rule["labels"]["severity"], rule["for"])
        assert re.findall(r"\*\*(\d+)\*\*", row[2]) == re.findall(r"(\d+) # threshold", rule["expr"])


@pytest.mark.parametrize("example", re.findall(r"```yaml\n(.*?)```", OPERATIONS, re.DOTALL), ids=lambda text: text[:4])
def test_each_example_of_values_changes_the_release(example):
    assert chart.render(yaml.safe_load(example)) != chart.render()
