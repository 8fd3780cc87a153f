"""A baseline as it is stored, and as format 1 stored it."""

from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from rasid.arrays import fill
from rasid.baseline.accepted import Accepted
from rasid.baseline.baseline import Baseline
from rasid.baseline.calibration import Calibration, metric_of
from rasid.baseline.drift import FALL, INVERSE_UNIT, RECENT, RISE, SHIFT, Drift, restart
from rasid.baseline.held import Held, Sample
from rasid.baseline.profile import STYLE
from rasid.baseline.trend import Trend
from rasid.baseline.window import (
    ACTIVE,
    ARRIVED,
    NEXT,
    SLOT_FIELDS,
    STALE,
    Window,
    fill_softened,
    new_window,
    renew,
    resized,
    term_places,
)
from rasid.policy import METRICS

_FORMAT_1_SHIFT = 28.0  # the bound of its drift sums


class Stored(Struct):
    """`window` has the window's arrays by name, and `terms` those of its terms that are in use."""

    window: dict[str, NDArray[Any]]
    terms: NDArray[np.uint16]
    calibration: Calibration
    drift: Drift
    trend: Trend
    warm: bool
    accepted: Accepted | None
    held: Held


def stored_arrays(window: Window) -> dict[str, NDArray[Any]]:
    """Views of the arrays that are stored whole."""
    names = ("moments", "scales", "paper", "direction", "styles", *(name for name in SLOT_FIELDS if name != "terms"))
    return {"state": window.state[:STALE]} | {name: getattr(window, name) for name in names}


def dump(baseline: Baseline, held: Held) -> Stored:
    """All that is needed to go on exactly."""
    window, terms = baseline.window, baseline.window.terms[term_places(baseline.window)]
    return Stored(
        stored_arrays(window),
        terms,
        baseline.calibration,
        baseline.drift,
        baseline.trend,
        baseline.warm,
        baseline.accepted,
        held,
    )


def load(baseline: Baseline, stored: Stored) -> None:
    """State that was stored under another window size or metric keeps its articles."""
    window = new_window(len(stored.window["roles"]))
    for name, array in stored_arrays(window).items():
        array[...] = stored.window[name]
    window.terms[term_places(window)] = stored.terms
    fill_softened(window)
    baseline.calibration, baseline.drift, baseline.trend = stored.calibration, stored.drift, stored.trend
    baseline.warm, baseline.accepted = stored.warm, stored.accepted
    _install(baseline, window)
    if METRICS[metric_of(baseline.calibration)] != baseline.policy.metric:
        baseline.recalibrate()


def load_format_1(baseline: Baseline, stored: dict[str, Any]) -> None:
    """Its articles all become active. Its distances were measured in another way, so they are measured again."""
    slots, arrays = stored["window"]["slots"], stored["window"]["arrays"]
    window = new_window(slots)
    fill(
        [window.state[:2], window.moments, window.styles, window.norms, window.sizes, window.bodies, window.extra_laps],
        arrays,
    )
    window.terms[term_places(window)] = np.frombuffer(stored["window"]["terms"], np.uint16)
    window.roles[window.norms > 0] = ACTIVE
    window.arrivals[:], window.state[ARRIVED] = (
        (np.arange(slots) - window.state[NEXT]) % slots,
        max(slots, stored["records"]),
    )
    renew(window)
    baseline.warm = stored["warm"]
    _install(baseline, window)
    baseline.measure_usual_cosine()
    baseline.recalibrate()
    baseline.accept([Sample("", profile, 0) for profile in (stored["accepted"] or {}).get("profiles", ())])

    recent, rise, fall = old = np.zeros((3, STYLE + 1))  # the last column is the score's
    fill([old], stored["arrays"][5:6])
    drift = baseline.drift
    restart(drift, baseline.window)
    drift[RECENT] += recent[:STYLE] / drift[INVERSE_UNIT]
    drift[RISE], drift[FALL] = (sums[:STYLE] * SHIFT / _FORMAT_1_SHIFT for sums in (rise, fall))
    baseline.trend.score, baseline.trend.run_evidence = float(recent[STYLE]), float(rise[STYLE])
    baseline.trend.relearning = baseline.policy.window
    baseline.trend.shift_open = bool(stored["changed"]) and stored["changed"]["cause"] == "shift"


def _install(baseline: Baseline, window: Window) -> None:
    baseline.window = resized(window, baseline.policy.window) if len(window.roles) > baseline.policy.window else window
    baseline.make_room()
