"""Articles that an operator called normal. They never age out, and they speak for others of their kind."""

from rasid.anomaly.baseline import Sample
from rasid.anomaly.profile import split
from rasid.anomaly.window import UNINDEXED, Window, add, new_window
from rasid.anomaly.workspace import Workspace

KEPT = UNINDEXED


def with_accepted(accepted: Window | None, samples: list[Sample], space: Workspace) -> Window | None:
    """Add articles to a source's accepted ones, in place of the oldest."""
    for sample in samples:
        accepted = accepted or new_window(KEPT)
        add(accepted, *split(sample.profile), sample.body, space.weights)
    return accepted
