"""Flat verdicts as JSON Lines, CSV or Parquet."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO

import msgspec

from rasid.errors import RasidError
from rasid.intake.filetypes.opening import require
from rasid.offline.flat import COLUMNS, FlatVerdict, by_column

Write = Callable[[list[FlatVerdict]], None]
Writer = Callable[[IO[bytes]], AbstractContextManager[Write]]

# Where a spreadsheet could start a formula. In many countries, Excel also splits a line at its semicolons.
_FORMULA = re.compile(r'(?:\A|(?<=[;\t\r\n]))(?=[ "]{0,20}+[=+@\uff1d-])|\A(?=\s)')
_ROW_GROUP = 50_000


def writer_for(path: Path) -> Writer:
    """The writer that a file's name asks for."""
    suffix = path.suffix.lower()
    if suffix not in _WRITERS:
        raise RasidError(f"the name of --out must end in one of {', '.join(_WRITERS)}")
    if suffix == ".parquet":
        require("pyarrow", "Writing Parquet")
    return _WRITERS[suffix]


@contextmanager
def _json_lines(file: IO[bytes]) -> Iterator[Write]:
    def write(rows: list[FlatVerdict]) -> None:
        file.write(msgspec.json.Encoder().encode_lines(rows))

    yield write


@contextmanager
def _csv(file: IO[bytes]) -> Iterator[Write]:
    """The byte-order mark tells Excel that the file is UTF-8. An apostrophe keeps a cell from being a formula."""

    def write(rows: list[FlatVerdict]) -> None:
        text = io.StringIO()
        csv.writer(text).writerows(
            [_FORMULA.sub("'", cell) if type(cell) is str else cell for cell in msgspec.structs.astuple(row)]
            for row in rows
        )
        file.write(text.getvalue().encode())

    file.write(f"{','.join(COLUMNS)}\r\n".encode("utf-8-sig"))
    yield write


@contextmanager
def _parquet(file: IO[bytes]) -> Iterator[Write]:
    import pyarrow
    import pyarrow.parquet

    types = {str: pyarrow.string(), float: pyarrow.float64(), bool: pyarrow.bool_()}
    schema = pyarrow.schema([(name, types[kind]) for name, kind in COLUMNS.items()])
    group: list[FlatVerdict] = []

    def write(rows: list[FlatVerdict], least: int = _ROW_GROUP) -> None:
        group.extend(rows)
        if len(group) >= least:
            writer.write_table(pyarrow.table(by_column(group), schema))
            group.clear()

    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        try:
            yield write
        finally:
            write([], least=1)


_WRITERS: dict[str, Writer] = {".jsonl": _json_lines, ".ndjson": _json_lines, ".csv": _csv, ".parquet": _parquet}
