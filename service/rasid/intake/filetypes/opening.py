"""Finds out the type of each file, by its first bytes and then by its name, and opens it."""

import codecs
import json
import re
import shutil
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import chain, groupby
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from rasid.errors import RasidError
from rasid.intake import files
from rasid.intake.files import STDIN, Record, Row, in_batches, name_of
from rasid.intake.filetypes import documents, json_arrays, parquet, tables, warc
from rasid.intake.limits import BadRecord, check_density
from rasid.intake.names import without_marks

_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
_PAGES = (".html", ".htm", ".xhtml")
_DOCUMENTS = (".txt", *_PAGES)
_TABLES = (".csv", ".tsv")
_COLLECTIONS = (".jsonl", ".ndjson", ".jl", ".json", *_TABLES, ".xlsx", ".parquet", ".warc", ".wet")
_PARQUET, _ZIP, _WARC = b"PAR1", b"PK\x03\x04", b"WARC/"
_UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "it is an old Office file, or has a password; save it as XLSX or CSV",
    b"%PDF-": "it is a PDF file; extract its text first",
    b"Obj\x01": "it is an Avro file; export it as JSON Lines or Parquet",
    b"ARROW1": "it is an Arrow file; save it as Parquet",
    b"SQLite format": "it is an SQLite database; export the table as CSV",
}
_TAR_MARK = slice(257, 262)
_JSON_START = re.compile(rb'\s*+(?:\[\s*+)?\{\s*+"')
_ARRAY_START = re.compile(rb"\s*+\[\s*+(?:[{\]]|null|\Z)")
_PAGE_START = re.compile(rb"\s*+<(?:!doctype html|html)", re.IGNORECASE)
_FIRST_LINE = re.compile(rb"\s*+([^\n]*+)")


class Wanted(NamedTuple):
    """The folded names of the top-level fields that hold the text, and of all that are read (None for every one)."""

    text: Collection[str]
    fields: Collection[str] | None = None


class File(NamedTuple):
    """The records of a file, or of a folder's documents. `stem` names the source of records that have none.

    If they are `documents`, they have the fields of the `rasid` format whatever the settings say. A file
    that was found in a `folder`, and has just one record, takes its source from that instead.
    """

    name: str
    stem: str
    batches: Iterator[Sequence[Record]]
    documents: bool = False
    pipe: bool = False
    folder: str | None = None


def open_files(
    paths: Sequence[str | Path], wanted: Wanted, warn: Callable[[str], None], plain_text: bool = False
) -> Iterator[File]:
    """Each file in turn. With `plain_text`, a file of no other type is one text, where it would be JSON Lines."""

    def shared_folder(path: str | Path) -> Path | None:
        """Documents that are named one by one, as by *.txt, are a source together."""
        is_document = len(paths) > 1 and suffix_of(path) in _DOCUMENTS and Path(path).is_file()
        return Path(path).absolute().parent if is_document else None

    for (folder, are_pages), group in groupby(paths, lambda path: (shared_folder(path), suffix_of(path) in _PAGES)):
        if folder and are_pages:
            pages = (document(Path(path), name_of(path)) for path in group)
            yield File(name_of(folder), _stem(folder), in_batches(pages), documents=True)
            continue
        for path in group:
            if path != STDIN and Path(path).is_dir():
                yield from _open_folder(Path(path), wanted, warn)
            else:
                file = _open(path, wanted, warn, plain_text)
                yield file._replace(stem=_stem(folder)) if folder and file.documents else file


def suffix_of(path: str | Path) -> str:
    """The end of a file's name that tells its type, in lower case."""
    return _uncompressed(Path(path)).suffix.lower()


def document(path: Path, identifier: str) -> Row:
    """A file as one article. A file that cannot be read is a bad record, so that the rest of its folder is read."""
    try:
        return documents.row(name_of(path), identifier, files.chunks(path), suffix_of(path) in _PAGES)
    except RasidError as error:
        return Row(name_of(path), BadRecord("no_value", str(error).replace(name_of(path), "the file", 1)))


def require(module: str, purpose: str) -> None:
    """Name the extra that has a library, if it is missing."""
    if not find_spec(module):
        raise RasidError(f'{purpose} needs the `files` extra. In a checkout of Rasid, run: pip install ".[files]"')


def _open_folder(folder: Path, wanted: Wanted, warn: Callable[[str], None]) -> Iterator[File]:
    others: Counter[str] = Counter()

    def readable() -> Iterator[Path]:
        for path in documents.files_under(folder):
            if suffix_of(path) in (*_DOCUMENTS, *_COLLECTIONS):
                yield path
            else:
                others[suffix_of(path) or "no suffix"] += 1

    found = False
    for are_documents, paths in groupby(readable(), lambda path: suffix_of(path) in _DOCUMENTS):
        found = True
        if are_documents:
            rows = (document(path, name_of(path.relative_to(folder).as_posix())) for path in paths)
            yield File(name_of(folder), _stem(folder), in_batches(rows), documents=True)
        else:
            yield from (_open(path, wanted, warn, False)._replace(folder=_stem(folder)) for path in paths)
    if not found:
        raise RasidError(f"{name_of(folder)} has no file whose name ends in {', '.join(_DOCUMENTS + _COLLECTIONS)}")
    if others:
        kinds = ", ".join(suffix for suffix, _ in others.most_common(5))
        warn(f"{name_of(folder)}: files of other types were left out: {others.total():,} ({kinds})")


def _open(path: str | Path, wanted: Wanted, warn: Callable[[str], None], plain_text: bool) -> File:
    position: deque[int] = deque(maxlen=1)
    name, suffix, data = name_of(path), suffix_of(path), files.chunks(path, position.append)
    head = _head(data)
    data = chain([head], data)
    head = head.removeprefix(codecs.BOM_UTF8)

    def file(rows: Iterable[Row], documents: bool = False) -> File:
        return File(name, _stem(path), _counted(name, in_batches(rows), position), documents, files.is_pipe(path))

    _refuse_unsupported(name, head)
    if head.startswith((_PARQUET, _ZIP)):
        position.clear()  # These are not read from start to end, and have checks of their own.
    if head.startswith(_PARQUET):
        require("pyarrow", f"Reading {name}")
        return file(_seeking(path, data, _PARQUET, lambda raw: parquet.rows(name, raw, *wanted)))
    if head.startswith(_ZIP):
        require("openpyxl", f"Reading {name}")
        return file(_seeking(path, data, _ZIP, lambda raw: tables.workbook_rows(name, raw, wanted.text)))
    if head.startswith(_WARC):
        return file(warc.rows(name, data, warn), documents=True)
    if not _JSON_START.match(head) and suffix not in (".jsonl", ".ndjson", ".jl", ".json"):
        is_page = suffix in _PAGES or bool(_PAGE_START.match(head))
        separator, has_header = ("", False) if is_page else tables.separator_of(head, wanted.text)
        if not is_page and (has_header or suffix in _TABLES):
            return file(tables.csv_rows(name, data, separator, wanted.text))
        if is_page or suffix == ".txt" or plain_text:
            return file([documents.row(name, name, data, is_page)], documents=True)
    wrapped = json_arrays.wrapped_arrays(head, wanted.text)
    if wrapped or not _is_json_lines(head):
        return file(json_arrays.rows(name, data, wrapped, wanted.text))
    return file(())._replace(batches=_counted(name, files.batches_of(name, data), position))


def _counted(name: str, batches: Iterable[Sequence[Record]], position: deque[int]) -> Iterator[Sequence[Record]]:
    count = size = 0
    for batch in batches:
        count += len(batch)
        size += sum([len(each.value) if isinstance(each, files.Line) else each.size for each in batch])
        if position:
            with files.naming(name):
                check_density(count, position[0], size)
        yield batch


def _head(data: Iterator[bytes]) -> bytes:
    """The first chunk, or from a slow pipe as many as it takes to finish a line."""
    head = b""
    for chunk in data:
        head += chunk
        if len(head) >= files.BATCH_BYTES or b"\n" in head.lstrip():
            break
    return head


def _refuse_unsupported(name: str, head: bytes) -> None:
    for start, cause in _UNSUPPORTED.items():
        if head.startswith(start):
            raise RasidError(f"cannot read {name}: {cause}")
    if head[_TAR_MARK] == b"ustar" and b"\0" in head[: _TAR_MARK.start]:
        raise RasidError(f"cannot read {name}: it is a tar archive; unpack it, and name the folder")


def _is_json_lines(head: bytes) -> bool:
    """Whether the first line is one record, even a broken one, and not the start of something longer."""
    found = _FIRST_LINE.match(head)
    line = found[1].decode(errors="replace").rstrip() if found else ""
    if not line.startswith("{"):
        return not _ARRAY_START.match(head)
    try:
        return not line[json.JSONDecoder().raw_decode(line)[1] :].lstrip().startswith(("{", ","))
    except ValueError, RecursionError:
        next_is_record = found is not None and head.startswith(b"\n{", found.end())
        return next_is_record or not line.endswith(("{", "[", ","))


def _seeking(
    path: str | Path, data: Iterable[bytes], start: bytes, read: Callable[[IO[bytes]], Iterator[Row]]
) -> Iterator[Row]:
    with files.naming(name_of(path)), _seekable(path, data, start) as raw:
        yield from read(raw)


@contextmanager
def _seekable(path: str | Path, data: Iterable[bytes], start: bytes) -> Iterator[IO[bytes]]:
    """The file itself or, if it is compressed or a pipe, a temporary copy of its bytes."""
    if path != STDIN and Path(path).is_file():
        with Path(path).open("rb") as raw:
            if raw.peek(len(start)).startswith(start):
                yield raw
                return
    with TemporaryFile() as copy:
        shutil.copyfileobj(files.ChunkFile(data), copy)
        yield copy


def _uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path


def _stem(path: str | Path) -> str:
    if path == STDIN:
        return name_of(path)
    whole = Path(path).resolve() if Path(path).is_dir() else Path(path)
    name = whole.name if whole.is_dir() else _uncompressed(whole).stem
    return without_marks(name_of(Path(name))) or "files"
