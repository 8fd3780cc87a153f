"""Progress while a command reads files."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from rich.console import Console
lazy from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn


@contextmanager
def progress(doing: str, uses_output: bool = True) -> Iterator[Callable[[int], None]]:
    """Yields a function that takes the number of records so far. It is shown only if that disturbs no output."""
    if not sys.stderr.isatty() or (uses_output and (sys.stdout.isatty() or not sys.stdout.seekable())):
        yield lambda _: None
        return
    columns = (SpinnerColumn(), doing + " {task.completed:,} records", TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)
        yield lambda count: bar.update(task, completed=count)
