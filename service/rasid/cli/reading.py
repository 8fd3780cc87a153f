"""Articles from files. Where the worker would write a dead letter, a command names the line and carries on."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

import click

from rasid.cli.terminal import warn
from rasid.intake.files import Line
from rasid.intake.formats import FORMATS
from rasid.intake.limits import BadRecord
from rasid.intake.reader import Reader
from rasid.records import Article

_EXPLAINED = 3


class Reading:
    """Reads lines with one reader, and counts those that it cannot read."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._empty = 0
        self.good = self.bad = 0

    def articles(self, batch: Iterable[Line]) -> list[Article]:
        """The articles of the lines that have one."""
        articles = []
        for line in batch:
            try:
                article = self._reader.read(line.value)
            except BadRecord as error:
                self.bad += 1
                warn(f"{line.place}: {error.message}{_advice(error, line.value) if self.bad <= _EXPLAINED else ''}")
                continue
            if not article.text and self._empty < _EXPLAINED:
                self._explain_empty(line)
            articles.append(article)
        self.good += len(articles)
        return articles

    def finish(self) -> None:
        """End the command with status 1 if any line was bad."""
        if self.bad:
            raise click.ClickException(f"{self.bad:,} of {self.good + self.bad:,} records could not be read")

    def _explain_empty(self, line: Line) -> None:
        """A record without text gets a verdict, but the usual cause is the wrong format."""
        if message := self._reader.missing_text(line.value):
            self._empty += 1
            last = "; no more of these are shown" if self._empty == _EXPLAINED else ""
            warn(f"{line.place}: {message}; it counts as empty{_other_formats(line.value)}{last}")


@contextmanager
def progress(doing: str) -> Iterator[Callable[[int], None]]:
    """Yields a function that takes the number of records so far. It is shown only if that disturbs no output."""
    if not sys.stderr.isatty() or sys.stdout.isatty() or not sys.stdout.seekable():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), doing + " {task.completed:,} records", TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)
        yield lambda count: bar.update(task, completed=count)


def _advice(error: BadRecord, value: bytes) -> str:
    """The likely cause of a bad line, if it has the look of a common mistake."""
    value = value.strip()
    if error.code == "no_source":
        return _other_formats(value)
    if value == b"[" or value.startswith(b"[{") or value.endswith(b"},"):
        return "; if the file is one JSON array, `jq -c '.[]'` makes JSON Lines of it"
    if value == b"{":
        return "; if records span several lines, `jq -c .` puts each on one"
    if b"}\r{" in value:
        return "; lines must end with LF or CRLF, not CR alone"
    return ""


def _other_formats(value: bytes) -> str:
    fitting = []
    for name, mapping in FORMATS.items():
        with suppress(BadRecord):
            if Reader(mapping).read(value).text:
                fitting.append(name)
    return f"; it fits --format {' or '.join(fitting)}" if fitting else ""
