"""Records at and past the limits, on real Kafka."""

from random import Random

import pytest

from rasid import sample
from rasid.intake import limits
from rasid.worker.pipeline.faust_overrides import ANSWER_BYTES
from tests.support.workers import Deployment, Forked

pytestmark = pytest.mark.kafka


@pytest.fixture(scope="module")
def roomy(kafka, tmp_path_factory):
    """The input takes 20 MB, and the dead letters 3 MB."""
    with Deployment(kafka, tmp_path_factory.mktemp("roomy"), input_partitions=None, session_timeout=3) as deployment:
        kafka.create(deployment.input, 1, {"max.message.bytes": str(20 * 2**20)})
        kafka.create(deployment.topic("dead-letters"), 1, {"max.message.bytes": str(3 * 2**20)})
        deployment.start(Forked).ready()
        yield deployment


def test_a_dead_letter_is_whole_if_it_fits_and_otherwise_cut_with_the_originals_place(roomy):
    values = [b"x" * 2 * 2**20, b"y" * 4 * 2**20, b'{"text": "' + b"z" * limits.MAX_RECORD_BYTES + b'"}', b"[" * 10**5]
    places = roomy.send(values)
    roomy.settle()
    whole, cut, too_large, nested = roomy.dead_letters()
    assert whole[1] == values[0]
    assert "rasid.cut-from-bytes" not in whole[2]
    for (_, value, headers), original, (_, offset) in zip((cut, too_large), values[1:], places[1:], strict=False):
        assert 0 < len(value) < len(original)
        assert original.startswith(value)
        assert (headers["rasid.cut-from-bytes"], headers["rasid.offset"]) == (str(len(original)), str(offset))
    assert (too_large[2]["rasid.reason"], nested[1]) == ("too_large", values[3])


def test_a_huge_key_or_header_cannot_stop_a_dead_letter(roomy, kafka):
    before = len(roomy.dead_letters())
    kafka.send(roomy.input, [b"{"], key=b"k" * 4 * 2**20)
    kafka.send(roomy.input, [b"{"], headers=[("big", b"h" * 4 * 2**20), ("none", None)])
    kafka.send(roomy.input, [b"{"], headers=[("none", None), ("rasid.reason", b"stale")])
    roomy.settle()
    letters = roomy.dead_letters()[before:]
    assert [(value, headers["rasid.reason"]) for _, value, headers in letters] == [(b"{", "not_json")] * 3


def test_the_largest_fields_that_are_read_still_give_a_verdict_and_an_incident(roomy):
    """Control characters take six bytes each in JSON."""
    source = "\U0001f600" * limits.MAX_SOURCE_CHARS
    records = [
        {
            "id": str(number).ljust(limits.MAX_ID_CHARS, "\x01"),
            "source": source,
            "url": "https://example.com/".ljust(limits.MAX_URL_CHARS, "\U0001f600"),
            "title": "\x01" * 10**5,
            "text": "\U0001f600" * 10**4,
        }
        for number in range(100)
    ]
    roomy.send(records)
    roomy.settle()
    assert [verdict["id"] for verdict in roomy.outputs("verdicts") if verdict["source"] == source] == [
        record["id"] for record in records
    ]
    assert source in {incident["source"] for incident in roomy.outputs("incidents")}


def test_records_larger_than_a_fetch_come_from_every_partition(deploy, kafka):
    deployment, rng = deploy(input_partitions=None), Random(0)
    kafka.create(deployment.input, 4, {"max.message.bytes": str(20 * 2**20)})
    sizes = rng.choices([0, 0, 700_000, 1_500_000, ANSWER_BYTES + 1], k=40)
    deployment.send({"id": str(n), "source": "a", "text": "", "padding": "x" * size} for n, size in enumerate(sizes))
    deployment.start(Forked)
    deployment.settle()
    assert sorted(int(verdict["id"]) for verdict in deployment.outputs("verdicts")) == list(range(len(sizes)))


def test_large_pages_cost_neither_the_session_nor_health(roomy):
    rng, worker = Random(0), roomy.workers[0]
    links = "".join(f'<li><a href="/{n}"><span>{n}</span></a></li>' for n in range(12_000))
    pages = [
        {"source": "pages.example", "html": f"<html><nav><ul>{links}</ul></nav><article>{body}</article></html>"}
        for _ in range(12)
        for body in ["".join(f"<p>{sample.article(rng, 'sport', 300)}</p>" for _ in range(500))]
    ]
    joins = worker.metric("rasid_rebalances_total")
    roomy.send(pages)

    def finished():
        assert worker.get("/healthz")[0] == worker.get("/readyz")[0] == 200
        return roomy.lag() == 0

    worker.until(finished, "the pages")
    assert worker.metric("rasid_source_records", source="pages.example") == len(pages)
    assert worker.metric("rasid_rebalances_total") == joins
