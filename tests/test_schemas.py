"""`python tests/test_schemas.py` writes the schemas in `docs/schemas` again."""

import json
from pathlib import Path

import msgspec
import pytest
from jsonschema import Draft202012Validator, ValidationError

from rasid import Policy, sample
from rasid.engine import Engine
from rasid.intake.reader import Reader
from rasid.records import CleanArticle, Incident, Position, Verdict

DOCS = Path(__file__).parent.parent / "docs"
RECORDS = {"verdict": Verdict, "incident": Incident, "clean": CleanArticle}


def path_of(name):
    return DOCS / "schemas" / f"{name}.schema.json"


def schema_of(record):
    schema = msgspec.json.schema(record)
    # The version has a default in the code, but every record carries it.
    if "schema" in record.__struct_fields__:
        schema["$defs"][record.__name__]["required"].append("schema")
    for definition in schema["$defs"].values():
        definition["description"] = " ".join(definition["description"].split())
        definition["required"].sort()
    return {"$schema": Draft202012Validator.META_SCHEMA["$id"], **schema}


def validator(name):
    schema = json.loads(path_of(name).read_text(encoding="utf-8"))
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


@pytest.fixture(scope="module")
def output():
    records = list(sample.records())
    articles = [
        Reader().read(json.dumps(record).encode(), Position("articles", 0, offset) if offset % 2 else None)
        for offset, record in enumerate([*records, records[-1]])
    ]
    return json.loads(msgspec.json.encode(Engine(Policy(clean=True)).run(articles)))


@pytest.mark.parametrize("name", RECORDS)
def test_the_published_schemas_are_current(name):
    assert validator(name).schema == schema_of(RECORDS[name]), __doc__


def test_real_verdicts_of_every_status_are_valid(output):
    assert {verdict["status"] for verdict in output["verdicts"]} == {"scored", "warming", "duplicate", "unusable"}
    check = validator("verdict").validate
    for verdict in output["verdicts"]:
        check(verdict)


def test_real_incidents_are_valid(output):
    assert {incident["event"] for incident in output["incidents"]} == {"opened", "closed"}
    for incident in output["incidents"]:
        validator("incident").validate(incident)


def test_real_clean_articles_are_valid(output):
    assert len(output["clean"]) == sum(not v["flagged"] and v["status"] != "duplicate" for v in output["verdicts"])
    for article in output["clean"][::50]:
        validator("clean").validate(article)


@pytest.mark.parametrize("change", [{"schema": 2}, {"status": "fine"}, {"anomaly": {"score": 1}}])
def test_a_wrong_verdict_is_not(output, change):
    with pytest.raises(ValidationError):
        validator("verdict").validate(output["verdicts"][0] | change)


@pytest.mark.parametrize("name", RECORDS)
def test_the_manual_explains_every_field(name):
    page = (DOCS / "records.md").read_text(encoding="utf-8")
    fields = {field for each in schema_of(RECORDS[name])["$defs"].values() for field in each["properties"]}
    assert sorted(field for field in fields if f"{field}`" not in page) == []


if __name__ == "__main__":
    for name, record in RECORDS.items():
        path_of(name).write_text(json.dumps(schema_of(record), indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
