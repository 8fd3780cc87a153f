"""What goes into the engine and what comes out. The output records are published as JSON just as they stand."""

from typing import Any, Literal

from msgspec import UNSET, Struct, UnsetType

Status = Literal["scored", "warming", "duplicate", "unusable"]
JunkCode = Literal["empty", "garbled", "not_arabic", "repeated_body", "not_prose"]
ReasonCode = Literal["style", "vocabulary", JunkCode]
Cause = Literal["shift", ReasonCode]
Resolution = Literal["recovered", "adopted", "accepted", "reset"]


class Position(Struct, frozen=True, gc=False):
    """Where a record lies in Kafka."""

    topic: str
    partition: int
    offset: int


class Article(Struct, gc=False):
    """One article, whatever crawler it came from. `timestamp` is Kafka's, in milliseconds."""

    id: str
    source: str
    text: str
    title: str | None = None
    url: str | None = None
    published: Any = None
    input: Position | None = None
    timestamp: int | None = None


class Correction(Struct, array_like=True, tag="c", gc=False):
    """An operator's word on a source: `accept` one held article (all of them without `id`), or `reset` it."""

    action: Literal["accept", "reset"]
    source: str
    id: str | None = None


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
    """What an article is about. `confidence` is the calibrated probability that `label` is right."""

    label: str
    confidence: float


class Reason(Struct, omit_defaults=True, gc=False):
    """Why an article is flagged: a style feature with its values, words foreign to the source, or a kind of junk."""

    code: ReasonCode
    feature: str | None = None
    observed: float | None = None
    typical: float | None = None
    words: list[str] | None = None


class Verdict(Struct, kw_only=True, gc=False):
    """The result for one article. `excerpt` is on flagged verdicts only."""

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


class Example(Struct, gc=False):
    """An article that shows what an incident is about."""

    id: str
    url: str | None
    title: str | None
    excerpt: str


class Incident(Struct, kw_only=True, gc=False):
    """A source broke or changed (`opened`), or that ended (`closed`). Both events carry the same `id`.

    `articles` and `flagged` count from the incident's first record, which lies at `input`. `reasons` holds the
    features that moved.
    """

    schema: Literal[1] = 1
    id: str
    source: str
    event: Literal["opened", "closed"]
    cause: Cause
    articles: int
    flagged: int
    reasons: list[Reason]
    examples: list[Example]
    input: Position | None
    resolution: Resolution | UnsetType = UNSET


class SourceHealth(Struct, gc=False):
    """A source's present condition, derived from its stored state alone.

    `flag_rate` and `score` are rolling means over recent scored articles. `drift` gives each style feature's
    recent mean, in standard deviations from the window's. `last_article` is the Kafka time of the latest record
    that was no duplicate, and `usual_pause` the longest pause between such records that is ordinary for this
    source; both are in seconds, and None until known.
    """

    records: int
    window: int
    warm: bool
    false_alarm_rate: float
    flag_rate: float
    score: float
    held: int
    incident: Cause | None
    drift: dict[str, float]
    last_article: float | None
    usual_pause: float | None
