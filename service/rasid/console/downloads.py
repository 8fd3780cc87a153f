"""An incident's articles as files: their URLs for a crawler, and a table for a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from tempfile import TemporaryFile
from typing import TextIO

from aiohttp import web
from xxhash import xxh3_64_intdigest

from rasid.console.pages import Visit
from rasid.console.views import find_incident
from rasid.records import Example, Incident, Verdict
from rasid.reports.page import is_web_address

# A spreadsheet runs a cell that starts so. Where its separator is a semicolon or a tab, a cell starts after each.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])""")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def urls(visit: Visit) -> web.Response:
    """Each http or https address once, one a line."""
    event = find_incident(visit).event
    seen: set[int] = set()
    with _download(event, "txt", "text/plain") as (file, response):
        for url in (each.url for each in _articles(visit, event) if is_web_address(each.url)):
            if url and (digest := xxh3_64_intdigest(url.encode())) not in seen:
                seen.add(digest)
                file.write(f"{url}\n")
    return response


def table(visit: Visit) -> web.Response:
    event = find_incident(visit).event
    with _download(event, "csv", "text/csv") as (file, response):
        file.write("\ufeff")  # Without it, Excel takes UTF-8 for the system's own character set.
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        writer.writerow(("source", "id", "url", "title", "published", "reasons", "quote"))
        for each in _articles(visit, event):
            published, reasons = (each.published, each.reasons) if isinstance(each, Verdict) else (None, [])
            codes = " ".join(dict.fromkeys(reason.code for reason in reasons))
            quote = next((reason.quote for reason in reasons if reason.quote), None)
            writer.writerow(map(_cell, (event.source, each.id, each.url, each.title, published, codes, quote)))
    return response


def _articles(visit: Visit, event: Incident) -> Iterable[Verdict | Example]:
    """The incident's cases, and those of its examples that came too early to be flagged."""
    examples = {example.id: example for example in event.examples}
    for case in visit.db.cases(event):
        examples.pop(case.id, None)
        yield case
    yield from examples.values()


def _cell(value: object) -> str:
    return _FORMULA.sub(r"\1'", _CONTROL.sub(" ", "" if value is None else str(value)))


@contextmanager
def _download(event: Incident, suffix: str, kind: str) -> Iterator[tuple[TextIO, web.Response]]:
    """A file to write, and the response that sends and closes it. A long list is never in memory."""
    name = re.sub(r"[^A-Za-z0-9.-]+", "_", f"{event.source[:80]}-{event.cause}")
    response = web.Response(
        headers={
            "Content-Type": f"{kind}; charset=utf-8",
            "Content-Disposition": f'attachment; filename="{name}.{suffix}"',
        }
    )
    file = TextIOWrapper(TemporaryFile(), encoding="utf-8", newline="")  # noqa: SIM115
    yield file, response
    written = file.detach()
    written.seek(0)
    response.body = written
