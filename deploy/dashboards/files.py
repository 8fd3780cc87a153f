"""The dashboards as JSON files."""

import json
from pathlib import Path
from typing import Any

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from deploy.dashboards.fleet import fleet
from deploy.dashboards.source import source

FOLDER = Path(__file__).parents[2] / "helm/rasid/files/dashboards"


def rendered() -> dict[str, str]:
    """Each file's name and text."""
    files = {}
    for board in (fleet(), source()):
        content: dict[str, Any] = json.loads(JSONEncoder().encode(board))
        for link in content["links"]:
            # The SDK always sets this, and newer Grafana then hides the link in a menu.
            del link["placement"]
        files[f"{board.uid}.json"] = json.dumps(content, sort_keys=True, indent=2) + "\n"
    return files
