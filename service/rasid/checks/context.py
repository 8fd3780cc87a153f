"""The context score: how far an article's words and style are from its source's, and when the source has changed."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct, convert

from rasid.arabic.features import FEATURES
from rasid.baseline import storage
from rasid.baseline.baseline import AS_NORMAL, FULLY, NO_DRIFT, NO_EVIDENCE, Baseline, Use
from rasid.baseline.drift import RECENT, SHIFT, WARNING, recent_z, widen
from rasid.baseline.groups import Group
from rasid.baseline.held import Held, Sample
from rasid.baseline.profile import profiles
from rasid.baseline.reasons import explain, shared_features, shifted_features
from rasid.baseline.storage import Stored
from rasid.baseline.trend import Assessment
from rasid.baseline.vocabulary import vocabulary
from rasid.baseline.window import new_window
from rasid.baseline.workspace import new_workspace
from rasid.checks.check import Batch, Check, Finding, Setup, require_same_shapes
from rasid.incidents.case import Case
from rasid.incidents.state import IncidentState
from rasid.policy import SCORE_SHARE, SCORE_SHARE_WITH_TITLE
from rasid.records import Article, Category, Example, Reason, SourceHealth

SHIFT_KEY, OUTLIERS_KEY, TEMPLATES_KEY = "context", "context outliers", "context templates"

ADOPT_AFTER = 256  # articles for which a shift must last
_IN_FORCE = 0.75  # how sure a shift must be for an article to be a case of it, and for it to be adopted
_OPEN_AT, _GOOD = 6.0, -1 / 16  # as for junk: six cases close together, and more than one article in 17
# Damage of which some cases go unseen. They must not be taken for a shift of the source, and adopted.
_PARTLY_SEEN = ("truncated", "foreign_passage", "repeated_text")
_FIRST_EVIDENCE = 2.0  # the articles that showed a group to be foreign
_NO_CATEGORY = Category("", 0.0)


class Profile(Struct, array_like=True, gc=False):
    """A text's style and terms, and the spellings of its heaviest terms."""

    data: bytes
    spellings: str


class Scored(Finding, kw_only=True, gc=False):
    assessed: Assessment


class Context(Check[Profile, Stored]):
    """It has three incidents: templates, foreign articles among ordinary ones, and a shift. Only a shift is adopted."""

    __slots__ = ("baseline", "held")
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
        self.baseline = Baseline(setup.policy, setup.rate, setup.shared[self.name])
        self.held = Held()

    @staticmethod
    def measure(batch: Batch) -> list[Profile]:
        return list(map(Profile, *profiles(batch.scanned), strict=True))

    def score(self, article: Article, part: Profile) -> Scored:
        baseline = self.baseline
        # The judge gives checks a measurement, which is an article with its category.
        assessed = baseline.assess(part.data, getattr(article, "category", _NO_CATEGORY))
        if not baseline.warm:
            return Scored(assessed=assessed)
        flagged = assessed.anomaly.p_value <= self.setup.rate * (
            SCORE_SHARE_WITH_TITLE if article.title else SCORE_SHARE
        )
        reasons = explain(part.data, part.spellings, baseline.window, baseline.space) if flagged else ()
        return Scored(reasons, anomaly=assessed.anomaly, assessed=assessed)

    def learn(self, case: Case, part: Profile, finding: Scored) -> None:
        if case.damaged:
            return
        baseline, assessed, body = self.baseline, finding.assessed, case.fingerprints.body
        trend = baseline.trend
        after_ordinary = trend.after_ordinary or not trend.run_evidence
        use = self._use_of(case)
        released = baseline.learn(part.data, body, assessed, bool(finding.reasons), use)
        if finding.reasons:
            self.held.keep(Sample(case.article.id, part.data, body, case.example, self._key_of(assessed)))
        if released:
            self.held.take(lambda sample: sample.body in released)
        if use == NO_EVIDENCE:
            return
        if self.setup.incidents.tracked.changes or assessed.template or trend.drift >= WARNING or trend.guarded:
            self._follow_templates(case, finding)
            self._follow_outliers(case, finding, after_ordinary and use != AS_NORMAL)
            self._follow_shift(case, finding, use != NO_DRIFT)

    def forget(self, body: int) -> None:
        self.baseline.forget(body)
        self.held.take(lambda sample: sample.body == body)

    def accept(self, article: str | None) -> list[Example]:
        if article is None:
            return [each for key in (SHIFT_KEY, OUTLIERS_KEY, TEMPLATES_KEY, "") for each in self.accept_incident(key)]
        chosen = self.held.take(lambda sample: sample.id == article)
        self.baseline.accept(chosen)
        return _examples(chosen)

    def accept_incident(self, key: str) -> list[Example]:
        """An open shift is adopted at once. Other held articles become examples of their kind."""
        state, chosen = self.setup.incidents.get(key), self.held.take(lambda sample: sample.key == key)
        if key == SHIFT_KEY and state and state.cause:
            self.baseline.adopt(chosen, state.articles)
        else:
            self.baseline.accept(chosen)
        if key == OUTLIERS_KEY:
            self.baseline.trend.end_mixture()
        if state and (state.cause or key != SHIFT_KEY):
            self.setup.incidents.close(state, "accepted")
        return _examples(chosen)

    def report(self, health: SourceHealth) -> None:
        baseline = self.baseline
        health.window, health.warm, health.score = baseline.size, baseline.warm, baseline.trend.score
        health.held = len({sample.id for sample in self.held.samples})
        z = recent_z(baseline.drift) * baseline.warm
        health.drift = {feature.name: value for feature, value in zip(FEATURES, z.tolist(), strict=True)}

    def _use_of(self, case: Case) -> Use:
        """An article that is edited again and again is one piece of evidence, not many."""
        trend, faults = self.baseline.trend, self.setup.incidents.tracked.faults
        # Only pages count down. Records that 0.1.0 measured come first, and do not say whether they were pages.
        relearns = trend.relearning > 0 and case.article.extracted
        if relearns:
            trend.relearning -= 1
            if not trend.relearning:
                widen(self.baseline.drift, self.baseline.drift[RECENT])
        if case.edited:
            return NO_EVIDENCE
        if faults and any(fault.cause in _PARTLY_SEEN for fault in faults):
            return NO_DRIFT
        return AS_NORMAL if relearns else FULLY

    def _key_of(self, assessed: Assessment) -> str:
        if assessed.template:
            return TEMPLATES_KEY
        if assessed.in_mixture:
            return OUTLIERS_KEY
        return SHIFT_KEY if assessed.in_run or self.baseline.trend.shift >= _IN_FORCE else ""

    def _follow_templates(self, case: Case, finding: Scored) -> None:
        template, incidents = finding.assessed.template, self.setup.incidents
        state = incidents.start(TEMPLATES_KEY, case) if template else incidents.get(TEMPLATES_KEY)
        if state:
            self._count(state, case, finding, template, 1.0)

    def _follow_outliers(self, case: Case, finding: Scored, after_ordinary: bool) -> None:
        """A case that follows an unusual article is no evidence, because a section's articles do that too."""
        trend, incidents, assessed = self.baseline.trend, self.setup.incidents, finding.assessed
        state = incidents.get(OUTLIERS_KEY)
        if state is None and trend.mixture and trend.mixture.foreign:
            state = incidents.start(OUTLIERS_KEY, case)
            state.evidence = _FIRST_EVIDENCE
        if state:
            is_case = assessed.is_case or (bool(finding.reasons) and not assessed.template)
            if self._count(state, case, finding, is_case, float(after_ordinary)):
                trend.end_mixture()
            else:
                trend.mixture_open = state.cause is not None

    def _count(self, state: IncidentState, case: Case, finding: Scored, is_case: bool, weight: float) -> bool:
        """Count an article towards an incident of templates or outliers. Returns whether that has ended."""
        state.count(case, weight if is_case else _GOOD, is_case, bool(finding.reasons))
        if is_case:
            state.cite(case, finding.reasons[0].code if finding.reasons else "style")
            if state.cause is None and state.evidence >= _OPEN_AT:
                cases = [sample.profile for sample in self.held.samples if sample.key == state.key][-state.bad :]
                features, words = shared_features(cases, self.baseline.window), _words(finding)
                cause = state.commonest_cause
                self.setup.incidents.open(state, cause, features + words if cause == "style" else words + features)
            if state.cause:
                case.incident = case.incident or state.id
        elif state.is_over:
            self.setup.incidents.close(state, "recovered")
            return True
        return False

    def _follow_shift(self, case: Case, finding: Scored, may_advance: bool) -> None:
        baseline, incidents, sureness = self.baseline, self.setup.incidents, self.baseline.trend.shift
        moving = sureness >= WARNING / SHIFT
        state = incidents.start(SHIFT_KEY, case) if moving else incidents.get(SHIFT_KEY)
        if state is None:
            return
        state.count(case, 1.0 if moving else -state.evidence, moving, bool(finding.reasons))
        state.cite(case, None)
        if state.cause is None and sureness >= 1 and may_advance:
            incidents.open(state, "shift", shifted_features(baseline.drift) + _words(finding))
            baseline.open_shift()
        if state.cause and sureness >= _IN_FORCE:
            case.incident = case.incident or state.id
            if state.articles >= ADOPT_AFTER and may_advance and incidents.adopt(state):
                baseline.adopt(self.held.take(lambda sample: sample.key == SHIFT_KEY), state.articles)
        elif state.is_over:
            if state.cause:
                baseline.end_shift()
            incidents.close(state, "recovered")

    @staticmethod
    def tables() -> Sequence[bytes]:
        return " ".join(feature.name for feature in FEATURES).encode(), vocabulary().weights.tobytes()

    def dump(self) -> Stored:
        return storage.dump(self.baseline, self.held)

    def load(self, stored: Stored) -> None:
        for name, array in storage.stored_arrays(new_window(len(stored.window["roles"]))).items():
            require_same_shapes(array, stored.window[name])
        require_same_shapes(self.baseline.calibration, stored.calibration)
        require_same_shapes(self.baseline.drift, stored.drift)
        for group in filter(None, (stored.trend.mixture, stored.trend.run)):
            require_same_shapes(Group(0), group)
        storage.load(self.baseline, stored)
        self.held = stored.held

    def migrate(self, version: int, stored: dict[str, Any]) -> None:
        """Format 1 held the articles of a shift apart from the flagged ones."""
        storage.load_format_1(self.baseline, stored)
        shifted = [sample._replace(key=SHIFT_KEY) for sample in convert(stored["deferred"] or [], list[Sample])]
        flagged, ids = convert(stored["held"]["samples"], list[Sample]), {sample.id for sample in shifted}
        self.held = Held([sample for sample in flagged if sample.id not in ids] + shifted)


def _words(finding: Scored) -> list[Reason]:
    return [reason for reason in finding.reasons if reason.words]


def _examples(samples: Sequence[Sample]) -> list[Example]:
    return [sample.example or Example(sample.id, None, None, "") for sample in samples]
