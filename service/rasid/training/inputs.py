"""Labelled records from any file that `rasid score` reads, or from a folder with a folder for each category."""

import logging
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, cast

from rasid.errors import RasidError
from rasid.intake import files, fitting
from rasid.intake.decoding import FieldDecoder, Value
from rasid.intake.filetypes import documents
from rasid.intake.filetypes.opening import document, open_files
from rasid.intake.formats import FORMATS
from rasid.intake.limits import BadRecord
from rasid.intake.names import Route, leaves, route_to
from rasid.intake.reader import Reader
from rasid.intake.reading import Reading

# A model does not depend on sources, so no record is refused for lack of one.
_SOURCE = "training"
log = logging.getLogger(__name__)


class Fields(NamedTuple):
    """The fields or columns that hold each part, where they are not the usual ones. Folders need no `label`."""

    label: str | None = None
    text: str | None = None
    title: str | None = None
    html: str | None = None


class Record(NamedTuple):
    """An article's text and title, its label as its file gave it, and where it is, for messages."""

    place: str
    label: Any
    text: str
    title: str | None = None


def read_records(path: str, fields: Fields) -> Iterator[Record]:
    """The records of one file or folder. One that cannot be read stops the training."""
    if path != files.STDIN and Path(path).is_dir():
        return _from_folders(Path(path))
    if fields.label is None:
        raise RasidError(f"Say which field of {files.name_of(path)} holds the label, with --label-field.")
    return _from_file(path, fields.label, fitting.Fields(fields.text, fields.title, _SOURCE, fields.html))


def _from_file(path: str, label_field: str, fields: fitting.Fields) -> Iterator[Record]:
    wanted = fitting.wanted_by(fields.applied_to(FORMATS["rasid"]), label_field)
    for file, fit in Reading(Reader(), fields).fitted(open_files([path], wanted, log.warning)):
        fit.check(log.warning)
        routes = route_to(label_field, fit.spellings)
        if fit.sample and not any(route.field in fit.spellings for route in routes):
            raise RasidError(f"{file.name} has no field {label_field}; {fit.listing()}. Choose one with --label-field.")
        decoder = FieldDecoder([route.field for route in routes])
        for record in chain.from_iterable(file.batches):
            text, title = _read(record, fit.reader)
            yield Record(record.place, _label(record, decoder, routes), text, title)


def _label(record: files.Record, decoder: FieldDecoder, routes: list[Route]) -> Any:
    values = decoder.decode(cast(Value, record.value))
    found = (leaves(value, route.steps) if route.steps else value for value, route in zip(values, routes, strict=True))
    return next((each for each in found if each is not None and each != []), None)


def _read(record: files.Record, reader: Reader) -> tuple[str, str | None]:
    try:
        if isinstance(record.value, BadRecord):
            raise record.value
        article = reader.read(record.value)
        return article.text, article.title
    except BadRecord as error:
        raise RasidError(f"{record.place}: {error}.") from error


def _from_folders(top: Path) -> Iterator[Record]:
    categories = [entry for entry in documents.entries(top) if entry.is_dir()]
    if not categories:
        raise RasidError(f"{top} has no folders. Give the folder that holds one folder for each category.")
    reader = Reader(fitting.DOCUMENTS, source=_SOURCE)
    for category in categories:
        for path in documents.entries(category):
            if path.is_dir():
                raise RasidError(
                    f"{category} holds the folder {path.name!r}, so it is unclear which is the category. "
                    "Give the folder whose own folders hold the articles."
                )
            yield Record(files.name_of(path), category.name, *_read(document(path, "file"), reader))
