"""Which methods of which checks a record goes through, and in what order."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from msgspec import UNSET

from rasid.checks.catalogue import CHECKS, SCREENING
from rasid.checks.check import Check

Steps = tuple[tuple[int, Callable[..., Any]], ...]  # the places of some checks, each with one of its methods


class Plan(NamedTuple):
    """The methods to call for a record. Those that a check leaves as they are in `Check` do nothing, and are left out.

    Checks learn backwards, so that an article cites a change of its source sooner than new boilerplate.
    """

    screen: Steps
    examine: Steps
    learn_screened: Steps
    learn_examined: Steps

    @classmethod
    def of(cls, places: Sequence[int]) -> Plan:
        """The plan for the checks at these places."""

        def steps(name: str, chosen: Iterable[int]) -> Steps:
            methods = ((at, getattr(CHECKS[at], name)) for at in chosen)
            return tuple((at, method) for at, method in methods if method is not getattr(Check, name))

        first = [at for at in places if at < SCREENING]
        rest = places[len(first) :]
        return cls(
            steps("score", first), steps("score", rest), steps("learn", first[::-1]), steps("learn", places[::-1])
        )


WHOLE_PLAN = Plan.of(range(len(CHECKS)))


def plan_for(parts: Sequence[Any]) -> Plan:
    """The plan for a record that lacks some parts."""
    return Plan.of([at for at, part in enumerate(parts) if part is not UNSET])
