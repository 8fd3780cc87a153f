"""What `rasid score` writes with --out, --clean and --archive."""

import csv
import json

import pyarrow.parquet
import pytest
from click.testing import CliRunner

from rasid import sample
from rasid.cli.main import main
from rasid.offline.flat import COLUMNS
from rasid.policy import WARM_UP
from rasid.sample import stream

RECORDS = list(sample.records())
SPORT = [each for each in RECORDS if each["source"].startswith("sport")]


def score(records, *options):
    lines = "\n".join(map(json.dumps, records))
    return CliRunner().invoke(main, ["score", "-", *map(str, options)], input=lines, catch_exceptions=False)


def parsed(text):
    return [json.loads(line) for line in text.split("\n") if line]


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def verdicts():
    return parsed(score(RECORDS).stdout)


def test_the_three_kinds_of_output_hold_the_verdicts_flat(tmp_path, verdicts):
    for name in ("a.jsonl", "a.csv", "a.parquet"):
        assert score(RECORDS, "--out", tmp_path / name).output == ""
    rows = parsed((tmp_path / "a.jsonl").read_text(encoding="utf-8"))
    assert pyarrow.parquet.read_table(tmp_path / "a.parquet").to_pylist() == rows
    assert (tmp_path / "a.csv").read_bytes().startswith(b"\xef\xbb\xbfid,source,")
    for row, cells, verdict in zip(rows, table(tmp_path / "a.csv"), verdicts, strict=True):
        assert list(row) == list(cells) == list(COLUMNS)
        assert (row["id"], row["flagged"], row["title"]) == (verdict["id"], verdict["flagged"], verdict["title"])
        assert (
            row["score"]
            == (verdict["anomaly"] or {}).get("score")
            == (float(cells["score"]) if cells["score"] else None)
        )
        assert row["label"] == (verdict["category"] or {}).get("label") == (cells["label"] or None)
        assert set(filter(None, cells["reasons"].split(", "))) == {each["code"] for each in verdict["reasons"]}
    assert any(row["details"] and ", usually " in row["details"] for row in rows)


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.parquet"])
def test_no_input_gives_an_empty_table(tmp_path, name):
    assert score([], "--out", tmp_path / name).exit_code == 0
    assert (tmp_path / name).exists()


def test_no_cell_becomes_a_formula(tmp_path):
    attempts = ["=1+1", "+1", "-1+A1", "@SUM(A1)", "x;=1+1", 'x;"=1', "x\n=1", "x\t@A1"]
    score(
        [dict.fromkeys(("id", "source", "title", "published", "text"), each) for each in attempts],
        "--out",
        tmp_path / "a.csv",
    )
    for row, attempt in zip(table(tmp_path / "a.csv"), attempts, strict=True):
        assert row["title"].replace("'", "") == attempt
    for separator in ",;\t":
        with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
            assert not [
                cell for row in csv.reader(file, delimiter=separator) for cell in row if cell[:1] in tuple("=+-@")
            ]


def test_an_output_of_no_known_kind_or_inside_an_input_folder_is_refused(tmp_path):
    assert ".csv, .parquet" in score(RECORDS[:1], "--out", tmp_path / "a.xlsx").stderr
    assert "in a folder that this command reads" in score([], tmp_path, "--out", tmp_path / "a.csv").stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("options", [[], ["--archive"]])
def test_the_clean_articles_are_those_neither_flagged_nor_duplicates(tmp_path, options):
    records = [SPORT[0] | {"id": "odd", "text": sermon()}, *SPORT, SPORT[-1]]
    found = parsed(score(records, "--clean", tmp_path / "clean.jsonl", *options).stdout)
    clean = parsed((tmp_path / "clean.jsonl").read_text(encoding="utf-8"))
    assert found[-1]["status"] == "duplicate"
    assert [each["id"] for each in clean] == [each["id"] for each in found[:-1] if not each["flagged"]]
    assert list(clean[0]) == ["id", "source", "url", "title", "published", "text", "category"]


def sermon():
    source, number = next(each for each in stream.PLANTED if each[0].startswith("sport"))
    return next(each["text"] for each in RECORDS if each["source"] == source and each["id"].endswith(f"-{number}"))


def test_an_archives_first_articles_are_scored_and_nothing_else_changes(verdicts, tmp_path):
    again = parsed(score(RECORDS, "--archive", "--report", tmp_path / "a.html").stdout)
    first = [new for old, new in zip(verdicts, again, strict=True) if old["status"] == "warming"]
    assert {each["status"] for each in first} == {"scored"}
    assert sum(each["flagged"] for each in first) <= 0.03 * len(first)
    assert all(new == old for old, new in zip(verdicts, again, strict=True) if old["status"] != "warming")
    assert [each["id"] for each in again] == [each["id"] for each in verdicts]


def test_an_anomaly_among_the_first_articles_is_flagged_only_in_an_archive():
    records = [*SPORT[:3], SPORT[3] | {"text": sermon(), "title": None}, *SPORT[4:250]]
    assert [parsed(score(records, *options).stdout)[3]["flagged"] for options in ([], ["--archive"])] == [False, True]


@pytest.mark.parametrize(("count", "status"), [(WARM_UP, "warming"), (WARM_UP + 1, "scored"), (WARM_UP + 20, "scored")])
def test_a_short_archive_is_scored_whole_if_each_article_has_enough_others(count, status):
    assert [each["status"] for each in parsed(score(SPORT[:count], "--archive").stdout)] == [status] * count
