"""`rasid.score`: a data frame or some dicts in, one flat row for each of them out."""

import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping, Sized
from os import PathLike
from typing import Any

import msgspec
from rich.console import Console
from rich.progress import Progress

from rasid.categories.model import Model
from rasid.engine import Engine
from rasid.errors import RasidError
from rasid.intake.files import BATCH_LINES, Row, in_batches
from rasid.intake.filetypes.opening import File, Wanted
from rasid.intake.fitting import Fields
from rasid.intake.formats import FORMATS
from rasid.intake.limits import BadRecord
from rasid.intake.names import folded
from rasid.intake.reader import Reader
from rasid.intake.reading import Reading
from rasid.offline.archive import judge_archive
from rasid.offline.flat import COLUMNS, FlatVerdict, by_column, flatten
from rasid.policy import Policy
from rasid.records import Article

_NAME = "frame"
_OPTION = re.compile(r"--(format|(?:text|html)-field)(?: ('[^']*'|\S+))?")


def score(
    frame: Any,
    *,
    text_field: str | None = None,
    html_field: str | None = None,
    title_field: str | None = None,
    source: str | None = None,
    format: str = "rasid",
    archive: bool = False,
    policy: Policy | None = None,
    model: Model | None = None,
    progress: bool = True,
) -> Any:
    """Score the rows of a pandas or Polars frame, or an iterable of dicts, in their order, as `rasid score` would.

    The result is of the same kind, with one flat row for each row given; a pandas frame keeps its index. A row that
    cannot be read has the status `unreadable`, with the cause in `details`. Progress is shown in a terminal or a
    notebook.

    >>> score([{"Body": "ارتفعت أسعار النفط اليوم."}], text_field="body", source="example.com")[0]["status"]
    'warming'
    """
    if format not in FORMATS:
        raise RasidError(f"there is no format {format!r}; the formats are {', '.join(FORMATS)}")
    library = _library_of(frame)
    messages: list[str] = []
    reading = Reading(Reader(FORMATS[format]), Fields(text_field, title_field, source, html_field), messages.append)
    file = File(f"the {_NAME}", _NAME, in_batches(_rows(_records(frame, library, reading.wanted))))
    unreadable: dict[int, FlatVerdict] = {}
    console = Console(stderr=True)
    shown = progress and (console.is_terminal or console.is_jupyter)
    with Progress(console=console, transient=True, disable=not shown) as bar:
        task = bar.add_task("Scoring", total=len(frame) if isinstance(frame, Sized) else None)

        def batches() -> Iterator[list[Article]]:
            done = 0
            for outcomes in reading.outcomes_of([file]):
                for number, outcome in enumerate(outcomes, done):
                    if isinstance(outcome, BadRecord):
                        unreadable[number] = FlatVerdict(reasons=outcome.code, details=outcome.message)
                yield [each for each in outcomes if isinstance(each, Article)]
                done += len(outcomes)
                bar.update(task, completed=done)

        engine = Engine(policy, model)
        try:
            judged = judge_archive(engine, batches()) if archive else map(engine.run, batches())
            scored = iter([flatten(verdict) for outputs in judged for verdict in outputs.verdicts])
        except RasidError as error:
            raise RasidError(_with_arguments(str(error))) from None
    for message in messages:
        warnings.warn(_with_arguments(message), stacklevel=2)
    rows = [unreadable.get(number) or next(scored) for number in range(reading.good + reading.bad)]
    return _like(frame, library, rows)


def _library_of(frame: Any) -> str | None:
    """Which library's frame this is, found without importing either."""
    for kind in type(frame).__mro__:
        if kind.__name__ == "DataFrame" and (library := kind.__module__.partition(".")[0]) in ("pandas", "polars"):
            return library
    if isinstance(frame, str | bytes | PathLike | Mapping) or not isinstance(frame, Iterable):
        raise RasidError(
            f"score takes a pandas or Polars DataFrame, or an iterable of dicts, not {type(frame).__name__}"
        )
    return None


def _records(frame: Any, library: str | None, wanted: Wanted) -> Iterator[Any]:
    if library is None:
        yield from frame
        return
    names = [str(name) for name in frame.columns]
    chosen = _chosen(names, wanted.text, wanted.fields or ())
    for start in range(0, len(frame), BATCH_LINES):
        rows = slice(start, start + BATCH_LINES)
        columns = [(frame.iloc[rows, at] if library == "pandas" else frame[rows, at]).to_list() for at in chosen]
        keys = [names[at] for at in chosen]
        yield from (dict(zip(keys, values, strict=True)) for values in zip(*columns, strict=True))


def _chosen(names: list[str], text_fields: Collection[str], fields: Collection[str]) -> list[int]:
    """The columns that the format reads; all of them if there is no text, so that the message can name them."""
    fits = any(folded(name) in text_fields for name in names)
    chosen = [at for at, name in enumerate(names) if folded(name) in fields or not fits]
    if fits and (twice := [names[at] for at in chosen if names.count(names[at]) > 1]):
        raise RasidError(f"the {_NAME} has two columns named {twice[0]!r}; rename one")
    return chosen


def _rows(records: Iterable[Any]) -> Iterator[Row]:
    for number, record in enumerate(records):
        if isinstance(record, Mapping):
            fields = record if isinstance(record, dict) else dict(record)
            yield Row(f"row {number}", fields, 2 * sum([len(each) for each in fields.values() if type(each) is str]))
        else:
            yield Row(f"row {number}", BadRecord("not_object", f"it is {type(record).__name__}, not a dict"))


def _like(frame: Any, library: str | None, rows: list[FlatVerdict]) -> Any:
    if library == "pandas":
        import pandas

        numbers = {name: kind for name, kind in COLUMNS.items() if kind is not str}
        return pandas.DataFrame(by_column(rows), index=frame.index).astype(numbers)
    if library == "polars":
        import polars

        return polars.DataFrame(by_column(rows), schema=COLUMNS)
    return [msgspec.structs.asdict(row) for row in rows]


def _with_arguments(message: str) -> str:
    """A message with this function's arguments in place of the command's options."""
    return _OPTION.sub(lambda it: it[1].replace("-", "_") + (f"={it[2].strip(chr(39))!r}" if it[2] else ""), message)
