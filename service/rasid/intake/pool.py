"""Reads batches of records, on several cores once they turn out to hold pages. The order never changes."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import ExitStack

from rasid.errors import RasidError
from rasid.intake.decoding import Value
from rasid.intake.files import Record
from rasid.intake.limits import BadRecord
from rasid.intake.reader import Reader
from rasid.records import Article

#: What became of a record.
Outcome = Article | BadRecord
Batch = Sequence[Record]

# Past this many, the one process that judges cannot keep up with those that extract.
_MOST_JOBS = 8
# Starting the processes costs about as much as extracting this many pages.
_PAGES_BEFORE_STARTING = 100
# Enough batches under way that no process waits while the articles of another are judged.
_BATCHES_AHEAD = 8
# A batch has this many parts for each process.
_PARTS_EACH = 3
# The other processes have their parts of this many batches waiting, to last while this one reads a batch and judges.
_BATCHES_WAITING = 2
# The threads that feed them need the interpreter several times for each part, and by default wait 5 ms each time.
_SWITCH_SECONDS = 0.0005


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_JOBS)


class Pool(ExitStack):
    """`jobs` counts this process too."""

    def __init__(self, jobs: int) -> None:
        super().__init__()
        self._jobs = jobs
        self._pages = 0
        self._executor: ProcessPoolExecutor | None = None

    def read(self, reader: Reader, batches: Iterable[Batch], pipe: bool) -> Iterator[tuple[Batch, list[Outcome]]]:
        """Each batch with its outcomes. From a `pipe`, a batch is finished before the next is waited for."""
        rest = iter(batches)
        for batch in rest:
            before = reader.pages
            yield batch, _read(reader, _values(batch))
            self._pages += reader.pages - before
            if self._jobs > 1 and self._pages >= _PAGES_BEFORE_STARTING and 2 * (reader.pages - before) > len(batch):
                try:
                    yield from self._read_together(reader, rest, 0 if pipe else _BATCHES_AHEAD)
                except BrokenExecutor:
                    raise RasidError("a process that extracts pages was killed; try --jobs 1") from None

    def _read_together(
        self, reader: Reader, batches: Iterable[Batch], ahead: int
    ) -> Iterator[tuple[Batch, list[Outcome]]]:
        """This process takes a part itself whenever the others have enough to do, which saves sending it."""
        pending: deque[tuple[Batch, list[Future[list[Outcome]]]]] = deque()
        most_waiting = _PARTS_EACH * (self._jobs - 1) * (_BATCHES_WAITING if ahead else 1)

        def finished(most_left: int) -> Iterator[tuple[Batch, list[Outcome]]]:
            while pending and (len(pending) > most_left or all(part.done() for part in pending[0][1])):
                batch, parts = pending.popleft()
                yield batch, [outcome for part in parts for outcome in part.result()]

        def begin(values: list[Value | BadRecord]) -> Future[list[Outcome]]:
            if sum(not part.done() for _, parts in pending for part in parts) < most_waiting:
                return self._started().submit(_read, reader, values)
            here: Future[list[Outcome]] = Future()
            here.set_result(_read(reader, values))
            return here

        try:
            for batch in batches:
                pending.append((batch, []))
                size = -(-len(batch) // (_PARTS_EACH * self._jobs))
                for start in range(0, len(batch), size):
                    pending[-1][1].append(begin(_values(batch[start : start + size])))
                yield from finished(ahead)
        except RasidError:  # What was read before the file's fault still counts.
            yield from finished(0)
            raise
        yield from finished(0)

    def _started(self) -> ProcessPoolExecutor:
        if self._executor is None:
            # A fork would copy locks that this process's other threads hold.
            context = multiprocessing.get_context("spawn")
            self._executor = ProcessPoolExecutor(self._jobs - 1, context, _follow_parent)
            self.callback(self._executor.shutdown, cancel_futures=True)
            self.callback(sys.setswitchinterval, sys.getswitchinterval())
            sys.setswitchinterval(_SWITCH_SECONDS)
        return self._executor


def _values(batch: Batch) -> list[Value | BadRecord]:
    return [record.value for record in batch]


def _read(reader: Reader, values: Iterable[Value | BadRecord]) -> list[Outcome]:
    outcomes: list[Outcome] = []
    for value in values:
        try:
            outcomes.append(value if isinstance(value, BadRecord) else reader.read(value))
        except BadRecord as error:
            outcomes.append(error.with_traceback(None))
    return outcomes


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end with it however it ends."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()
