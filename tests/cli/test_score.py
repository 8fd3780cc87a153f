import gzip
import json
import re
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest
from click.testing import CliRunner

from rasid import sample
from rasid.cli.main import main
from rasid.engine import Engine
from rasid.intake.limits import MAX_RECORD_BYTES
from rasid.intake.reader import Reader
from rasid.sample import stream

RECORDS = list(sample.records())
LINES = [json.dumps(record, ensure_ascii=False).encode() + b"\n" for record in RECORDS]
COMMAND = [sys.executable, "-m", "rasid", "score"]
ROOT = Path(__file__).parent.parent.parent
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def score(*arguments, stdin=None):
    return CliRunner().invoke(main, ["score", *map(str, arguments)], input=stdin, catch_exceptions=False)


def parsed(data):
    return [json.loads(line) for line in data.splitlines()]


@pytest.fixture
def file(tmp_path):
    (tmp_path / "sample.jsonl").write_bytes(b"".join(LINES))
    return tmp_path / "sample.jsonl"


@pytest.fixture(scope="module")
def expected():
    """The engine's verdicts and incidents for the sample, as JSON Lines."""
    judgement = Engine().process([Reader().read(line) for line in LINES])
    return [msgspec.json.Encoder().encode_lines(records) for records in judgement]


@pytest.mark.parametrize("with_report", [False, True])
def test_the_output_is_the_engines(file, expected, with_report):
    incidents = file.with_name("incidents.jsonl")
    result = score(file, "--incidents", incidents, *(["--report", file.with_name("r.html")] if with_report else []))
    assert (result.exit_code, result.stderr) == (0, "")
    assert [result.stdout_bytes, incidents.read_bytes()] == expected


def test_all_that_is_planted_in_the_sample_is_found(expected):
    verdicts, incidents = map(parsed, expected)
    flagged = {(each["source"], int(each["id"].split("-")[1])) for each in verdicts if each["flagged"]}
    planted = {*stream.PLANTED, *stream.DAMAGED, *((stream.BROKEN_SOURCE, number) for number in stream.BROKEN)}
    planted |= {(stream.CUT_SOURCE, number) for number in stream.CUT}
    assert planted <= flagged
    assert len(flagged - planted) <= 0.015 * len(verdicts)
    assert {(each["source"], each["cause"]) for each in incidents} == {
        (stream.BROKEN_SOURCE, "repeated_body"),
        (stream.CUT_SOURCE, "truncated"),
        (stream.FOOTED_SOURCE, "boilerplate"),
    }
    assert sum(each.get("resolution") == "recovered" for each in incidents) == 2


def test_files_and_standard_input_are_one_stream(tmp_path, expected):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"".join(LINES[:500])))
    (tmp_path / "c").write_bytes(b"\xef\xbb\xbf" + b"".join(LINES[700:]).replace(b"\n", b"\r\n\r\n"))
    assert score(tmp_path / "a.gz", "-", tmp_path / "c", stdin=b"".join(LINES[500:700])).stdout_bytes == expected[0]


def test_no_input_gives_no_output():
    result = score("-", stdin=b"")
    assert (result.exit_code, result.output) == (0, "")


def test_bad_lines_are_named_and_the_rest_is_scored():
    huge = b'{"text": "' + b"x" * MAX_RECORD_BYTES + b'"}\n'
    result = score("-", stdin=b"".join([b"{oops\n", LINES[0], b"\n", b'{"text": "x"}\n', huge, LINES[1]]))
    assert [verdict["id"] for verdict in parsed(result.stdout_bytes)] == [RECORDS[0]["id"], RECORDS[1]["id"]]
    assert re.fullmatch(
        r"stdin:1: .*not JSON.*\nstdin:4: .*no source.*\nstdin:5: .*larger.*\nError: 3 of 5 records could not .*\n",
        result.stderr,
    )
    assert result.exit_code == 1


def test_a_format_is_tried_by_a_dry_run():
    path = ROOT / "tests/intake/data/news-please.jsonl"
    wrong, right = score(path), score(path, "--format", "news-please")
    assert parsed(wrong.stdout_bytes)[0]["reasons"] == [{"code": "empty"}]
    assert len(wrong.stderr.splitlines()) == 1
    assert "no text in text or html in its first record; try --format news-please" in wrong.stderr
    assert (right.stderr, parsed(right.stdout_bytes)[0]["category"]["label"]) == ("", "economy")


def test_the_workers_settings_serve(tmp_path):
    (tmp_path / "rasid.toml").write_text(
        'brokers = "kafka:9092"\ninputs = ["articles", "feeds:logstash-rss:#rss"]\naliases = { "example.com" = "ex" }'
    )
    record = json.dumps({"link": "https://example.com/1", "message": RECORDS[0]["text"]})
    result = score("-", "--config", tmp_path / "rasid.toml", "--topic", "feeds", stdin=record)
    assert parsed(result.stdout_bytes)[0]["source"] == "ex#rss"


def test_the_budget_and_the_metric_decide(file, expected):
    scored = [each for each in parsed(score(file, "--false-alarm-rate", 0.1).stdout_bytes) if each["anomaly"]]
    assert 0.05 < sum(each["flagged"] for each in scored) / len(scored) < 0.2
    assert score(file, "--metric", "cosine").stdout_bytes != expected[0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--false-alarm-rate", "5"], "must be between"),
        (["--format", "x"], "there is no format 'x'"),
        (["--model", "{file}"], "model"),
        (["--incidents", "{file}"], "already an input"),
        (["--report", "{file}.link"], "already an input"),
        (["--report", "{file}.out", "--incidents", "{file}.out"], "already an input or an output"),
        (["--report", "{file}.missing/r.html"], "cannot write"),
        (["--incidents", "-"], "name a file"),
    ],
)
def test_a_bad_option_stops_it_before_anything_is_scored_or_overwritten(file, options, cause):
    Path(f"{file}.link").symlink_to(file)
    result = score(file, *(option.format(file=file) for option in options))
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr
    assert file.read_bytes() == b"".join(LINES)


def test_a_run_that_is_cut_short_leaves_a_report_that_says_so(file):
    file.write_bytes(gzip.compress(file.read_bytes())[:-5000])
    result = score(file, "--report", file.with_name("r.html"))
    assert result.exit_code == 1
    assert "The run stopped early" in file.with_name("r.html").read_text(encoding="utf-8")


def test_each_verdict_comes_out_while_a_slow_pipe_is_still_open():
    with subprocess.Popen([*COMMAND, "-"], **PIPES) as process:
        for line, record in zip(LINES[:3], RECORDS, strict=False):
            process.stdin.write(line)
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["id"] == record["id"]
        assert process.communicate() == (b"", b"")
    assert process.returncode == 0


@pytest.mark.parametrize("with_incidents", [False, True])
def test_a_closed_pipe_ends_it_quietly_unless_other_output_is_wanted(file, expected, with_incidents):
    incidents = file.with_name("incidents.jsonl")
    with subprocess.Popen(
        [*COMMAND, file, *(["--incidents", incidents] if with_incidents else [])], **PIPES
    ) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == (0 if with_incidents else 141)
    assert not with_incidents or incidents.read_bytes() == expected[1]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_an_error_without_a_traceback(file):
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run([*COMMAND, file], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "Error: cannot write to standard output: No space left on device\n")
    assert score(file, "--incidents", "/dev/full").stderr == "Error: cannot write /dev/full: No space left on device\n"


def test_it_imports_neither_kafka_clients_nor_torch(file):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "-"]
    done = subprocess.run(command, input=LINES[0], capture_output=True, check=True)
    assert b"numba" in done.stderr
    assert not re.search(
        rb"\| +(faust|aiokafka|confluent_kafka|torch|sklearn|jinja2|pyarrow|turbohtml)$", done.stderr, re.M
    )


def test_the_manuals_python_runs(capsys):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/commands.md").read_text(encoding="utf-8"), re.DOTALL)
    assert len(examples) == 2
    for code in examples:
        exec(code, {})
        assert "economy-260" in capsys.readouterr().out
