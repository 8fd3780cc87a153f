import gzip
import itertools
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st
from xopen import xopen

from rasid.errors import RasidError
from rasid.intake import files
from rasid.intake.limits import MAX_RECORD_BYTES

RECORDS = [f'{{"id": {n}, "text": "{"نص " * 50}\u2028\x85"}}'.encode() for n in range(5000)]


def values(*paths):
    return [line.value for line in files.lines(paths)]


@pytest.mark.parametrize("suffix", ["", ".gz", ".bz2", ".xz", ".zst"])
def test_compression_is_known_by_the_name_or_the_content(tmp_path, suffix):
    path = tmp_path / f"records.jsonl{suffix}"
    with xopen(path, "wb", threads=0, compresslevel=1) as file:
        file.write(b"\n".join(RECORDS))
    assert values(path) == RECORDS
    assert values(path.rename(tmp_path / "unnamed")) == RECORDS


def test_marks_line_endings_and_blank_lines_change_only_the_numbers(tmp_path):
    (tmp_path / "a").write_bytes(b"\xef\xbb\xbf{1}\r\n\r\n \t\n{2}\r\n\xef\xbb\xbf{3}")
    (tmp_path / "b").write_bytes(b"")
    (tmp_path / "c").write_bytes(b"{4}\n")
    found = [(line.place, line.value) for line in files.lines(tmp_path / name for name in "abc")]
    expected = [("a:1", b"{1}"), ("a:4", b"{2}"), ("a:5", b"{3}"), ("c:1", b"{4}")]
    assert found == [(f"{tmp_path}/{place}", value) for place, value in expected]


@given(st.lists(st.lists(st.sampled_from([b"a", b"\n", b"\r\n", b" "]), max_size=5).map(b"".join)))
def test_lines_do_not_depend_on_how_the_bytes_arrive(chunks):
    expected = [(n, line) for n, line in enumerate(b"".join(chunks).splitlines(), 1) if line.strip()]
    assert [(line.number, line.value) for batch in files.batches_of("", chunks) for line in batch] == expected


def test_batches_are_bounded_in_lines_and_bytes(tmp_path):
    (tmp_path / "a").write_bytes(b"{}\n" * 5000 + (b"x" * 100_000 + b"\n") * 50)
    batches = list(files.batches([tmp_path / "a"]))
    assert sum(map(len, batches)) == 5050
    assert max(map(len, batches)) == files.BATCH_LINES
    assert max(sum(len(line.value) for line in batch) for batch in batches) < 2 * files.BATCH_BYTES


def test_an_endless_line_takes_bounded_memory_and_the_next_is_read():
    chunks = itertools.chain([b"{1}\n"], itertools.repeat(b"x" * 2**20, 500), [b"\n{2}\n"])
    tracemalloc.start()
    try:
        sizes = [(line.number, len(line.value)) for batch in files.batches_of("", chunks) for line in batch]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert sizes == [(1, 3), (2, MAX_RECORD_BYTES + 1), (3, 3)]
    assert peak < 6 * MAX_RECORD_BYTES


def test_a_truncated_archive_gives_its_whole_lines_and_then_an_error(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"\n".join(RECORDS))[:-200])
    found = []
    with pytest.raises(RasidError, match=r"cannot read .*a\.gz: .*ended"):
        for line in files.lines([tmp_path / "a.gz"]):
            found.append(line.value)
    assert len(found) > len(RECORDS) / 2
    assert found == RECORDS[: len(found)]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [("a", "{}".encode("utf-16"), "UTF-16"), ("a.xz", b"not an archive", "format"), ("a", None, "No such file")],
)
def test_a_file_that_cannot_be_read_names_the_cause(tmp_path, name, data, cause):
    if data:
        (tmp_path / name).write_bytes(data)
    with pytest.raises(RasidError, match=cause):
        values(tmp_path / name)
