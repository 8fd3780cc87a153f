"""Why an article was flagged, or what moved in a source, in terms that an operator can check."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.features import FEATURES, LENGTH
from rasid.baseline.drift import FALL, RECENT, REFERENCE, RISE, WARNING, Drift, recent_z
from rasid.baseline.profile import natural, split
from rasid.baseline.window import ACTIVE, CENTRE, Window, z_scores
from rasid.baseline.workspace import Workspace
from rasid.compiled import kernel
from rasid.records import Reason

_FEATURES_NAMED, _WORDS_QUOTED = 3, 8  # as many as an operator will read
_NOTABLE, _DECISIVE = 2.5, 5.0  # an article's z-scores: worth naming, and more telling than its words
_MOVED, _CLEARLY_MOVED = 0.5, 1.0  # z-scores of a mean, with and without a drift sum to confirm it
_RARE_USES = 1  # a word in so few of the window's articles is foreign to it


def explain(profile: bytes, spellings: str, window: Window, space: Workspace) -> list[Reason]:
    """The features that stand out most and the heaviest words that the window lacks, the weightier kind first."""
    style, terms = split(profile)
    z = np.abs(z_scores(window, style)[:LENGTH])
    named = _style_reasons(z, z >= min(_NOTABLE, z.max()), style, window.scales[CENTRE])
    spelled = spellings.split()
    uses = _uses(window, terms[: len(spelled)], space.term_weights).tolist()
    words = [word for word, used in zip(spelled, uses, strict=False) if used <= _RARE_USES and not word.isdigit()]
    quoted = [Reason("vocabulary", words=words[:_WORDS_QUOTED])] if words else []
    return named + quoted if z.max() >= _DECISIVE else quoted + named


def shifted_features(drift: Drift) -> list[Reason]:
    """The features whose recent mean has left the reference."""
    z = recent_z(drift)
    confirmed = np.where(z > 0, drift[RISE], drift[FALL]) >= WARNING
    moved = np.abs(z) >= np.where(confirmed, _MOVED, _CLEARLY_MOVED)
    return _style_reasons(np.abs(z), moved, drift[RECENT], drift[REFERENCE])


def shared_features(profiles: Sequence[bytes], window: Window) -> list[Reason]:
    """The features in which most of these articles differ from the window."""
    if not profiles:
        return []
    middle = np.median([split(profile)[0] for profile in profiles], axis=0)
    z = np.abs(z_scores(window, middle)[:LENGTH])
    return _style_reasons(z, z >= _CLEARLY_MOVED, middle, window.scales[CENTRE])


def _style_reasons(
    z: NDArray[np.float64], worthy: NDArray[np.bool_], observed: NDArray[np.floating], typical: NDArray[np.floating]
) -> list[Reason]:
    leading = [feature for feature in np.argsort(-z, kind="stable").tolist() if worthy[feature]][:_FEATURES_NAMED]
    return [
        Reason("style", FEATURES[feature].name, _shown(feature, observed[feature]), _shown(feature, typical[feature]))
        for feature in leading
    ]


def _shown(feature: int, value: float) -> float:
    return float(f"{round(natural(feature, float(value)), 6):.3g}")


@kernel
def _uses(window: Window, terms: NDArray[np.uint16], places: NDArray[np.uint8]) -> NDArray[np.int64]:
    """In how many of the active articles each of a few terms stands. `places` is all zeros, and is left so."""
    uses = np.zeros(len(terms) + 1, np.int64)
    for place in range(len(terms)):
        places[terms[place]] = place + 1
    for slot in range(len(window.sizes)):
        if window.roles[slot] == ACTIVE:
            for term in window.terms[slot, : window.sizes[slot]]:
                if places[term]:
                    uses[places[term]] += 1
    for term in terms:
        places[term] = 0
    return uses[1:]
