"""Why each override is there: what stock Faust does in its place. If one of these fails, its override may go.

Each test names the override. That the worker does better is shown in tests/faults and in the other tests here.
"""

import asyncio
import logging
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import faust
import pytest
from aiokafka import AIOKafkaConsumer
from confluent_kafka import TopicPartition
from faust.exceptions import ValueDecodeError
from faust.tables.recovery import ServiceStopped
from faust.types import TP
from faust.types.tuples import ConsumerMessage

import rasid.worker
from tests.support.kafka import wait_for

PLACE = TP("in", 0)


@contextmanager
def stock_app(kafka, group, folder):
    """Yields a function that gives the app's output so far."""
    log, script = folder / "log", Path(__file__).with_name("stock_faust.py")
    with log.open("w") as output:
        app = subprocess.Popen([sys.executable, script, kafka.address, group], stdout=output, stderr=output, cwd=folder)
    try:
        yield log.read_text
    finally:
        app.kill()
        app.wait()


def abort(kafka, topic, value):
    producer = kafka.producer({"transactional.id": topic})
    producer.init_transactions()
    producer.begin_transaction()
    producer.produce(topic, value, key=b"1")
    producer.flush()
    producer.abort_transaction()


@pytest.fixture(scope="module")
def stock(kafka, tmp_path_factory):
    """Stock Faust has read an input that retention had overtaken, and the broker has refused all its output."""
    kafka.create("stock.in")
    kafka.create("stock.out", 1, {"max.message.bytes": "1"})
    kafka.send("stock.in", [b"deleted"] * 5 + [b"kept"] * 5)
    kafka.commit("stock", "stock.in", {0: 4})
    for deletion in kafka.admin.delete_records([TopicPartition("stock.in", 0, 5)]).values():
        deletion.result()
    kafka.send("stock.in", [b"park an error"])
    abort(kafka, "stock.in", b"aborted")
    folder = tmp_path_factory.mktemp("stock")
    with stock_app(kafka, "stock", folder) as output:
        wait_for(lambda: "got aborted" in output() and kafka.committed("stock", "stock.in")[0] >= 12, "stock Faust")
        yield SimpleNamespace(output=output(), folder=folder)


@pytest.mark.kafka
def test_boot_strategy_faust_commits_a_record_whose_output_was_refused(stock, kafka):
    assert kafka.committed("stock", "stock.in")[0] >= 10
    assert kafka.ends("stock.out") == {0: 0}


@pytest.mark.kafka
def test_consumer_thread_faust_reads_aborted_records_and_gives_no_warning_of_lost_ones(stock):
    assert "got aborted" in stock.output
    assert "got deleted" not in stock.output
    assert not re.search(r"\[(WARNING|ERROR)\].*out of range", stock.output)


@pytest.mark.kafka
def test_ack_faust_never_commits_past_a_transactions_marker(stock, kafka):
    assert kafka.committed("stock", "stock.in")[0] == kafka.ends("stock.in")[0] - 1


@pytest.mark.kafka
def test_collect_group_errors_faust_leaves_them_parked(stock):
    assert "still parked True" in stock.output


@pytest.mark.kafka
def test_create_directories_faust_writes_to_the_working_directory(stock):
    assert (stock.folder / "stock-data").is_dir()


@pytest.mark.kafka
def test_tables_faust_never_recovers_from_a_changelog_whose_last_offset_has_no_record(kafka, tmp_path):
    for name in ("in", "out", "changelog"):
        kafka.create(f"stock-table.{name}")
    kafka.send("stock-table.in", [b"waiting"])
    abort(kafka, "stock-table.changelog", b"1")
    with stock_app(kafka, "stock-table", tmp_path) as output:
        wait_for(lambda: "(last event received" in output(), "Faust to say that its recovery has stalled")
        assert "got waiting" not in output()


def on_a_loop(test):
    """Run a coroutine as a test, with a stock app that is never started."""

    def run(caplog):
        async def main():
            app = faust.App("stock", broker="kafka://127.0.0.1:1", loop=asyncio.get_running_loop())
            app.finalize()
            app.topics.acking_topics.add(PLACE.topic)
            await test(app, caplog)

        asyncio.run(main())

    return run


def message(offset, value=b""):
    return ConsumerMessage(*PLACE, offset, 0, 0, [], None, value, None)


@on_a_loop
async def test_tables_fausts_recovery_takes_a_timeout_for_a_shutdown_and_ends(app, _):
    with pytest.raises(ServiceStopped):
        await app.tables.recovery._wait(asyncio.Future(), timeout=0.01)


@on_a_loop
async def test_deliver_and_ack_faust_cannot_commit_a_slice(app, _):
    app.consumer._committed_offset[PLACE] = 100
    app.consumer.ack(message(399))
    assert app.consumer._new_offset(PLACE) is None


@on_a_loop
async def test_on_partitions_revoked_faust_forgets_what_was_acknowledged(app, _):
    app.consumer._on_partitions_revoked = lambda revoked: asyncio.sleep(0)
    app.consumer.ack(message(0))
    await app.consumer.on_partitions_revoked({PLACE})
    assert app.consumer._new_offset(PLACE) is None


@on_a_loop
async def test_on_partitions_assigned_faust_drops_queued_records_when_it_resumes(app, _):
    queue = app.FlowControlQueue(10, clear_on_resume=True)
    queue.put_nowait("fetched during recovery")
    app.flow_control.resume()
    assert queue.empty()


@on_a_loop
async def test_verify_event_path_faust_takes_a_partition_that_it_did_not_commit_for_stalled(app, caplog):
    thread = app.consumer._thread
    thread._consumer, thread.time_started = Mock(), 0
    state = thread._consumer._fetcher._subscriptions.subscription.assignment.state_value.return_value
    state.highwater, state.position, state.timestamp = 10, 5, time.time() * 1000
    with caplog.at_level(logging.ERROR):
        app.consumer.verify_event_path(10_000, PLACE)
    assert "stream" in caplog.text.lower()


@on_a_loop
async def test_slice_schema_faust_raises_on_one_bad_record(app, _):
    with pytest.raises(ValueDecodeError):
        faust.Schema().loads_value(app, message(0, b"{"))


@on_a_loop
async def test_crash_and_leave_faust_waits_without_end_for_a_record_that_is_never_acknowledged(app, _):
    app.consumer.track_message(held := message(0))
    stopping = asyncio.create_task(app.consumer.on_stop())
    await asyncio.wait([stopping], timeout=2)
    assert not stopping.done()
    app.consumer.ack(held)
    stopping.cancel()


@on_a_loop
async def test_committed_aiokafka_leaves_out_the_metadata(app, _):
    consumer = Mock()
    consumer._coordinator.fetch_committed_offsets = lambda _: asyncio.sleep(0, {PLACE: Mock(offset=7, metadata="id")})
    assert await AIOKafkaConsumer.committed(consumer, PLACE) == 7


def test_no_other_module_imports_faust():
    folder = Path(rasid.worker.__file__).parent
    importers = {
        path.name
        for path in folder.rglob("*.py")
        if re.search(r"^\s*(from|import) (faust|mode)\b", path.read_text(), re.M)
    }
    assert importers == {"faust_overrides.py"}
