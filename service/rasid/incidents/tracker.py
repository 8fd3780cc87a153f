"""The incidents of one source. Several can be open at once, each under a key.

Junk and damage need no code in their checks: `follow` turns their reasons into incidents. A check with other
evidence, such as a drift, calls `start`, `open`, `close` and `adopt` itself, under a key of its own.
"""

from collections.abc import Callable, Mapping, Sequence

from msgspec import UNSET, Struct, UnsetType
from xxhash import xxh3_64_hexdigest

from rasid.incidents.case import Case
from rasid.incidents.scope import PathCounts, prefixes_of
from rasid.incidents.state import IncidentState
from rasid.incidents.summary import summarise
from rasid.records import Cause, Incident, Reason, Resolution

_OPEN_AT = 6.0  # evidence: six faulty articles close together
_OPEN_ANYWAY = 11.0  # until then, an incident waits while its scope is likely but not sure
_LIKELY = 2.0  # from this evidence on, an article with a provisional reason is not learned
_GOOD = -1 / 16  # the weight of a good article, so a fault in under 1 article of 17 opens no incident
_LAPSE = 2000  # records after which a fault that has not come again is over, even if its part of the site is silent
_WIDESPREAD = 0.4  # the share of damaged articles at which the others are probably damaged too


class Exemption(Struct, gc=False):
    """A fault that an operator accepted as normal for a part of the site, at the `share` of articles it had then."""

    key: str
    scope: str | None
    share: float
    last_seen: int


class Tracked(Struct, gc=False):
    """What is stored: the faults that `follow` tracks, those that checks track themselves, and the exemptions.

    The number of `resets` goes into ids, so articles that are sent again after a reset give a new incident.
    """

    faults: list[IncidentState] = []
    changes: dict[str, IncidentState] = {}
    exemptions: list[Exemption] = []
    resets: int = 0


Fault = tuple[Reason, bool, float]  # a reason, whether it is provisional, and its weight as evidence


def key_of(reason: Reason) -> str:
    """A missing title and a missing date are two faults."""
    return f"{reason.code} {reason.field}" if reason.field else reason.code


def _scope_may_show(state: IncidentState) -> bool:
    if state.evidence >= _OPEN_ANYWAY or state.paths.scope(state.articles, state.bad):
        return False
    return state.paths.scope(state.articles, state.bad, sure=False) is not None


class Incidents:
    """Events gather in `events` until the source takes them. `phrases` says in words what each cause means."""

    __slots__ = ("_phrases", "before_adoption", "events", "source", "tracked")

    def __init__(self, source: str, phrases: Mapping[Cause, str]) -> None:
        self.source, self.tracked = source, Tracked()
        self.events: list[Incident] = []
        self.before_adoption: Callable[[IncidentState], None] = lambda change: None
        self._phrases = phrases

    def opened(self) -> list[IncidentState]:
        """The open incidents, junk and damage first."""
        return [state for state in (*self.tracked.faults, *self.tracked.changes.values()) if state.cause]

    def get(self, key: str) -> IncidentState | None:
        """What a check tracks under this key, open or not yet."""
        return self.tracked.changes.get(key)

    def start(self, key: str, case: Case) -> IncidentState:
        """The same, or a new state that starts at this article."""
        if key not in self.tracked.changes:
            self.tracked.changes[key] = self._new(key, case)
        return self.tracked.changes[key]

    def open(self, state: IncidentState, cause: Cause, reasons: list[Reason]) -> None:
        """Make this an incident. With a scope, its counts are those of that part of the site."""
        state.cause, state.reasons = cause, reasons
        state.scope = state.paths.scope(state.articles, state.bad)
        if state.scope and any(each is state for each in self.tracked.faults):
            state.articles = state.paths.articles[state.scope]
            state.bad = state.flagged = state.paths.faulty[state.scope]
        state.paths = PathCounts()
        self._publish(state, UNSET)

    def close(self, state: IncidentState, resolution: Resolution) -> None:
        """Stop tracking. There is an event only if the incident had opened."""
        tracked = self.tracked
        tracked.faults = [each for each in tracked.faults if each is not state]
        tracked.changes = {key: each for key, each in tracked.changes.items() if each is not state}
        self._publish(state, resolution)

    def adopt(self, state: IncidentState) -> bool:
        """Close a change as adopted, unless an operator has undone that before. Call it before changing any state."""
        if state.adoptable:
            self.before_adoption(state)
            self.close(state, "adopted")
        return state.adoptable

    def accept(self, state: IncidentState, record: int) -> None:
        """Close an incident as accepted. A fault becomes normal for its part of the site."""
        if any(each is state for each in self.tracked.faults):
            live = (each for each in self.tracked.exemptions if record - each.last_seen <= _LAPSE)
            kept = [each for each in live if (each.key, each.scope) != (state.key, state.scope)]
            self.tracked.exemptions = [*kept, Exemption(state.key, state.scope, state.bad_share, record)]
        self.close(state, "accepted")

    def reopen(self, state: IncidentState, is_fault: bool, record: int) -> None:
        """Open a closed incident again, under a new id, in place of any other with its key and scope."""
        rivals = self.tracked.faults if is_fault else list(self.tracked.changes.values())
        for rival in rivals:
            if rival.key == state.key and (rival.scope == state.scope or not is_fault):
                self.close(rival, "reset")
        state.id, state.last_bad = xxh3_64_hexdigest(f"{state.id} {record}".encode()), record
        if is_fault:
            self.tracked.faults.append(state)
        else:
            self.tracked.changes[state.key] = state
        self._publish(state, UNSET)

    def follow(self, case: Case, faults: Sequence[Fault]) -> None:
        """Count an article's junk or damage reasons, and put in the case those that flag it.

        A provisional reason flags only while its incident is open. Accepted damage does not flag.
        """
        prefixes = prefixes_of(case.article.url)
        counted = []
        for reason, provisional, weight in faults:
            state = self._state_for(key_of(reason), prefixes, case)
            exemption = self._exemption(state.key, prefixes, case.record)
            if exemption:
                exemption.last_seen = case.record
            # What is accepted for a part of the site is no case of an incident in more of the site.
            is_case = not exemption or len(exemption.scope or "") <= len(state.scope or "")
            if is_case:
                self._count_fault(state, exemption, case, reason, weight)
            counted.append(state.id)
            in_incident = is_case and state.cause is not None
            if in_incident:
                case.incident = case.incident or state.id
            if in_incident or (not provisional and (not exemption or case.status == "unusable")):
                case.reasons.append(reason)
                case.damaged = True
            case.damaged |= state.evidence >= _LIKELY and not exemption
        for state in self.tracked.faults:
            if state.id not in counted:
                self._count_other(state, prefixes, case)

    def _state_for(self, key: str, prefixes: list[str], case: Case) -> IncidentState:
        """An incident with a scope takes only that part of the site, so it does not hide a fault in the rest."""
        matching = [each for each in self.tracked.faults if each.key == key and each.scope in (None, *prefixes)]
        if not matching:
            matching = [self._new(key, case)]
            self.tracked.faults += matching
        return max(matching, key=lambda state: len(state.scope or ""))

    def _exemption(self, key: str, prefixes: list[str], record: int) -> Exemption | None:
        """The one with the narrowest scope."""
        if not self.tracked.exemptions:
            return None
        live = (each for each in self.tracked.exemptions if record - each.last_seen <= _LAPSE)
        matching = (each for each in live if each.key == key and each.scope in (None, *prefixes))
        return max(matching, key=lambda each: len(each.scope or ""), default=None)

    def _count_fault(
        self, state: IncidentState, exemption: Exemption | None, case: Case, reason: Reason, weight: float
    ) -> None:
        """An accepted fault opens an incident again only if its share rises halfway from the accepted one to all."""
        if exemption:
            weight = 0.0 if exemption.scope else (1 - exemption.share) / 2
        if weight == 0 and state.cause is None:
            return
        state.count(case, weight, True, True)
        state.cite(case, reason.code)
        if state.cause is None and state.evidence >= _OPEN_AT and not _scope_may_show(state):
            self.open(state, reason.code, [reason] if reason != Reason(reason.code) else [])

    def _count_other(self, state: IncidentState, prefixes: list[str], case: Case) -> None:
        """An unusable article says nothing about whether another fault has stopped.

        A fault that is accepted at some share never stops, so its incident ends when it is back near that share.
        """
        as_accepted = False
        if case.status != "unusable" and state.scope in (None, *prefixes):
            exemption = self._exemption(state.key, [], case.record)
            state.count(case, -(1 + exemption.share) / 2 if exemption else _GOOD, False, False)
            as_accepted = exemption is not None and state.evidence == 0
            hides = state.cause in ("truncated", "foreign_passage")
            case.damaged |= hides and state.bad_share >= _WIDESPREAD
        if as_accepted or state.is_over or (state.scope and case.record - state.last_bad > _LAPSE):
            self.close(state, "recovered")

    def _new(self, key: str, case: Case) -> IncidentState:
        name = f"{case.record} {case.fingerprints.id} {case.fingerprints.text} {self.source} {key}"
        name += f" {self.tracked.resets}" if self.tracked.resets else ""
        return IncidentState(xxh3_64_hexdigest(name.encode(errors="surrogatepass")), case.article.input, key)

    def _publish(self, state: IncidentState, resolution: Resolution | UnsetType) -> None:
        if state.cause is None:
            return
        faulty, articles = state.bad * (state.cause != "shift"), max(state.articles - state.calm, state.bad)
        event = Incident(
            id=state.id,
            source=self.source,
            event="opened" if resolution is UNSET else "closed",
            cause=state.cause,
            summary=summarise(self._phrases[state.cause], faulty, articles, state.scope, state.reasons),
            scope=state.scope,
            articles=state.articles,
            flagged=state.flagged,
            reasons=state.reasons,
            examples=state.examples,
            input=state.input,
            resolution=resolution,
        )
        self.events.append(event)
