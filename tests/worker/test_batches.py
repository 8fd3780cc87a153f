"""Record batches, against aiokafka's own writer and reader."""

import tracemalloc

import pytest
from aiokafka.errors import CorruptRecordException
from aiokafka.protocol.produce import ProduceRequest
from aiokafka.protocol.struct import Struct
from aiokafka.record.default_records import DefaultRecordBatchBuilder
from aiokafka.record.memory_records import MemoryRecords
from hypothesis import given
from hypothesis import strategies as st

from rasid.kafka import batches
from rasid.kafka.aiokafka_overrides import encode_produce
from rasid.kafka.batches import Batches

CODECS = {"none": 0, "gzip": 1, "snappy": 2, "lz4": 3, "zstd": 4}
BYTES = st.none() | st.binary(max_size=200)
RECORDS = st.lists(
    st.tuples(st.integers(1, 2**42), BYTES, BYTES, st.lists(st.tuples(st.text(max_size=5), BYTES), max_size=3)),
    min_size=1,
    max_size=8,
)


def batch(records, codec, epoch=5):
    builder = DefaultRecordBatchBuilder(2, codec, False, -1, -1, -1, 2**30)
    for offset, record in enumerate(records):
        builder.append(offset, *record)
    data = builder.build()
    data[12:16] = epoch.to_bytes(4)
    return bytes(data)


@given(records=RECORDS, codec=st.sampled_from(list(CODECS.values())), streamed=st.booleans(), skip=st.integers(0, 3))
def test_records_are_those_that_aiokafka_reads(records, codec, streamed, skip):
    data = batch(records, codec)
    theirs = [(e.offset, e.timestamp, e.key, e.value, list(e.headers)) for e in MemoryRecords(data).next_batch()]
    reader = Batches(data + data[:30], skip)
    ours = [each for each in batches._stream(data) if each.offset >= skip] if streamed else list(reader)
    assert [(e.offset, e.timestamp, e.key, e.value, list(e.headers)) for e in ours] == theirs[skip:]
    assert {each.epoch for each in ours} <= {5}
    assert streamed or reader.position == max(len(records), skip)


@given(records=RECORDS, size=st.sampled_from([0, 63, 64, 8191, 8192, 2**20]), copies=st.sampled_from([1, 70]))
def test_a_batch_is_the_one_that_aiokafka_builds(records, size, copies):
    records = [record[1:] for record in records] * copies + [(b"key", bytes(size), [])]
    ours = batches.build([record if record[2] else record[:2] for record in records], 1234)
    assert ours == batch([(1234, *record) for record in records], 0, epoch=2**32 - 1)


@pytest.mark.parametrize("version", range(10))
def test_a_request_to_write_is_the_one_that_aiokafka_encodes(version):
    topics = [("a", [(0, b"one"), (7, b"")]), ("bc", [(1, b"two")])]
    request = ProduceRequest(None, -1, 30_000, topics).prepare({ProduceRequest.API_KEY: (0, version)})
    assert encode_produce(request) == Struct.encode(request)


@pytest.mark.parametrize("codec", ["gzip", "zstd"])
def test_one_batch_that_expands_a_thousand_times_is_never_whole_in_memory(codec):
    sizes = [2**21] * 20 + [2**26, 10]
    data = batch([(1, None, bytes(size), []) for size in sizes], CODECS[codec])
    tracemalloc.start()
    read = [(each.size, len(each.value)) for each in Batches(data, 0)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert read == [(size, min(size, batches.FIELD_BYTES)) for size in sizes]
    assert peak < 4 * batches.FIELD_BYTES < sum(sizes)


def test_a_damaged_batch_is_refused():
    data = batch([(1, b"k", b"value", [])], 0)
    with pytest.raises(CorruptRecordException):
        list(Batches(data.replace(b"value", b"valve"), 0))
