"""An incident in one plain sentence: what changed, by how much, and where."""

from collections.abc import Sequence
from urllib.parse import unquote

from rasid.records import Reason

_QUOTED_CHARS = 80
_FIELDS = {"title": "title", "published": "date", "url": "URL"}


def summarise(phrase: str, faulty: int, articles: int, scope: str | None, reasons: Sequence[Reason]) -> str:
    """`phrase` says what the articles do, and may name the reason's `{field}`.

    >>> summarise("are cut short", 6, 7, "/money/", [Reason("truncated", "length", 31, 240)])
    '6 of 7 recent articles under /money/ are cut short: 31 words, where 240 is usual.'
    """
    where = f" under {unquote(scope)}" if scope else ""
    field = _FIELDS[reasons[0].field] if reasons and reasons[0].field else "field"
    count = f"{faulty:,} of {articles:,} recent articles" if faulty else "Recent articles"
    return f"{count}{where} {phrase.format(field=field)}{_detail(reasons[0]) if reasons else ''}."


def _detail(reason: Reason) -> str:
    if reason.quote:
        quote = " ".join(reason.quote.split())
        return f": “{quote[:_QUOTED_CHARS]}{'…' * (len(quote) > _QUOTED_CHARS)}”"
    if reason.feature == "length":
        return f": {reason.observed:,.0f} words, where {reason.typical:,.0f} is usual"
    if reason.feature:
        feature = reason.feature.replace("_", " ")
        return f": the measure of {feature} is {reason.observed:g}, where {reason.typical:g} is usual"
    return f", with words such as {', '.join(reason.words[:3])}" if reason.words else ""
