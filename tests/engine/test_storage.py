"""Stored state: what 0.1.0 dumped opens whole, and a part that does not fit is refused."""

import lzma
from pathlib import Path

import msgspec
import pytest
from msgspec import UNSET
from xxhash import xxh3_64_intdigest

from rasid import Article, Engine, Policy, RasidError
from tests.support.sites import Site

# Rasid 0.1.0 wrote this, with `judge.dump`, from model-written articles. Never rewrite it.
RELEASED = msgspec.msgpack.decode(
    lzma.decompress((Path(__file__).parent / "stored/dumps-0.1.0.msgpack.xz").read_bytes())
)


@pytest.fixture(params=[1, 2], ids=["migrated", "migrated and stored again"])
def engine(request):
    dumps = RELEASED["dumps"]
    for _ in range(request.param):
        engine = Engine(Policy(window=96))
        dumps = {engine.judge.load(data): None for data in dumps.values()}
        dumps = {name: engine.judge.dump(name) for name in dumps}
    return engine


def send(engine, source, texts):
    return engine.process([Article(f"new {n}", source, text) for n, text in enumerate(texts)])


def test_a_released_source_needs_no_new_warm_up(engine):
    verdicts = send(engine, "steady", [*RELEASED["news"], RELEASED["sermon"]]).verdicts
    assert {verdict.status for verdict in verdicts} == {"scored"}
    assert verdicts[-1].flagged
    assert sum(verdict.flagged for verdict in verdicts[:-1]) <= 1


def test_its_duplicates_are_still_known(engine):
    verdicts = engine.process([Article(name, "steady", text) for name, text in RELEASED["seen"]]).verdicts
    assert [verdict.duplicate_of for verdict in verdicts] == [name for name, _ in RELEASED["seen"]]


def test_its_open_incident_closes_under_the_old_id(engine):
    (closed,) = send(engine, "broken", RELEASED["news"]).incidents
    assert (closed.id, closed.cause, closed.resolution) == (RELEASED["incident"], "garbled", "recovered")


def rewritten(site, change):
    data = site.engine.judge.dump("example.com")
    stored = msgspec.msgpack.decode(data[14:])
    change(stored["parts"])
    body = msgspec.msgpack.encode(stored)
    return data[:6] + xxh3_64_intdigest(body).to_bytes(8, "little") + body


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda parts: parts["context"].update(tables="other"), "context state .* other bundled tables"),
        (lambda parts: parts["length"].update(version=99), "length state .* version 99.* upgrade"),
        (lambda parts: parts["length"]["state"].update(words=["<u2", [7], b""]), r"uint16\(7,\), and should be"),
        (lambda parts: parts["fields"]["state"].pop("titles"), "fields state .* `titles`"),
    ],
)
def test_a_part_that_does_not_fit_is_refused_with_the_cause(change, message):
    site = Site(warm=60)
    with pytest.raises(RasidError, match=message):
        site.engine.judge.load(rewritten(site, change))


def test_a_new_check_starts_empty_and_the_other_parts_stay():
    site = Site(warm=60)
    before = site.health
    site.engine.judge.load(rewritten(site, lambda parts: parts.pop("length")))
    assert (site.health, site.crawl(1)[0].status) == (before, "scored")


def test_a_part_that_another_version_measured_is_measured_again():
    site = Site(warm=60)
    (measured,) = site.engine.measurer.measure([Article("a", "example.com", "")])
    measured.parts.junk, measured.checks = UNSET, measured.checks + 1
    assert site.engine.judge.judge([measured]).verdicts[0].status == "unusable"
