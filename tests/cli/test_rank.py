import json
from random import Random

import pytest
from click.testing import CliRunner

from rasid import sample
from rasid.cli.main import main
from rasid.policy import METRICS


def rank(*arguments, stdin):
    return CliRunner().invoke(main, ["rank", "-", *arguments], input=stdin, catch_exceptions=False)


def rows(*arguments, stdin):
    result = rank("--json", *arguments, stdin=stdin)
    assert (result.exit_code, result.stderr) == (0, "")
    return [json.loads(line) for line in result.stdout.splitlines()]


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture(scope="module")
def collection():
    """Two sources of 31 articles, interleaved. In each, the article with the id `odd` belongs to the other."""
    rng, records = Random(0), []
    for number in range(31):
        for source, other in (("sport", "economy"), ("economy", "sport")):
            text = sample.article(rng, other if number == 12 else source)
            records.append({"id": "odd" if number == 12 else str(number), "source": source, "text": text})
    return records


@pytest.fixture(scope="module")
def paragraphs():
    """Twelve paragraphs, of which the eighth was spliced in."""
    rng = Random(0)
    return [" ".join(sample.story(rng, "fiction" if n == 8 else "politics", 80).text.split()) for n in range(1, 13)]


@pytest.mark.parametrize("metric", METRICS)
def test_each_source_has_its_own_ranks_in_order_of_score(collection, metric):
    ranked = rows("--metric", metric, stdin=jsonl(collection))
    assert set(ranked[0]) == {"id", "source", "rank", "score"}
    assert [(row["source"], row["rank"]) for row in ranked] == [
        (source, place) for source in ("sport", "economy") for place in range(1, 32)
    ]
    scores = [row["score"] for row in ranked[:31]]
    assert scores == sorted(scores, reverse=True)
    assert scores[0] > scores[-1]


def test_an_article_is_anomalous_for_its_own_source(collection):
    assert [row["id"] for row in rows("--top", "1", stdin=jsonl(collection))] == ["odd", "odd"]


def test_the_table_has_the_arabic_last_and_no_escape_sequence(collection):
    hostile = [{**record, "source": "\x1b]0;x\x07[b]", "id": record["id"] + "\x1b[2J"} for record in collection[::2]]
    title, header, first, *others = rank(stdin=jsonl(hostile)).stdout.strip().splitlines()
    assert title == "\ufffd]0;x\ufffd[b]: 10 of 31, by combined"
    assert header.split() == ["rank", "score", "id", "text"]
    assert first.split()[2:5] == ["odd\ufffd[2J", *collection[24]["text"].split()[:2]]
    assert len(others) == 9


def test_sources_too_small_or_too_alike_still_get_finite_scores():
    records = [{"source": "one", "text": "نص"}, *[{"source": "same", "text": "نص واحد"}] * 3, *[{"source": "none"}] * 2]
    result = rank("--json", stdin=jsonl(records))
    ranked = [json.loads(line) for line in result.stdout.splitlines()]
    assert [row["rank"] for row in ranked] == [1, 1, 2, 3, 1, 2]
    assert all(isinstance(row["score"], float) for row in ranked)


def test_a_bad_line_is_named_and_the_rest_is_ranked(collection):
    result = rank("--json", stdin="oops\n" + jsonl(collection))
    assert (result.exit_code, len(result.stdout.splitlines())) == (1, len(collection))
    assert result.stderr.startswith("stdin:1: the record is not JSON")


@pytest.mark.parametrize(
    "save",
    [
        "\n".join,
        "\n\n".join,
        lambda parts: "\ufeff\r\n" + "\r\n \r\n\r\n".join(parts) + "\r\n",
        lambda parts: "\n\n".join(part.replace(" ", "\n", 3) for part in parts),
    ],
    ids=["lines", "blank lines", "windows", "wrapped"],
)
def test_a_spliced_paragraph_comes_first_however_the_text_was_saved(paragraphs, save):
    ranked = rows("--paragraphs", stdin=save(paragraphs).encode())
    assert (len(ranked), ranked[0]["id"], ranked[0]["source"]) == (12, "8", "stdin")


def test_each_records_paragraphs_are_ranked_apart(paragraphs):
    records = [
        {"id": name, "source": "s", "text": parts} for name, parts in (("a", paragraphs), ("b", paragraphs[::-1]))
    ]
    assert [row["id"] for row in rows("--paragraphs", "--top", "1", stdin=jsonl(records))] == ["a#8", "b#5"]


@pytest.mark.parametrize(
    ("data", "cause"), [(b"", "at least 3"), ("نص\nآخر".encode(), "at least 3"), ("نص".encode("cp1256"), "not UTF-8")]
)
def test_a_text_that_cannot_be_ranked_is_refused(data, cause):
    result = rank("--paragraphs", stdin=data)
    assert result.exit_code == 1
    assert cause in result.stderr
