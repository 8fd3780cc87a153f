"""Replay marks: which input records one internal partition has applied. They outlive any source's state."""

from msgspec import Struct, field

from rasid.worker.pipeline.wire import Forward


class Trail(Struct, array_like=True):
    """The applied records of one input partition.

    A highest offset would not do: a forward can fail while later ones land, and an operator can skip a stretch and
    come back to it. So offsets are kept one by one, in `loose`, until a forward says that their stretch is settled.
    `spans` are half-open, sorted and apart. `newest` is the highest Kafka timestamp among the applied records.
    """

    spans: list[tuple[int, int]] = field(default_factory=list)
    loose: set[int] = field(default_factory=set)
    newest: int = -1

    def admit(self, offset: int, timestamp: int, since: int, settled: int) -> bool:
        """Mark a record as applied, and say whether it was new."""
        if since < settled and not self._covers(since, settled):
            self._settle(since, settled)
        if offset in self.loose or self._covers(offset, offset + 1):
            if timestamp <= self.newest:
                return False
            # It is newer than all that was applied, so the log was cut back and this offset used again.
            self.spans = [(start, min(end, offset)) for start, end in self.spans if start < offset]
            self.loose = {each for each in self.loose if each < offset}
        self.loose.add(offset)
        self.newest = max(self.newest, timestamp)
        return True

    def _covers(self, low: int, high: int) -> bool:
        for start, end in self.spans:  # noqa: SIM110 (a generator would cost more than all the rest)
            if start <= low and high <= end:
                return True
        return False

    def _settle(self, low: int, high: int) -> None:
        apart = []
        for start, end in self.spans:
            if end < low or high < start:
                apart.append((start, end))
            else:
                low, high = min(low, start), max(high, end)
        self.spans = sorted([*apart, (low, high)])
        self.loose = {offset for offset in self.loose if not low <= offset < high}


class Marks(Struct, array_like=True):
    """A trail for each input partition, by topic name, topic id and partition."""

    trails: dict[tuple[str, str, int], Trail] = field(default_factory=dict)

    def admit(self, forward: Forward) -> bool:
        """Mark a forwarded record as applied, and say whether it was new."""
        measurement = forward.measurement
        position = measurement.input
        assert position is not None
        origin = (position.topic, forward.topic_id, position.partition)
        trail = self.trails.get(origin)
        if trail is None:
            trail = self.trails[origin] = Trail()
        return trail.admit(position.offset, measurement.timestamp or -1, forward.since, forward.settled)
