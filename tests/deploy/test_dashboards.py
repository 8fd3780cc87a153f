import re
from itertools import combinations

import pytest

from deploy.dashboards.files import FOLDER, rendered
from tests.deploy.grafana import dashboard, queries

each_board = pytest.mark.parametrize("uid", ["rasid-fleet", "rasid-source"])


def test_the_committed_files_are_current():
    committed = {path.name: path.read_text() for path in FOLDER.iterdir()}
    assert committed == rendered(), "run `python -m deploy.dashboards`"


@each_board
def test_panels_fill_their_rows_and_do_not_overlap(uid):
    panels = dashboard(uid)["panels"]
    assert len({panel["id"] for panel in panels}) == len(panels)
    areas = [
        {(x, y) for x in range(at["x"], at["x"] + at["w"]) for y in range(at["y"], at["y"] + at["h"])}
        for at in (panel["gridPos"] for panel in panels)
    ]
    assert not any(one & other for one, other in combinations(areas, 2))
    covered = set().union(*areas)
    assert covered == {(x, y) for x in range(24) for y in range(len(covered) // 24)}


@each_board
def test_every_selector_keeps_to_the_chosen_release(uid):
    for title, target in queries(dashboard(uid)):
        selectors = re.findall(r"\b(?:rasid|process)_\w+(.{0,40})", target["expr"])
        assert selectors, title
        assert all(each.startswith('{namespace="$namespace", job="$job"') for each in selectors), title


def test_a_sources_name_is_never_put_in_as_it_is():
    for title, target in queries(dashboard("rasid-source")):
        assert "source=~`${source:regex}`" in target["expr"], title
    for text in rendered().values():
        uses = set(re.findall(r"\$\{?(?:__data\.fields\.)?source\b[^}]*", text))
        assert uses <= {"${source:regex", "${source:percentencode", "${__data.fields.source:percentencode"}


@pytest.mark.parametrize(("uid", "page"), [("rasid-fleet", "/"), ("rasid-source", "/source?name=")])
def test_the_links_are_in_plain_sight_and_one_leads_to_the_console(uid, page):
    other, console = dashboard(uid)["links"]
    assert "placement" not in other | console
    assert console["url"].startswith(f"http://localhost:6067{page}")
