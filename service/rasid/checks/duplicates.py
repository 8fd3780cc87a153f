"""Texts that come again: a later poll, a copy at another address, an edit, or one body under many ids."""

from typing import Any

import numpy as np
from xxhash import xxh3_128_hexdigest

from rasid.checks.check import Batch, Check, Finding, require_same_shapes
from rasid.checks.fingerprints import hashes_of
from rasid.checks.memory.identity import BODY, Identity, hashes_in, identities, identity_of
from rasid.checks.memory.seen import (
    COPY,
    EDIT,
    NEW,
    POLL,
    REMEMBERED,
    Seen,
    grown,
    look_up,
    name_of,
    new_seen,
    remember,
)
from rasid.incidents.case import Case
from rasid.prose.residue import find_residue
from rasid.records import Article, Reason

_FORMAT_1_FIRST, _FORMAT_1_BODIES = 6, 8  # where its arrays for this check start, and how many bodies it kept
# Flaws that can be mended while the content stays the same. A line of script may have been left aside as a counter.
_DATE, _URL, _MARKUP = 1, 2, 4
_FLAWS = {
    ("missing_field", "published"): _DATE,
    ("stuck_field", "published"): _DATE,
    ("missing_field", "url"): _URL,
    ("stuck_field", "url"): _URL,
    ("markup", None): _MARKUP,
}
_FLAW_BITS = _DATE | _URL | _MARKUP


class Match(Finding, kw_only=True, gc=False):
    """How a record matches the earlier one at `place`."""

    kind: int
    place: int


class Duplicates(Check[Identity, Seen]):
    """A record that was flagged for its date, URL or markup is no duplicate when it comes again mended."""

    name, order, screens = "duplicates", 20, True
    causes = {"repeated_body": "have the same body as other articles"}

    @staticmethod
    def measure(batch: Batch) -> list[Identity]:
        return identities(batch)

    def new_state(self) -> Seen:
        return new_seen()

    def score(self, article: Article, part: Identity) -> Match | None:
        seen = self.state
        kind, place = look_up(seen, part)
        # Junk that has only its text for an id may be another page each time.
        if kind == NEW or (kind == POLL and not seen.addresses[place] and _is_nameless(article)):
            return None
        flawed = int(seen.flawed[place]) if kind in (POLL, COPY) else 0
        if flawed and flawed != _flaws_hash(article, flawed & _FLAW_BITS):
            kind = EDIT
        if kind == EDIT:
            return Match(edited=True, retracts=int(seen.bodies[place]), kind=kind, place=place)
        if kind in (POLL, COPY):
            return Match(duplicate_of=name_of(seen, place) or article.id, kind=kind, place=place)
        body = int(hashes_in(part)[BODY])
        return Match([Reason("repeated_body", quote=article.excerpt)], retracts=body, kind=kind, place=place)

    def learn(self, case: Case, part: Identity, finding: Match | None) -> None:
        kind, place = (finding.kind, finding.place) if finding else (NEW, -1)
        flawed = _flawed(case) if case.reasons else 0
        # Other junk is known by its id alone, so that each new page of it is flagged as what it is.
        shared = case.status != "unusable" or any(reason.code == "repeated_body" for reason in case.reasons)
        name = (case.duplicate_of or case.article.id).encode("utf-8", "surrogatepass")
        while not remember(self.state, kind, place, part, shared, flawed, name):
            self.state = grown(self.state)

    def load(self, stored: Seen) -> None:
        require_same_shapes(new_seen(min(len(stored.ids), REMEMBERED)), stored)
        self.state = stored

    def migrate(self, version: int, stored: dict[str, Any]) -> None:
        """Format 1 knew an article by one hash of its id and exact text, and kept a few repeated bodies."""
        counts, *_ = arrays = [np.frombuffer(data, np.int64) for data in stored["arrays"][_FORMAT_1_FIRST:]]
        articles = np.roll(arrays[1], -int(counts[1:].sum())).tolist()
        bodies = [body for body in arrays[3][:_FORMAT_1_BODIES].tolist() if body]
        for name, body in [(each, 0) for each in articles] + [(n, body) for body in bodies for n in (2, 4)]:
            while not remember(self.state, NEW, -1, identity_of(name, body), True, 0, b""):
                self.state = grown(self.state)


def _flawed(case: Case) -> int:
    flaws = sum(_FLAWS.get((reason.code, reason.field), 0) for reason in case.reasons)
    return _flaws_hash(case.original, flaws) if flaws else 0


def _flaws_hash(article: Article, flaws: int) -> int:
    """The flaws, and above them a hash of just the parts that have them."""
    date, url = flaws & _DATE and article.published, flaws & _URL and article.url
    has_markup = flaws & _MARKUP and find_residue(article.text) is not None
    return int(hashes_of([f"{date} {url} {has_markup}"])[0]) & 0xFFFF & ~_FLAW_BITS | flaws


def _is_nameless(article: Article) -> bool:
    """Whether the reader made the id from the text, for lack of an id and a URL."""
    return not article.url and article.id == xxh3_128_hexdigest(article.text.encode(errors="surrogatepass"))
