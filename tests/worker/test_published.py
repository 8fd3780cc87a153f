"""What was published as open must close, and nothing closes that never opened, whatever changes at a restart."""

from dataclasses import replace
from functools import cache
from random import Random

import pytest

from rasid import sample
from rasid.kafka.changelog import parse_key
from rasid.policy import Policy
from rasid.worker.pipeline import wire
from rasid.worker.state.published import open_incidents
from tests.worker.streams import advance, checkpoint, compacted, forwarded, restored

POLICY = Policy(window=96)
OTHERS = [replace(POLICY, metric="cosine"), replace(POLICY, window=64), replace(POLICY, false_alarm_rate=0.05)]


@cache
def stream():
    """One source turns to legal texts and back; another breaks twice."""
    rng = Random(0)
    changing = [
        ("a", sample.passage(rng, "legal", 100) if 130 < n < 200 else sample.article(rng, "economy", 100))
        for n in range(330)
    ]
    broken = [("b", sample.junk(rng, "cookies") if n % 160 > 130 else sample.article(rng, "sport")) for n in range(330)]
    return forwarded(each for pair in zip(changing, broken, strict=True) for each in pair)


def still_open(events):
    """What a consumer knows as open. It drops repeats."""
    opened = set()
    for name, event in dict.fromkeys((each.id, each.event) for each in events):
        assert event == "opened" or name in opened, "nothing closes that never opened"
        opened ^= {name}
    return opened


def ids(shard):
    return {event.id for event in open_incidents(shard.judge)}


@pytest.mark.parametrize("other", OTHERS)
def test_a_restart_with_other_settings_does_not_judge_the_journal_anew(other):
    shard = restored([], POLICY)
    outcome, log = advance(shard, stream(), 380)
    assert {event.source for event in open_incidents(shard.judge)} >= {"a"}
    from_journal, from_snapshots = restored(log, other), restored([*log, *checkpoint(shard)], other)
    assert from_journal.judge.policy == other
    assert not from_journal.unpublished.incidents
    assert ids(from_journal) == still_open(outcome.incidents)
    assert [from_journal.judge.dump(name) for name in "ab"] == [from_snapshots.judge.dump(name) for name in "ab"]


@pytest.mark.parametrize("seed", range(4))
def test_incidents_pair_up_through_crashes_and_changes_of_settings_and_of_version(seed, monkeypatch):
    rng, log, events, decode = Random(seed), [], [], wire.decode

    def as_another_version(value):
        """It judges the journal otherwise: it does not see a third of the records."""
        return decode(value) if len(value) % 3 else None

    while True:
        with monkeypatch.context() as patch:
            if rng.random() < 0.4:
                patch.setattr(wire, "decode", as_another_version)
            shard = restored(compacted(log), rng.choice([POLICY, *OTHERS]))
        events += shard.unpublished.incidents
        log += [*shard.confirm(shard.unpublished), *checkpoint(shard)] if shard.unpublished.incidents else []
        assert still_open(events) <= ids(shard) <= {event.id for event in events}
        if shard.offset == len(stream()):
            break
        outcome, records = advance(shard, stream(), min(shard.offset + rng.randrange(30, 120), len(stream())))
        if rng.random() < 0.3:
            log += [record for record in records if parse_key(record[0])[0].kind != "published"]
        else:
            events += outcome.incidents
            log += [*records, *(checkpoint(shard) if rng.random() < 0.2 else ())]
    assert any(event.event == "closed" for event in events)


def test_incidents_that_a_crash_kept_from_their_topic_are_published_after_it_and_only_then():
    outcome, log = advance(restored([], POLICY), stream(), 380)
    assert restored(log[:-1], OTHERS[0]).unpublished.incidents == outcome.incidents != []
    assert restored(log, POLICY).unpublished.incidents == []
