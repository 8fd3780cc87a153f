"""Rasid: a streaming monitor for scraped Arabic articles.

The names here are the public API. They are imported on first use, so that the command line starts at once.
"""

lazy from rasid.baseline.ranking import rank
lazy from rasid.categories.model import load_model
lazy from rasid.engine import Engine
lazy from rasid.errors import RasidError
lazy from rasid.offline.frames import score
lazy from rasid.policy import Policy
lazy from rasid.records import Article, Correction, Incident, Verdict

__all__ = [
    "Article",
    "Correction",
    "Engine",
    "Incident",
    "Policy",
    "RasidError",
    "Verdict",
    "load_model",
    "rank",
    "score",
]
