"""The score above which one source's articles are flagged, learned from the source's own highest scores."""

import math
from typing import NamedTuple

from msgspec import Struct

from rasid.checks.check import Finding, Setup
from rasid.incidents.case import Case
from rasid.policy import WARM_UP
from rasid.records import Reason, ReasonCode

LOWEST = -1.0  # No score up to this is flagged, whatever the budget.
_SHARE = 0.25  # of the source's false-alarm budget, for each check
_FLOOR_RATE = 0.001  # the rate for which a check's floor is given
_ANCHOR, _FEWEST_ABOVE = 0.02, 3  # the share of scores, and their least number, from which the tail is extended
_MEMORY = 2000  # articles, at which the older scores begin to count half
_KEPT = int(_ANCHOR * _MEMORY)
# A source's first articles show its habits, so their flagged scores count too. Later ones do not: a fault that is
# too rare for an incident would raise the limit step by step, until it was no longer flagged.
_YOUNG = 300
# While most articles have the fault, a doubtful one probably has it too, and the limit is lowered by so much.
_WIDESPREAD, _SUSPICION = 0.4, 2.0


class Tail(NamedTuple):
    """How a check's scores of whole articles thin out: by a factor of e for each `slope`.

    The slope is that of general newspapers, whose columns and verse give the longest tails.
    No source's limit is under `floor` at the default budget, because a lower score is no clear sign of the fault.
    """

    code: ReasonCode
    slope: float
    floor: float


class Limit(Struct, gc=False):
    """`highest` has the highest of the `seen` scores, in rising order.

    With `k` scores above the anchor, the rate `r` is reached at `anchor + slope * log(k / seen / r)`. The standard
    error of that, `slope / sqrt(k)`, is added, so a young source is judged with caution.

    A score is `waiting` until `WARM_UP` more have come. If an incident opens first it is dropped, so the unflagged
    articles at the start of a fault do not raise the limit.
    """

    seen: int = 0
    highest: list[float] = []
    waiting: list[float] = []
    base: float | None = None  # the limit for a rate of 1; the rate may change between runs

    def judge(self, score: float, tail: Tail, setup: Setup, quote: str | None = None) -> Finding | None:
        """A finding if the score is over the limit. One that is nearly so counts only during a widespread fault."""
        if score <= LOWEST:
            return None
        limit = self._at(tail, setup)
        if score > limit:
            return Finding([Reason(tail.code, quote=quote)])
        if score > limit - _SUSPICION and _open_share(tail, setup) >= _WIDESPREAD:
            return Finding([Reason(tail.code, quote=quote)], provisional=True)
        return None

    def learn(self, score: float, tail: Tail, setup: Setup, case: Case, finding: Finding | None) -> None:
        """Count a score, unless it is damage or may be: nothing is learned while the check's incident is open."""
        if setup.incidents.tracked.faults and _open_share(tail, setup):
            self.waiting = []
        elif self.seen + len(self.waiting) < _YOUNG if finding else not case.damaged:
            self.waiting.append(score)
            if len(self.waiting) >= (2 * WARM_UP if self.seen else WARM_UP):
                self._count_oldest(tail)

    def _count_oldest(self, tail: Tail) -> None:
        self.highest = sorted(self.highest + self.waiting[:WARM_UP])[-_KEPT:]
        self.seen, self.waiting = self.seen + WARM_UP, self.waiting[WARM_UP:]
        above = max(int(_ANCHOR * self.seen), _FEWEST_ABOVE)
        self.base = self.highest[-above] + tail.slope * (math.log(above / self.seen) + 1 / math.sqrt(above))
        if self.seen >= _MEMORY:
            self.seen, self.highest = self.seen // 2, self.highest[::2]

    def _at(self, tail: Tail, setup: Setup) -> float:
        if self.base is None:
            return math.inf
        rate = _SHARE * setup.rate
        return max(self.base - tail.slope * math.log(rate), tail.floor - tail.slope * math.log(rate / _FLOOR_RATE))


def _open_share(tail: Tail, setup: Setup) -> float:
    """The share of articles that have the fault, if an incident about it is open; otherwise 0."""
    return max((each.bad_share for each in setup.incidents.tracked.faults if each.cause == tail.code), default=0.0)
