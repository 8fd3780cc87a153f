"""A run of trouble in one source, from the first sign to its end. One that grows sure enough becomes an incident."""

from msgspec import UNSET, Struct, UnsetType
from xxhash import xxh3_64_hexdigest

from rasid.checks.measurement import Measurement
from rasid.records import Cause, Example, Incident, Position, Reason, Resolution

_EXAMPLES = 3
_MOST_EVIDENCE = 12.0
_SHORTEST_CALM, _LONGEST_CALM, _CALM_GAPS = 20, 100, 12


class Episode(Struct, gc=False):
    """`evidence` is a CUSUM: a bad record adds one, a doubtful one a half, and a good one takes a little off."""

    id: str
    input: Position | None
    articles: int = 0
    flagged: int = 0
    bad: int = 0
    calm: int = 0
    evidence: float = 0.0
    votes: dict[Cause, int] = {}
    examples: list[Example] = []
    cause: Cause | None = None
    reasons: list[Reason] = []

    @classmethod
    def starting_at(cls, measured: Measurement, record: int) -> "Episode":
        """An episode whose id follows from its first record, the `record`th of its source."""
        name = f"{record} {measured.id_hash} {measured.text_hash} {measured.source}"
        return cls(xxh3_64_hexdigest(name.encode(errors="surrogatepass")), measured.input)

    def count(self, weight: float, flagged: bool) -> None:
        """Take in the source's next record, whose weight as evidence is 1, 0.5 or negative."""
        bad = weight == 1
        self.articles += 1
        self.flagged += flagged
        self.bad += bad
        self.calm = 0 if bad else self.calm + 1
        self.evidence = min(max(self.evidence + weight, 0.0), _MOST_EVIDENCE)

    def cite(self, measured: Measurement, cause: Cause | None) -> None:
        """Until the incident opens, keep the latest examples and count what was wrong with them."""
        if self.cause is None:
            self.examples = [*self.examples, measured.example][-_EXAMPLES:]
            if cause:
                self.votes[cause] = self.votes.get(cause, 0) + 1

    @property
    def commonest_cause(self) -> Cause:
        """The first among equals."""
        return max(self.votes, key=self.votes.__getitem__, default="shift")

    @property
    def is_over(self) -> bool:
        """Whether the calm has lasted much longer than the gaps between this episode's bad records."""
        if self.cause is None:
            return self.evidence == 0
        usual_gap = (self.articles - self.calm) / max(self.bad, 1)
        return self.calm >= min(max(_CALM_GAPS * usual_gap, _SHORTEST_CALM), _LONGEST_CALM)

    def open(self, source: str, cause: Cause, reasons: list[Reason]) -> Incident:
        """Make this an incident."""
        self.cause, self.reasons = cause, reasons
        return self._event(source, cause, UNSET)

    def close(self, source: str, resolution: Resolution) -> list[Incident]:
        """The closing event, if this became an incident."""
        return [self._event(source, self.cause, resolution)] if self.cause else []

    def _event(self, source: str, cause: Cause, resolution: Resolution | UnsetType) -> Incident:
        return Incident(
            id=self.id,
            source=source,
            event="opened" if resolution is UNSET else "closed",
            cause=cause,
            articles=self.articles,
            flagged=self.flagged,
            reasons=self.reasons,
            examples=self.examples,
            input=self.input,
            resolution=resolution,
        )
