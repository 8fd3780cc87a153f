"""CSV, TSV and Excel workbooks: rows under a header, which may have a title and blank rows above it."""

import csv
import io
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from datetime import date, time
from itertools import chain, islice, repeat
from typing import IO, Any
from zipfile import ZipFile

from rasid.errors import RasidError
from rasid.intake.files import Row, as_text, naming
from rasid.intake.limits import MAX_RECORD_BYTES, BadRecord, check_expansion
from rasid.intake.names import folded, without_marks

_SEPARATORS = ",;\t|"
# The header is looked for in so many rows that are not blank, and in a CSV file in so many bytes.
_TOP_ROWS = 20
_TOP_BYTES = 2**17
# Excel's own limits. A workbook past them was not saved by a spreadsheet.
_MAX_COLUMNS = 2**14
_MAX_SHEET_ROWS = 2**20
_MAX_NAME_CHARS = 200
# XML parsing is slow, so a workbook's parts count this many times against the limit on expansion.
_XML_WEIGHT = 4

#: A row's number and its cells, or why it has none.
Cells = tuple[int, list[str] | BadRecord]


def separator_of(head: bytes, text_fields: Collection[str]) -> tuple[str, bool]:
    """The separator under which a file's start is most like a table, and whether its header has a text column."""
    text = head[:_TOP_BYTES].decode("utf-8-sig", errors="replace")

    def likeness(separator: str) -> tuple[bool, bool, int, int]:
        top: list[list[str]] = []
        with suppress(csv.Error):
            reader = csv.reader(io.StringIO(text, None), delimiter=separator, skipinitialspace=True)
            top.extend(islice(filter(_is_filled, reader), _TOP_ROWS))
        if not top:
            return False, False, 0, 0
        at = _header_at(top, text_fields)
        width = len(top[at])
        return (
            _text_header_at(top, text_fields) is not None,
            width > 1,
            sum(len(row) == width for row in top[at:]),
            width,
        )

    found = {separator: likeness(separator) for separator in _SEPARATORS}
    best = max(found, key=found.__getitem__)
    return best, found[best][0]


def csv_rows(name: str, data: Iterable[bytes], separator: str, text_fields: Collection[str]) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    with naming(name):
        yield from _under_header(name, _csv_cells(name, as_text(data), separator), text_fields, is_csv=True)


def workbook_rows(name: str, file: IO[bytes], text_fields: Collection[str]) -> Iterator[Row]:
    """The rows of each sheet that has a text column or, if none has, of the first sheet that is not blank."""
    with naming(name):
        with ZipFile(file) as archive:
            if "[Content_Types].xml" not in archive.namelist():
                raise ValueError("it is a ZIP archive but no XLSX workbook; unpack it, or save it as XLSX or CSV")
            for part in archive.infolist():
                check_expansion(_XML_WEIGHT * part.file_size, part.compress_size)
        from openpyxl import load_workbook

        with warnings.catch_warnings(action="ignore"):  # They are about styles and extensions.
            book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
        with closing(book):
            tops = [(sheet, [*islice(_sheet_cells(sheet), _TOP_ROWS)]) for sheet in book.worksheets]
            fitting = [
                sheet for sheet, top in tops if _text_header_at([row for _, row in top], text_fields) is not None
            ]
            sheets = fitting or [sheet for sheet, top in tops if top][:1]
            for sheet in sheets:
                place = f"{name}:{sheet.title}" if len(tops) > 1 else name
                yield from _under_header(place, _sheet_cells(sheet), text_fields, is_csv=False)


def _csv_cells(name: str, file: IO[str], separator: str) -> Iterator[Cells]:
    """The rows that are not blank, each with the number of its first line."""
    size = blank = 0

    def lines() -> Iterator[str]:
        nonlocal size
        while line := file.readline(MAX_RECORD_BYTES + 1):
            size += len(line)
            if size > MAX_RECORD_BYTES:
                raise RasidError(
                    f"cannot read {name}: the row at line {number:,} is longer than the limit of "
                    f"{MAX_RECORD_BYTES:,} characters, or has a double quote that is never closed"
                )
            yield line

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        number, size = reader.line_num + 1, 0
        try:
            row = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cause = "the row is not valid CSV: a double quote is never closed, or one inside a cell is not doubled"
            yield number, BadRecord("not_object", cause)
            continue
        blank = 0 if _is_filled(row) else blank + 1
        if not blank:
            yield number, row
        elif blank > _MAX_SHEET_ROWS:
            raise ValueError(f"it has more than the limit of {_MAX_SHEET_ROWS:,} blank rows together")


def _sheet_cells(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # Some programs state a sheet's size wrongly.
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        if number > _MAX_SHEET_ROWS:
            raise ValueError(f"a sheet has more than the limit of {_MAX_SHEET_ROWS:,} rows")
        row = [unescape(each).replace("\r\n", "\n") if isinstance(each, str) else _shown(each) for each in values]
        if _is_filled(row):
            yield number, row


def _shown(value: Any) -> str:
    """A cell that is not text, as CSV would hold it."""
    if isinstance(value, date | time):
        return value.isoformat().removesuffix("T00:00:00")
    return "" if value is None else str(value)


def _under_header(name: str, table: Iterator[Cells], text_fields: Collection[str], is_csv: bool) -> Iterator[Row]:
    """An empty cell is null. A header that comes again, as in files that were joined, is passed over.

    In CSV, a row that ends before its text or runs past the header shows a cell that lacks its quotes.
    """
    top = list(islice(table, _TOP_ROWS))
    readable = [(at, row) for at, (_, row) in enumerate(top) if isinstance(row, list)]
    if not readable:
        yield from (Row(f"{name}:{number}", row) for number, row in top if isinstance(row, BadRecord))
        return
    at, header = readable[_header_at([row for _, row in readable], text_fields)]
    names = _column_names(f"{name}:{top[at][0]}", header, text_fields)
    needed = max((n + 1 for n, each in enumerate(names) if folded(each) in text_fields), default=0)
    for number, row in chain(top[at + 1 :], table):
        place = f"{name}:{number}"
        if isinstance(row, BadRecord):
            yield Row(place, row)
        elif is_csv and (len(row) < needed or any(row[len(names) :])):
            cause = (
                f"the row has {len(row):,} cells, but the header has {len(names):,}; "
                "a cell that holds the separator or a line break must be in double quotes"
            )
            yield Row(place, BadRecord("not_object", cause))
        elif row[-1] != header[-1] or row[1:] != header[1:] or without_marks(row[0]) != without_marks(header[0]):
            cells = {key: cell or None for key, cell in zip(names, chain(row, repeat("")), strict=False)}
            yield Row(place, cells, 2 * sum(map(len, row)))


def _column_names(place: str, header: Sequence[str], text_fields: Collection[str]) -> list[str]:
    """Of two columns with one name, the first has it. For the text, that would be a guess."""
    if len(header) > _MAX_COLUMNS:
        raise RasidError(f"the header at {place} has more than the limit of {_MAX_COLUMNS:,} columns")
    names: dict[str, None] = {}
    for number, name in enumerate(map(without_marks, header), 1):
        if name in names and folded(name) in text_fields:
            raise RasidError(f"the header at {place} has two columns named {name!r}; rename one")
        names[name if name and name not in names else f"column {number}"] = None
    return list(names)


def _header_at(top: Sequence[Sequence[str]], text_fields: Collection[str]) -> int:
    """The first row that names a text column, or else the first that is not much emptier than the others."""
    if (at := _text_header_at(top, text_fields)) is not None:
        return at
    filled = [sum(map(bool, row)) for row in top]
    usual = sorted(filled)[len(filled) // 2]
    return next(at for at, count in enumerate(filled) if 2 * count > usual)


def _text_header_at(top: Sequence[Sequence[str]], text_fields: Collection[str]) -> int | None:
    """The search ends at the first row of data, in which a cell might happen to say "text"."""
    for at, row in enumerate(top):
        cells = [cell for cell in row[:_MAX_COLUMNS] if cell]
        if at and len(cells) > 1 and any(len(cell) > _MAX_NAME_CHARS for cell in cells):
            break
        if any(len(cell) <= _MAX_NAME_CHARS and folded(cell) in text_fields for cell in cells):
            return at
    return None


def _is_filled(row: Sequence[str]) -> bool:
    return any(map(str.strip, row))
