"""Files as people save them: each gives the clean file's articles, or one message that names the cause."""

import gzip
import json
import lzma
import sys
import tracemalloc
import zipfile
from datetime import datetime
from itertools import islice

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from rasid import sample
from rasid.cli.main import main
from rasid.errors import RasidError
from rasid.intake import limits
from rasid.intake.filetypes import json_arrays
from rasid.intake.fitting import Fields
from rasid.intake.formats import FORMATS
from rasid.intake.mapping import Mapping
from rasid.intake.reader import Reader
from rasid.intake.reading import Reading
from rasid.records import Article
from tests.support import saving

RECORDS = [
    {key: record[key] for key in ("id", "source", "title", "text")}
    for record in islice((each for each in sample.records() if each["source"].startswith("sport")), 70)
]
TEXT = RECORDS[0]["text"]
CLEAN = [Article("1", "news", 'قال: "نعم, غدا"\nثم مضى', "خبر"), Article("2", "news", "ارتفع النفط")]
CSV = 'id,title,text\n1,خبر,"قال: ""نعم, غدا""\nثم مضى"\n2,,ارتفع النفط\n'
FIRST, SECOND = (json.dumps({"id": each.id, "title": each.title, "text": each.text}) for each in CLEAN)


def read(*paths, reader=None, jobs=1, **fields):
    """The articles and the messages."""
    messages = []
    reading = Reading(reader or Reader(), Fields(**fields), messages.append, jobs)
    return [article for batch in reading.articles(paths) for article in batch], messages


def score(*arguments, stdin=None):
    return CliRunner().invoke(main, ["score", *map(str, arguments)], input=stdin, catch_exceptions=False)


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture(scope="module")
def verdicts():
    result = score("-", stdin="\n".join(map(json.dumps, RECORDS)))
    assert result.stdout.count('"scored"') >= 15
    return result.stdout


@pytest.mark.parametrize("name", saving.SAVERS)
def test_each_type_of_file_gives_the_same_verdicts(tmp_path, verdicts, name):
    path = saving.save(tmp_path, name, RECORDS)
    assert score(path).output == verdicts
    assert score("-", stdin=path.read_bytes()).output == verdicts


def test_parquet_and_workbooks_may_be_compressed(tmp_path, write):
    for name in ("pandas.parquet", "pandas.xlsx"):
        path = saving.save(tmp_path, name, RECORDS[:3])
        assert read(write(name + ".xz", lzma.compress(path.read_bytes()))) == read(path)


def test_a_folder_of_texts_gives_the_verdicts_of_the_same_records(write):
    records = [{"id": f"2025/{n:02}.txt", "source": "desk", "text": each["text"]} for n, each in enumerate(RECORDS)]
    paths = [write(f"desk/{each['id']}", "\ufeff" + each["text"].replace("\n", "\r\n")) for each in records]
    write("desk/.DS_Store", b"\xff")
    write("desk/logo.png", b"\xff")
    result = score(paths[0].parent.parent)
    assert result.stdout == score("-", stdin="\n".join(map(json.dumps, records))).stdout
    assert result.stderr.endswith("files of other types were left out: 1 (.png)\n")
    assert [read(*some)[0][0].source for some in (paths[:1], paths[:2])] == ["00", "2025"]


def test_one_bad_file_does_not_stop_its_folder(write):
    write("desk/a.txt", TEXT.encode("cp1256", "replace"))
    write("desk/b.txt", TEXT.encode("utf-16"))
    articles, messages = read(write("desk/c.txt", TEXT).parent)
    assert [each.id for each in articles] == ["c.txt"]
    assert ["not UTF-8" in messages[0], "UTF-16" in messages[1]] == [True, True]


def test_pages_give_the_same_verdicts_from_a_warc_a_folder_and_json_lines(write):
    pages = {f"{n:02}.html": saving.page(each["title"], each["text"]) for n, each in enumerate(RECORDS)}
    lines = "\n".join(json.dumps({"id": name, "source": "site", "html": page}) for name, page in pages.items())
    expected = score("-", stdin=lines).stdout
    paths = [write(f"site/{name}", page) for name, page in pages.items()]
    assert expected.count('"scored"') >= 15
    assert score(paths[0].parent).output == expected
    assert score(*paths).output.replace(f"{paths[0].parent}/", "") == expected
    archive = b"".join(saving.warc_response(f"https://site/{name}", page.encode()) for name, page in pages.items())
    found = [json.loads(line) for line in score(write("a.warc.gz", archive)).stdout.splitlines()]
    assert [each | {"id": each["id"][13:], "url": None} for each in found] == [*map(json.loads, expected.splitlines())]


def test_a_warc_is_decoded_as_a_browser_would_and_what_is_no_page_is_left_out(write):
    page = saving.page("خبر", TEXT)
    packed = gzip.compress(page.encode())
    chunked = b"%x\r\n%b\r\n0\r\n\r\n" % (len(packed), packed)
    responses = [
        (page.encode(), 200, "Content-Type: text/html"),
        (chunked, 200, "Content-Type: TEXT/HTML\r\nContent-Encoding: gzip\r\nTransfer-Encoding: chunked"),
        (page.encode("cp1256", "xmlcharrefreplace"), 200, "Content-Type: text/html; charset=windows-1256"),
        (b"PNG", 200, "Content-Type: image/png"),
        (b"", 301, "Location: /"),
        (b"<p>no", 403, "Content-Type: text/html"),
        (gzip.compress(bytes(2 * limits.MAX_RECORD_BYTES), 1), 200, "Content-Encoding: gzip"),
        (page.encode(), 200, "Content-Type: text/html"),
    ]
    archive = b"".join(saving.warc_response("https://example.com/1", *each) for each in responses)
    articles, messages = read(write("a.warc.gz", archive))
    assert articles == [Reader().read({"url": "https://example.com/1", "html": page})] * 4
    assert len(messages) == 2
    assert "1 with the status 403" in " ".join(messages)
    assert "page 4: the record is larger" in " ".join(messages)


def test_a_warc_that_is_cut_short_gives_no_half_page(write):
    whole = gzip.decompress(saving.warc_response("https://example.com/1", saving.page("خبر", TEXT).encode()))
    result = score(write("a.warc", whole + whole[:-500]))
    assert (result.exit_code, len(result.stdout.splitlines())) == (1, 1)
    assert "ends inside a record" in result.stderr


def test_pages_are_the_same_when_other_processes_extract_them(write, monkeypatch):
    monkeypatch.setattr("rasid.intake.files.BATCH_LINES", 50)
    lines = [json.dumps({"ID": n, "html": saving.page("خبر", f"{n} {TEXT}")}) for n in range(400)]
    lines[333] = "{oops"
    path = write("pages.jsonl", "\n".join(lines))
    articles, messages = read(path, jobs=2)
    assert (articles, messages) == read(path)
    assert (len(articles), len(messages)) == (399, 1)


SAME = {
    "mark and CRLF.csv": "\ufeff" + CSV.replace("\n", "\r\n"),
    "CR.csv": CSV.replace("\n", "\r"),
    "semicolons.csv": CSV.replace(",", ";").replace("نعم;", "نعم,"),
    "sep line.csv": "sep=;\n" + CSV.replace(",", ";").replace("نعم;", "نعم,"),
    "tabs.txt": CSV.replace(",", "\t").replace("نعم\t", "نعم,"),
    "title.csv": "أخبار الأسبوع; يناير,,\nExported 2025\n\n" + CSV,
    "blank rows.csv": "\n,,\n" + CSV.replace("\n2", "\n\n ,,\n2") + ",,\n\n",
    "other case.CSV": CSV.replace("id,title,text", " ID,Title ,\u200fTEXT"),
    "joined.csv": "\ufeff" + CSV.replace("\n2", "\n\ufeffid,title,text\n2"),
    "other case.jsonl": f"{FIRST}\n{SECOND}".replace('"text"', '"Text"').replace('"id"', '"ID"'),
    "lines.txt": f"{FIRST}\n{SECOND}",
    "CR.jsonl": f"{FIRST}\r{SECOND}\r",
    "commas.json": f"{FIRST},\n{SECOND},\n",
    "mark and CRLF.json": f"\ufeff\r\n[\r\n{FIRST},\r\n\r\n{SECOND}\r\n]\r\n",
    "appended.json": f"[\n{FIRST}\n][\n{SECOND}\n]",
    "NaN.json": f"[{FIRST},{SECOND}]".replace("null", "NaN"),
    "one line each.json": f'{{"items": [\n{FIRST},\n{SECOND}\n]}}',
    "by publisher.json": f'{{"a": [{FIRST}], "b": [{SECOND}]}}',
}


@pytest.mark.parametrize("name", SAME)
def test_each_way_of_saving_gives_the_clean_files_articles(write, name):
    assert read(write("news." + name.split(".")[1], SAME[name])) == (CLEAN, [])


def test_a_workbook_with_a_title_notes_numbers_dates_and_two_sheets(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["ملاحظات"])
    sheets = book.create_sheet("a"), book.create_sheet("b")
    for row in (
        ["أخبار"],
        [],
        [None, "ID", "Title", "Text"],
        [None, 1, "خبر", CLEAN[0].text.replace("\n", "_x000D_\n")],
    ):
        sheets[0].append(row)
    for row in (["text", "id", "published"], ["ارتفع النفط", 2, datetime(2025, 3, 5)]):
        sheets[1].append(row)
    book.save(tmp_path / "news.xlsx")
    assert read(tmp_path / "news.xlsx") == ([CLEAN[0], Article("2", "news", "ارتفع النفط", published="2025-03-05")], [])


def test_a_record_with_an_array_of_comments_is_no_wrapper(write):
    record = {"comments": [{"text": "تعليق"}] * 3, "text": "نص"}
    for options in ({}, {"indent": 1}):
        assert [each.text for each in read(write("a.json", json.dumps(record, **options)))[0]] == ["نص"]


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=6,
)


@given(st.lists(st.fixed_dictionaries({"text": VALUES}), max_size=4), VALUES, st.integers(1, 9), st.booleans())
def test_an_array_does_not_depend_on_how_its_bytes_arrive(records, other, size, escaped):
    data = json.dumps({"other": other, "items": records}, ensure_ascii=escaped).encode()
    chunks = [data[at : at + size] for at in range(0, len(data), size)]
    assert [row.value for row in json_arrays.rows("", chunks, {"items"}, {"text"})] == records


def test_options_name_the_fields_and_the_source(write):
    path = write("a.csv", f'Source,العنوان,story.body\nwire,خبر,"{TEXT}"\n')
    (article,), messages = read(path, text="Story.Body", title="العنوان", source="\u200fdesk")
    assert (article.source, article.title, article.text, messages) == ("desk", "خبر", TEXT, [])
    assert read(path, text="story.body")[0][0].source == "wire"


def test_a_tables_record_without_a_source_gets_the_files_and_one_warning(write):
    articles, messages = read(write("a.csv", "url,text\nhttps://example.com/1,نص\n,نص\n,نص"))
    assert [each.source for each in articles] == ["example.com", "a", "a"]
    assert len(messages) == 1
    assert "a.csv:3 has no source" in messages[0]


@pytest.mark.parametrize("name", saving.SAVERS)
def test_a_file_that_does_not_fit_gets_one_message_with_the_option_that_works(tmp_path, name):
    path = saving.save(tmp_path, name, [{"headline": each["title"], "Full Text": each["text"]} for each in RECORDS])
    result = score(path, "--out", tmp_path / "out.csv")
    assert (result.exit_code, len(result.output.splitlines()), (tmp_path / "out.csv").exists()) == (1, 1, False)
    assert result.stderr.endswith("headline, Full Text; try --text-field 'Full Text'\n")
    assert [each.text for each in read(path, text="Full Text")[0]] == [each["text"] for each in RECORDS]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"link": "https://example.com/", "message": "نص"}', "try --format logstash-rss$"),
        ("a.jsonl", json.dumps({"page": saving.page("خبر", TEXT)}), "try --html-field page$"),
        ("a.jsonl", json.dumps({"story": {"parts": [{"p": TEXT}]}}), "try --text-field story.parts.p$"),
        ("a.jsonl", json.dumps({"\x1b[2J": TEXT}), r"fields are '\\x1b\[2J'; name"),
        ("a.json", json.dumps({"text": {"0": TEXT}}), 'orient="records"'),
        ("a.json", f"[{FIRST},\n{SECOND}", "line 2: the file ends before the closing ]"),
        ("a.json", f"[{FIRST},\n{{oops}},{SECOND}]", "line 2: this is not JSON"),
        ("a.json", '[{"a":' * 50_000, "nested deeper"),
        ("a.dat", "سطر\n" * 5000, "no record that can be read.*not JSON"),
        ("a.csv", CSV.encode("cp1256"), "not UTF-8"),
        ("a.csv", CSV.encode("utf-16"), "UTF-16"),
        ("a.csv", "عنوان\n\na;b;c\n1;2;3\n", "its fields are a, b, c; name"),
        ("a.csv", f'type,content\ntext,"{TEXT}"\ntext,', "try --text-field content$"),
        ("a.csv", "text,text\na,b", "two columns named 'text'"),
        ("a.xls", b"\xd0\xcf\x11\xe0....", "save it as XLSX"),
        ("a.xlsx", b"PK\x03\x04 cut short", "cannot read .*a.xlsx"),
        ("a.parquet", b"PAR1 cut short", "cannot read .*a.parquet"),
        ("a.warc", b"WARC/9\r\nnonsense\r\n\r\n", "cannot read .*a.warc"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_file_that_cannot_be_read_names_the_cause(write, name, content, message):
    with pytest.raises(RasidError, match=message):
        read(write(name, content))


@pytest.mark.parametrize("first", ["[INFO] started", "[1, 2]", '{"text": "x"} oops', '{"text": "cut",', "text"])
def test_a_broken_first_line_costs_json_lines_only_that_line(write, first):
    articles, messages = read(write("news.jsonl", f"{first}\n{FIRST}\n{SECOND}"))
    assert (articles, len(messages)) == (CLEAN, 1)


@pytest.mark.parametrize(("name", "content"), [("a.jsonl", ""), ("a.json", "[]"), ("a.csv", "id,text\n")])
def test_a_file_without_records_gets_a_warning(write, name, content):
    path = write(name, content)
    assert read(path) == ([], [f"{path} has no records"])


def test_in_a_folder_a_file_of_many_records_is_a_source_and_files_of_one_are_a_source_together(write):
    write("crawl/1.json", FIRST)
    write("crawl/2.json", SECOND)
    articles, _ = read(write("crawl/news.csv", CSV).parent)
    assert [each.source for each in articles] == ["crawl", "crawl", "news", "news"]


def test_a_field_that_was_named_but_never_occurs_gets_a_warning(write):
    path = write("news.csv", CSV)
    assert "no field headline in its first 2 records; its fields are id, title" in read(path, title="headline")[1][0]
    own = Reader(Mapping(text=("text",), source=("id",), published=("date", "day")))
    assert ["no field date or day" in each for each in read(path, reader=own)[1]] == [True]


def test_a_crawl_that_lost_every_text_is_scored_as_empty(write):
    articles, messages = read(write("a.jsonl", '{"url": "https://example.com/1", "title": "خبر"}\n' * 30))
    assert ([each.text for each in articles], len(messages)) == ([""] * 30, 1)


def test_bad_rows_are_named_up_to_a_point_and_the_rest_is_read(write):
    result = score(write("a.csv", "id,text\n" + "1,نص,زائد\n" * 500 + "2,نص\n"))
    assert (len(result.stdout.splitlines()), len(result.stderr.splitlines())) == (1, 11)
    assert result.stderr.endswith("500 of 501 records could not be read\n")


@pytest.mark.parametrize(("name", "module"), [("pandas.parquet", "pyarrow"), ("pandas.xlsx", "openpyxl")])
def test_a_missing_library_names_the_extra(tmp_path, monkeypatch, name, module):
    path = saving.save(tmp_path, name, RECORDS[:1])
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(RasidError, match=r'pip install "\.\[files\]"'):
        read(path)


@pytest.mark.parametrize(
    ("name", "start", "filler"),
    [
        ("a.jsonl.gz", b"", b"\0"),
        ("a.jsonl.gz", b"", b"\n"),
        ("a.json.gz", b'[{"text": "', b"x"),
        ("a.json.gz", b"[", b" "),
        ("a.csv.gz", b'text\n"', b"x"),
        ("a.csv.gz", b"text\n", b"\n"),
        ("a.parquet.gz", b"PAR1", b"\0"),
        ("a.warc.gz", b"WARC/1.0\r\nContent-Length: 9999999999\r\n\r\n", b"\0"),
    ],
)
def test_a_compressed_bomb_is_refused(write, monkeypatch, name, start, filler):
    monkeypatch.setattr(limits, "EXPANSION_FREE_BYTES", 2**25)
    with pytest.raises(RasidError, match="the limit of"):
        read(write(name, gzip.compress(start + filler * 2**23) + gzip.compress(filler * 2**23) * 500))


def test_a_bomb_of_tiny_records_is_refused(write):
    with pytest.raises(RasidError, match="one record for each byte"):
        read(write("a.csv.gz", gzip.compress(b"text\n" + b"x\n" * 10**7)))


def test_a_huge_cell_is_refused(tmp_path):
    huge = "x" * 5 * limits.MAX_RECORD_BYTES
    pyarrow.parquet.write_table(pyarrow.table({"text": [huge]}), tmp_path / "a.parquet", compression="zstd")
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("[Content_Types].xml", "")
        book.writestr("xl/sharedStrings.xml", huge)
    for name in ("a.parquet", "a.xlsx"):
        with pytest.raises(RasidError, match="the limit of"):
            read(tmp_path / name)


@pytest.mark.parametrize("name", ["escaped.jsonl", "array.json", "wrapped.json", "excel.csv", "pandas.parquet"])
def test_memory_does_not_follow_the_size_of_the_file(tmp_path, monkeypatch, name):
    monkeypatch.setattr("rasid.intake.files.BATCH_BYTES", 2**17)
    peaks = []
    for copies in (6, 60):
        path = saving.save(tmp_path, name, RECORDS * copies)
        tracemalloc.start()
        try:
            assert sum(map(len, Reading(Reader()).articles([path]))) == len(RECORDS) * copies
            peaks.append(tracemalloc.get_traced_memory()[1])
        finally:
            tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


def through_kafka(path, reader, **fields):
    return [reader.read(line.value) for line in Reading(reader, Fields(**fields)).lines([path])]


@pytest.mark.parametrize("name", saving.SAVERS)
def test_a_worker_finds_the_same_articles_in_what_is_fed(tmp_path, name):
    records = [{"Title": each["title"], "body": each["text"], "text": "موجز"} for each in RECORDS[:3]]
    path, reader = saving.save(tmp_path, name, records), Reader(aliases={"desk": "renamed"}, suffix="#x")
    for fields in ({"text": "body"}, {"text": "body", "source": "desk"}, {}):
        assert through_kafka(path, reader, **fields) == read(path, reader=reader, **fields)[0]


def test_pages_are_fed_in_the_topics_format(write):
    path = write("a.warc.gz", saving.warc_response("https://example.com/1", saving.page("خبر", TEXT).encode()))
    for name in ("rasid", "scrapy-cluster", "nutch"):
        assert through_kafka(path, Reader(FORMATS[name])) == read(path)[0]
    with pytest.raises(RasidError, match="no field for the html"):
        through_kafka(path, Reader(FORMATS["trafilatura"]))


def test_a_line_that_is_fed_keeps_its_own_spelling_for_a_worker_with_another_format(write):
    (line,) = Reading(Reader()).lines([write("a.jsonl", '{"Source": "s", "Text": "x"}')])
    assert json.loads(line.value) == {"Source": "s", "Text": "x", "source": "s", "text": "x"}


@pytest.mark.parametrize("record", ['{ "source": "s",  "text": "x" }', json.dumps({"body": TEXT})])
def test_json_lines_are_fed_as_they_stand_broken_ones_too(write, record):
    lines = Reading(Reader()).lines([write("a.jsonl", f"{record}\n{{oops\n")])
    assert [line.value.decode() for line in lines] == [record, "{oops"]
