"""The files in `data` are what trafilatura 2.4.0, news-please 1.6.16 and newspaper4k 0.9.6 made of `page.html`."""

import base64
import json
import re
from pathlib import Path

import pytest

from rasid.intake.formats import FORMATS
from rasid.intake.limits import BadRecord
from rasid.intake.reader import Reader
from rasid.records import Article

DATA = Path(__file__).parent / "data"
PAGE = (DATA / "page.html").read_text(encoding="utf-8")
PARAGRAPHS = [re.sub("</?b>", "", each) for each in re.findall(r"^    <p>(.*)</p>", PAGE, re.MULTILINE)]
TITLE = "توسعة الميناء ترفع طاقته إلى الضعف"
URL = "https://www.news.example.com/economy/port"
SOURCE = "news.example.com"


def read(name, record):
    return Reader(FORMATS[name]).read(json.dumps(record).encode())


def paragraphs(article):
    return [line for line in article.text.splitlines() if line and line != TITLE]


@pytest.mark.parametrize(
    ("name", "file", "published"),
    [
        ("trafilatura", "trafilatura.jsonl", "2025-03-05"),
        ("news-please", "news-please.jsonl", "2025-03-05 10:00:00"),
        ("newspaper", "newspaper.json", "2025-03-05T10:00:00+03:00"),
    ],
)
def test_real_output_is_read(name, file, published):
    article = Reader(FORMATS[name]).read((DATA / file).read_bytes())
    assert (article.id, article.source, article.title, article.published) == (URL, SOURCE, TITLE, published)
    assert paragraphs(article) == PARAGRAPHS


def test_rasid_takes_a_page_in_place_of_text():
    article = read("rasid", {"url": URL, "html": PAGE})
    assert (article.title, article.text) == (TITLE, "\n\n".join(PARAGRAPHS))


@pytest.mark.parametrize(
    ("body", "encoding"),
    [
        (PAGE, "cp1256"),  # Already decoded, although the field still names the page's charset.
        (base64.b64encode(PAGE.encode()).decode(), "utf-8"),
        (base64.b64encode(PAGE.encode("cp1256")).decode(), "cp1256"),
        (base64.encodebytes(PAGE.encode("iso-8859-6")).decode(), "iso8859-6"),
    ],
    ids=["text", "utf-8", "cp1256", "iso8859-6"],
)
def test_scrapy_cluster(body, encoding):
    record = {"crawlid": "job", "url": URL, "response_url": "https://consent.example.org/", "timestamp": "2025-03-06"}
    article = read("scrapy-cluster", {**record, "body": body, "encoding": encoding, "links": []})
    published = "2025-03-05T10:00:00+03:00"
    assert article == Article(URL, SOURCE, "\n\n".join(PARAGRAPHS), TITLE, URL, published, extracted=True)


def test_news_please_writes_missing_values_as_words():
    record = {"source_domain": "www.example.com", "title": None, "title_page": "NULL", "title_rss": TITLE}
    article = read("news-please", {**record, "text": None, "maintext": "نص", "date_publish": "None"})
    assert (article.source, article.title, article.text, article.published) == ("example.com", TITLE, "نص", None)


def test_trafilatura_without_metadata_has_no_source():
    with pytest.raises(BadRecord, match="nothing in source or hostname; its fields are text, comments"):
        read("trafilatura", {"text": "نص", "comments": ""})


def test_newspaper_takes_its_id_from_the_requested_address():
    article = read("newspaper", {"url": URL, "canonical_link": "https://example.com/consent", "text": "نص"})
    assert (article.id, article.url) == (URL, "https://example.com/consent")


def test_nutch():
    date = "Wed Mar 05 10:00:00 AST 2025"
    record = {"id": [URL], "url": [URL], "host": ["www.news.example.com"], "title": [TITLE], "tstamp": ["fetched"]}
    assert read("nutch", {**record, "content": ["نص"], "date": [date]}) == Article(URL, SOURCE, "نص", TITLE, URL, date)


def test_nutch_with_only_the_page_leaves_its_charset_to_the_page():
    page = base64.b64encode(PAGE.replace("utf-8", "windows-1256").encode("cp1256")).decode()
    assert paragraphs(read("nutch", {"url": [URL], "binaryContent": [page]})) == PARAGRAPHS


@pytest.mark.parametrize("wrap", [lambda record: record, lambda record: {"schema": {}, "payload": record}])
def test_connect_rss_bare_or_with_its_schema(wrap):
    date, feed = "2025-03-05T07:00:00Z", {"title": "أخبار", "url": "https://feeds.example.org/rss"}
    record = {"feed": feed, "id": "guid-1", "title": TITLE, "content": "<p>نص &laquo;قصير&raquo;</p>", "date": date}
    assert read("connect-rss", wrap({**record, "link": URL})) == Article(
        "guid-1", SOURCE, "نص «قصير»", TITLE, URL, date
    )
    assert read("connect-rss", wrap(record)).source == "feeds.example.org"
    with pytest.raises(BadRecord, match=r"its fields are title$"):
        read("connect-rss", wrap({"title": TITLE}))


def test_logstash_rss():
    record = {"Feed": "https://feeds.example.org/rss", "link": URL, "title": TITLE, "@version": "1", "updated": "2025"}
    article = read("logstash-rss", {**record, "message": '<img src="a.jpg" alt="صورة">سطر<br>وآخر'})
    assert article == Article(URL, SOURCE, "سطر\nوآخر", TITLE, URL, "2025")
