"""One record in, one article out."""

import re
from collections.abc import Mapping as Table
from collections.abc import Sequence
from typing import Any

import msgspec
from xxhash import xxh3_128_hexdigest

from rasid.intake import limits
from rasid.intake.decoding import FieldDecoder, decode_object, kind_of
from rasid.intake.formats import FORMATS
from rasid.intake.limits import BadRecord
from rasid.intake.mapping import PARTS, Mapping
from rasid.intake.urls import Sources, without_credentials, without_tracking
from rasid.records import Article, Position

# One path: the index of its top-level field among those decoded, the steps from there, and the path as written.
Route = tuple[int, tuple[str, ...], str]
_FIELD_NAME = re.compile(r"[\w@$.-]{1,40}", re.ASCII)
_FIELDS_SHOWN = 30


class Reader:
    """Reads the records of one format. `suffix` is added to every source's name, after any alias.

    >>> article = Reader().read('{"url": "https://www.example.com/7?utm_source=x", "text": "نص"}'.encode())
    >>> article.source, article.id
    ('example.com', 'https://www.example.com/7')
    """

    def __init__(
        self, mapping: Mapping = FORMATS["rasid"], aliases: Table[str, str] | None = None, suffix: str = ""
    ) -> None:
        self.mapping = mapping
        self._sources = Sources(aliases or {})
        self._suffix = suffix
        self._missing = frozenset(mapping.missing)
        names = list(dict.fromkeys(path.split(".")[0] for part in PARTS for path in mapping.paths(part)))
        self._decoder = FieldDecoder(names)
        self._routes = {part: [_route(path, names) for path in mapping.paths(part)] for part in PARTS}

    def read(self, value: bytes | None, position: Position | None = None, timestamp: int | None = None) -> Article:
        """The article in a record, or `BadRecord`. Its fields other than `text` are small and always encodable."""
        if not value:
            raise BadRecord("no_value", "the record has no value")
        fields = self._decoder.decode(value)
        url = self._string(fields, "url")
        source = self._source(fields, url, value)
        title = self._string(fields, "title")
        text = self._text(fields, "text")
        if not text:
            text, page_title = self._extract(fields)
            title = title or page_title
        if len(text) > limits.MAX_TEXT_CHARS:
            raise BadRecord(
                "text_too_long", f"the text is longer than the limit of {limits.MAX_TEXT_CHARS:,} characters"
            )
        return Article(
            self._id(fields, url, text),
            source,
            text,
            title[: limits.MAX_TITLE_CHARS] if title else None,
            without_credentials(url) if url and len(url) <= limits.MAX_URL_CHARS else None,
            self._published(fields),
            position,
            timestamp,
        )

    def missing_text(self, value: bytes) -> str | None:
        """For a record that was read as empty: a message if it has nothing where this format keeps the text."""
        fields = self._decoder.decode(value)
        if any(self._text(fields, part) for part in ("text", "markup", "html")):
            return None
        return self._lacks("text", (*self.mapping.text, *self.mapping.markup, *self.mapping.html), value)

    def _string(self, fields: Sequence[Any], part: str, strict: bool = False) -> str | None:
        """The first string or number of a short part. Other values are passed over or, if `strict`, refused."""
        for index, steps, path in self._routes[part]:
            found = fields[index]
            if type(found) is str and not steps:
                if (found := found.strip()) and found not in self._missing:
                    return found
            elif found is not None:
                for leaf in _leaves(found, steps):
                    if type(leaf) in (str, int, float):
                        if (string := str(leaf).strip()) and string not in self._missing:
                            return string
                    elif strict:
                        raise _wrong_type(path, leaf)
        return None

    def _text(self, fields: Sequence[Any], part: str) -> str:
        """The first text that is not blank. An array of strings is a text's paragraphs."""
        for index, steps, path in self._routes[part]:
            found = fields[index]
            if type(found) is not str or steps:
                paragraphs = _leaves(found, steps)
                for paragraph in paragraphs:
                    if type(paragraph) is not str:
                        raise _wrong_type(path, paragraph)
                found = "\n".join(paragraphs)
            if found and not found.isspace() and not (self._missing and found in self._missing):
                return found
        return ""

    def _extract(self, fields: Sequence[Any]) -> tuple[str, str | None]:
        """The text and the title of a record that has markup or a page in place of plain text."""
        from rasid.intake import html

        if markup := self._text(fields, "markup"):
            return html.strip_tags(markup), None
        if page := self._text(fields, "html"):
            if self.mapping.base64:
                page = html.from_base64(page, self._string(fields, "charset"))
            return html.extract(page)
        return "", None

    def _source(self, fields: Sequence[Any], url: str | None, value: bytes) -> str:
        source: str | None
        if name := self._string(fields, "source", strict=True):
            source = self._sources.of_name(name)
        else:
            source = self._sources.of_address(url or "") or self._sources.of_address(self._string(fields, "host") or "")
        if not source:
            expected = (*self.mapping.source, *self.mapping.url, *self.mapping.host)
            message = "the record has no source: its URL has no host" if url else self._lacks("source", expected, value)
            raise BadRecord("no_source", message)
        source += self._suffix
        if len(source) > limits.MAX_SOURCE_CHARS:
            raise BadRecord(
                "source_too_long", f"the source's name is longer than the limit of {limits.MAX_SOURCE_CHARS} characters"
            )
        return source

    def _id(self, fields: Sequence[Any], url: str | None, text: str) -> str:
        identifier = self._string(fields, "id")
        if identifier is None:
            requested = self._string(fields, "requested") or url or ""
            identifier = without_tracking(without_credentials(requested)) or xxh3_128_hexdigest(text.encode())
        if len(identifier) > limits.MAX_ID_CHARS:
            digest = xxh3_128_hexdigest(identifier.encode())
            return f"{identifier[: limits.MAX_ID_CHARS - len(digest) - 1]}~{digest}"
        return identifier

    def _published(self, fields: Sequence[Any]) -> Any:
        for index, steps, _ in self._routes["published"]:
            found = next(iter(_leaves(fields[index], steps)), None) if steps else fields[index]
            if found is not None and not (type(found) is str and found in self._missing):
                return found if _is_small(found) else None
        return None

    def _lacks(self, part: str, expected: Sequence[str], value: bytes) -> str:
        """Say what is missing and which fields there are. Only plain names are shown: a key can be any text."""
        record = decode_object(value)
        if isinstance(inner := record.get(self.mapping.envelope or ""), dict):
            record = inner
        names = [name for name in record if _FIELD_NAME.fullmatch(name)][:_FIELDS_SHOWN]
        if others := len(record) - len(names):
            names.append(f"{others} not shown")
        has = f"its fields are {', '.join(names)}" if names else "it has no fields"
        return f"the record has no {part}: nothing in {' or '.join(expected)}; {has}"


def _route(path: str, names: list[str]) -> Route:
    first, *steps = path.split(".")
    return names.index(first), tuple(steps), path


def _leaves(value: Any, steps: tuple[str, ...]) -> list[Any]:
    """All the values that lie at the end of `steps`, with arrays flattened and nulls left out."""
    if type(value) is list:
        if steps and steps[0].isdecimal():
            return _leaves(value[int(steps[0])], steps[1:]) if int(steps[0]) < len(value) else []
        return [leaf for item in value for leaf in _leaves(item, steps)]
    if steps:
        return _leaves(value.get(steps[0]), steps[1:]) if type(value) is dict else []
    return [] if value is None else [value]


def _is_small(value: Any) -> bool:
    """Whether a value can be passed through: msgpack, which carries it between workers, has 64-bit integers."""
    try:
        return len(msgspec.msgpack.encode(value)) <= limits.MAX_PUBLISHED_BYTES
    except OverflowError:
        return False


def _wrong_type(path: str, value: Any) -> BadRecord:
    return BadRecord("wrong_type", f"the field {path} holds {kind_of(value)}, not a string")
