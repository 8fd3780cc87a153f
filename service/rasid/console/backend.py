"""Where the console's records come from and its decisions go: a deployment on Kafka, or an engine over files."""

from pathlib import Path
from typing import Protocol

from rasid.console.decisions import Dismissal
from rasid.records import Article, Correction, Position, Receipt


class Backend(Protocol):
    """Its methods block, may be called from any thread, and raise `RasidError` with the cause of a failure."""

    database: Path
    is_archive: bool

    @property
    def trouble(self) -> str | None:
        """Why the database is not being kept up to date, if it is not."""

    @property
    def missing(self) -> list[str]:
        """The topics that cannot be read."""

    @property
    def reading(self) -> bool:
        """Whether the database has yet to catch up for the first time."""

    def correct(self, correction: Correction, user: str | None) -> Receipt | None:
        """Send a correction, and return when the database shows what it did. None if it is still queued."""

    def dismiss(self, dismissal: Dismissal, user: str | None) -> None:
        """Record a dismissal, and return when the database shows it."""

    def article(self, place: Position) -> Article | None:
        """An article as it came, if it is still to be had."""
