"""Flagged articles, kept aside in case they turn out to be normal."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct

from rasid.records import Example

HELD = 96  # more than the examples that `accept` keeps, and enough to start a new baseline from


class Sample(NamedTuple):
    """What is kept of an article in order to learn it later. `key` is that of the incident it may be a case of."""

    id: str
    profile: bytes
    body: int
    example: Example | None = None
    key: str = ""


class Held(Struct, gc=False):
    """The latest flagged articles, oldest first."""

    samples: list[Sample] = []

    def keep(self, sample: Sample) -> None:
        """Hold an article, in place of the oldest."""
        self.samples = [*self.samples[len(self.samples) >= HELD :], sample]

    def take(self, wanted: Callable[[Sample], bool]) -> list[Sample]:
        """Stop holding some articles, and return them."""
        taken = [sample for sample in self.samples if wanted(sample)]
        self.samples = [sample for sample in self.samples if not wanted(sample)]
        return taken
