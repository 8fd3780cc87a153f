"""The batch task of Abouzakhar et al.: how anomalous each text of a collection is among the others."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from rasid.arabic.features import LENGTH
from rasid.arabic.scan import batches, scan
from rasid.baseline.calibration import length_trend
from rasid.baseline.profile import profiles, split
from rasid.baseline.scoring import distance_of
from rasid.baseline.window import ACTIVE, add, new_window, renew
from rasid.baseline.workspace import new_workspace
from rasid.policy import METRICS, WINDOW_RANGE, Metric

REFERENCE = WINDOW_RANGE[1]


def rank(texts: Sequence[str], metric: Metric = "combined") -> NDArray[np.float64]:
    """A score for each text; the highest is the most anomalous.

    Each is compared with all the others. Past `REFERENCE` texts it is compared with so many of them, chosen by
    their hashes, which keeps the time linear and the result free of the order.
    """
    measured = [profile for part in batches(texts) for profile in profiles(scan(texts[part]))[0]]
    if len(measured) < 2:
        return np.zeros(len(measured))
    chosen = sorted(range(len(measured)), key=lambda text: xxh3_64_intdigest(measured[text]))[:REFERENCE]
    window, space = new_window(len(chosen)), new_workspace()
    for text in chosen:
        add(window, *split(measured[text]), 0, space.weights, ACTIVE, False, 0)
    renew(window)
    slots = {text: slot for slot, text in enumerate(chosen)}
    place = METRICS.index(metric)
    scores = np.array(
        [distance_of(window, each, place, 1.0, slots.get(n, -1), space) for n, each in enumerate(measured)]
    )
    lengths = np.array([split(profile)[0][LENGTH] for profile in measured], np.float64)
    return scores - length_trend(scores, lengths) if metric == "combined" else scores
