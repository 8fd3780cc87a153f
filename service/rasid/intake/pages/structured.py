"""What a page states about its article for machines: JSON-LD, Open Graph and microdata."""

import json
from collections.abc import Iterator
from datetime import datetime
from html import unescape
from itertools import islice
from typing import Any, NamedTuple

from turbohtml import Document, Namespace

from rasid.intake.limits import MAX_TITLE_CHARS

_MOST_SCRIPTS = 20
# Names of `meta` elements, the most trusted first
_DATES = (
    "article:published_time", "datepublished", "og:article:published_time", "og:published_time", "pubdate",
    "publishdate", "publish-date", "publish_date", "dc.date.issued", "dcterms.issued", "dc.date", "date",
)  # fmt: skip
_LONGEST_DATE = 40


class Stated(NamedTuple):
    """`body` may hold markup."""

    title: str | None
    published: str | None
    body: str | None


def stated(page: Document) -> Stated:
    """The title, the date of publication and the body, as far as the page states them."""
    metas: dict[str, str] = {}
    for meta in page.iter_elements("meta"):
        name = meta.attr("property") or meta.attr("name") or meta.attr("itemprop")
        if name and (content := meta.attr("content")):
            metas.setdefault(name.lower(), content)
    article = next(_articles(page), {})
    # The title meant for sharing is the headline alone, where <title> adds the site's name.
    title = metas.get("og:title") or unescape(_string(article, "headline")[:MAX_TITLE_CHARS])
    title = title or next((each.text for each in page.iter_elements("title") if each.namespace is Namespace.HTML), "")
    published = next(filter(_is_date, map(str.strip, _dates(page, article, metas))), None)
    return Stated(" ".join(title.split())[:MAX_TITLE_CHARS] or None, published, _string(article, "articleBody") or None)


def _articles(page: Document) -> Iterator[dict[str, Any]]:
    """Articles at the top of the JSON-LD. Those further in are lists of other articles."""
    scripts = (script for script in page.iter_elements("script") if "ld+json" in (script.attr("type") or ""))
    for script in islice(scripts, _MOST_SCRIPTS):
        try:
            items = _as_list(json.loads(script.text, strict=False))
        except ValueError, RecursionError:
            continue
        items += [inner for item in items for key in ("@graph", "mainEntity") for inner in _as_list(item.get(key))]
        yield from (item for item in items if any(kind in str(item.get("@type")) for kind in ("Article", "Posting")))


def _as_list(value: Any) -> list[dict[str, Any]]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def _string(article: dict[str, Any], key: str) -> str:
    """JSON can spell half of a surrogate pair, which no text may hold."""
    value = article.get(key)
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def _dates(page: Document, article: dict[str, Any], metas: dict[str, str]) -> Iterator[str]:
    """A `time` with no mark is left alone: it is as often today's date, or another article's."""
    yield _string(article, "datePublished")
    yield from (metas[name] for name in _DATES if name in metas)
    if element := page.select_one("[itemprop~=datePublished], time[pubdate], time.published"):
        yield element.attr("datetime") or element.attr("content") or element.text


def _is_date(value: str) -> bool:
    """ISO 8601, which all three standards ask for. Year 1 and 1970 are what programs write for no date."""
    try:
        return len(value) <= _LONGEST_DATE and datetime.fromisoformat(value).year not in (1, 1970)
    except ValueError:
        return False
