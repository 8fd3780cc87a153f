"""Where a format keeps each part of an article."""

from dataclasses import dataclass, fields

from rasid.errors import RasidError

Paths = tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Mapping:
    """A record format. Each part lists dotted paths, and the first that holds something is used.

    A step that is a number picks from an array; any other step is taken in each of an array's items.

    >>> Mapping(url=("link",), text=("story.paragraphs", "teaser")).text
    ('story.paragraphs', 'teaser')
    """

    id: Paths = ()
    url: Paths = ()
    #: The address that the crawler asked for, which is the id of a record without one. By default, `url`.
    requested: Paths = ()
    #: The source's name, taken as it is.
    source: Paths = ()
    #: An address or host name that gives the source when `source` and `url` do not.
    host: Paths = ()
    title: Paths = ()
    #: Plain text. It comes before `markup`, and that before `html`.
    text: Paths = ()
    #: The article alone, possibly with tags, as in a feed.
    markup: Paths = ()
    #: A whole page, from which the article is extracted.
    html: Paths = ()
    published: Paths = ()
    #: Whether `html` may be base64, and where the record names the charset of those bytes.
    base64: bool = False
    charset: Paths = ()
    #: Whether `title` is markup, as in a feed. If not, its tags and entities stay, and are reported as damage.
    title_markup: bool = False
    #: Whether `url` may be that of a feed item's enclosure, such as its picture, in place of the article's.
    enclosures: bool = False
    #: A field that may hold the record proper, as Kafka Connect's `payload` does.
    envelope: str | None = None
    #: Strings that this producer writes in place of null.
    missing: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not (self.text or self.markup or self.html):
            raise RasidError("a format needs one of text, markup and html")
        if not (self.source or self.url or self.host):
            raise RasidError("a format needs one of source, url and host")
        for part in PARTS:
            if isinstance(getattr(self, part), str):
                raise RasidError(f"{part} must be a tuple of paths")
            for path in self.paths(part):
                if not all(path.split(".")) or not path.isprintable():
                    raise RasidError(f"{part} has the path {path!r}; write field names joined by dots")

    def paths(self, part: str) -> Paths:
        """All the paths of one part from the top of the record, in the order in which they are tried."""
        own: Paths = getattr(self, part)
        return (*(f"{self.envelope}.{path}" for path in own), *own) if self.envelope else own


PARTS = tuple(field.name for field in fields(Mapping) if field.type == Paths and field.name != "missing")
#: The parts that can hold the article itself, in the order in which they are tried.
TEXT_PARTS = ("text", "markup", "html")
