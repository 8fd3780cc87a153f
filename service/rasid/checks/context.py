"""The context score: how far an article's words and style are from its source's, and when the source has changed."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from msgspec import Struct, convert
from numpy.typing import NDArray

from rasid.arabic.features import FEATURES
from rasid.arrays import fill
from rasid.baseline.accepted import Accepted
from rasid.baseline.baseline import DOUBTFUL, OUTLIER, REPRIEVES, Assessment, Baseline, Sample
from rasid.baseline.calibration import Calibration, metric_of
from rasid.baseline.drift import RECENT, SCORE, SHIFT
from rasid.baseline.held import Held
from rasid.baseline.profile import profiles
from rasid.baseline.reasons import explain, moved_features
from rasid.baseline.vocabulary import vocabulary
from rasid.baseline.window import STALE, Window, new_window, oldest_first, remove, resized, term_places
from rasid.baseline.workspace import new_workspace
from rasid.checks.check import Batch, Check, Finding, Setup, require_same_shapes
from rasid.incidents.case import Case
from rasid.incidents.state import IncidentState
from rasid.policy import METRICS
from rasid.records import Anomaly, Article, Example, SourceHealth

ADOPT_AFTER = 256  # articles for which a shift must last
_ADOPT_ANYWAY = 320  # by now a shift that was ending has ended
_GUARDED_AT, _CHANGED_AT = 2.5, 9.0  # evidence
_ORDINARY = -1 / 8  # the weight of a good article, which sets the share of bad ones that is borne
_GUARD = 0.1  # while outliers keep coming, calibration stands still and articles under this p-value are not learned
_SUDDEN = 4.0  # a drift of the score at which the outliers are the whole source, not a minority in it
_WARNING = SHIFT / 4  # the drift at which a shift may be starting


class Profile(Struct, array_like=True, gc=False):
    """A text's style and terms, and the spellings of its heaviest terms."""

    data: bytes
    spellings: str


class Scored(Finding, kw_only=True, gc=False):
    assessed: Assessment


class Stored(Struct):
    """`window` has the window's arrays by name, and of its terms only those in use."""

    window: dict[str, NDArray[Any]]
    calibration: Calibration
    drift: NDArray[np.float64]
    warm: bool
    settling: int
    accepted: Accepted | None
    held: Held
    deferred: list[Sample] | None


class Context(Check[Profile, Stored]):
    """While the source has shifted, `deferred` takes every scored article and the window stands still."""

    name, order = "context", 100
    causes = {
        "style": "are written in a manner that is unusual for this source",
        "vocabulary": "use words that are unusual for this source",
        "shift": "differ from this source's earlier ones",
    }

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        if self.name not in setup.shared:
            setup.shared[self.name] = new_workspace()
        self.baseline = Baseline(setup.policy, setup.shared[self.name])
        self.held = Held()
        self.deferred: list[Sample] | None = None

    @staticmethod
    def measure(batch: Batch) -> list[Profile]:
        return list(map(Profile, *profiles(batch.scanned)))

    def score(self, article: Article, part: Profile) -> Scored:
        baseline = self.baseline
        assessed = baseline.assess(part.data)
        if not baseline.warm:
            return Scored(assessed=assessed)
        flagged = assessed.p_value <= self.setup.rate
        reasons = explain(part.data, part.spellings, baseline.window, baseline.space.marks) if flagged else ()
        return Scored(reasons, anomaly=Anomaly(*assessed[:5]), assessed=assessed)

    def learn(self, case: Case, part: Profile, finding: Scored) -> None:
        if case.damaged:
            return
        baseline, assessed, body = self.baseline, finding.assessed, case.fingerprints.body
        if not baseline.warm:
            baseline.update(part.data, body, assessed, 0.0, True)
            return
        change = self.setup.incidents.get(self.name)
        guarded = change is not None and (change.evidence >= _GUARDED_AT or self.deferred is not None)
        guard = 1.0 if self.deferred is not None else _GUARD if guarded else 0.0
        style_drift, score_drift = baseline.update(part.data, body, assessed, max(self.setup.rate, guard), not guarded)
        if finding.reasons:
            self.held.keep(Sample(case.article.id, part.data, body, case.example), assessed.rarity)
            for sample in () if guarded else self.held.take_series(baseline):
                baseline.learn(sample, REPRIEVES)
        if change or assessed.rarity <= DOUBTFUL or style_drift >= _WARNING or score_drift >= _WARNING:
            self._follow_change(case, part, finding, style_drift, score_drift)

    def forget(self, body: int) -> None:
        remove(self.baseline.window, body)
        self.held.take(lambda sample: sample.body == body)
        if self.deferred:
            self.deferred = [sample for sample in self.deferred if sample.body != body]

    def accept(self, article: str | None) -> list[Example]:
        """With None this ends a change too."""
        deferred = self.deferred if article is None and self.deferred else []
        change = self.setup.incidents.get(self.name)
        chosen = self.held.take(lambda sample: article in (None, sample.id))
        learned = list({sample.id: sample for sample in deferred + chosen}.values())
        if len(deferred) >= ADOPT_AFTER // 2:
            self._rebuild()
        else:
            self.baseline.vouch_for(chosen)
            for sample in {sample.id: sample for sample in chosen + deferred}.values():
                self.baseline.learn(sample, 0)
            if article is None and change and change.cause:
                self.baseline.settle()
        if article is None and change:
            self.deferred = None
            self.setup.incidents.close(change, "accepted")
        return [sample.example or Example(sample.id, None, None, "") for sample in learned]

    def report(self, health: SourceHealth) -> None:
        recent = self.baseline.drift[RECENT].tolist()
        health.window, health.warm, health.score = self.baseline.size, self.baseline.warm, recent[SCORE]
        health.held = len({sample.id for sample in (*self.held.samples, *(self.deferred or ()))})
        health.drift = {feature.name: z for feature, z in zip(FEATURES, recent, strict=False)}

    def _follow_change(self, case: Case, part: Profile, finding: Scored, style: float, score: float) -> None:
        """`style` and `score` are the highest drift sums."""
        incidents, rarity, drift = self.setup.incidents, finding.assessed.rarity, max(style, score)
        change = incidents.start(self.name, case)
        weight = 1.0 if rarity <= OUTLIER else 0.5 if rarity <= DOUBTFUL else _ORDINARY
        change.count(case, weight, weight == 1, bool(finding.reasons))
        if finding.reasons or drift >= _WARNING or not change.examples:
            change.cite(case, finding.reasons[0].code if finding.reasons else None)
        if change.cause is None and (drift >= SHIFT or change.evidence >= _CHANGED_AT):
            shifted = style >= SHIFT / 2 or score >= _SUDDEN
            moved = moved_features(self.baseline.window, self.baseline.drift, shifted and style >= _SUDDEN)
            incidents.open(change, "shift" if shifted else change.commonest_cause, moved)
        if change.cause and (finding.reasons or drift >= _WARNING):
            case.incident = case.incident or change.id
        self._defer(change, Sample(case.article.id, part.data, case.fingerprints.body), drift)

    def _defer(self, change: IncidentState, sample: Sample, drift: float) -> None:
        if drift < _WARNING:
            self.deferred = None
            if change.is_over:
                self.setup.incidents.close(change, "recovered")
        elif self.deferred is not None:
            self.deferred = [*self.deferred[1 - _ADOPT_ANYWAY :], sample]
            due = len(self.deferred) >= (ADOPT_AFTER if drift >= 0.9 * SHIFT else _ADOPT_ANYWAY)
            if due and self.setup.incidents.adopt(change):
                self._rebuild()
        elif change.cause and drift >= SHIFT / 2:
            self.deferred = []

    def _rebuild(self) -> None:
        """Start the baseline afresh from the articles since the shift."""
        self.baseline, self.held, self.deferred = self.baseline.rebuilt(self.deferred or ()), Held(), None

    @staticmethod
    def tables() -> Sequence[bytes]:
        return " ".join(feature.name for feature in FEATURES).encode(), vocabulary().weights.tobytes()

    def dump(self) -> Stored:
        baseline = self.baseline
        window = _window_arrays(baseline.window) | {"terms": baseline.window.terms[term_places(baseline.window)]}
        return Stored(
            window,
            baseline.calibration,
            baseline.drift,
            baseline.warm,
            baseline.settling,
            baseline.accepted,
            self.held,
            self.deferred,
        )

    def load(self, stored: Stored) -> None:
        """State that was stored under another window size or metric keeps its articles."""
        policy, baseline, window = self.setup.policy, self.baseline, new_window(len(stored.window["norms"]))
        for name, array in _window_arrays(window).items():
            require_same_shapes(array, stored.window[name])
            array[...] = stored.window[name]
        window.terms[term_places(window)] = stored.window["terms"]
        require_same_shapes(baseline.calibration, stored.calibration)
        require_same_shapes(baseline.drift, stored.drift)
        baseline.window = resized(window, policy.window) if len(window.norms) > policy.window else window
        baseline.calibration, baseline.drift, baseline.accepted = stored.calibration, stored.drift, stored.accepted
        baseline.warm, baseline.settling = stored.warm, stored.settling
        baseline._make_room()
        self.held, self.deferred = stored.held, stored.deferred
        if METRICS[metric_of(baseline.calibration)] != policy.metric:
            self.baseline = baseline.rebuilt(_samples(baseline.window))

    def migrate(self, version: int, stored: dict[str, Any]) -> None:
        state, window = self.dump(), _window_arrays(new_window(stored["window"]["slots"]))
        fill(list(window.values()), stored["window"]["arrays"])
        fill([*state.calibration, state.drift], stored["arrays"][:6])
        state.window = window | {"terms": np.frombuffer(stored["window"]["terms"], np.uint16)}
        state.warm, state.settling = stored["warm"], stored["settling"]
        state.accepted, state.held = convert(stored["accepted"], Accepted | None), convert(stored["held"], Held)
        state.deferred = convert(stored["deferred"], list[Sample] | None)
        self.load(state)


def _window_arrays(window: Window) -> dict[str, NDArray[Any]]:
    names = ("moments", "styles", "norms", "sizes", "bodies", "reprieves")
    return {"state": window.state[:STALE]} | {name: getattr(window, name) for name in names}


def _samples(window: Window) -> Iterable[Sample]:
    for slot in oldest_first(window):
        profile = window.styles[:, slot].tobytes() + window.terms[slot, : window.sizes[slot]].tobytes()
        yield Sample("", profile, int(window.bodies[slot]))
