"""What is normal for one source, and what it may learn from each article."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray

from rasid.arabic.features import FEATURES, LENGTH
from rasid.baseline.accepted import Accepted
from rasid.baseline.calibration import SAMPLES, metric_of, new_calibration, observe, rewind
from rasid.baseline.drift import HIGHEST, LOWEST, REFERENCE, SHIFT, SMOOTHING, new_drift, restart, widen
from rasid.baseline.genres import GenreCounts
from rasid.baseline.groups import Group, manner, weight_of
from rasid.baseline.held import Sample
from rasid.baseline.neighbours import NEIGHBOURS, combined_distance
from rasid.baseline.profile import natural, split
from rasid.baseline.scoring import calibrated_form, compare, distance_of, graded, take_in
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

# P-values, whatever the budget. An article above the first is plainly ordinary, and nothing more is asked about it.
_ORDINARY = 0.3
_UNUSUAL = 0.12  # it waits before it is a neighbour
_DOUBTFUL = 0.05  # it joins a group
_OUTLIER = 0.02  # it does not count as drift: a minority of outliers is no shift of the source
_CLEAR = 0.002  # flagged whatever its genre, so it does not make that genre more usual
_BEYOND = 0.0003  # so far out that it says nothing about where the threshold should be

_COPY_COSINE, _COPY_FACTOR = 0.25, 1.75  # a near copy is this close, and this much closer than the source's usual
_TEMPLATE_COPIES = 3  # a story with one or two updates is no template
_OWN_TEMPLATES = 200  # a template that is among a source's first articles is its own
_BULLETIN_NUMBERS = 5.5  # a template with six figures or more is a bulletin of prices or results, as a forecast is
_RAISE = 4.5  # added to the score of a template, or of a case of an open incident: enough to flag a doubtful one
_RARE_GENRE = 1.2  # the most that is added for a rare genre: enough to flag an article in the source's top 5%
_MOSTLY_RARE = 0.5  # a flag with a genre this rare says nothing about the source's own tail
_LOWER = 1.5  # taken off the score within a run of the source's own, whose articles all score about so much higher
_ACCEPTED_SCORE = 1.1  # the most that an article of an accepted kind scores: just short of unusual

_MIXED_FOREIGN, _MIXED_MOST = 5.0, 12.0  # evidence: about three clear outliers close together, and its ceiling
_MIXED_GAP = 0.55  # new subjects gave gaps of 0.3 to 0.5, and foreign kinds 0.6 to 1.1
_RUN_CLIP, _RUN_SLACK = 2.0, 1.1  # a run's evidence rises only if more than half of the articles are doubtful
_RUN_LEARNED, _RUN_FOREIGN, _RUN_SHIFT = 3.0, 10.0, 24.0  # evidence: runs of about 4, 12 and 27 articles
_RUN_GAP = 0.75  # higher than for a mixture, because a newspaper's columns come in runs, with gaps up to 0.7
_COLUMN_GENRES, _COLUMNS_GAP = ("opinion", "interview"), 0.35  # a run of these may lie so much further
_CALM = 3.0  # evidence that ordinary streams stay under most of the time
_MEMBER, _CASE = 0.5, 0.7  # likeness to a foreign group: not learned, and flagged while its incident is open

_SETTLED = 100  # the means of fewer articles are too unsure to shift from
_RUN_LAPS = 2  # a learned run stays three times as long, so that a weekly section still has neighbours
_INACTIVE_PART, _PINNED_PART, _PINNED_AT_ONCE = 8, 4, 16  # one part in so many of the window
_COSINE_SPAN = 128  # articles over which the usual cosine is averaged
_FIRST_SLOTS = 4  # the window grows as it fills, so that a source of few articles takes little memory
_FIRST_COMPARED = 2 * NEIGHBOURS  # distances to fewer articles say nothing about later ones
_NUMBERS = [feature.name for feature in FEATURES].index("numbers")

# How an article is used: in every way; not for the drift sums; only for the window; or as normal whatever its score.
Use = int
FULLY, NO_DRIFT, NO_EVIDENCE, AS_NORMAL = range(4)


class Assessment(Struct, gc=False):
    """`rarity` is the p-value of the distance alone, before any correction. `closest` is the highest cosine.

    `in_mixture` and `in_run` say that the article is like that foreign group, and `is_case` that it is surely one
    of the mixture.
    """

    anomaly: Anomaly
    distance: float
    rarity: float
    closest: float
    category: Category
    suspect: bool = False
    template: bool = False
    accepted: bool = False
    in_mixture: bool = False
    in_run: bool = False
    is_case: bool = False
    rareness: float = 0.0


class Trend(Struct):
    """What the latest articles were like. Unusual articles come in two ways, each with its evidence and its group.

    In a `mixture` they stand between ordinary ones, as foreign text that leaks into a crawl does. In a `run` they
    follow one another, as a section does. `relearning` counts down the pages that are still taken as normal after an
    upgrade from format 1, whose extractor split sentences in another way.
    """

    score: float = 0.0
    usual_cosine: float = 0.0
    after_ordinary: bool = True
    drift: float = 0.0
    mixture_evidence: float = 0.0
    run_evidence: float = 0.0
    mixture: Group | None = None
    run: Group | None = None
    in_own_run: bool = False
    mixture_open: bool = False
    shift_open: bool = False
    relearning: int = 0
    genres: GenreCounts = field(default_factory=GenreCounts)

    @property
    def shift(self) -> float:
        """How sure it is that the whole source has changed, from 0 to 1."""
        return max(self.drift / SHIFT, self.run_evidence / _RUN_SHIFT if self.run and self.run.foreign else 0.0)


class Baseline:
    """`guarded` means that a group is foreign. Its likes are then not learned, and the calibration stands still."""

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

    @property
    def guarded(self) -> bool:
        mixture, run = self.trend.mixture, self.trend.run
        return (mixture is not None and mixture.foreign) or (run is not None and run.foreign)

    def assess(self, profile: bytes, category: Category) -> Assessment:
        """Score an article."""
        anomaly, distance, rarity, closest, suspects, trusted = compare(
            self.window, self.calibration, self.space, profile, self._copy_cosine()
        )
        assessed = Assessment(Anomaly(*anomaly), distance, rarity, closest, category)
        if rarity <= _ORDINARY or suspects > trusted:
            assessed.suspect = (suspects > trusted or not trusted) and category.topic != "weather"
            assessed.rareness = self.trend.genres.rareness(category.genre)
            if suspects or assessed.rareness or self.accepted or self.guarded or self.trend.in_own_run:
                self._look_closer(assessed, profile, (suspects - trusted) * assessed.suspect)
        return assessed

    def learn(self, profile: bytes, body: int, assessed: Assessment, flagged: bool, use: Use) -> list[int]:
        """Take in a scored article. Returns the bodies of flagged articles that have now been learned after all."""
        trend, window, rarity = self.trend, self.window, assessed.rarity
        apart, arrived = assessed.template or assessed.accepted, int(window.state[ARRIVED])
        is_evidence = self.warm and not apart and use <= NO_DRIFT
        own_run = trend.in_own_run = is_evidence and self._follow_groups(profile, assessed)
        role = ACTIVE if not self.warm or (use == AS_NORMAL and not apart) else self._role(assessed, flagged)
        if role == ACTIVE:
            trend.usual_cosine += (assessed.closest - trend.usual_cosine) / min(arrived + 1, _COSINE_SPAN)
        trend.score += (assessed.anomaly.score - trend.score) * SMOOTHING
        suspect = flagged or (assessed.suspect and arrived > _OWN_TEMPLATES)
        calibrates = not (apart or self.guarded or use == NO_EVIDENCE) and arrived >= _FIRST_COMPARED
        calibrates = calibrates and not (flagged and self._is_anomaly(assessed))
        if role != EMPTY and (role <= WAITING or rarity > _CLEAR) and not self.guarded:
            trend.genres.add(assessed.category.genre)
        calm = trend.mixture_evidence < _CALM and trend.run_evidence < _CALM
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
            calm,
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
            profiles, genres = (self.accepted.profiles, self.accepted.genres) if self.accepted else ([], [])
            profiles, genres = profiles + [each.profile for each in samples], genres + [each.genre for each in samples]
            self.accepted = Accepted.of(profiles, genres, self.window)

    def end_mixture(self) -> None:
        """The foreign articles have stopped, or are accepted."""
        self.trend.mixture, self.trend.mixture_evidence, self.trend.mixture_open = None, 0.0, False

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
        return assessed.rarity < _BEYOND or assessed.rareness > _MOSTLY_RARE or self.trend.mixture_evidence >= _CALM

    def _role(self, assessed: Assessment, flagged: bool) -> int:
        if assessed.accepted:
            return EMPTY
        if assessed.template or flagged or assessed.in_mixture or assessed.in_run:
            has_room = np.count_nonzero(self.window.roles >= FLAGGED) < self.policy.window // _INACTIVE_PART
            return EMPTY if not has_room else TEMPLATE if assessed.template else FLAGGED
        return WAITING if assessed.rarity <= _UNUSUAL else ACTIVE

    def _copy_cosine(self) -> float:
        return max(_COPY_COSINE, _COPY_FACTOR * self.trend.usual_cosine)

    def _look_closer(self, assessed: Assessment, profile: bytes, copies: int) -> None:
        """Lower the score of an accepted kind or within a section, and raise that of a template or an incident's case."""
        trend, style, rarity = self.trend, split(profile)[0], assessed.rarity
        if self.accepted and (rarity <= max(_DOUBTFUL, self.rate) or copies >= _TEMPLATE_COPIES):
            assessed.accepted = self.accepted.matches(self.window, profile, assessed.category.genre)
        if assessed.accepted:
            self._bound(assessed, style, -np.inf, _ACCEPTED_SCORE)
            return
        numbers = natural(_NUMBERS, float(style[_NUMBERS])) * natural(LENGTH, float(style[LENGTH]))
        raised = assessed.template = copies >= _TEMPLATE_COPIES and numbers < _BULLETIN_NUMBERS
        if not raised and self.guarded:
            z = manner(z_scores(self.window, style))
            mixture, run = (each.likeness(z) if each and each.foreign else 0.0 for each in (trend.mixture, trend.run))
            assessed.in_mixture, assessed.in_run = mixture > _MEMBER, run > _MEMBER >= mixture
            assessed.is_case = rarity <= _DOUBTFUL and mixture > _CASE
            raised = rarity <= _DOUBTFUL and max(mixture * trend.mixture_open, run * trend.shift_open) > _CASE
        if raised:
            self._bound(assessed, style, max(assessed.anomaly.score, 0.0) + _RAISE, np.inf)
        elif trend.in_own_run and assessed.anomaly.score > _ACCEPTED_SCORE:
            self._bound(assessed, style, -np.inf, max(assessed.anomaly.score - _LOWER, _ACCEPTED_SCORE))
        elif assessed.rareness:
            self._bound(assessed, style, assessed.anomaly.score + _RARE_GENRE * assessed.rareness, np.inf)

    def _bound(self, assessed: Assessment, style: NDArray[np.float32], lowest: float, highest: float) -> None:
        length, neighbours = float(style[LENGTH]), int(self.window.state[ACTIVE_COUNT])
        graded_again = graded(self.calibration, assessed.distance, length, neighbours, lowest, highest)
        assessed.anomaly.score, assessed.anomaly.p_value, _ = graded_again

    def _follow_groups(self, profile: bytes, assessed: Assessment) -> bool:
        """Weigh an article as evidence of a mixture and of a run. Returns whether it is in a run of the source's own.

        Only an article that follows an ordinary one says anything about a mixture, so a run is never taken for one.
        """
        trend, rarity = self.trend, assessed.rarity
        counted, trend.after_ordinary = trend.after_ordinary, rarity > _ORDINARY
        if counted and (trend.mixture_evidence or rarity <= _ORDINARY):
            trend.mixture_evidence = min(max(trend.mixture_evidence + weight_of(rarity), 0.0), _MIXED_MOST)
            if not trend.mixture_evidence and trend.mixture and not trend.mixture.foreign:
                trend.mixture = None
        if not assessed.in_mixture and (trend.run_evidence or assessed.anomaly.score > _RUN_SLACK):
            step = min(max(assessed.anomaly.score, -_RUN_CLIP), _RUN_CLIP) - _RUN_SLACK
            trend.run_evidence = min(max(trend.run_evidence + step, 0.0), _RUN_SHIFT)
            if not trend.run_evidence:
                trend.run = None
        if rarity <= _DOUBTFUL:
            self._join_groups(profile, assessed, counted)
        needed = _RUN_LEARNED if trend.mixture_evidence < _CALM else _RUN_FOREIGN
        return trend.run_evidence >= needed and trend.run is not None and self._is_section(trend.run)

    def _join_groups(self, profile: bytes, assessed: Assessment, after_ordinary: bool) -> None:
        trend, arrived = self.trend, int(self.window.state[ARRIVED])
        z, weight = manner(z_scores(self.window, split(profile)[0])), weight_of(assessed.rarity)
        is_column = assessed.category.genre in _COLUMN_GENRES
        if after_ordinary:
            mixture = trend.mixture = trend.mixture or Group(arrived)
            mixture.add(z, weight, is_column)
            if trend.mixture_evidence >= _MIXED_FOREIGN and not mixture.foreign and self._gap(mixture) >= _MIXED_GAP:
                self._refuse(mixture)
        if trend.run_evidence and not assessed.in_mixture:
            run = trend.run = trend.run or Group(arrived)
            run.add(z, weight, is_column)
            if trend.run_evidence >= _RUN_FOREIGN and not run.foreign and not self._is_section(run):
                self._refuse(run)

    def _is_section(self, run: Group) -> bool:
        return not run.foreign and self._gap(run) < _RUN_GAP + _COLUMNS_GAP * run.columns / run.weight

    def _refuse(self, group: Group) -> None:
        """A group has proved foreign, so what came with it is unlearned."""
        group.foreign = True
        rewind(self.calibration)
        self._set_roles((self.window.roles == WAITING) & (self.window.arrivals >= group.since), FLAGGED)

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
        return slots[self.window.roles[slots] == ACTIVE]

    def _set_roles(self, chosen: NDArray[np.bool_], role: int) -> None:
        set_roles(self.window, np.flatnonzero(chosen).astype(np.int64), role)


def _evenly(values: NDArray[np.int64], most: int) -> NDArray[np.int64]:
    count = min(len(values), most)
    return values[np.arange(count) * len(values) // max(count, 1)]
