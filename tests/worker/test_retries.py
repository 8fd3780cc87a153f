"""Errors that Kafka's Java client retries. Brokers seldom give them, so they are put into a real broker's answers."""

import pytest
from aiokafka.conn import AIOKafkaConnection
from aiokafka.protocol.commit import OffsetFetchRequest
from aiokafka.protocol.group import HeartbeatRequest
from aiokafka.protocol.offset import OffsetRequest
from aiokafka.protocol.produce import ProduceRequest

from rasid import sample
from rasid.policy import Policy
from tests.faults import oracle
from tests.support.workers import Forked

pytestmark = pytest.mark.kafka
RECORDS = list(sample.records())[:200]
LOADING = 14
CODES = {ProduceRequest: [2, 9, 13, 72, 100], OffsetRequest: [9, 13, 78], OffsetFetchRequest: [LOADING] * 5}


def fail_at_first():
    """The first answers of each kind carry an error."""
    send, codes = AIOKafkaConnection.send, {**CODES, HeartbeatRequest: [LOADING]}

    async def failing(self, request, expect_response=True):
        answer = await send(self, request, expect_response)
        if left := codes.get(type(request)):
            code = left.pop()
            if type(request) in (OffsetFetchRequest, HeartbeatRequest):
                answer.error_code, answer.topics = code, []
            else:
                answer.topics = [(name, [(p[0], code, *p[2:]) for p in parts]) for name, parts in answer.topics]
        return answer

    AIOKafkaConnection.send = failing


def test_a_worker_goes_on_from_its_offsets_through_errors_that_pass(deploy):
    deployment = deploy(session_timeout=2)
    deployment.send([*RECORDS[:100], b"{"])
    first = deployment.start(Forked)
    deployment.settle()
    first.stop()
    deployment.send(RECORDS[100:])
    worker = deployment.start(lambda environment, log: Forked(environment, log, fail_at_first))
    deployment.settle()
    worker.until(lambda: worker.metric("rasid_rebalances_total") > 1, "a second join, after the failed heartbeat")
    oracle.check(deployment, Policy())
    assert worker.metric("rasid_input_records_total") == 100
