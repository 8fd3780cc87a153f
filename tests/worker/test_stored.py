"""What released versions stored in Kafka must open whole. `make_stored.py` writes the files in `stored/`."""

import lzma
from random import Random

import msgspec
import pytest

from rasid import Article, sample
from rasid.kafka.changelog import FORMAT, parse_key
from rasid.worker.state.published import open_incidents
from tests.worker.make_stored import FOLDER, POLICY, Stored, facts
from tests.worker.streams import advance, checkpoint, compacted, forwarded, measurer, restored


def load(version):
    data = lzma.decompress((FOLDER / f"format-{version}.msgpack.xz").read_bytes())
    return msgspec.msgpack.decode(data, type=Stored)


@pytest.fixture(params=range(1, FORMAT + 1), ids="format-{}".format)
def stored(request):
    return load(request.param)


@pytest.mark.parametrize("log", [list, compacted])
def test_every_source_is_as_it_was_left(stored, log):
    shard = restored(log(stored.changelog), POLICY)
    found = facts(shard.judge)
    for each in (found, stored.facts):
        # Its last article is in the journal, and came far ahead of the others. 0.1.0 believed such a timestamp.
        del each["steady"]["last_article"], each["steady"]["usual_pause"]
    assert (shard.offset, found) == (stored.applied, stored.facts)
    opened = {(event.source, event.cause) for event in open_incidents(shard.judge)}
    assert opened >= {("broken", "repeated_body"), ("changed", "shift")}
    assert not shard.unpublished.incidents


def test_unread_measurements_are_judged_and_a_replay_is_skipped(stored):
    outcome, _ = advance(restored(stored.changelog, POLICY), stored.internal, len(stored.internal))
    assert outcome.replays == 1
    assert [(verdict.status, verdict.flagged) for verdict in outcome.verdicts] == [
        *[("scored", False)] * 5,
        ("duplicate", False),
        ("unusable", True),
    ]


def test_the_stored_window_suits_what_this_version_measures(stored):
    measured = measurer().measure([Article(text[:20], "steady", text) for text in stored.texts])
    verdicts = restored(stored.changelog, POLICY).judge.judge(measured).verdicts
    assert [verdict.flagged for verdict in verdicts] == [False] * (len(verdicts) - 1) + [True]


def test_an_open_incident_closes_under_its_id(stored):
    shard, rng = restored(stored.changelog, POLICY), Random(1)
    [opened] = [event for event in open_incidents(shard.judge) if event.cause == "repeated_body"]
    mended = forwarded((("broken", sample.article(rng, "economy", 120)) for _ in range(110)), 10**6)
    values = stored.internal + mended
    events = advance(shard, values, len(values))[0].incidents
    assert (opened.id, "closed", "recovered") in [(event.id, event.event, event.resolution) for event in events]


def test_a_checkpoint_replaces_an_earlier_formats_journal(stored):
    shard = restored(stored.changelog, POLICY)
    log = compacted([*stored.changelog, *checkpoint(shard)])
    assert {parse_key(key)[0].kind for key, _ in log} == {"snapshot", "checkpoint", "policy", "end"}
    again = restored(log, POLICY)
    assert (facts(again.judge), again.has_format_1) == (facts(shard.judge), False)
    assert not again.unpublished.incidents


def test_an_incident_that_format_1_published_and_this_version_does_not_find_is_closed():
    stored = load(1)
    known = open_incidents(restored(stored.changelog, POLICY).judge)
    ghost = msgspec.structs.replace(known[0], id="0123456789abcdef", source="steady")
    [closing] = restored(stored.changelog, POLICY, history=[*known, ghost]).unpublished.incidents
    assert (closing.id, closing.event, closing.resolution) == (ghost.id, "closed", "reset")
