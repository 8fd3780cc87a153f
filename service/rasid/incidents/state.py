"""One fault of one source, from its first sign to its end. With enough evidence it opens as an incident."""

from msgspec import Struct, field

from rasid.incidents.case import Case
from rasid.incidents.scope import PathCounts, prefixes_of
from rasid.records import Cause, Example, Position, Reason

_EXAMPLES = 3
_MOST_EVIDENCE = 12.0  # so that evidence falls back soon after a long fault
# An incident ends after so many good articles in a row: twelve times the usual gap between its faulty ones,
# which chance gives about once in 100,000 gaps, but within these bounds.
_SHORTEST_CALM, _LONGEST_CALM, _CALM_GAPS = 20, 200, 12
# Good sources have some articles that are weak evidence, so one of those sets recovery back by only so many gaps.
_SETBACK_GAPS = 2


class IncidentState(Struct, gc=False):
    """`evidence` is a CUSUM: a `bad` article adds to it, and a good one takes a little off.

    `cause` is None until the incident opens. `calm` counts the good articles since the last bad one, which was the
    source's record number `last_bad`. `recovery` counts them towards the end of the incident.
    `adoptable` is false once an operator has undone the incident's adoption.
    """

    id: str
    input: Position | None
    key: str = ""
    articles: int = 0
    flagged: int = 0
    bad: int = 0
    calm: int = 0
    recovery: float = 0.0
    last_bad: int = 0
    evidence: float = 0.0
    votes: dict[Cause, int] = {}
    examples: list[Example] = []
    cause: Cause | None = None
    reasons: list[Reason] = []
    paths: PathCounts = field(default_factory=PathCounts)
    scope: str | None = None
    adoptable: bool = True

    def count(self, case: Case, weight: float, bad: bool, flagged: bool) -> None:
        """Take in the source's next article, with its weight as evidence."""
        if not bad:
            self.recovery += 1
        else:
            self.recovery = max(self.recovery - _SETBACK_GAPS * self._usual_gap, 0.0) if weight < 1 else 0.0
        self.articles += 1
        self.flagged += flagged
        self.bad += bad
        self.calm = 0 if bad else self.calm + 1
        self.last_bad = case.record if bad else self.last_bad
        self.evidence = min(max(self.evidence + weight, 0.0), _MOST_EVIDENCE)
        if self.cause is None:
            self.paths.add(prefixes_of(case.article.url), bad)

    def cite(self, case: Case, cause: Cause | None) -> None:
        """Until the incident opens, keep the latest examples and count what was wrong with them."""
        if self.cause is None:
            self.examples = [*self.examples, case.example][-_EXAMPLES:]
            if cause:
                self.votes[cause] = self.votes.get(cause, 0) + 1

    @property
    def commonest_cause(self) -> Cause:
        """The first among equals."""
        return max(self.votes, key=self.votes.__getitem__, default="shift")

    @property
    def bad_share(self) -> float:
        """The share of bad articles, up to the last of them."""
        return self.bad / max(self.articles - self.calm, 1)

    @property
    def is_over(self) -> bool:
        """Whether the evidence is gone or, once the incident is open, the calm has lasted long enough."""
        if self.cause is None:
            return self.evidence == 0
        return self.recovery >= min(max(_CALM_GAPS * self._usual_gap, _SHORTEST_CALM), _LONGEST_CALM)

    @property
    def _usual_gap(self) -> float:
        return (self.articles - self.calm) / max(self.bad, 1)
