"""What is normal for one source: its window, its calibration and its drift, and the step that scores an article."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.features import LENGTH
from rasid.baseline.accepted import Accepted
from rasid.baseline.calibration import Calibration, metric_of, new_calibration, observe, significance, stretched
from rasid.baseline.distances import mean_distances
from rasid.baseline.drift import new_drift, track
from rasid.baseline.neighbours import NEIGHBOURS, kinships, strangeness
from rasid.baseline.profile import split
from rasid.baseline.window import LIVE, NEXT, UNINDEXED, Window, add, new_window, resized
from rasid.baseline.workspace import Workspace
from rasid.compiled import entry_kernel, kernel
from rasid.policy import METRICS, WARM_UP, Policy
from rasid.records import Example

OUTLIER, DOUBTFUL = 0.002, 0.02  # p-values that are evidence for an incident, whatever the budget
_UNUSUAL, REPRIEVES = 0.12, 2  # a learned article with a lower p-value stays thrice as long, for its rare kind
_FIRST_SLOTS = 4
_FIRST_COMPARED = 2 * NEIGHBOURS


class Sample(NamedTuple):
    """What is kept of an article in order to learn it later."""

    id: str
    profile: bytes
    body: int
    example: Example | None = None


class Assessment(NamedTuple):
    """`rarity` is the p-value before its stretch, and `raw_rarity` the same before any pardon."""

    score: float
    p_value: float
    cityblock: float
    cosine: float
    chebyshev: float
    distance: float
    rarity: float
    raw_rarity: float
    pardoned: bool


class Baseline:
    """The window grows as it fills, so that a source of few articles takes little memory."""

    __slots__ = ("accepted", "calibration", "drift", "full", "policy", "settling", "space", "warm", "window")

    def __init__(self, policy: Policy, space: Workspace) -> None:
        self.policy, self.space = policy, space
        self.window = new_window(_FIRST_SLOTS)
        self.calibration = new_calibration(METRICS.index(policy.metric))
        self.drift = new_drift()
        self.accepted: Accepted | None = None
        self.warm = self.full = False
        self.settling = 0  # articles until drift counts again

    def rebuilt(self, samples: Iterable[Sample]) -> "Baseline":
        """The baseline of this source if it had sent just these articles, all of them ordinary."""
        baseline = Baseline(self.policy, self.space)
        for sample in samples:
            baseline.update(sample.profile, sample.body, baseline.assess(sample.profile), 0.0, True)
        baseline.drift = new_drift()
        baseline.accepted = self.accepted and Accepted.of(self.accepted.profiles, baseline.window)
        return baseline

    @property
    def size(self) -> int:
        """Articles in the window."""
        return int(self.window.state[LIVE])

    def assess(self, profile: bytes) -> Assessment:
        """Score an article."""
        pardon = self.accepted.pardon(self.window, profile) if self.accepted else 0.0
        return Assessment(*_assess(self.window, self.calibration, self.space, profile, pardon))

    def update(
        self, profile: bytes, body: int, assessed: Assessment, learn_above: float, calibrate: bool
    ) -> tuple[float, float]:
        """Take in a scored article, and learn it if its p-value is above `learn_above`.

        Returns the highest drift sums of style and of score.
        """
        calibrate, learn = calibrate and not assessed.pardoned, assessed.p_value > learn_above
        reprieves = REPRIEVES * (assessed.p_value < _UNUSUAL and not assessed.pardoned) if learn else -1
        sums = _update(
            self.window,
            self.calibration,
            self.drift,
            self.space.weights,
            profile,
            body,
            assessed.score,
            assessed.distance,
            assessed.raw_rarity,
            calibrate,
            reprieves,
        )
        if self.settling or not self.warm:
            self.drift[:] = 0
            self.settling, self.warm = max(self.settling - 1, 0), self.warm or self.size >= WARM_UP
        if not self.full:
            self._make_room()
        return sums

    def learn(self, sample: Sample, reprieves: int) -> None:
        """Put an article in the window without scoring it."""
        add(self.window, *split(sample.profile), sample.body, self.space.weights, reprieves)
        self._make_room()

    def vouch_for(self, samples: list[Sample]) -> None:
        """Pardon articles of the same kind as these from now on."""
        if samples:
            earlier = self.accepted.profiles if self.accepted else []
            self.accepted = Accepted.of(earlier + [sample.profile for sample in samples], self.window)

    def settle(self) -> None:
        """Take no drift for a shift until the window has turned over."""
        self.drift[:], self.settling = 0, self.policy.window

    def _make_room(self) -> None:
        slots = len(self.window.norms)
        if slots < self.policy.window and self.window.norms[self.window.state[NEXT]]:
            self.window = resized(self.window, min(slots * (4 if slots < UNINDEXED else 2), self.policy.window))
        self.full = self.warm and len(self.window.norms) == self.policy.window


@kernel
def compare(
    window: Window, style: NDArray[np.float32], terms: NDArray[np.uint16], skip: int, space: Workspace
) -> tuple[float, float, float, float]:
    """An article's distances to a window, in the order of `METRICS`, leaving out the slot `skip` (-1 for none)."""
    cityblock, cosine, chebyshev = mean_distances(window, style, skip, space.sums)
    kin = kinships(window, window, style, terms, space)
    if skip >= 0:
        kin[skip] = 0
    return strangeness(kin, NEIGHBOURS, space.sums[1]), cityblock, cosine, chebyshev


@kernel
def _published(score: float, p_value: float) -> tuple[float, float]:
    """A score to three decimals and a p-value to three figures. Flags are decided on these, as a reader would."""
    scale = 10.0 ** (2 - np.floor(np.log10(p_value)))
    return _three_decimals(score), float(np.rint(p_value * scale) / scale)


@kernel
def _three_decimals(value: float) -> float:
    return float(np.rint(value * 1000) / 1000 + 0.0)


@entry_kernel
def _assess(
    window: Window, calibration: Calibration, space: Workspace, profile: bytes, pardon: float
) -> tuple[float, float, float, float, float, float, float, float, bool]:
    """The fields of an `Assessment`."""
    style, terms = split(profile)
    neighbours, metric = window.state[LIVE], metric_of(calibration)
    distances = compare(window, style, terms, -1, space)
    distance = distances[0] if metric == 0 else np.log(distances[metric] + 1e-3)
    score, raw_rarity = significance(calibration, distance, style[LENGTH], neighbours, 0.0)
    rarity, pardoned = raw_rarity, pardon > 0.5 and raw_rarity <= OUTLIER
    if pardon > 0:
        score, rarity = significance(calibration, distance, style[LENGTH], neighbours, pardon)
    score, p_value = _published(score, stretched(calibration, rarity))
    cityblock, cosine, chebyshev = (
        _three_decimals(distances[1]),
        _three_decimals(distances[2]),
        _three_decimals(distances[3]),
    )
    return score, p_value, cityblock, cosine, chebyshev, distance, rarity, raw_rarity, pardoned


@entry_kernel
def _update(
    window: Window,
    calibration: Calibration,
    drift: NDArray[np.float64],
    weights: NDArray[np.uint8],
    profile: bytes,
    body: int,
    score: float,
    distance: float,
    rarity: float,
    calibrate: bool,
    reprieves: int,
) -> tuple[float, float]:
    """With `reprieves` under 0 the article is not learned."""
    style, terms = split(profile)
    sums = track(drift, window, style, score, rarity <= DOUBTFUL)
    if calibrate and window.state[LIVE] >= _FIRST_COMPARED:
        observe(calibration, distance, style[LENGTH], window.state[LIVE], rarity)
    if reprieves >= 0:
        add(window, style, terms, body, weights, reprieves)
    return sums
