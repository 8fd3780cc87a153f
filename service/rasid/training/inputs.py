"""Labelled records from JSON Lines, from CSV, or from a folder with a folder for each category."""

import csv
import unicodedata
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

from xopen import xopen

from rasid.errors import RasidError
from rasid.intake import files, html
from rasid.intake.decoding import FieldDecoder, decode_object
from rasid.intake.limits import MAX_RECORD_BYTES, MAX_TEXT_CHARS, BadRecord

_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
_DELIMITERS = ",;\t|"
_CLUTTER = {"__MACOSX", "Thumbs.db", "desktop.ini"}
_NAMES_SHOWN = 20


class Fields(NamedTuple):
    """The names of the fields or columns that hold each part. `label` may be None only for folders."""

    label: str | None = None
    text: str = "text"
    title: str = "title"


class Record(NamedTuple):
    """An article's parts as its file gave them, and where, for messages."""

    place: str
    label: Any
    text: Any
    title: Any = None


def read_records(path: str, fields: Fields) -> Iterator[Record]:
    """The records of one file or folder. A file is CSV if it is named .csv or .tsv, and otherwise JSON Lines."""
    if path != files.STDIN and Path(path).is_dir():
        return _from_folders(Path(path))
    if fields.label is None:
        raise RasidError(f"Say which field of {files.name_of(path)} holds the label, with --label-field.")
    name = Path(path.lower())
    is_table = (name.with_suffix("") if name.suffix in _COMPRESSED else name).suffix in (".csv", ".tsv")
    return (_from_table if is_table else _from_json_lines)(path, fields.label, fields)


def _from_json_lines(path: str, label_field: str, fields: Fields) -> Iterator[Record]:
    names = list(dict.fromkeys((label_field, fields.text, fields.title, "html")))
    decoder = FieldDecoder(names)
    for line in files.lines([path]):
        try:
            values = dict(zip(names, decoder.decode(line.value), strict=True))
        except BadRecord as error:
            raise RasidError(
                f"{line.place}: {error}. A file that is not .csv or .tsv is read as JSON Lines."
            ) from error
        label, text, title = values[label_field], values[fields.text], values[fields.title]
        if not text and isinstance(values["html"], str):
            text, page_title = html.extract(values["html"])
            title = title or page_title
        if label is None or text is None:
            present = list(decode_object(line.value))
            _require(label_field, "--label-field", present, f"{line.place} has no field")
            if text is None:
                _require(fields.text, "--text-field", present, f"{line.place} has no field")
        yield Record(line.place, label, text, title)


def _from_table(path: str, label_field: str, fields: Fields) -> Iterator[Record]:
    csv.field_size_limit(MAX_TEXT_CHARS)
    wanted = [_plain(name) for name in (label_field, fields.text, fields.title)]
    rows = _rows(path)
    place, header = next(rows, (path, []))
    columns = [_plain(name) for name in header]
    _require(wanted[0], "--label-field", columns, f"The header at {place} has no column")
    _require(wanted[1], "--text-field", columns, f"The header at {place} has no column")
    for name in wanted:
        if columns.count(name) > 1:
            raise RasidError(f"The header at {place} has two columns named {name!r}.")
    chosen = [columns.index(name) for name in wanted if name in columns]
    for place, row in rows:
        if len(row) <= max(chosen) or any(row[len(columns) :]):
            raise RasidError(
                f"{place} has {len(row)} cells, but the header has {len(columns)}. A cell that holds the separator "
                "or a line break must be in double quotes."
            )
        if row != header:
            yield Record(place, *(row[column] for column in chosen))


def _rows(path: str) -> Iterator[tuple[str, list[str]]]:
    """A table's rows that are not blank, each with its first line. The separator is the one that the header uses."""
    number = 1
    try:
        with xopen(path, "rt", threads=0, encoding="utf-8-sig", newline="") as file:
            lines = _short_lines(file)
            header = next(lines, "")
            while header.isspace() or header.lower().startswith("sep="):
                header, number = next(lines, ""), number + 1
            delimiter = max(_DELIMITERS, key=header.count)
            reader = csv.reader(chain([header], lines), delimiter=delimiter, skipinitialspace=True, strict=True)
            first = number
            for row in reader:
                if any(cell.strip() for cell in row):
                    yield f"{path}:{number}", row
                number = first + reader.line_num
    except UnicodeDecodeError as error:
        raise RasidError(f'{path} is not UTF-8. Save it as UTF-8 (in Excel, "CSV UTF-8").') from error
    except csv.Error as error:
        raise RasidError(f"{path}:{number} is not valid CSV: {error}.") from error
    except Exception as error:  # Each decompressor has its own errors, with no common base.
        raise RasidError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error


def _short_lines(file: IO[str]) -> Iterator[str]:
    while line := file.readline(MAX_RECORD_BYTES):
        if len(line) == MAX_RECORD_BYTES:
            raise csv.Error(f"the line is longer than the limit of {MAX_RECORD_BYTES:,} characters")
        yield line


def _from_folders(top: Path) -> Iterator[Record]:
    try:
        categories = [entry for entry in _entries(top) if entry.is_dir()]
        if not categories:
            raise RasidError(f"{top} has no folders. Give the folder that holds one folder for each category.")
        for category in categories:
            for path in _entries(category):
                if path.is_dir():
                    raise RasidError(
                        f"{category} holds the folder {path.name!r}, so it is unclear which is the category. "
                        "Give the folder whose own folders hold the articles."
                    )
                yield _from_text_file(path, category.name)
    except OSError as error:
        raise RasidError(f"Cannot read {error.filename}: {error.strerror}.") from error


def _from_text_file(path: Path, label: str) -> Record:
    if path.stat().st_size > MAX_RECORD_BYTES:
        raise RasidError(f"{path} is larger than the limit of {MAX_RECORD_BYTES:,} bytes for one article.")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise RasidError(f"{path} is not UTF-8. Convert it, for example with `iconv -f cp1256 -t utf-8`.") from error
    text, title = html.extract(text) if path.suffix.lower() in (".html", ".htm") else (text, None)
    return Record(str(path), label, text, title)


def _entries(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if entry.name[0] != "." and entry.name not in _CLUTTER)


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()


def _require(name: str, option: str, present: list[str], complaint: str) -> None:
    if name not in present:
        shown = ", ".join(repr(each[:40]) for each in present[:_NAMES_SHOWN]) or "none"
        raise RasidError(f"{complaint} {name!r}; it has {shown}. Choose one with {option}.")
