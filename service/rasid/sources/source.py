"""One source: it takes each record through the checks, and gives the verdict."""

from collections.abc import Callable
from typing import Any, get_args

from msgspec import UNSET, Struct
from msgspec.structs import astuple

from rasid.checks.boilerplate import Boilerplate
from rasid.checks.catalogue import CHECKS, PHRASES, SCREENING
from rasid.checks.check import Finding, Setup, Spans
from rasid.checks.measurement import Measurement
from rasid.incidents.case import Case
from rasid.incidents.tracker import Fault, Incidents
from rasid.policy import Policy
from rasid.records import Decision, JunkCode, OpenIncident, Reason, SourceHealth, Verdict
from rasid.sources.plan import WHOLE_PLAN, plan_for

_JUNK = frozenset(get_args(JunkCode))
_RATE_SPAN = 1000  # articles over which the flag rate is averaged

# Gives an article's measurement without these stretches of its text.
Strip = Callable[[Measurement, Spans], Measurement]
_NO_FINDINGS: list[Finding | None] = [None] * len(CHECKS)


class Snapshot(Struct, gc=False):
    """A source's stored state before its latest decision, compressed, and the incidents that the decision closed."""

    decision: Decision
    state: bytes
    closed: list[str] | None = None


class Source:
    """`turn` orders the sources of a judge by their latest record.

    `framed` counts the latest records that were expected to have boilerplate. It changes only the speed.
    """

    __slots__ = (
        "__weakref__", "_boilerplate", "checks", "flag_rate", "framed", "incidents", "name", "records", "scored",
        "setup", "snapshot", "turn",
    )  # fmt: skip

    def __init__(self, name: str, policy: Policy, shared: dict[str, Any]) -> None:
        self.name = name
        self.incidents = Incidents(name, PHRASES)
        self.setup = Setup(policy, policy.rate_for(name), self.incidents, shared)
        self.checks = [check(self.setup) for check in CHECKS]
        self._boilerplate = next(check for check in self.checks if isinstance(check, Boilerplate))
        self.records = self.scored = self.turn = self.framed = 0
        self.flag_rate = 0.0
        self.snapshot: Snapshot | None = None

    def judge(self, measured: Measurement, strip: Strip) -> tuple[Verdict, Measurement]:
        """The verdict on the source's next record, and the record without boilerplate.

        A record may come with only the screening checks' parts, and `strip` then measures the others.
        """
        self.records += 1
        case, parts = Case(measured, measured, measured.fingerprints, self.records, []), astuple(measured.parts)
        checks, plan, findings = self.checks, WHOLE_PLAN, _NO_FINDINGS.copy()
        if measured.cut:  # A measurement of format 1 lacks some parts, and has no text to measure again.
            plan = plan_for(parts)
        screen, examine, learning, learn_examined = plan
        for at, score in screen:
            findings[at] = score(checks[at], measured, parts[at])
        junk, spans = self._screen(case, findings) if any(findings) else (None, ())
        if junk is None and case.duplicate_of is None:
            if spans or (parts[-1] is UNSET and not measured.cut):
                case.article = measured = strip(measured, spans)
                parts = parts[:SCREENING] + astuple(measured.parts)[SCREENING:]
            for at, score in examine:
                findings[at] = score(checks[at], measured, parts[at])
            self._conclude(case, findings)
            learning = learn_examined
        for at, learn in learning:
            learn(checks[at], case, parts[at], findings[at])
        verdict = Verdict(
            id=measured.id,
            source=measured.source,
            url=measured.url,
            title=measured.title,
            published=measured.published,
            status=case.status,
            flagged=bool(case.reasons),
            anomaly=case.anomaly,
            category=None if junk else measured.category,
            reasons=case.reasons,
            excerpt=measured.excerpt if case.reasons else UNSET,
            model=measured.model,
            input=measured.input,
            incident=case.incident,
            duplicate_of=case.duplicate_of,
        )
        return verdict, measured

    def boilerplate_in(self, measured: Measurement) -> Spans:
        """What `judge` would leave out of this record, if it came now."""
        if not self._boilerplate.state.quotes or measured.parts.boilerplate is UNSET:
            return ()
        finding = self._boilerplate.score(measured, measured.parts.boilerplate)
        spans = finding.boilerplate if finding else ()
        self.framed = self.framed + 1 if spans else 0
        return spans

    def health(self) -> SourceHealth:
        """The source's present condition."""
        health = SourceHealth(self.records, self.setup.rate, self.flag_rate)
        health.incidents = [OpenIncident(state.id, state.cause) for state in self.incidents.opened() if state.cause]
        health.incident = health.incidents[0].cause if health.incidents else None
        for check in self.checks:
            check.report(health)
        return health

    def _screen(self, case: Case, findings: list[Finding | None]) -> tuple[Reason | None, Spans]:
        """Settle a record that is a duplicate or unusable, in that order. Returns its junk and its boilerplate."""
        junk: Reason | None = None
        spans: Spans = ()
        retracting = []
        for finding in filter(None, findings):
            if junk is None and finding.reasons and finding.reasons[0].code in _JUNK:
                junk = finding.reasons[0]
            if finding.duplicate_of is not None:
                case.status, case.duplicate_of = "duplicate", finding.duplicate_of
            if finding.retracts:
                retracting.append(finding)
            case.edited |= finding.edited
            spans = spans or finding.boilerplate
        if case.duplicate_of is None:
            # An article that comes again as junk stays learned as it was.
            for finding in retracting:
                for check in self.checks if finding.reasons or not junk else ():
                    check.forget(finding.retracts)
            if junk:
                case.status = "unusable"
                self.incidents.follow(case, [(junk, False, 1.0)])
        return junk, spans

    def _conclude(self, case: Case, findings: list[Finding | None]) -> None:
        """Gather the reasons of a usable article. Those that come with a score are no damage, and stand last."""
        faults: list[Fault] = []
        scored = None
        for finding in filter(None, findings):
            if finding.anomaly:
                scored = finding
            else:
                for reason in finding.reasons:
                    faults.append((reason, finding.provisional, finding.weight))
        if faults or self.incidents.tracked.faults:
            self.incidents.follow(case, faults)
        if scored:
            case.status, case.anomaly = "scored", scored.anomaly
            # The style of a few words says nothing more about an article that is cut short.
            if scored.reasons and all(reason.code != "truncated" for reason in case.reasons):
                case.reasons += scored.reasons
            self.scored += 1
            self.flag_rate += (bool(case.reasons) - self.flag_rate) / min(self.scored, _RATE_SPAN)
