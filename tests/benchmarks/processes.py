"""What a contender's process costs, as Linux accounts for it: all of its threads, user and system time."""

import os
import re
import subprocess
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from tests.support.workers import ROOT

_TICKS = os.sysconf("SC_CLK_TCK")
# A few articles are empty or a list of names, and each real outlet's first ones are warming.
_LEAST_SCORED = 0.97


class Cost(NamedTuple):
    """Seconds and peak resident bytes, for so many articles."""

    articles: int
    cpu: float
    wall: float
    memory: int

    @property
    def each(self):
        """CPU seconds for one article."""
        return self.cpu / self.articles

    @property
    def rate(self):
        """Articles a second, if there were only one core."""
        return self.articles / max(self.cpu, self.wall)


def use_plain_environment():
    """Give every contender default settings, one thread for arithmetic, and bytecode, as pip leaves it."""
    for name in [name for name in os.environ if name.startswith("RASID_") or name == "PYTHONDONTWRITEBYTECODE"]:
        del os.environ[name]
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")


def cpu_seconds(*processes):
    fields = (Path(f"/proc/{each.pid}/stat").read_text().rpartition(")")[2].split() for each in processes)
    return sum(int(each[11]) + int(each[12]) for each in fields) / _TICKS


def peak_memory(process):
    """The most that a living process has had resident. `ru_maxrss` would count that of its parent as well."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return int(found[1]) * 1024 if found else 0


@contextmanager
def running(command, **options):
    with subprocess.Popen(list(map(str, command)), cwd=ROOT, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def whole_command(command, articles=1, **variables):
    """The cost of a command from start to exit, with its output thrown away."""
    started, memory = time.perf_counter(), 0

    def watch():
        nonlocal memory
        with suppress(OSError):
            while True:
                memory = max(memory, peak_memory(process))
                time.sleep(0.01)

    with running(command, stdout=subprocess.DEVNULL, env=os.environ | variables) as process:
        threading.Thread(target=watch, daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
    assert status == 0, f"{command} failed"
    return Cost(articles, usage.ru_utime + usage.ru_stime, wall, memory)


def check_scored(statuses, articles):
    """An article that is warming, a duplicate or unusable takes a shorter path, and would flatter the figure."""
    counts = Counter(statuses)
    assert counts.total() == articles, f"{articles} articles gave {dict(counts)}"
    assert counts["scored"] >= _LEAST_SCORED * articles, f"too few articles took the whole path: {dict(counts)}"
