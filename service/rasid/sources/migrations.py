"""What Rasid 0.1.0 stored (format 1), in today's terms. Each check's `migrate` takes its own share of a source."""

from typing import Any

from msgspec import Struct, convert

from rasid.checks.context import OUTLIERS_KEY, SHIFT_KEY, Profile
from rasid.checks.measurement import Measurement, Parts
from rasid.checks.memory.identity import identity_without_text
from rasid.incidents.case import Fingerprints
from rasid.incidents.state import IncidentState
from rasid.policy import Policy
from rasid.records import Category, JunkCode, Position
from rasid.sources.source import Source


class Format1Measurement(Struct, array_like=True, tag="m", gc=False):
    """It has only the `opening` of the text, so the checks that 0.1.0 lacked pass over it."""

    id: str
    source: str
    url: str | None
    title: str | None
    published: Any
    input: Position | None
    timestamp: int | None
    junk: JunkCode | None
    label: str
    confidence: float
    model: str
    opening: str
    profile: bytes
    spellings: str
    id_hash: int
    text_hash: int
    body_hash: int

    def upgraded(self) -> Measurement:
        """The same in format 2."""
        hashes = Fingerprints(self.id_hash, self.text_hash, self.body_hash)
        context = Profile(self.profile, self.spellings)
        return Measurement(
            self.id,
            self.source,
            self.opening,
            self.title,
            self.url,
            self.published,
            self.input,
            self.timestamp,
            cut=True,
            fingerprints=hashes,
            category=Category(self.label, self.confidence),
            model=self.model,
            parts=Parts(junk=self.junk, duplicates=identity_without_text(hashes), silence=None, context=context),
        )


def source_from_format_1(stored: dict[str, Any], policy: Policy, shared: dict[str, Any]) -> Source:
    """Open incidents keep their ids."""
    source = Source(stored["name"], policy, shared)
    source.records, source.scored, source.turn = stored["records"], stored["scored"], stored["turn"]
    source.flag_rate = stored["flag_rate"]
    for check in source.checks:
        check.migrate(0, stored)
    for state in filter(None, (stored["broken"], stored["changed"])):
        state["recovery"] = state["calm"]
    if stored["broken"]:
        broken = convert(stored["broken"], IncidentState)
        broken.key, broken.last_bad = broken.cause or broken.commonest_cause, source.records - broken.calm
        source.incidents.tracked.faults.append(broken)
    if stored["changed"]:
        changed = convert(stored["changed"], IncidentState)
        changed.key = SHIFT_KEY if changed.cause == "shift" else OUTLIERS_KEY
        source.incidents.tracked.changes[changed.key] = changed
    return source
