"""The topics' names, and what each must be like for nothing to be lost."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from rasid.errors import RasidError
from rasid.kafka.settings import WorkerSettings

DEFAULT_PARTITIONS = 8
# Every topic that Rasid writes to must take a batch of this size. Kafka's default limit is a little more.
BATCH_BYTES = 1_000_000
CHANGELOG_CONFIG = {
    "cleanup.policy": "compact",
    # Recovery reads all that is not compacted yet, and Kafka never compacts the newest segment.
    "segment.bytes": str(64 * 2**20),
    "min.cleanable.dirty.ratio": "0.3",
    "delete.retention.ms": str(3_600_000),
}


class Topic(NamedTuple):
    """A topic as the broker describes it."""

    partitions: int
    cleanup: str = "delete"
    max_bytes: int = BATCH_BYTES


@dataclass(frozen=True)
class Names:
    """The topics of one deployment. `clean` is None unless the setting of that name is on."""

    inputs: tuple[str, ...]
    measurements: str
    changelog: str
    verdicts: str
    flagged: str
    incidents: str
    dead_letters: str
    decisions: str
    sources: str
    clean: str | None

    @classmethod
    def of(cls, settings: WorkerSettings) -> Self:
        own = ("measurements", "changelog", "verdicts", "flagged", "incidents", "dead-letters", "decisions", "sources")
        topics: dict[str, Any] = {name.replace("-", "_"): settings.prefix + name for name in own}
        clean = settings.prefix + "clean" if getattr(settings, "clean", False) else None
        names = cls(tuple(each.topic for each in settings.inputs), clean=clean, **topics)
        if clash := set(names.inputs) & {*names.written, *names.optional}:
            raise RasidError(f"{min(clash)} cannot be an input, since Rasid writes to it")
        return names

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.verdicts, self.flagged, self.incidents, self.dead_letters

    @property
    def written(self) -> tuple[str, ...]:
        """The topics that a worker cannot do without."""
        return self.measurements, self.changelog, *self.outputs, *filter(None, [self.clean])

    @property
    def optional(self) -> tuple[str, ...]:
        """The console's topics. A worker that may not write to them runs without them."""
        return self.decisions, self.sources


def check(names: Names, topics: Mapping[str, Topic], partitions: int | None) -> None:
    """Refuse topics on which state or records would be lost. `partitions` is the setting of that name."""
    measurements, changelog = topics[names.measurements], topics[names.changelog]
    if measurements.partitions != changelog.partitions:
        raise RasidError(
            f"{names.measurements} has {measurements.partitions} partitions and {names.changelog} has "
            f"{changelog.partitions}; they must have the same number"
        )
    if partitions not in (None, measurements.partitions):
        raise RasidError(
            f"the setting partitions is {partitions}, but {names.measurements} has {measurements.partitions}; "
            "the number cannot change, so for another one use a new prefix and group"
        )
    if changelog.cleanup != "compact":
        raise RasidError(
            f"{names.changelog} has cleanup.policy={changelog.cleanup}, so retention would delete stored state; "
            "set cleanup.policy=compact"
        )
    for name in names.written:
        if name != names.changelog and "compact" in topics[name].cleanup:
            raise RasidError(
                f"{name} has cleanup.policy={topics[name].cleanup}, so Kafka would keep only the latest record "
                "of each key; set cleanup.policy=delete"
            )
        if topics[name].max_bytes < BATCH_BYTES:
            raise RasidError(f"{name} has max.message.bytes={topics[name].max_bytes}; set it to at least {BATCH_BYTES}")
