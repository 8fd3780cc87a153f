"""One record in, one article out."""

import re
from collections.abc import Collection, Sequence
from collections.abc import Mapping as Table
from functools import partial
from typing import Any

import msgspec
from xxhash import xxh3_128_hexdigest

from rasid.intake import limits
from rasid.intake.decoding import FieldDecoder, Value, decode_object, kind_of
from rasid.intake.formats import FORMATS
from rasid.intake.limits import BadRecord
from rasid.intake.mapping import PARTS, TEXT_PARTS, Mapping
from rasid.intake.names import MARKS, Route, leaves, route_to, without_marks
from rasid.intake.urls import Sources, article_address, in_one_spelling, without_credentials, without_tracking
from rasid.records import Article, Position
lazy from rasid.intake import html

_FIELD_NAME = re.compile(r"[\w@$.-]{1,40}", re.ASCII)
_FIELDS_SHOWN = 30
# Room for a title of the longest kind with every letter written as an entity.
_TITLE_MARKUP_CHARS = 8 * limits.MAX_TITLE_CHARS


class Reader:
    """Reads the records of one format. `suffix` is added to every source's name, after any alias.

    The other arguments are for files. `spellings` are a file's own field names, which then match whatever their
    case. `source` is the source of every record, and `default_source` that of a record that names none.

    >>> article = Reader().read('{"url": "https://www.example.com/7?utm_source=x", "text": "نص"}'.encode())
    >>> article.source, article.id
    ('example.com', 'https://www.example.com/7')
    """

    def __init__(
        self,
        mapping: Mapping = FORMATS["rasid"],
        aliases: Table[str, str] | None = None,
        suffix: str = "",
        *,
        spellings: Collection[str] = (),
        source: str | None = None,
        default_source: str | None = None,
    ) -> None:
        self.mapping = mapping
        self.aliases = dict(aliases or {})
        self.suffix = suffix
        self.spellings = spellings
        self.source = source
        self.default_source = default_source
        #: How many pages have been extracted.
        self.pages = 0
        self._sources = Sources(self.aliases)
        self._missing = frozenset(mapping.missing)
        self.routes: dict[str, list[Route]] = {
            part: [route for path in mapping.paths(part) for route in route_to(path, spellings)] for part in PARTS
        }
        names = list(dict.fromkeys(route.field for routes in self.routes.values() for route in routes))
        self._decoder = FieldDecoder(names)
        self._routes = {
            part: [(names.index(field), steps, path) for field, steps, path in routes]
            for part, routes in self.routes.items()
        }

    def __reduce__(self) -> tuple[Any, ...]:
        """The decoder cannot be pickled, so another process builds its own."""
        options = {"spellings": self.spellings, "source": self.source, "default_source": self.default_source}
        return partial(Reader, self.mapping, self.aliases, self.suffix, **options), ()  # type: ignore[arg-type]

    def read(self, value: Value | None, position: Position | None = None, timestamp: int | None = None) -> Article:
        """The article in a record, or `BadRecord`. Its fields other than `text` are small and always encodable."""
        if value is None or value == b"":
            raise BadRecord("no_value", "the record has no value")
        fields = self._decoder.decode(value)
        url = self._url(fields)
        source = self._source(fields, url, value)
        title = self._title(fields)
        text = self._text(fields, "text")
        published, pages = self._published(fields), self.pages
        if not text:
            text, page_title, page_date = self._extract(fields)
            title, published = title or page_title, page_date if published is None else published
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
            published,
            position,
            timestamp,
            extracted=self.pages > pages,
        )

    def has_source(self, value: Value) -> bool:
        """Whether a record names its source, or has an address with a host."""
        fields = self._decoder.decode(value)
        return bool(self._own_source(fields, self._url(fields)))

    def missing_text(self, value: bytes) -> str | None:
        """For a record that was read as empty: a message if it has nothing where this format keeps the text."""
        fields = self._decoder.decode(value)
        if any(self._text(fields, part) for part in TEXT_PARTS):
            return None
        return self._lacks("text", (*self.mapping.text, *self.mapping.markup, *self.mapping.html), value)

    def _url(self, fields: Sequence[Any]) -> str | None:
        url = self._string(fields, "url")
        if url and not url.isascii():
            url = url.strip(MARKS)
        if self.mapping.enclosures:
            url = article_address(url, self._string(fields, "id"), self._string(fields, "host"))
        return url

    def _title(self, fields: Sequence[Any]) -> str | None:
        title = self._string(fields, "title")
        if title and self.mapping.title_markup:
            return html.strip_tags(title[:_TITLE_MARKUP_CHARS])
        return title

    def _string(self, fields: Sequence[Any], part: str, strict: bool = False) -> str | None:
        """The first string or number of a short part. Other values are passed over or, if `strict`, refused."""
        for index, steps, path in self._routes[part]:
            found = fields[index]
            if type(found) is str and not steps:
                if (found := found.strip()) and found not in self._missing:
                    return found
            elif found is not None:
                for leaf in leaves(found, steps):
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
                paragraphs = leaves(found, steps)
                for paragraph in paragraphs:
                    if type(paragraph) is not str:
                        raise _wrong_type(path, paragraph)
                found = "\n".join(paragraphs)
            if found and not found.isspace() and not (self._missing and found in self._missing):
                return found
        return ""

    def _extract(self, fields: Sequence[Any]) -> tuple[str, str | None, str | None]:
        """The text, title and date of a record that has markup or a page in place of plain text."""
        if markup := self._text(fields, "markup"):
            return html.strip_tags(markup), None, None
        if page := self._page(fields):
            self.pages += 1
            return html.extract(page)
        return "", None, None

    def _page(self, fields: Sequence[Any]) -> str:
        """A record's page. That of a WARC or an HTML file is still bytes."""
        for index, _, _ in self._routes["html"]:
            if type(fields[index]) is bytes:
                return html.decode(fields[index], self._string(fields, "charset"))
        page = self._text(fields, "html")
        return html.from_base64(page, self._string(fields, "charset")) if page and self.mapping.base64 else page

    def _own_source(self, fields: Sequence[Any], url: str | None) -> str | None:
        if name := without_marks(self._string(fields, "source", strict=True) or ""):
            return self._sources.of_name(name)
        return self._sources.of_address(url or "") or self._sources.of_address(self._string(fields, "host") or "")

    def _source(self, fields: Sequence[Any], url: str | None, value: Value) -> str:
        source = self._sources.of_name(self.source) if self.source else self._own_source(fields, url)
        if not source and self.default_source:
            source = self._sources.of_name(self.default_source)
        if not source:
            expected = (*self.mapping.source, *self.mapping.url, *self.mapping.host)
            message = "the record has no source: its URL has no host" if url else self._lacks("source", expected, value)
            raise BadRecord("no_source", message)
        source += self.suffix
        if len(source) > limits.MAX_SOURCE_CHARS:
            raise BadRecord(
                "source_too_long", f"the source's name is longer than the limit of {limits.MAX_SOURCE_CHARS} characters"
            )
        return source

    def _id(self, fields: Sequence[Any], url: str | None, text: str) -> str:
        identifier = self._string(fields, "id")
        if identifier is None:
            requested = self._string(fields, "requested") or url or ""
            address = in_one_spelling(without_tracking(without_credentials(requested)))
            identifier = address or xxh3_128_hexdigest(text.encode())
        if len(identifier) > limits.MAX_ID_CHARS:
            digest = xxh3_128_hexdigest(identifier.encode())
            return f"{identifier[: limits.MAX_ID_CHARS - len(digest) - 1]}~{digest}"
        return identifier

    def _published(self, fields: Sequence[Any]) -> Any:
        for index, steps, _ in self._routes["published"]:
            found = next(iter(leaves(fields[index], steps)), None) if steps else fields[index]
            if found is not None and not (type(found) is str and found in self._missing):
                return found if _is_small(found) else None
        return None

    def _lacks(self, part: str, expected: Sequence[str], value: Value) -> str:
        """Say what is missing and which fields there are. Only plain names are shown: a key can be any text."""
        record = decode_object(value)
        if isinstance(inner := record.get(self.mapping.envelope or ""), dict):
            record = inner
        names = [name for name in record if _FIELD_NAME.fullmatch(str(name))][:_FIELDS_SHOWN]
        if others := len(record) - len(names):
            names.append(f"{others} not shown")
        has = f"its fields are {', '.join(names)}" if names else "it has no fields"
        return f"the record has no {part}: nothing in {' or '.join(expected)}; {has}"


def _is_small(value: Any) -> bool:
    """Whether a value can be passed through: msgpack, which carries it between workers, has 64-bit integers."""
    try:
        return len(msgspec.msgpack.encode(value)) <= limits.MAX_PUBLISHED_BYTES
    except OverflowError:
        return False


def _wrong_type(path: str, value: Any) -> BadRecord:
    return BadRecord("wrong_type", f"the field {path} holds {kind_of(value)}, not a string")
