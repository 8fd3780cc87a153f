"""The manual against the code that it describes, and against itself."""

import re
from pathlib import Path

import pytest

from rasid.arabic.features import FEATURES
from rasid.kafka.settings import WorkerSettings

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text(encoding="utf-8") for path in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))}


def anchors(text):
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"^#+ (.+)", text, re.M)}


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda path: path.name)
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (page.parent / file).resolve() if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(PAGES[target]), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\]\(docs/([\w-]+\.md)", PAGES[ROOT / "README.md"]))
    assert listed == {path.name for path in ROOT.glob("docs/*.md")}


def test_the_table_of_features_is_current():
    rows = re.findall(r"^\| `(\w+)` \| (.+?) \|", PAGES[ROOT / "docs/baseline.md"].partition("## Features")[2], re.M)
    assert rows == [(feature.name, feature.description) for feature in FEATURES]


def test_every_setting_is_described():
    described = "".join(PAGES[ROOT / f"docs/{name}.md"] for name in ("settings", "kafka", "security"))
    assert [name for name in WorkerSettings.model_fields if f"`{name}`" not in described] == []
