"""The pages of a web archive (WARC), and the texts of Common Crawl's WET files."""

import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from rasid.intake.files import ChunkFile, Row, naming
from rasid.intake.limits import MAX_RECORD_BYTES, BadRecord, check_expansion, too_large

if TYPE_CHECKING:
    from fastwarc.warc import WarcRecord

_PAGE_TYPES = ("text/html", "application/xhtml+xml")


def rows(name: str, data: Iterable[bytes], warn: Callable[[str], None]) -> Iterator[Row]:
    """Each HTML page that came with the status 200. Responses with an error's status are counted in a warning."""
    from fastwarc.warc import ArchiveIterator, WarcRecordType

    errors: Counter[int] = Counter()
    file = ChunkFile(data)
    types = WarcRecordType.response | WarcRecordType.conversion
    number = expanded = 0
    with naming(name):
        for record in ArchiveIterator(io.BufferedReader(file), types, parse_http=False, stream_detect=False):
            fields: dict[str, Any] | BadRecord | None
            try:
                fields = _page(record, errors) if record.is_http else _text(record)
            except BadRecord as error:
                fields = error
            if fields is not None:
                number += 1
                size = len(fields.get("html") or fields.get("text") or "") if isinstance(fields, dict) else 0
                expanded += MAX_RECORD_BYTES if isinstance(fields, BadRecord) and fields.code == "too_large" else size
                check_expansion(expanded, file.tell())
                yield Row(f"{name}: page {number}", fields, size)
    if errors:
        counts = ", ".join(f"{count:,} with the status {status}" for status, count in errors.most_common())
        warn(f"{name}: responses that are errors were left out: {counts}")
    if not number:
        warn(f"{name} has no HTML page with the status 200")


def _page(record: "WarcRecord", errors: Counter[int]) -> dict[str, Any] | None:
    url = _url(record)
    try:
        record.parse_http(auto_decode="all", strict_mode=False)
        status = record.http_headers.status_code or 0
        if status >= 400 and not url.endswith("/robots.txt"):
            errors[status] += 1
        if status != 200 or (record.http_content_type or "text/html").lower() not in _PAGE_TYPES:
            return None
        return {"url": url, "html": _body(record), "charset": record.http_charset}
    except (OSError, ValueError) as error:
        raise BadRecord("not_object", f"the response cannot be decoded: {error}") from None


def _text(record: "WarcRecord") -> dict[str, Any] | None:
    if not (record.headers.get("Content-Type") or "").startswith("text/plain"):
        return None
    return {"url": _url(record), "text": _body(record).decode(errors="replace")}


def _url(record: "WarcRecord") -> str:
    """wget puts the address in angle brackets."""
    return (record.headers.get("WARC-Target-URI") or "").removeprefix("<").removesuffix(">")


def _body(record: "WarcRecord") -> bytes:
    body = bytearray()
    while piece := record.reader.read(2**18):
        body += piece
        if len(body) > MAX_RECORD_BYTES:
            raise too_large()
    return bytes(body)
