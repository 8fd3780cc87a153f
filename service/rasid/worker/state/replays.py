"""Which input records one internal partition has applied, so that a replay is skipped. This outlives any source."""

from msgspec import Struct, field

from rasid.kafka.batches import NO_EPOCH
from rasid.worker.pipeline.wire import Forward


class AppliedOffsets(Struct, array_like=True):
    """The applied records of one input partition.

    A highest offset would not do: a forward can fail while later ones land, and an operator can skip a range and
    come back to it. So offsets are kept one by one, in `single`, until a forward says that their range is settled.
    `ranges` are half-open, sorted and apart. `newest` is the highest Kafka timestamp among the applied records.
    `highest` is the highest offset among them, and `epoch` is that record's leader epoch.
    """

    ranges: list[tuple[int, int]] = field(default_factory=list)
    single: set[int] = field(default_factory=set)
    newest: int = -1
    highest: int = -1
    epoch: int = NO_EPOCH

    def admit(self, offset: int, timestamp: int, since: int, settled: int, epoch: int = NO_EPOCH) -> bool:
        """Note a record as applied, and say whether it was new."""
        if since < settled and not self._covers(since, settled):
            self._settle(since, settled)
        if epoch > self.epoch > NO_EPOCH and offset <= self.highest:
            # In one log, epochs never fall as offsets rise. So the log was truncated, and its offsets used again.
            self._forget_from(offset)
        elif offset in self.single or self._covers(offset, offset + 1):
            if timestamp <= self.newest:
                return False
            # The same, where epochs do not show it: the record is newer than all that were applied.
            self._forget_from(offset)
        self.single.add(offset)
        self.newest = max(self.newest, timestamp)
        if offset > self.highest:
            self.highest, self.epoch = offset, epoch
        return True

    def _forget_from(self, offset: int) -> None:
        self.ranges = [(start, min(end, offset)) for start, end in self.ranges if start < offset]
        self.single = {each for each in self.single if each < offset}
        self.highest = -1

    def _covers(self, low: int, high: int) -> bool:
        for start, end in self.ranges:  # noqa: SIM110 (a generator would cost more than all the rest)
            if start <= low and high <= end:
                return True
        return False

    def _settle(self, low: int, high: int) -> None:
        apart = []
        for start, end in self.ranges:
            if end < low or high < start:
                apart.append((start, end))
            else:
                low, high = min(low, start), max(high, end)
        self.ranges = sorted([*apart, (low, high)])
        self.single = {offset for offset in self.single if not low <= offset < high}

    def __post_init__(self) -> None:
        """Format 1 has no `highest`."""
        if self.highest < 0:
            self.highest = max([*self.single, *(end - 1 for _, end in self.ranges)], default=-1)


class AppliedInputs(Struct, array_like=True):
    """The applied offsets of each input partition, by topic name, topic id and partition."""

    partitions: dict[tuple[str, str, int], AppliedOffsets] = field(default_factory=dict)

    def admit(self, forward: Forward) -> bool:
        """Note a forwarded record as applied, and say whether it was new."""
        measurement = forward.measurement
        position = measurement.input
        assert position is not None
        origin = (position.topic, forward.topic_id, position.partition)
        applied = self.partitions.get(origin)
        if applied is None:
            applied = self.partitions[origin] = AppliedOffsets()
        timestamp = measurement.timestamp or -1
        return applied.admit(position.offset, timestamp, forward.since, forward.settled, forward.epoch)
