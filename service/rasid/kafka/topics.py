"""The topics' names, and what each must be like for nothing to be lost."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from rasid.errors import RasidError
from rasid.intake.limits import MAX_RECORD_BYTES
from rasid.kafka.settings import WorkerSettings

DEFAULT_PARTITIONS = 8
# Every topic that Rasid writes to must take a batch of this size. Kafka's default limit is a little more.
BATCH_BYTES = 1_000_000
# What a dead letter's headers can add to the original record.
DEAD_LETTER_HEADER_BYTES = 16 * 2**10

Config = Mapping[str, str]
_COMPACT = {"cleanup.policy": "compact"}
# Recovery reads all that is not compacted yet, and Kafka never compacts the newest segment.
_SMALL_SEGMENTS = _COMPACT | {"segment.bytes": str(64 * 2**20)}
_OFTEN_COMPACTED = _SMALL_SEGMENTS | {"min.cleanable.dirty.ratio": "0.3", "delete.retention.ms": str(3_600_000)}
# The configs that a topic is created with, the best first: managed services refuse some settings.
COMPACTED_CONFIGS: Sequence[Config] = (_OFTEN_COMPACTED, _SMALL_SEGMENTS, _COMPACT)
DECISIONS_CONFIGS: Sequence[Config] = ({"retention.ms": "-1"}, {})


class Topic(NamedTuple):
    """A topic as the broker describes it. `cleanup` is None if the broker will not tell its config."""

    partitions: int
    cleanup: str | None = None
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
        clean = settings.prefix + "clean" if settings.clean else None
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


def dead_letter_configs(input_limits: Collection[int]) -> Sequence[Config]:
    """Room for any record that Rasid reads, since a compressed one can be larger than its topic's limit; or less."""
    largest = max(input_limits, default=0)
    sizes = [max(largest, MAX_RECORD_BYTES) + DEAD_LETTER_HEADER_BYTES, largest + DEAD_LETTER_HEADER_BYTES, largest]
    return [*({"max.message.bytes": str(size)} for size in dict.fromkeys(sizes) if size > 2**20), {}]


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
    if changelog.cleanup not in (None, "compact"):
        raise RasidError(
            f"{names.changelog} has cleanup.policy={changelog.cleanup}, so retention would delete stored state; "
            "set cleanup.policy=compact"
        )
    for name, topic in topics.items():
        if name not in (names.changelog, names.sources) and "compact" in (topic.cleanup or ""):
            raise RasidError(
                f"{name} has cleanup.policy={topic.cleanup}, so Kafka would keep only the latest record "
                "of each key; set cleanup.policy=delete"
            )
        if topic.max_bytes < BATCH_BYTES:
            raise RasidError(f"{name} has max.message.bytes={topic.max_bytes}; set it to at least {BATCH_BYTES}")
