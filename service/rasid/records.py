"""What goes into the engine and what comes out. The output records are published as JSON just as they stand."""

from typing import Any, Literal

from msgspec import UNSET, Struct, UnsetType

EXCERPT_CHARS = 200

Status = Literal["scored", "warming", "duplicate", "unusable"]
JunkCode = Literal["empty", "garbled", "not_arabic", "repeated_body", "not_prose"]
DamageCode = Literal[
    "truncated", "markup", "repeated_text", "title_mismatch", "foreign_passage", "missing_field", "stuck_field"
]
ReasonCode = Literal["style", "vocabulary", JunkCode, DamageCode, "boilerplate"]
Cause = Literal["shift", ReasonCode]
Resolution = Literal["recovered", "adopted", "accepted", "reset"]
Action = Literal["accept", "reset", "undo"]
Decision = Literal["accept", "reset", "adoption"]
Field = Literal["title", "published", "url"]
Topic = Literal[
    "arts", "conflict", "crime", "disaster", "economy", "education", "environment", "health", "human_interest",
    "labour", "lifestyle", "politics", "religion", "science", "society", "sport", "weather",
]  # fmt: skip
Genre = Literal["report", "opinion", "interview", "verse", "fiction", "religious", "legal", "list", "advert"]


class Position(Struct, frozen=True, gc=False):
    """Where a record lies in Kafka."""

    topic: str
    partition: int
    offset: int


class Article(Struct, gc=False):
    """One article, whatever crawler it came from. `timestamp` is Kafka's, in milliseconds.

    `extracted` means that Rasid took the text out of a page.
    """

    id: str
    source: str
    text: str
    title: str | None = None
    url: str | None = None
    published: Any = None
    input: Position | None = None
    timestamp: int | None = None
    extracted: bool = False

    @property
    def excerpt(self) -> str:
        """The start of the text, on one line."""
        return " ".join(self.text.lstrip()[:EXCERPT_CHARS].split())


class Correction(Struct, gc=False):
    """An operator's decision about a source.

    `accept` takes one held article (`id`), one open `incident`, or with neither all of both, as normal. `reset`
    forgets the source. `undo` takes back the latest accept, reset or adoption. A `dry_run` changes nothing.
    """

    action: Action
    source: str
    id: str | None = None
    incident: str | None = None
    dry_run: bool = False


class Anomaly(Struct, gc=False):
    """How far an article lies from its source's window.

    `p_value` is the share of the source's ordinary articles expected to reach this `score`. The other three are
    mean distances to the window's articles, on z-scored style features.
    """

    score: float
    p_value: float
    cityblock: float
    cosine: float
    chebyshev: float


class Category(Struct, gc=False):
    """What an article is about, and what kind of text it is.

    `topic` is one of IPTC's top-level Media Topics. `confidence` and `topic_confidence` are the calibrated
    probabilities that `label` and `topic` are right.
    """

    label: str
    confidence: float
    topic: Topic | None = None
    topic_confidence: float | None = None
    genre: Genre | None = None


class Reason(Struct, omit_defaults=True, gc=False):
    """Why an article is flagged, or why an incident opened.

    `feature`, `observed` and `typical` compare a measure with the source's. `words` are foreign to the source.
    `quote` is the offending text, and `field` is the field that is missing or stuck.
    """

    code: ReasonCode
    feature: str | None = None
    observed: float | None = None
    typical: float | None = None
    words: list[str] | None = None
    quote: str | None = None
    field: Field | None = None


class Verdict(Struct, kw_only=True, gc=False):
    """The result for one article. `excerpt` is on flagged verdicts only.

    `incident` is the id of the open incident that the article is a case of. On a duplicate, `duplicate_of` is the id
    of the first copy.
    """

    schema: Literal[1] = 1
    id: str
    source: str
    url: str | None
    title: str | None
    published: Any
    status: Status
    flagged: bool
    anomaly: Anomaly | None
    category: Category | None
    reasons: list[Reason]
    excerpt: str | UnsetType = UNSET
    model: str
    input: Position | None
    incident: str | None = None
    duplicate_of: str | None = None


class CleanArticle(Struct, gc=False):
    """An article that is neither flagged nor a duplicate, without its source's boilerplate.

    `cut` is there only if the text was too long to be given whole.
    """

    id: str
    source: str
    url: str | None
    title: str | None
    published: Any
    text: str
    category: Category | None
    cut: Literal[True] | UnsetType = UNSET


class Example(Struct, frozen=True, gc=False):
    """An article that shows what an incident is about."""

    id: str
    url: str | None
    title: str | None
    excerpt: str


class Incident(Struct, kw_only=True, gc=False):
    """A source broke or changed (`opened`), or that ended (`closed`). Both events carry the same `id`.

    `articles` and `flagged` count from the incident's first record, which lies at `input`. `reasons` holds the
    features that moved, or quotes the offending text. `scope` is the start of the URL's path, if only that part of
    the site is affected.
    """

    schema: Literal[1] = 1
    id: str
    source: str
    event: Literal["opened", "closed"]
    cause: Cause
    summary: str = ""
    scope: str | None = None
    articles: int
    flagged: int
    reasons: list[Reason]
    examples: list[Example]
    input: Position | None
    resolution: Resolution | UnsetType = UNSET


class Receipt(Struct):
    """What a correction did, or in a dry run would do.

    `known` tells whether it found its source, and `records` how many records that had seen. `released` counts the held
    articles that are learned, and `examples` shows some. `closed` has the ids of the incidents that close. `undone`
    is what an undo takes back, or None if there is nothing to take back.
    """

    correction: Correction
    known: bool
    records: int
    released: int
    examples: list[Example] = []
    closed: list[str] = []
    undone: Decision | None = None


class OpenIncident(Struct, gc=False):
    """An incident that has not closed yet."""

    id: str
    cause: Cause


class Volume(Struct, gc=False):
    """New articles in the `hours` whole hours before the latest one, and how many are usual for those hours."""

    hours: int
    articles: int
    usual: float


class SourceHealth(Struct, gc=False):
    """A source's present condition, derived from its stored state alone.

    `flag_rate` and `score` are rolling means over recent scored articles. `drift` gives each style feature's
    recent mean, in standard deviations from the window's. `last_article` is the Kafka time of the latest record
    that was no duplicate, and `usual_pause` the longest pause between such records that is ordinary for this
    source; both are in seconds, and None until known. `incident` is the cause of the first of the open `incidents`.
    `boilerplate` quotes what is left out of the source's articles, the commonest first.
    `unconfirmed_article` is the time of a record far ahead of `last_article`, until a second one confirms it.
    """

    records: int
    false_alarm_rate: float
    flag_rate: float
    window: int = 0
    warm: bool = False
    score: float = 0.0
    held: int = 0
    incident: Cause | None = None
    drift: dict[str, float] = {}
    last_article: float | None = None
    usual_pause: float | None = None
    incidents: list[OpenIncident] = []
    boilerplate: list[str] = []
    unconfirmed_article: float | None = None
    volume: Volume | None = None

    def last_article_at(self, now: float) -> float | None:
        """The time of the latest new article, for a reader with a clock. It can tell a return from a wrong date."""
        unconfirmed, skew = self.unconfirmed_article, 3600  # Kafka 4 allows a producer's clock to be an hour ahead.
        return unconfirmed if unconfirmed is not None and unconfirmed <= now + skew else self.last_article
