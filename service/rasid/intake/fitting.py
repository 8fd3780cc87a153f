"""Fits a format to the first records of a file, or says in one message why the file does not fit."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from rasid.errors import RasidError
from rasid.intake.decoding import decode_object
from rasid.intake.files import Line, Record
from rasid.intake.filetypes.opening import File, Wanted
from rasid.intake.formats import FORMATS
from rasid.intake.limits import MAX_SOURCE_CHARS, BadRecord
from rasid.intake.mapping import PARTS, TEXT_PARTS, Mapping
from rasid.intake.names import Route, folded, leaves, without_marks
from rasid.intake.reader import Reader

#: The records of a WARC, and text and HTML files.
DOCUMENTS = Mapping(id=("id",), url=("url",), text=("text",), html=("html",), charset=("charset",))
_FIELDS_SHOWN = 30
_NAME_CHARS = 40
# A message's advice is worked out on so many records, and on fields that are nested at most so deep.
_ADVICE_RECORDS = 50
_ADVICE_DEPTH = 3
# A field with fewer words than this in every record is a title or a label, and no article.
_ARTICLE_WORDS = 20
_PAGE_MARKS = ("<html", "<body", "<!doctype")
# A pipe's first batch may be a single record. So few records say too little to stop a stream for.
_PIPE_RECORDS = 20


@dataclass(frozen=True)
class Fields:
    """What the user says about files: the fields of the text, the page and the title, and every record's source."""

    text: str | None = None
    title: str | None = None
    source: str | None = None
    html: str | None = None

    def __post_init__(self) -> None:
        if self.source is not None and not 0 < len(without_marks(self.source)) <= MAX_SOURCE_CHARS:
            raise RasidError(f"the source's name must have 1 to {MAX_SOURCE_CHARS} characters")

    def applied_to(self, mapping: Mapping) -> Mapping:
        changes: dict[str, Any] = {"title": (without_marks(self.title),)} if self.title else {}
        if self.text or self.html:
            changes |= dict.fromkeys(TEXT_PARTS, ())
            changes |= {part: (without_marks(name),) for part in ("text", "html") if (name := getattr(self, part))}
        return replace(mapping, **changes)


def wanted_by(mapping: Mapping, *others: str) -> Wanted:
    """The top-level fields that a format reads, and `others`."""

    def names(paths: Sequence[str]) -> set[str]:
        return {folded(name) for path in paths for name in (path, path.partition(".")[0])}

    texts = [path for part in TEXT_PARTS for path in mapping.paths(part)]
    return Wanted(names(texts), names([*others, *(path for part in PARTS for path in mapping.paths(part))]))


class Fit:
    """A file's first records, and the reader for that file. `base` is the reader of the settings."""

    def __init__(self, file: File, first: Sequence[Record], base: Reader, fields: Fields) -> None:
        self._file, self._first, self._fields = file, first, fields
        self._errors: list[tuple[str, BadRecord]] = []
        self.is_json_lines = isinstance(first[0], Line)
        self.sample = list(self._decoded())
        self.spellings = list(dict.fromkeys(key for record in self.sample for key in record if isinstance(key, str)))
        mapping = DOCUMENTS if file.documents else fields.applied_to(base.mapping)
        source = fields.source and without_marks(fields.source)
        self.reader = Reader(mapping, base.aliases, base.suffix, spellings=self.spellings, source=source)
        self.names_sources = any(map(self._has_source, self.sample))
        # Among JSON Lines that have sources, one without is refused, since the worker would make it a dead letter.
        if not (self.is_json_lines and self.names_sources):
            stem = file.folder if file.folder and len(first) == 1 else file.stem
            self.reader.default_source = stem[: MAX_SOURCE_CHARS - len(base.suffix)]

    def check(self, warn: Callable[[str], None]) -> None:
        """Raise `RasidError` if the file does not fit, and warn of a field that was named but does not occur."""
        if self._file.documents:
            return
        if message := self._misfit():
            if not self._file.pipe or len(self._first) >= _PIPE_RECORDS:
                raise RasidError(message)
            if self.sample:
                warn(message)
            return
        if not self.sample:
            return
        if not any(self._holds(part, filled=True) for part in TEXT_PARTS):
            warn(f"{self._file.name}: there is no text in {self._paths(*TEXT_PARTS)} {self._where()}{self._advice()}")
        is_own_format = not any(self._fields.applied_to(each) == self.reader.mapping for each in FORMATS.values())
        for part in ("id", "url", "source", "title", "published"):
            is_named = self.reader.routes[part] and (is_own_format or (part == "title" and self._fields.title))
            if is_named and not self._holds(part):
                warn(f"{self._file.name}: there is no field {self._paths(part)} {self._where()}; {self.listing()}")

    def listing(self) -> str:
        """The names of the file's fields, for a message."""
        names = [_shown(name) for name in self.spellings[:_FIELDS_SHOWN]]
        if others := len(self.spellings) - len(names):
            names.append(f"and {others:,} more")
        return f"its fields are {', '.join(names)}" if names else "it has no fields"

    def _decoded(self) -> Iterator[dict[str, Any]]:
        for record in self._first:
            try:
                if isinstance(record.value, BadRecord):
                    raise record.value
                yield decode_object(record.value)
            except BadRecord as error:
                self._errors.append((record.place, error))

    def _has_source(self, record: dict[str, Any]) -> bool:
        try:
            return self.reader.has_source(record)
        except BadRecord:
            return True

    def _misfit(self) -> str | None:
        name = self._file.name
        if not self.sample:
            place, error = self._errors[0]
            # A bad row of a table, or a first line that is too large, says nothing about the file as a whole.
            if len(self._errors) == 1 or not self.is_json_lines:
                return None
            hint = "; a table's name must end in .csv, and a plain text's in .txt" if error.code == "not_json" else ""
            return f"{name} has no record that can be read {self._where()}. {place}: {error}{hint}"
        if any(self._holds(part) for part in TEXT_PARTS):
            return self._columns_as_objects()
        advice = self._advice()
        # A crawler whose extractor is broken may leave the field out. Those records get the verdict `empty`.
        is_named = self._fields.text or self._fields.html
        if not advice and not is_named and any(self._holds(part) for part in ("id", "url", "source", "title")):
            return None
        advice = advice or "; name the article's field with --text-field"
        return f"{name} has no field {self._paths(*TEXT_PARTS)}; {self.listing()}{advice}"

    def _columns_as_objects(self) -> str | None:
        """pandas writes JSON by column unless it is told otherwise."""
        if len(self.sample) == 1 and all(isinstance(each, dict) for each in self.sample[0].values()):
            with suppress(BadRecord):
                self.reader.read(self.sample[0])
                return None
            return f'{self._file.name} holds columns, not records; in pandas, save it with orient="records"'
        return None

    def _holds(self, part: str, filled: bool = False) -> bool:
        """Whether any record has a field for this part, or with `filled`, a value in it."""
        return any(_has(record, route, filled) for route in self.reader.routes[part] for record in self.sample)

    def _paths(self, *parts: str) -> str:
        return " or ".join(path for part in parts for path in getattr(self.reader.mapping, part))

    def _where(self) -> str:
        return "in its first record" if len(self._first) == 1 else f"in its first {len(self._first):,} records"

    def _advice(self) -> str:
        """The options that would give these records a text."""
        step = -(-len(self.sample) // _ADVICE_RECORDS)
        sample = self.sample[::step]
        formats = [name for name, mapping in FORMATS.items() if _reads_text(Reader(mapping), sample)]
        words: Counter[tuple[str, str]] = Counter()
        for record in sample:
            for path, text in _texts(record):
                start = text[:2000].lower()
                if (count := len(text.split())) >= _ARTICLE_WORDS:
                    words["html" if any(mark in start for mark in _PAGE_MARKS) else "text", path] += count
        # A field of plain text is better than the page that it came from.
        best = sorted(words, key=lambda key: (key[0] == "html", -words[key]))[:1]
        options = [f"--format {name}" for name in formats]
        options += [f"--{part}-field {shlex.quote(path)}" for part, path in best if path.isprintable()]
        return f"; try {' or '.join(options)}" if options else ""


def _has(record: dict[str, Any], route: Route, filled: bool) -> bool:
    if route.steps or filled:
        return any(not isinstance(leaf, str) or leaf for leaf in leaves(record.get(route.field), route.steps))
    return route.field in record


def _reads_text(reader: Reader, sample: Sequence[dict[str, Any]]) -> bool:
    """Whether a named format finds both a source and a text. One of pages must find tags as well."""
    for record in sample:
        with suppress(BadRecord):
            pages = [leaf for route in reader.routes["html"] for leaf in leaves(record.get(route.field), route.steps)]
            is_prose = any(isinstance(page, str) and " " in page and "<" not in page for page in pages)
            if not is_prose and reader.read(record).text:
                return True
    return False


def _texts(value: Any, path: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    """Each text of a record, with its dotted path."""
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, list) and all(isinstance(item, str) for item in value):
        yield path, "\n".join(value)
    elif isinstance(value, list) and depth <= _ADVICE_DEPTH:
        for item in value:
            if not isinstance(item, list):
                yield from _texts(item, path, depth)
    elif isinstance(value, dict) and depth < _ADVICE_DEPTH:
        for key, item in value.items():
            yield from _texts(item, f"{path}.{key}" if path else str(key), depth + 1)


def _shown(name: str) -> str:
    """A field's name can be any text, so one that a terminal might obey is shown with escapes."""
    cut = name if len(name) <= _NAME_CHARS else name[:_NAME_CHARS] + "…"
    return cut if cut.isprintable() and cut else repr(cut)
