"""What the stateless half of the engine hands to the stateful half."""

from typing import Any

from msgspec import Struct

from rasid.records import Example, JunkCode, Position

EXCERPT = 200


class Measurement(Struct, array_like=True, tag="m", gc=False):
    """An article without its text. It is stored in Kafka, so its fields are part of the state format.

    `opening` is the start of the text as it came. `id_hash`, `text_hash` and `body_hash` are its fingerprints.
    """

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

    @property
    def excerpt(self) -> str:
        """The opening on one line."""
        return " ".join(self.opening.split())

    @property
    def example(self) -> Example:
        """The article as an incident shows it."""
        return Example(self.id, self.url, self.title, self.excerpt)
