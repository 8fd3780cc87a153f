"""The same records, saved as each type of file by the programs that people use."""

import csv
import gzip
import json
from html import escape


def json_lines(path, records, **options):
    path.write_text("".join(json.dumps(each, **options) + "\n" for each in records), encoding="utf-8")


def table(path, records, encoding="utf-8", **options):
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(records[0]), **options)
        writer.writeheader()
        writer.writerows(records)


def frame(records):
    import pandas

    return pandas.DataFrame(records)


def _json(wrap=lambda records: records, **options):
    return lambda path, records: path.write_text(json.dumps(wrap(records), **options), encoding="utf-8")


def _polars(path, records):
    import polars

    polars.DataFrame(records).write_parquet(path)


SAVERS = {
    "plain.jsonl": lambda path, records: json_lines(path, records, ensure_ascii=False),
    "escaped.jsonl": json_lines,
    "array.json": _json(),
    "indented.json": _json(indent=2, ensure_ascii=False),
    "wrapped.json": _json(lambda records: {"count": 1.5, "tags": [{"a": 1}], "items": records, "next": None}),
    "wrapped-indented.json": _json(lambda records: {"items": records}, indent=1),
    "objects.json": lambda path, records: json_lines(path, records, indent=2),
    "excel.csv": lambda path, records: table(path, records, "utf-8-sig", delimiter=";"),
    "pandas.csv": lambda path, records: frame(records).to_csv(path),
    "pandas.tsv.gz": lambda path, records: frame(records).to_csv(path, sep="\t", index=False),
    "pandas.xlsx": lambda path, records: frame(records).to_excel(path),
    "pandas.parquet": lambda path, records: frame(records).to_parquet(path),
    "polars.parquet": _polars,
}


def save(folder, name, records):
    SAVERS[name](folder / name, records)
    return folder / name


def page(title, text):
    body = "".join(f"<p>{escape(paragraph)}</p>" for paragraph in text.split("\n") if paragraph)
    return (
        f'<!doctype html><html lang="ar"><head><meta charset="utf-8"><title>{escape(title)}</title></head>'
        f"<body><article><h1>{escape(title)}</h1>{body}</article></body></html>"
    )


def warc_response(url, body, status=200, headers="Content-Type: text/html; charset=utf-8"):
    """One record of a WARC file, compressed by itself as crawlers do."""
    http = f"HTTP/1.1 {status} X\r\n{headers}\r\n\r\n".encode() + body
    start = (
        f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: {url}\r\n"
        f"Content-Type: application/http; msgtype=response\r\nContent-Length: {len(http)}\r\n\r\n"
    )
    return gzip.compress(start.encode() + http + b"\r\n\r\n", 1)
