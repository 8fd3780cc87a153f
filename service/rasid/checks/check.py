"""What a check is. Each module of this package that defines a subclass of `Check` adds that check to Rasid."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from rasid.arabic.scan import Scan
from rasid.checks.sentences import Sentences, sentences
from rasid.errors import RasidError
from rasid.incidents.case import Case
from rasid.incidents.tracker import Incidents
from rasid.policy import Policy
from rasid.records import Anomaly, Article, Cause, Example, Reason, SourceHealth

Spans = tuple[tuple[int, int], ...]


@dataclass
class Batch:
    """Articles to measure, their scan, and their fingerprints: a row for each field of `Fingerprints`."""

    articles: Sequence[Article]
    scanned: Scan
    fingerprints: NDArray[np.int64]

    @cached_property
    def sentences(self) -> Sentences:
        """The lines and sentences of each text."""
        return sentences(self.scanned)


@dataclass(slots=True)
class Setup:
    """What a check has from its source. `rate` is the source's false-alarm budget, for all checks together.

    `shared` belongs to the judge. A check may keep scratch space there, under its name, for all sources to use.
    """

    policy: Policy
    rate: float
    incidents: Incidents
    shared: dict[str, Any]


class Finding(Struct, gc=False):
    """What a check says about an article. A check may subclass it, to pass more from `score` to `learn`.

    Junk and damage `reasons` open incidents by themselves. `provisional` ones flag only while their incident is open.
    Each has a `weight` as evidence, of which an incident needs six. `boilerplate` is the stretches of the text to
    leave out. `edited` marks a new version of a known article, and `retracts` is the fingerprint of a body to unlearn.
    """

    reasons: Sequence[Reason] = ()
    provisional: bool = False
    anomaly: Anomaly | None = None
    duplicate_of: str | None = None
    boilerplate: Spans = ()
    retracts: int = 0
    edited: bool = False
    weight: float = 1.0


class Check[Part, State]:
    """One check of one source. `Part` is what it measures in an article, and `State` is what it remembers.

    Both types are stored in Kafka. A part may be anything that msgspec encodes. A state is a msgspec struct, which
    may also hold NumPy arrays, or None. No result may depend on the clock or on how articles are batched.
    """

    name: ClassVar[str]
    # Raise it when the meaning of the part or of the state changes, and write `migrate`.
    version: ClassVar[int] = 1
    # Each cause that the check gives, with the words that complete "6 of 7 recent articles ...".
    causes: ClassVar[dict[Cause, str]] = {}
    # Checks run in rising order, and their reasons stand in that order.
    order: ClassVar[int] = 50
    # A screening check sees every record as it came. The others see only usable articles that are no duplicates,
    # and without the source's boilerplate.
    screens: ClassVar[bool] = False

    __slots__ = ("setup", "state")  # Among many sources, a dict apart from its object is one more wait for memory.
    state: State

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.state = self.new_state()

    @staticmethod
    def measure(batch: Batch) -> Sequence[Part]:
        """One part for each article, from the article alone. Any worker may do this."""
        return [None] * len(batch.articles)  # type: ignore[list-item]

    def new_state(self) -> State:
        """The state of a source that has sent nothing."""
        return None  # type: ignore[return-value]

    def score(self, article: Article, part: Part) -> Finding | None:
        """What is wrong with the article, if anything. This changes no state."""
        return None

    def learn(self, case: Case, part: Part, finding: Any) -> None:
        """Update the state, once all checks have scored the article. `finding` is what `score` returned."""

    def forget(self, body: int) -> None:
        """Unlearn the articles whose body has this fingerprint."""

    def accept(self, article: str | None) -> list[Example]:
        """An operator calls one held article normal or, with None, all of them. Returns those that are learned."""
        return []

    def accept_incident(self, key: str) -> list[Example]:
        """The same for the cases of one incident that the check tracks. Its keys start with the check's name."""
        return self.accept(None)

    def resume(self) -> None:
        """An undo has changed the incidents under the check's keys. Follow those that are there now."""

    def report(self, health: SourceHealth) -> None:
        """Fill in the check's own fields of a source's health."""

    @staticmethod
    def tables() -> Sequence[bytes]:
        """The bundled data that gives the state its meaning. State that was stored with other data is refused."""
        return ()

    def dump(self) -> State:
        """The state to store."""
        return self.state

    def load(self, stored: State) -> None:
        """Go on from a stored state of this version. Override it if an array grows."""
        require_same_shapes(self.state, stored)
        self.state = stored

    def migrate(self, version: int, stored: dict[str, Any]) -> None:
        """Go on from the state of an earlier version. Version 0 is a whole source as format 1 stored it."""
        if version:
            raise RasidError(f"no migration from version {version}")


def require_same_shapes(expected: Any, found: Any) -> None:
    """Refuse a struct or tuple in which an array has another shape or type than the expected one has."""
    if isinstance(expected, np.ndarray):
        if (expected.shape, expected.dtype) != (found.shape, found.dtype):
            raise RasidError(f"an array is {found.dtype}{found.shape}, and should be {expected.dtype}{expected.shape}")
    elif isinstance(expected, Struct | tuple) and type(found) is type(expected):
        for name in getattr(expected, "__struct_fields__", getattr(expected, "_fields", ())):
            require_same_shapes(getattr(expected, name), getattr(found, name))
