"""Time a command that reads files of records and writes a line for each, as `rasid score` does."""

import fcntl
import os
import subprocess
import threading
import time
from contextlib import contextmanager
from itertools import islice

import msgspec

from tests.benchmarks.articles import records, save
from tests.benchmarks.processes import Cost, check_scored, cpu_seconds, peak_memory, running

_PIPE_BYTES = 2**20


def backlog(command, folder, fields, sources, fill, count, *, judges=True):
    """The cost of `count` articles from a file, and that of the start and the `fill` articles before them.

    The command reads three inputs as one stream: a pipe with the fill, the file, and standard input, which stays
    open and empty. So it stands still at both ends of the timed part, and neither its start nor its exit is in it.
    """
    path = save(folder / "backlog.jsonl", records(fields, sources, count, fill))
    started = time.perf_counter()
    with _filled(command, [path, "-"], records(fields, sources, fill), fill) as (process, go_on):
        before = Cost(fill, cpu_seconds(process), time.perf_counter() - started, peak_memory(process))
        started = time.perf_counter()
        go_on()
        lines = list(islice(process.stdout, count))
        cost = Cost(count, cpu_seconds(process) - before.cpu, time.perf_counter() - started, peak_memory(process))
    assert len(lines) == count, f"{command} stopped early"
    if judges:
        check_scored((msgspec.json.decode(line)["status"] for line in lines), count)
    return cost, before


def one_by_one(command, fields, fill, count):
    """The cost of articles from one source, each written only when the one before it has its verdict."""
    with _filled(command, ["-"], records(fields, 1, fill), fill) as (process, go_on):
        go_on()
        lines, cpu, started = [], cpu_seconds(process), time.perf_counter()
        for record in records(fields, 1, count, fill):
            process.stdin.write(record + b"\n")
            process.stdin.flush()
            lines.append(process.stdout.readline())
        cost = Cost(count, cpu_seconds(process) - cpu, time.perf_counter() - started, peak_memory(process))
    check_scored((msgspec.json.decode(line)["status"] for line in lines), count)
    return cost


@contextmanager
def _filled(command, inputs, fill, count):
    """Yields the process once it has answered the fill, and a function that lets it go on to `inputs`."""
    reading, writing = os.pipe()
    command = [*command, f"/dev/fd/{reading}", *inputs]
    with (
        os.fdopen(writing, "wb", _PIPE_BYTES) as pipe,
        running(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, pass_fds=[reading]) as process,
    ):
        os.close(reading)
        for end in (pipe, process.stdout):
            fcntl.fcntl(end, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

        def feed():
            pipe.writelines(line + b"\n" for line in fill)
            pipe.flush()

        threading.Thread(target=feed, daemon=True).start()
        assert sum(1 for _ in islice(process.stdout, count)) == count, f"{command} stopped early"
        yield process, pipe.close
