"""Verdicts depend on the records alone: not on batches, nor on where state was saved and restored."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rasid import Article, Correction, Policy, RasidError, load_model, sample
from rasid.engine import Judge, Measurer
from tests.support.sites import FOOTER
from tests.support.streams import Feed, flag_rate, interleaved

MEASURER = Measurer(load_model())
POLICY = Policy(window=128, max_sources=4, false_alarm_rate=0.02)


@pytest.fixture(scope="module")
def articles():
    """A source that meets every kind of trouble, among others that crowd the cap."""
    feed = Feed(warm=0)
    mixed, _ = interleaved(feed.news(90), feed.passages("fiction", 30))
    cookies = [sample.junk(feed.rng, "cookies") for _ in range(12)]
    footed = [f"{text}\n{FOOTER}" for text in feed.news(60)]
    first, shifted = feed.news(250), [text.replace("،", ",") for text in feed.news(450, "sport")]
    main = feed.articles(first + mixed + footed + cookies + shifted)
    others = [Article(str(n), f"site{feed.rng.randrange(6)}", text) for n, text in enumerate(feed.news(198))]
    return interleaved(main + main[-20:], others)[0]


@pytest.fixture(scope="module")
def items(articles):
    measured = Measurer(load_model()).measure(articles)
    measured.insert(440, Correction("accept", "example.com"))
    measured.insert(600, Correction("reset", "site1"))
    measured.insert(650, Correction("undo", "site1"))
    return measured


@pytest.fixture(scope="module")
def expected(items):
    judgement = Judge(POLICY).judge(items)
    assert {event.resolution for event in judgement.incidents} >= {"accepted", "recovered", "adopted"}
    return judgement


def restored(judge, rng):
    again = Judge(judge.policy, MEASURER)
    for name in rng.sample(list(judge.sources()), len(judge.sources())):
        assert again.load(judge.dump(name)) == name
    return again


@settings(max_examples=5)
@given(size=st.integers(1, 300))
def test_measurements_do_not_depend_on_the_batch_size(articles, size):
    measurer = Measurer(load_model())
    parts = [measurer.measure(articles[start : start + size]) for start in range(0, len(articles), size)]
    assert [measured for part in parts for measured in part] == measurer.measure(articles)


@pytest.mark.parametrize("size", [3, 200])
def test_verdicts_survive_a_restore_after_every_batch(items, expected, size):
    judge, rng, verdicts, incidents = Judge(POLICY), Random(size), [], []
    for start in range(0, len(items), size):
        judgement = judge.judge(items[start : start + size])
        verdicts += judgement.verdicts
        incidents += judgement.incidents
        before, judge = judge, restored(judge, rng)
        assert all(judge.health(name) == before.health(name) for name in before.sources())
    assert (verdicts, incidents) == (expected.verdicts, expected.incidents)


def test_changed_sources_are_all_that_a_checkpoint_needs(items):
    judge, stored = Judge(POLICY), {}
    for start in range(0, len(items), 37):
        judge.judge(items[start : start + 37])
        stored |= {name: judge.dump(name) for name in judge.take_changed()}
        assert {name: data for name, data in stored.items() if data} == {n: judge.dump(n) for n in judge.sources()}


@pytest.mark.parametrize("change", [{"window": 64}, {"window": 1024}, {"metric": "cityblock"}])
def test_other_settings_cost_a_source_no_warm_up(change):
    feed = Feed()
    state, feed.engine.judge = feed.engine.judge.dump("example.com"), Judge(Policy(**change))
    feed.engine.judge.load(state)
    verdicts = feed.send(feed.news(600) + feed.passages("sermon", 1))
    assert {verdict.status for verdict in verdicts} == {"scored"}
    assert verdicts[-1].flagged
    assert flag_rate(verdicts) < 0.02
    assert feed.health.window == feed.engine.judge.policy.window


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data[:-1], "damaged"),
        (lambda data: data[:500] + bytes([data[500] ^ 1]) + data[501:], "damaged"),
        (lambda data: data[:4] + b"\x63" + data[5:], "format 99"),
        (lambda data: b"{}", "not the stored state"),
    ],
)
def test_spoilt_state_is_refused_with_the_cause(spoil, message):
    judge = Feed(warm=60).engine.judge
    with pytest.raises(RasidError, match=message):
        judge.load(spoil(judge.dump("example.com")))


def test_a_flood_of_sources_is_bounded_and_spares_the_busy_ones():
    feed = Feed(max_sources=100)
    (measured,) = feed.engine.measurer.measure(feed.articles(feed.news(1)))
    judge = feed.engine.judge
    for number in range(20_000):
        measured.source = f"site{number}"
        judge.judge([measured])
    assert (len(judge.sources()), judge.evictions, len(judge.take_changed())) == (100, 19_901, 100)
    assert feed.send(feed.news(1))[0].status == "scored"


def test_sources_that_went_silent_give_way_to_new_busy_ones():
    feed = Feed(warm=0, max_sources=20)
    texts = feed.news(60)
    for old in range(20):
        feed.send_articles([Article(str(n), f"old{old}", text) for n, text in enumerate(texts)])
    verdicts = feed.send_articles([Article(str(n), f"new{new}", t) for n, t in enumerate(texts) for new in range(2)])
    assert {verdict.status for verdict in verdicts[-2:]} == {"scored"}
