"""Labelled files as people save them."""

import gzip

import pytest

from rasid.errors import RasidError
from rasid.training.corpus import LabelledText
from rasid.training.examples import MAX_LABELS, Examples
from rasid.training.inputs import Fields

EXPECTED = [LabelledText("رياضة", "فاز الفريق, أمس"), LabelledText("2", "ارتفع النفط")]
LINES = '{"topic": "رياضة", "text": "فاز الفريق, أمس"}\n{"topic": 2, "text": "ارتفع النفط"}\n'
TABLE = 'topic,text\nرياضة,"فاز الفريق, أمس"\n2,ارتفع النفط\n'
SAME = {
    "plain.jsonl": LINES,
    "windows.jsonl": "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    "lists.jsonl": LINES.replace('"رياضة"', '["رياضة", "أخرى"]').replace("2", "2.0"),
    "spaces.jsonl": LINES.replace("رياضة", " \u200fرياضة "),
    "packed.jsonl.gz": LINES,
    "plain.csv": TABLE,
    "windows.CSV": "\ufeff\r\n" + TABLE.replace("\n", "\r\n\r\n") + ",\r\n",
    "excel.csv": "sep=;\nTopic;Text\nرياضة;فاز الفريق, أمس\n2;ارتفع النفط",
    "tabs.tsv": "text\ttopic\nفاز الفريق, أمس\tرياضة\nارتفع النفط\t2\n",
    "joined.csv": TABLE.replace("\n2", "\ntopic,text\n2"),
    "table.txt": TABLE,
    "array.json": "[" + LINES.replace("}\n{", "},{") + "]",
    "packed.csv.gz": TABLE,
}


def read(path, content=None):
    if content is not None:
        data = content if isinstance(content, bytes) else content.encode()
        path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
    return list(Examples([str(path)], Fields("topic")))


@pytest.mark.parametrize("name", SAME)
def test_every_form_gives_the_same_examples(tmp_path, name):
    assert read(tmp_path / name, SAME[name]) == EXPECTED


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", LINES + "{oops\n", r"a\.jsonl:3"),
        ("a.jsonl", '{"topic": "a", "body": "نص"}', "no field text or html; its fields are topic, body.*--text-field"),
        ("a.jsonl", '{"topic": {"a": 1}, "text": "نص"}', "the label is an object"),
        ("a.jsonl", '{"topic": "a", "text": 5}', "text holds a number"),
        ("a.jsonl", '{"topic": "a\\u001b[2J", "text": "نص"}', r"'a\\x1b\[2J' has a control character"),
        ("a.csv", "label,text\na,نص", "no field topic; its fields are label, text.*--label-field"),
        ("a.csv", "topic,text,text\na,b,c", "two columns named 'text'"),
        ("a.csv", "topic,text\na,نص,آخر", r"a\.csv:2: the row has 3 cells"),
        ("a.csv", 'topic,text\na,"نص', r"a\.csv:2: the row is not valid CSV"),
        ("a.csv", TABLE.encode("cp1256"), "not UTF-8"),
        ("a.csv", "topic,text\nSport,نص\nsport,نص", "Spell them alike"),
        ("a.csv", "topic,text\n" + "x" * 101 + ",نص", "Is --label-field right"),
        pytest.param("a.csv", "topic,text\n" + "".join(f"{n},نص\n" for n in range(MAX_LABELS + 1)), "200", id="many"),
    ],
)
def test_bad_input_is_refused_with_its_cause(tmp_path, name, content, message):
    with pytest.raises(RasidError, match=message):
        read(tmp_path / name, content)


def test_a_folder_for_each_category_less_what_desktops_leave_in_it(tmp_path):
    for label, text, _ in EXPECTED:
        (tmp_path / label).mkdir()
        (tmp_path / label / "1.txt").write_text(text, encoding="utf-8-sig")
        (tmp_path / label / ".DS_Store").write_bytes(b"\xff")
    (tmp_path / "README.txt").write_text("not an article")
    assert sorted(read(tmp_path)) == sorted(EXPECTED)


def test_the_wrong_level_of_folder_is_explained(tmp_path):
    (tmp_path / "train" / "sport").mkdir(parents=True)
    with pytest.raises(RasidError, match="unclear which is the category"):
        read(tmp_path)
    with pytest.raises(RasidError, match="has no folders"):
        read(tmp_path / "train" / "sport")
