"""One source over time: what becomes of each of its records, and when it breaks, changes or recovers."""

from msgspec import UNSET

from rasid.arabic.features import FEATURES
from rasid.baseline.baseline import DOUBTFUL, OUTLIER, REPRIEVES, Assessment, Baseline, Sample
from rasid.baseline.drift import RECENT, SCORE, SHIFT
from rasid.baseline.held import Held
from rasid.baseline.reasons import explain, moved_features
from rasid.baseline.window import remove
from rasid.baseline.workspace import Workspace
from rasid.checks.duplicates import DUPLICATE, NEW, THIRD_BODY, new_memory, recall
from rasid.checks.measurement import Measurement
from rasid.checks.silence import Rhythm
from rasid.policy import Policy
from rasid.records import (
    Anomaly,
    Category,
    Incident,
    JunkCode,
    Reason,
    Resolution,
    SourceHealth,
    Status,
    Verdict,
)
from rasid.sources.incidents import Episode

ADOPT_AFTER = 256  # articles for which a shift must last
_ADOPT_ANYWAY = 320  # by now a shift that was ending has ended
_BROKEN_AT, _GUARDED_AT, _CHANGED_AT = 6.0, 2.5, 9.0  # evidence
_USABLE, _ORDINARY = -1 / 16, -1 / 8  # the weights of good records, which set the share of bad ones that is borne
_GUARD = 0.1  # while outliers keep coming, calibration stands still and articles under this p-value are not learned
_SUDDEN = 4.0  # a drift of the score at which the outliers are the whole source, not a minority in it
_STIRRING = SHIFT / 4
_RATE_SPAN = 1000


class Source:
    """Two episodes can run at once: `broken` follows unusable records, and `changed` follows readable ones.

    While the source has shifted, `deferred` takes every scored article and the window stands still.
    """

    def __init__(self, name: str, policy: Policy, space: Workspace) -> None:
        self.name, self.rate = name, policy.rate_for(name)
        self.baseline = Baseline(policy, space)
        self.memory = new_memory()
        self.rhythm = Rhythm()
        self.held = Held()
        self.deferred: list[Sample] | None = None
        self.broken: Episode | None = None
        self.changed: Episode | None = None
        self.records = self.scored = self.turn = 0
        self.flag_rate = 0.0

    def judge(self, measured: Measurement, incidents: list[Incident]) -> Verdict:
        """The verdict on the source's next record. Incidents that it opens or closes are added to `incidents`."""
        self.records += 1
        seen = (
            recall(self.memory, measured.id_hash, measured.text_hash, measured.body_hash) if not measured.junk else NEW
        )
        junk = measured.junk or (None if seen <= DUPLICATE else "repeated_body")
        if junk or self.broken:
            self._follow_junk(measured, junk, seen, incidents)
        if seen == DUPLICATE:
            return _verdict(measured, "duplicate", None, [])
        if measured.timestamp is not None:
            self.rhythm.note(measured.timestamp)
        if junk:
            return _verdict(measured, "unusable", None, [Reason(junk)])
        if self.baseline.warm:
            return self._score(measured, incidents)
        self.baseline.assess(measured.profile, measured.body_hash, 0.0, True)
        return _verdict(measured, "warming", None, [])

    def accept(self, article: str | None) -> list[Incident]:
        """Learn one held article as normal, or with None all that is held aside, which ends a change."""
        deferred = self.deferred if article is None and self.deferred else []
        if len(deferred) >= ADOPT_AFTER // 2:
            return self._adopt("accepted")
        chosen = self.held.take(lambda sample: article in (None, sample.id))
        self.baseline.vouch_for(chosen)
        for sample in dict.fromkeys(chosen + deferred):
            self.baseline.learn(sample, 0)
        if article is not None:
            return []
        if self.changed and self.changed.cause:
            self.baseline.settle()
        return self._end_change("accepted")

    def close(self, resolution: Resolution) -> list[Incident]:
        """End whatever incidents are open, as the source is about to be forgotten."""
        episodes = (episode for episode in (self.broken, self.changed) if episode)
        return [event for episode in episodes for event in episode.close(self.name, resolution)]

    def health(self) -> SourceHealth:
        """The source's present condition."""
        recent, last = self.baseline.drift[RECENT].tolist(), self.rhythm.last
        return SourceHealth(
            records=self.records,
            window=self.baseline.size,
            warm=self.baseline.warm,
            false_alarm_rate=self.rate,
            flag_rate=self.flag_rate,
            score=recent[SCORE],
            held=len({sample.id for sample in (*self.held.samples, *(self.deferred or ()))}),
            incident=(self.broken and self.broken.cause) or (self.changed and self.changed.cause) or None,
            drift={feature.name: z for feature, z in zip(FEATURES, recent, strict=False)},
            last_article=None if last is None else last / 1000,
            usual_pause=self.rhythm.usual_pause,
        )

    def _score(self, measured: Measurement, incidents: list[Incident]) -> Verdict:
        baseline, changed = self.baseline, self.changed
        guarded = changed is not None and (changed.evidence >= _GUARDED_AT or self.deferred is not None)
        guard = 1.0 if self.deferred is not None else _GUARD if guarded else 0.0
        assessment = baseline.assess(measured.profile, measured.body_hash, max(self.rate, guard), not guarded)
        score, p_value, cityblock, cosine, chebyshev, rarity, style_drift, score_drift = assessment
        reasons = explain(measured, baseline.window, baseline.space.marks) if p_value <= self.rate else []
        if reasons:
            self.held.keep(Sample(measured.id, measured.profile, measured.body_hash), rarity)
            for sample in () if guarded else self.held.take_series(baseline):
                baseline.learn(sample, REPRIEVES)
        self.scored += 1
        self.flag_rate += (bool(reasons) - self.flag_rate) / min(self.scored, _RATE_SPAN)
        if changed or rarity <= DOUBTFUL or style_drift >= _STIRRING or score_drift >= _STIRRING:
            self._follow_change(measured, assessment, reasons, incidents)
        return _verdict(measured, "scored", Anomaly(score, p_value, cityblock, cosine, chebyshev), reasons)

    def _follow_junk(self, measured: Measurement, junk: JunkCode | None, seen: int, incidents: list[Incident]) -> None:
        if seen == THIRD_BODY:
            self._unlearn(measured.body_hash)
        episode = self.broken = self.broken or Episode.starting_at(measured, self.records)
        episode.count(1.0 if junk else _USABLE, bool(junk))
        if junk:
            episode.cite(measured, junk)
        if episode.cause is None and episode.evidence >= _BROKEN_AT:
            incidents.append(episode.open(self.name, episode.commonest_cause, []))
        elif episode.is_over:
            incidents += episode.close(self.name, "recovered")
            self.broken = None

    def _follow_change(
        self, measured: Measurement, assessment: Assessment, reasons: list[Reason], incidents: list[Incident]
    ) -> None:
        *_, rarity, style_drift, score_drift = assessment
        drift = max(style_drift, score_drift)
        episode = self.changed = self.changed or Episode.starting_at(measured, self.records)
        episode.count(1.0 if rarity <= OUTLIER else 0.5 if rarity <= DOUBTFUL else _ORDINARY, bool(reasons))
        if reasons or drift >= _STIRRING or not episode.examples:
            episode.cite(measured, reasons[0].code if reasons else None)
        if episode.cause is None and (drift >= SHIFT or episode.evidence >= _CHANGED_AT):
            shifted = style_drift >= SHIFT / 2 or score_drift >= _SUDDEN
            moved = moved_features(self.baseline.window, self.baseline.drift, shifted and style_drift >= _SUDDEN)
            incidents.append(episode.open(self.name, "shift" if shifted else episode.commonest_cause, moved))
        if drift < _STIRRING:
            self.deferred = None
            if episode.is_over:
                incidents += self._end_change("recovered")
        elif self.deferred is not None:
            self.deferred.append(Sample(measured.id, measured.profile, measured.body_hash))
            if len(self.deferred) >= (ADOPT_AFTER if drift >= 0.9 * SHIFT else _ADOPT_ANYWAY):
                incidents += self._adopt("adopted")
        elif episode.cause and drift >= SHIFT / 2:
            self.deferred = []

    def _adopt(self, resolution: Resolution) -> list[Incident]:
        """Start the baseline afresh from the articles since the shift."""
        self.baseline = self.baseline.rebuilt(self.deferred or ())
        self.held = Held()
        return self._end_change(resolution)

    def _end_change(self, resolution: Resolution) -> list[Incident]:
        episode, self.changed, self.deferred = self.changed, None, None
        return episode.close(self.name, resolution) if episode else []

    def _unlearn(self, body: int) -> None:
        remove(self.baseline.window, body)
        self.held.take(lambda sample: sample.body == body)
        if self.deferred:
            self.deferred = [sample for sample in self.deferred if sample.body != body]


def _verdict(measured: Measurement, status: Status, anomaly: Anomaly | None, reasons: list[Reason]) -> Verdict:
    return Verdict(
        id=measured.id,
        source=measured.source,
        url=measured.url,
        title=measured.title,
        published=measured.published,
        status=status,
        flagged=bool(reasons),
        anomaly=anomaly,
        category=None if status == "unusable" else Category(measured.label, measured.confidence),
        reasons=reasons,
        excerpt=measured.excerpt if reasons else UNSET,
        model=measured.model,
        input=measured.input,
    )
