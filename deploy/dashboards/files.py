"""The dashboards as JSON files."""

from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from deploy.dashboards.fleet import fleet
from deploy.dashboards.source import source

FOLDER = Path(__file__).parents[2] / "helm/rasid/files/dashboards"


def rendered() -> dict[str, str]:
    """Each file's name and text."""
    encode = JSONEncoder(sort_keys=True, indent=2).encode
    return {f"{board.uid}.json": encode(board) + "\n" for board in (fleet(), source())}
