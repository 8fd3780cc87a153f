"""Rasid: a streaming monitor for scraped Arabic articles.

The names here are the public API. They are imported on first use, so that the command line starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rasid.baseline.ranking import rank as rank
    from rasid.categories.model import load_model as load_model
    from rasid.engine import Engine as Engine
    from rasid.errors import RasidError as RasidError
    from rasid.offline.frames import score as score
    from rasid.policy import Policy as Policy
    from rasid.records import Article as Article
    from rasid.records import Correction as Correction
    from rasid.records import Incident as Incident
    from rasid.records import Verdict as Verdict

_HOMES = {"rank": "baseline.ranking", "load_model": "categories.model", "Engine": "engine", "RasidError": "errors"}
_HOMES |= {"Policy": "policy", "score": "offline.frames"}
_HOMES |= dict.fromkeys(("Article", "Correction", "Incident", "Verdict"), "records")


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'rasid' has no attribute {name!r}")
    return getattr(import_module(f"rasid.{_HOMES[name]}"), name)
