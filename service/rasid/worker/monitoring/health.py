"""Whether the worker is stuck, and whether it is ready. The web thread asks; the worker's loop tells."""

import time
from collections.abc import Callable, Hashable

# A worker that waits for those of an earlier version to leave is ready, or a rolling update would never stop them.
STANDING_BY = "standing by"


class Health:
    """The worker is stuck if anything that it expects has not happened for `patience` seconds.

    So one that is idle, or slow but getting on, is healthy.
    """

    def __init__(self, patience: float, clock: Callable[[], float] = time.monotonic) -> None:
        self.phase = "starting"
        self._patience = patience
        self._clock = clock
        self._expected: dict[Hashable, tuple[float, str]] = {}

    def expect(self, key: Hashable, complaint: str) -> None:
        """Start waiting for something, unless that has already begun."""
        self._expected.setdefault(key, (self._clock(), complaint))

    def progress(self, key: Hashable) -> None:
        """Something expected has happened, and must happen again."""
        if key in self._expected:
            self._expected[key] = (self._clock(), self._expected[key][1])

    def done(self, *keys: Hashable) -> None:
        for key in keys:
            self._expected.pop(key, None)

    def stuck(self) -> str | None:
        """What the worker is stuck at, if it is."""
        now = self._clock()
        since, complaint = min(self._expected.copy().values(), default=(now, ""))
        return f"{complaint} for {now - since:.0f} s" if now - since > self._patience else None

    def unready(self) -> str | None:
        """Why the worker is not handling records, if it is not."""
        return self.stuck() or (None if self.phase in ("running", STANDING_BY) else self.phase)
