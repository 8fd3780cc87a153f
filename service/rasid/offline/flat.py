"""A verdict as one flat row, for tables."""

from typing import Any, get_args, get_type_hints

import msgspec

from rasid.records import Reason, Verdict


class FlatVerdict(msgspec.Struct, gc=False):
    """`reasons` has the reasons' codes, `details` what each says, and `quote` the first text that one quotes."""

    id: str | None = None
    source: str | None = None
    status: str = "unreadable"
    flagged: bool = False
    score: float | None = None
    p_value: float | None = None
    reasons: str | None = None
    details: str | None = None
    quote: str | None = None
    label: str | None = None
    confidence: float | None = None
    topic: str | None = None
    topic_confidence: float | None = None
    genre: str | None = None
    title: str | None = None
    url: str | None = None
    published: str | None = None
    excerpt: str | None = None
    incident: str | None = None
    duplicate_of: str | None = None
    model: str | None = None


#: Each column's type: str, float or bool.
COLUMNS: dict[str, type] = {name: (*get_args(hint), hint)[0] for name, hint in get_type_hints(FlatVerdict).items()}


def flatten(verdict: Verdict) -> FlatVerdict:
    row = FlatVerdict(verdict.id, verdict.source, verdict.status, verdict.flagged)
    if anomaly := verdict.anomaly:
        row.score, row.p_value = anomaly.score, anomaly.p_value
    if reasons := verdict.reasons:
        row.reasons = ", ".join(dict.fromkeys(reason.code for reason in reasons))
        row.details = "; ".join(filter(None, map(_detail, reasons))) or None
        row.quote = next((reason.quote for reason in reasons if reason.quote), None)
    if category := verdict.category:
        row.label, row.confidence, row.genre = category.label, category.confidence, category.genre
        row.topic, row.topic_confidence = category.topic, category.topic_confidence
    row.title, row.url, row.published = verdict.title, verdict.url, _as_text(verdict.published)
    row.excerpt = verdict.excerpt or None
    row.incident, row.duplicate_of, row.model = verdict.incident, verdict.duplicate_of, verdict.model
    return row


def by_column(rows: list[FlatVerdict]) -> dict[str, list[Any]]:
    columns = zip(*map(msgspec.structs.astuple, rows), strict=True) if rows else [()] * len(COLUMNS)
    return dict(zip(COLUMNS, map(list, columns), strict=True))


def _detail(reason: Reason) -> str | None:
    if reason.observed is not None and reason.typical is not None:
        return f"{reason.feature or reason.code} is {reason.observed:g}, usually {reason.typical:g}"
    if reason.words:
        return f"unusual words: {' '.join(reason.words)}"
    return f"{reason.code}: {reason.field}" if reason.field else None


def _as_text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else msgspec.json.encode(value).decode()
