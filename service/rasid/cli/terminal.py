"""Tables and messages in which an article's text stays text."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence

import click
import msgspec
from rich.cells import cell_len, get_character_cell_size

from rasid.errors import RasidError

#: The exit status of a program whose output was closed, as a shell reports it.
CLOSED_PIPE = 141
# Control characters, which start escape sequences, and the marks that override the direction of what follows.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKS = re.compile("[\u061c\u200e\u200f\ufeff]")
_GAP = "  "
_WIDEST_CELL = 60
_NARROWEST_LAST = 24

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")


def safe(text: str) -> str:
    """`text` on one line, with nothing that a terminal would obey."""
    return _UNSAFE.sub("\ufffd", " ".join(_MARKS.sub("", text).split()))


def warn(message: str) -> None:
    """Write one line to standard error."""
    click.echo(safe(message), err=True)


def write_output(data: bytes) -> bool:
    """Write to standard output at once. False if its reader has gone, as `head` does."""
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except OSError as error:
        # Python flushes the stream again as it exits, and would report the same error with a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return False
        raise RasidError(f"cannot write to standard output: {error.strerror}") from error
    return True


def print_json_lines(records: Iterable[object]) -> None:
    """Print each record as a line of JSON."""
    if not write_output(msgspec.json.Encoder().encode_lines(list(records))):
        raise SystemExit(CLOSED_PIPE)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    """Print a table on standard output. Put Arabic in the last column, where its direction cannot move the others."""
    if title is not None:
        click.secho(safe(title), bold=True)
    head, *body = table_lines(header, rows, shutil.get_terminal_size((120, 24)).columns)
    click.secho(head, underline=True)
    click.echo("".join(f"{line}\n" for line in body))


def table_lines(header: Sequence[str], rows: Iterable[Sequence[object]], width: int) -> Iterator[str]:
    """A table's lines. Numbers are set right, and the last column is cut to fit `width`."""
    values = list(rows)
    cells = [list(header), *([_format(value) for value in row] for row in values)]
    columns = range(len(header) - 1)
    widths = [min(_WIDEST_CELL, max(cell_len(row[column]) for row in cells)) for column in columns]
    numeric = [any(isinstance(row[column], int | float) for row in values) for column in columns]
    last = max(_NARROWEST_LAST, width - sum(widths) - len(_GAP) * len(widths))
    for row in cells:
        padded = [_pad(row[column], widths[column], numeric[column]) for column in columns]
        yield _GAP.join([*padded, _cut(row[-1], last)]).rstrip()


def _format(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:.2f}" if isinstance(value, float) else safe(str(value))


def _pad(text: str, width: int, right: bool) -> str:
    """A cell of a fixed width. One that is too long loses its middle, since ids and addresses differ at their ends."""
    if cell_len(text) > width:
        text = _cut(text, width // 2) + _fit(text[::-1], width - width // 2)[::-1]
    padding = " " * (width - cell_len(text))
    return padding + text if right else text + padding


def _cut(text: str, width: int) -> str:
    return text if _fit(text, width) == text else _fit(text, width - 1) + "…"


def _fit(text: str, width: int) -> str:
    """The longest start of `text` that takes at most `width` cells."""
    for index, char in enumerate(text):
        width -= get_character_cell_size(char)
        if width < 0:
            return text[:index]
    return text
