"""The pages of a web archive (WARC), and the texts of Common Crawl's WET files."""

import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

lazy from fastwarc.warc import ArchiveIterator, WarcRecord, WarcRecordType

from rasid.intake.files import ChunkFile, Row, naming
from rasid.intake.limits import MAX_RECORD_BYTES, BadRecord, check_expansion, too_large

_PAGE_TYPES = ("text/html", "application/xhtml+xml")


def rows(name: str, data: Iterable[bytes], warn: Callable[[str], None]) -> Iterator[Row]:
    """Each HTML page that came with the status 200. Responses with an error's status are counted in a warning."""
    errors: Counter[int] = Counter()
    file = ChunkFile(data)
    types = WarcRecordType.response | WarcRecordType.conversion
    number = expanded = 0
    with naming(name):
        for record in ArchiveIterator(io.BufferedReader(file), types, parse_http=False, stream_detect=False):
            url = (record.headers.get("WARC-Target-URI") or "").strip("<>")  # wget adds the brackets.
            block = _at_most(record.reader.read)
            if len(block) + record.consume() < record.content_length:
                raise ValueError("it ends inside a record; it may have been cut short")
            if row := _page(record, url, block, errors) if record.is_http else _text(record, url, block):
                number += 1
                expanded += row.size
                check_expansion(expanded, file.tell())
                yield row._replace(place=f"{name}: page {number}")
    if errors:
        counts = ", ".join(f"{count:,} with the status {status}" for status, count in errors.most_common())
        warn(f"{name}: responses that are errors were left out: {counts}")


def _page(record: WarcRecord, url: str, block: bytes, errors: Counter[int]) -> Row | None:
    """The response is decoded from a copy, since one that is left half read would spoil the rest of the file."""
    response = type(record)()
    response.init_headers(record.record_type)
    response.is_http = True
    response.set_bytes_content(block)
    try:
        response.parse_http(auto_decode="all", strict_mode=False)
        status = response.http_headers.status_code or 0
        if status >= 400 and not url.endswith("/robots.txt"):
            errors[status] += 1
        if status != 200 or (response.http_content_type or "text/html").lower() not in _PAGE_TYPES:
            return None
        page = block if len(block) > MAX_RECORD_BYTES else _at_most(response.reader.read)
    except (OSError, ValueError) as error:
        return Row(url, BadRecord("not_object", f"the response cannot be decoded: {error}"))
    fields = {"url": url, "html": page, "charset": response.http_charset}
    return Row(url, too_large() if len(page) > MAX_RECORD_BYTES else fields, len(page))


def _text(record: WarcRecord, url: str, block: bytes) -> Row | None:
    if not (record.headers.get("Content-Type") or "").startswith("text/plain"):
        return None
    fields = {"url": url, "text": block.decode(errors="replace")}
    return Row(url, too_large() if len(block) > MAX_RECORD_BYTES else fields, len(block))


def _at_most(read: Callable[[int], bytes]) -> bytes:
    """All that there is to read, or just more than a record may have."""
    pieces, size = [], 0
    while size <= MAX_RECORD_BYTES and (piece := read(2**18)):
        pieces.append(piece)
        size += len(piece)
    return b"".join(pieces)
