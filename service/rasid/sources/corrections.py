"""An operator's decisions about a source: accept, reset and undo."""

import zlib

from rasid.checks.catalogue import SCREENING
from rasid.incidents.state import IncidentState
from rasid.records import Correction, Decision, Example, Receipt
from rasid.sources import storage
from rasid.sources.source import Snapshot, Source

_EXAMPLES = 10  # in a receipt
_SOON = 50  # articles; a shift that starts within so many after an accepted incident is taken to follow from it


def before_adoption(source: Source, change: IncidentState) -> None:
    """Keep what `undo` needs to take back the adoption of this change.

    If an accept let the change in, that accept stays the decision to undo, and the adoption goes with it.
    """
    if source.snapshot and source.snapshot.decision == "accept" and source.snapshot.closed:
        earlier = _restored(zlib.decompress(source.snapshot.state), source)
        was_open = any(state.id == change.id for state in earlier.incidents.opened())
        if not was_open and source.scored - change.articles <= earlier.scored + _SOON:
            return
    source.snapshot = _snapshot(source, "adoption", [change.id])


def apply(source: Source, correction: Correction) -> tuple[Source, Receipt]:
    """The source after the correction, with the incident events in it. In a dry run that is a copy, to throw away."""
    if correction.dry_run:
        source = _restored(storage.dump(source), source)
    receipt = Receipt(correction, True, source.records, 0)
    if correction.action == "accept":
        learned = _accept(source, correction)
        receipt.released, receipt.examples = len(learned), learned[-_EXAMPLES:]
    elif correction.action == "reset":
        source = _reset(source)
    elif source.snapshot:
        receipt.undone = source.snapshot.decision
        source = _undo(source, source.snapshot)
    receipt.closed = [event.id for event in source.incidents.events if event.event == "closed"]
    return source, receipt


def _accept(source: Source, correction: Correction) -> list[Example]:
    """An accept that finds nothing to do leaves the earlier decision as the one to undo."""
    before, incidents = _snapshot(source, "accept"), source.incidents
    everything = correction.id is None and correction.incident is None
    chosen = [state for state in incidents.opened() if everything or state.id == correction.incident]
    learned: list[Example] = []
    for check in source.checks:
        if correction.incident is None:
            learned += check.accept(correction.id)
        elif chosen and chosen[0].key.split()[0] == check.name:
            learned += check.accept_incident(chosen[0].key)
    for state in incidents.opened():
        if state in chosen:
            incidents.accept(state, source.records)
    if learned or chosen:
        before.closed = [state.id for state in chosen]
        source.snapshot = before
    return learned


def _reset(source: Source) -> Source:
    """A second reset in a row leaves the first as the one to undo."""
    fresh = Source(source.name, source.setup.policy, source.setup.shared)
    fresh.snapshot = _snapshot(source, "reset") if source.records else source.snapshot
    for state in source.incidents.opened():
        source.incidents.close(state, "reset")
    fresh.incidents.events = source.incidents.events
    fresh.incidents.tracked.resets = source.incidents.tracked.resets + 1
    return fresh


def _undo(source: Source, before: Snapshot) -> Source:
    """Go back to what was normal before the decision, and open again the incidents that it closed.

    The screening checks remember what came, not what is normal, so they go back only after a reset.
    """
    earlier = _restored(zlib.decompress(before.state), source)
    tracked, incidents = earlier.incidents.tracked, source.incidents
    reopened = [state for state in earlier.incidents.opened() if before.closed is None or state.id in before.closed]
    first = SCREENING
    if before.decision == "reset":
        first, source.scored, source.flag_rate = 0, earlier.scored, earlier.flag_rate
        source.records += earlier.records
    for check, as_before in zip(source.checks[first:], earlier.checks[first:], strict=True):
        check.__init__(source.setup)  # type: ignore[misc]
        check.load(as_before.dump())
    incidents.tracked.exemptions, source.snapshot = tracked.exemptions, None
    for state in reopened:
        state.adoptable &= before.decision != "adoption"
        incidents.reopen(state, state in tracked.faults, source.records)
    for key, state in tracked.changes.items():
        if state.cause is None:
            incidents.tracked.changes.setdefault(key, state)
    for check in source.checks:
        check.resume()
    return source


def _snapshot(source: Source, decision: Decision, closed: list[str] | None = None) -> Snapshot:
    return Snapshot(decision, zlib.compress(storage.dump(source, with_snapshot=False), 1), closed)


def _restored(state: bytes, like: Source) -> Source:
    return storage.load(state, like.setup.policy, like.setup.shared)
