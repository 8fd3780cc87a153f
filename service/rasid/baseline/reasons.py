"""Why an article was flagged, or what moved in a source, in terms that an operator can check."""

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.features import FEATURES, LENGTH
from rasid.baseline.drift import FALL, RECENT, RISE
from rasid.baseline.moments import MEAN
from rasid.baseline.profile import STYLE, natural, split
from rasid.baseline.window import Window, style_spread, z_score
from rasid.compiled import kernel
from rasid.records import Reason

_FEATURES_NAMED, _WORDS_QUOTED = 3, 8
_NOTABLE, _DECISIVE = 2.5, 5.0  # z-scores
_RARE_USES = 1


def explain(profile: bytes, spelled: str, window: Window, marks: NDArray[np.uint8]) -> list[Reason]:
    """The features that stand out most and the heaviest words that the window lacks, the weightier kind first."""
    style, terms = split(profile)
    z = np.abs(_z_scores(window, style)[:LENGTH])
    named = [_style_reason(window, feature, float(style[feature])) for feature in _leading(z, _NOTABLE)]
    spellings = spelled.split()
    uses = _uses(window, terms[: len(spellings)], marks).tolist()
    words = [word for word, used in zip(spellings, uses, strict=False) if used <= _RARE_USES and not word.isdigit()]
    quoted = [Reason("vocabulary", words=words[:_WORDS_QUOTED])] if words else []
    return named + quoted if z.max() >= _DECISIVE else quoted + named


def moved_features(window: Window, drift: NDArray[np.float64], by_sums: bool) -> list[Reason]:
    """The features whose recent mean has left the window's: by their drift sums, or by how far it lies."""
    sums, z = np.maximum(drift[RISE, :STYLE], drift[FALL, :STYLE]), drift[RECENT, :STYLE]
    reasons = []
    for feature in _leading(sums, sums.max() / 2) if by_sums else _leading(np.abs(z), np.abs(z).max() / 2):
        recent = window.moments[MEAN, feature] + z[feature] * style_spread(window, feature)
        reasons.append(_style_reason(window, feature, max(float(recent), 0.0)))
    return reasons


def _leading(values: NDArray[np.float64], least: float) -> list[int]:
    """The place of the highest value, and of the next few that reach `least`."""
    first, *others = np.argsort(-values, kind="stable")[:_FEATURES_NAMED].tolist()
    return [first, *(place for place in others if values[place] >= least)]


def _style_reason(window: Window, feature: int, value: float) -> Reason:
    observed, typical = (
        float(f"{round(natural(feature, side), 6):.3g}") for side in (value, float(window.moments[MEAN, feature]))
    )
    return Reason("style", FEATURES[feature].name, observed, typical)


@kernel
def _z_scores(window: Window, style: NDArray[np.float32]) -> NDArray[np.float64]:
    z = np.empty(STYLE)
    for feature in range(STYLE):
        z[feature] = z_score(window, feature, style[feature])
    return z


@kernel
def _uses(window: Window, terms: NDArray[np.uint16], marks: NDArray[np.uint8]) -> NDArray[np.int64]:
    """In how many of the window's articles each of a few terms stands. `marks` is all zeros, and is left so."""
    uses = np.zeros(len(terms) + 1, np.int64)
    for place in range(len(terms)):
        marks[terms[place]] = place + 1
    for slot in range(len(window.sizes)):
        for term in window.terms[slot, : window.sizes[slot]]:
            if marks[term]:
                uses[marks[term]] += 1
    for term in terms:
        marks[term] = 0
    return uses[1:]
