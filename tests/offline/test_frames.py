import json
from datetime import datetime

import numpy as np
import pandas
import polars
import pytest
from click.testing import CliRunner

from rasid import sample, score
from rasid.cli.main import main
from rasid.errors import RasidError
from rasid.offline.flat import COLUMNS

RECORDS = list(sample.records())
TEXT = RECORDS[0]["text"]


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    out = tmp_path_factory.mktemp("frames") / "out.jsonl"
    CliRunner().invoke(main, ["score", "-", "--out", str(out)], input="\n".join(map(json.dumps, RECORDS)))
    return [json.loads(line) for line in out.read_bytes().splitlines()]


def test_dicts_give_the_rows_of_the_command(expected):
    assert score(iter(RECORDS)) == expected


def test_a_polars_frame_gives_a_polars_frame(expected):
    assert score(polars.DataFrame(RECORDS)).to_dicts() == expected


def test_a_pandas_frame_keeps_its_index(expected):
    frame = pandas.DataFrame(RECORDS, index=range(len(RECORDS), 0, -1)).rename(columns={"text": "Body"})
    result = score(frame, text_field="body")
    assert result.index.equals(frame.index)
    assert result.astype(object).where(result.notna(), None).to_dict("records") == expected
    assert frame[result.flagged].id.tolist() == [each["id"] for each in expected if each["flagged"]]


def test_every_row_gets_a_row_whatever_it_holds():
    frame = pandas.DataFrame(
        {
            "text": pandas.Series([TEXT, np.nan, pandas.NA, 7, np.array(["نص", "آخر"]), "نص\ud83d"], dtype=object),
            "published": pandas.to_datetime([datetime(2025, 3, 5, 10), *[None] * 5]),
            "id": np.arange(6),
            0: None,
        }
    )
    with pytest.warns(UserWarning, match="row 3"):
        result = score(frame)
    assert result.reasons[1:4].tolist() == ["empty", "empty", "wrong_type"]
    assert (result.status[3], result.details[3]) == ("unreadable", "the field text holds a number, not a string")
    assert (result.id[5], result.source[0], result.published[0]) == ("5", "frame", "2025-03-05T10:00:00")
    assert result.published[1:].isna().all()


def test_an_archive_has_no_warming_rows():
    assert "warming" not in {each["status"] for each in score(RECORDS, archive=True)}


@pytest.mark.parametrize("library", [pandas, polars])
def test_an_empty_frame_gives_the_columns(library):
    with pytest.warns(UserWarning, match="no records"):
        result = score(library.DataFrame({"text": []}))
    assert (len(result), list(result.columns)) == (0, list(COLUMNS))


def test_messages_name_the_arguments():
    with pytest.raises(RasidError, match=r"its fields are n, Full Text; try text_field='Full Text'$"):
        score(pandas.DataFrame({"n": [1], "Full Text": [TEXT]}))
    with pytest.warns(UserWarning, match="no field headline"):
        score([{"text": TEXT}], title_field="headline")
    with pytest.raises(RasidError, match="not str"):
        score("articles.csv")
