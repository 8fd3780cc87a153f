"""What is normal for one source, and what it may learn from each article."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.features import FEATURES, LENGTH
from rasid.baseline.accepted import Accepted
from rasid.baseline.calibration import SAMPLES, metric_of, new_calibration, observe, rewind
from rasid.baseline.drift import HIGHEST, LOWEST, REFERENCE, SMOOTHING, new_drift, restart, widen
from rasid.baseline.groups import Group, manner
from rasid.baseline.held import Sample
from rasid.baseline.neighbours import combined_distance, last_cosines
from rasid.baseline.profile import natural, split
from rasid.baseline.scoring import calibrated_form, compare, distance_of, graded, take_in
from rasid.baseline.trend import DOUBTFUL, ORDINARY, Assessment, Trend
from rasid.baseline.window import (
    ACTIVE,
    ACTIVE_COUNT,
    ARRIVED,
    EMPTY,
    FLAGGED,
    NEXT,
    PINNED,
    TEMPLATE,
    UNINDEXED,
    WAITING,
    add,
    new_window,
    oldest_first,
    profile_at,
    renew,
    resized,
    set_roles,
    z_scores,
)
from rasid.baseline.workspace import Workspace
from rasid.policy import METRICS, WARM_UP, Policy
from rasid.records import Anomaly, Category

# P-values, whatever the budget.
_UNUSUAL = 0.12  # it waits before it is a neighbour
_OUTLIER = 0.02  # it does not count as drift: a minority of outliers is no shift of the source
_BEYOND = 0.001  # so far out that it says nothing about where the threshold should be, if it is also `_FOREIGN`
_FOREIGN = 1.5  # the combined distance that nine in ten passages of other writing exceed, in any outlet

_COPY_COSINE, _COPY_FACTOR = 0.25, 1.75  # a near copy is this close, and this much closer than the source's usual
_TEMPLATE_COPIES = 3  # a story with one or two updates is no template
_OWN_TEMPLATES = 200  # a template that is among a source's first articles is its own
_BULLETIN_NUMBERS = 5.5  # a template with six figures or more is a bulletin of prices or results, as a forecast is
_RAISE = 4.5  # added to the score of a template, or of a case of an open incident: enough to flag a doubtful one
_LOWER = 1.5  # taken off the score within a run of the source's own, whose articles all score about so much higher
_ACCEPTED_SCORE = 1.1  # the most that an article of an accepted kind scores: just short of unusual

_MEMBER, _CASE = 0.5, 0.7  # likeness to a foreign group: not learned, and flagged while its incident is open
_SETTLED = 100  # the means of fewer articles are too unsure to shift from
_ESTABLISHED = 512  # until then, a flag is more often a section that the source has not shown yet
_RUN_LAPS = 2  # a learned run stays three times as long, so that a weekly section still has neighbours
_INACTIVE_PART, _PINNED_PART, _PINNED_AT_ONCE = 8, 3, 10  # one part in so many of the window
_COSINE_SPAN = 128  # articles over which the usual cosine is averaged
_FIRST_SLOTS = 4  # the window grows as it fills, so that a source of few articles takes little memory
_FIRST_COMPARED = 16  # distances to fewer articles say nothing about later ones
_NUMBERS = [feature.name for feature in FEATURES].index("numbers")

# How an article is used: in every way; not for the drift sums; only for the window; or as normal whatever its score.
Use = int
FULLY, NO_DRIFT, NO_EVIDENCE, AS_NORMAL = range(4)


class Baseline:
    """A source's window, calibration, drift sums and accepted examples."""

    __slots__ = ("accepted", "calibration", "drift", "full", "policy", "rate", "space", "trend", "warm", "window")

    def __init__(self, policy: Policy, rate: float, space: Workspace) -> None:
        self.policy, self.rate, self.space = policy, rate, space
        self.window = new_window(_FIRST_SLOTS)
        self.calibration = new_calibration(METRICS.index(policy.metric))
        self.drift, self.trend = new_drift(), Trend()
        self.accepted: Accepted | None = None
        self.warm = self.full = False

    @property
    def size(self) -> int:
        """Articles in the window."""
        return int(np.count_nonzero(self.window.roles))

    def assess(self, profile: bytes, category: Category) -> Assessment:
        """Score an article."""
        anomaly, distance, rarity, closest, suspects, trusted = compare(
            self.window, self.calibration, self.space, profile, self._copy_cosine()
        )
        assessed = Assessment(Anomaly(*anomaly), distance, rarity, closest, category)
        if rarity <= ORDINARY or suspects > trusted:
            assessed.suspect = (suspects > trusted or not trusted) and category.topic != "weather"
            if suspects >= _TEMPLATE_COPIES or self.accepted or self.trend.guarded or self.trend.in_own_run:
                self._look_closer(assessed, profile, (suspects - trusted) * assessed.suspect)
        return assessed

    def learn(self, profile: bytes, body: int, assessed: Assessment, flagged: bool, use: Use) -> list[int]:
        """Take in a scored article. Returns the bodies of flagged articles that have now been learned after all."""
        trend, window, rarity = self.trend, self.window, assessed.rarity
        apart, arrived = assessed.template or assessed.accepted, window.state.item(ARRIVED)
        is_evidence = self.warm and not apart and use <= NO_DRIFT
        own_run = trend.in_own_run = is_evidence and self._follow_groups(profile, assessed)
        role = ACTIVE if not self.warm or (use == AS_NORMAL and not apart) else self._role(assessed, flagged)
        if role == ACTIVE:
            span = _COSINE_SPAN if arrived >= _COSINE_SPAN else arrived + 1
            trend.usual_cosine += (assessed.closest - trend.usual_cosine) / span
        trend.score += (assessed.anomaly.score - trend.score) * SMOOTHING
        if assessed.template:
            self._unlearn_template(profile)
        suspect = flagged or (assessed.suspect and arrived > _OWN_TEMPLATES)
        calibrates = not (apart or trend.guarded or use == NO_EVIDENCE) and arrived >= _FIRST_COMPARED
        calibrates = calibrates and not (flagged and arrived > _ESTABLISHED and self._is_anomaly(assessed))
        outlier = not own_run and (rarity <= _OUTLIER or assessed.in_mixture or assessed.in_run)
        drifts = is_evidence and use == FULLY and not outlier and arrived > _SETTLED
        trend.drift = take_in(
            window,
            self.calibration,
            self.drift,
            self.space.weights,
            profile,
            body,
            role,
            suspect,
            assessed.distance,
            rarity,
            calibrates,
            trend.is_calm,
            drifts,
            trend.shift_open,
        )
        if not self.full:
            self.make_room()
        return self._release(trend.run.since) if own_run and trend.run else []

    def forget(self, body: int) -> None:
        """Unlearn every article with this body."""
        self._set_roles(self.window.bodies == body, EMPTY)

    def accept(self, samples: Sequence[Sample]) -> None:
        """Take articles of the same kind as these for normal from now on."""
        if samples:
            earlier = self.accepted.profiles if self.accepted else []
            self.accepted = Accepted.of(earlier + [each.profile for each in samples], self.window)

    def open_shift(self) -> None:
        """Keep a sample of the source as it was, before the window turns over."""
        active = self._active()
        self._pin(active[: len(active) // 2])
        self.trend.shift_open = True

    def end_shift(self) -> None:
        """The source went back. The window has learned some of the shift, so going back must not be another."""
        widen(self.drift, self.drift[REFERENCE])
        self.trend.run, self.trend.run_evidence, self.trend.drift, self.trend.shift_open = None, 0.0, 0.0, False

    def adopt(self, samples: Sequence[Sample], articles: int) -> None:
        """Widen the baseline by a shift that has lasted for so many articles, of which `samples` were flagged."""
        if self.trend.run:
            self._release(self.trend.run.since)
        for sample in samples:
            if not np.any((self.window.bodies == sample.body) & (self.window.roles == ACTIVE)):
                add(self.window, *split(sample.profile), sample.body, self.space.weights, ACTIVE, False, 0)
                self.make_room()
        since = self._active()[-max(articles // 2, len(samples), 1) :]
        self.window.suspect[since] = False
        self._pin(since)
        widen(self.drift, self.window.styles[:, since].mean(axis=1))
        self.end_shift()
        self.recalibrate()

    def recalibrate(self) -> None:
        """Start the calibration afresh, from each learned article's distance to the others."""
        renew(self.window)
        self.calibration = new_calibration(METRICS.index(self.policy.metric))
        metric, active = metric_of(self.calibration), self._active()[-SAMPLES:].tolist()
        for slot in active if len(active) > _FIRST_COMPARED else ():
            profile, length = profile_at(self.window, slot), float(self.window.styles[LENGTH, slot])
            distance = distance_of(self.window, profile, metric, self._copy_cosine(), slot, self.space)
            distance = calibrated_form(distance, metric, split(profile)[1])
            observe(self.calibration, distance, length, len(active) - 1, 1.0, True)

    def measure_usual_cosine(self) -> None:
        """Work out from the window how close an article usually is to its closest neighbour."""
        slots = self._active()[-_COSINE_SPAN:].tolist()
        closest = [
            combined_distance(self.window, *split(profile_at(self.window, slot)), 1.0, slot, self.space)[1]
            for slot in slots
        ]
        self.trend.usual_cosine = sum(closest) / max(len(closest), 1)

    def make_room(self) -> None:
        """Grow the window if it is full but not yet of the policy's size, and end the warm-up when it is due."""
        slots = len(self.window.roles)
        if slots < self.policy.window and self.window.roles[self.window.state[NEXT]] != EMPTY:
            self.window = resized(self.window, min(slots * (4 if slots < UNINDEXED else 2), self.policy.window))
        if not self.warm and self.window.state[ACTIVE_COUNT] >= WARM_UP:
            self.warm = True
            restart(self.drift, self.window)
        self.full = self.warm and len(self.window.roles) == self.policy.window

    def _is_anomaly(self, assessed: Assessment) -> bool:
        """Whether a flag is more likely right than a sign that the source's own tail is heavy."""
        is_foreign = assessed.distance > _FOREIGN or self.policy.metric != "combined"
        return (assessed.rarity < _BEYOND and is_foreign) or self.trend.is_mixing

    def _role(self, assessed: Assessment, flagged: bool) -> int:
        if assessed.accepted:
            return EMPTY
        if assessed.template or flagged or assessed.in_mixture or assessed.in_run:
            has_room = np.count_nonzero(self.window.roles >= FLAGGED) < self.policy.window // _INACTIVE_PART
            return EMPTY if not has_room else TEMPLATE if assessed.template else FLAGGED
        return WAITING if assessed.rarity <= _UNUSUAL else ACTIVE

    def _unlearn_template(self, profile: bytes) -> None:
        """The first articles of a template were learned before it was known. They would help the next template."""
        window, space, limit = self.window, self.space, self._copy_cosine()
        compare(window, self.calibration, space, profile, limit)
        near = last_cosines(window, split(profile)[1], space) > limit
        self._set_roles(near & window.suspect & ((window.roles == ACTIVE) | (window.roles == WAITING)), TEMPLATE)

    def _copy_cosine(self) -> float:
        cosine = _COPY_FACTOR * self.trend.usual_cosine
        return cosine if cosine > _COPY_COSINE else _COPY_COSINE

    def _look_closer(self, assessed: Assessment, profile: bytes, copies: int) -> None:
        """Lower the score of an accepted kind or in a section. Raise that of a template or a case."""
        trend, style, rarity = self.trend, split(profile)[0], assessed.rarity
        if self.accepted and (rarity <= max(DOUBTFUL, self.rate) or copies >= _TEMPLATE_COPIES):
            assessed.accepted = self.accepted.matches(self.window, profile, copies >= _TEMPLATE_COPIES)
        if assessed.accepted:
            self._bound(assessed, style, -np.inf, _ACCEPTED_SCORE)
            return
        numbers = natural(_NUMBERS, float(style[_NUMBERS])) * natural(LENGTH, float(style[LENGTH]))
        raised = assessed.template = copies >= _TEMPLATE_COPIES and numbers < _BULLETIN_NUMBERS
        if not raised and trend.guarded:
            z = manner(z_scores(self.window, style))
            mixture, run = (each.likeness(z) if each and each.foreign else 0.0 for each in (trend.mixture, trend.run))
            assessed.in_mixture, assessed.in_run = mixture > _MEMBER, run > _MEMBER >= mixture
            assessed.is_case = rarity <= _UNUSUAL and mixture > _CASE
            raised = (assessed.is_case and trend.mixture_open) or (
                rarity <= DOUBTFUL and run > _CASE and trend.shift_open
            )
        if raised:
            self._bound(assessed, style, max(assessed.anomaly.score, 0.0) + _RAISE, np.inf)
        elif trend.in_own_run and assessed.anomaly.score > _ACCEPTED_SCORE:
            self._bound(assessed, style, -np.inf, max(assessed.anomaly.score - _LOWER, _ACCEPTED_SCORE))

    def _bound(self, assessed: Assessment, style: NDArray[np.float32], lowest: float, highest: float) -> None:
        length, neighbours = float(style[LENGTH]), int(self.window.state[ACTIVE_COUNT])
        graded_again = graded(self.calibration, assessed.distance, length, neighbours, lowest, highest)
        assessed.anomaly.score, assessed.anomaly.p_value, _ = graded_again

    def _follow_groups(self, profile: bytes, assessed: Assessment) -> bool:
        """Weigh an article as evidence of a mixture and of a run. Returns whether it is in a section."""
        trend, window = self.trend, self.window
        counted = trend.weigh(assessed)
        if assessed.rarity <= DOUBTFUL:
            z = manner(z_scores(window, split(profile)[0]))
            for group in trend.join(assessed, z, counted, int(window.state[ARRIVED]), self._gap):
                rewind(self.calibration)
                self._set_roles((window.roles == WAITING) & (window.arrivals >= group.since), FLAGGED)
        return trend.run is not None and trend.is_in_section(self._gap)

    def _gap(self, group: Group) -> float:
        lowest, highest = (manner(z_scores(self.window, self.drift[row])) for row in (LOWEST, HIGHEST))
        return group.gap(np.minimum(lowest, 0), np.maximum(highest, 0))

    def _release(self, since: int) -> list[int]:
        """Learn a run's articles at once, the flagged ones too."""
        window = self.window
        chosen = (window.arrivals >= since) & ((window.roles == WAITING) | (window.roles == FLAGGED))
        window.extra_laps[chosen] = _RUN_LAPS
        self._set_roles(chosen, ACTIVE)
        return list(window.bodies[chosen].tolist())

    def _pin(self, slots: NDArray[np.int64]) -> None:
        """Keep a sample of these articles for good. If too many are kept, those that were kept before are thinned."""
        laps, size = self.window.extra_laps, self.policy.window
        earlier = oldest_first(self.window)
        earlier = earlier[laps[earlier] == PINNED]
        laps[earlier] = 0
        laps[_evenly(earlier, size // _PINNED_PART - size // _PINNED_AT_ONCE)] = PINNED
        laps[_evenly(slots[laps[slots] != PINNED], size // _PINNED_AT_ONCE)] = PINNED

    def _active(self) -> NDArray[np.int64]:
        slots = oldest_first(self.window)
        return np.asarray(slots[self.window.roles[slots] == ACTIVE])

    def _set_roles(self, chosen: NDArray[np.bool_], role: int) -> None:
        set_roles(self.window, np.flatnonzero(chosen).astype(np.int64), role)


def _evenly(values: NDArray[np.int64], most: int) -> NDArray[np.int64]:
    count = min(len(values), most)
    return values[np.arange(count) * len(values) // max(count, 1)]
