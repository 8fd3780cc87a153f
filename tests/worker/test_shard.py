from functools import cache
from random import Random

import msgspec
import pytest

from rasid.errors import RasidError
from rasid.kafka import changelog, corrections
from rasid.kafka.changelog import parse_key
from rasid.policy import Policy
from rasid.records import Correction
from rasid.worker.state import shard as shard_module
from rasid.worker.state.entries import Bookmark
from tests.worker.streams import advance, checkpoint, compacted, forwards, restored

POLICY = Policy(window=64, max_sources=4)


@cache
def stream():
    """Two busy sources and rare ones that evict one another, with replays and corrections."""
    rng = Random(1)
    values = forwards([rng.choice("aaaabbbcdefg") for _ in range(240)])
    for index in range(230, 0, -40):
        values.insert(index, values[index - 7])
    values.insert(100, corrections.encode(Correction("reset", "b")))
    values.insert(200, corrections.encode(Correction("accept", "a")))
    return values


@cache
def verdicts_from(offset):
    shard = restored([], POLICY)
    advance(shard, stream(), offset)
    return advance(shard, stream(), len(stream()))[0].verdicts


def writes(shard, rng):
    """The records that one worker writes, one at a time, so that it can be stopped between any two."""
    while shard.offset < len(stream()):
        yield from advance(shard, stream(), min(len(stream()), shard.offset + rng.choice([1, 5, 10, 10])))[1]
        if rng.random() < 0.4:
            yield from checkpoint(shard)


@pytest.mark.parametrize("seed", range(20))
def test_state_survives_crashes_zombies_and_compaction_at_any_record(seed, monkeypatch):
    """New workers take over at random, while the old ones write on as if the partition were still theirs."""
    monkeypatch.setattr(changelog, "CHUNK_BYTES", 20_000)
    rng, log, workers, reached = Random(seed), [], [], 0
    while reached < len(stream()):
        if rng.random() < 0.5:
            log = compacted(log)
        shard = restored(log, POLICY)
        assert shard.offset >= reached, "what was once recoverable stays so"
        reached = shard.offset
        assert advance(shard, stream(), len(stream()))[0].verdicts == verdicts_from(reached)
        workers = [*rng.sample(workers, min(2, len(workers))), writes(restored(log, POLICY), rng)]
        for _ in range(3):
            worker = rng.choice(workers)
            log += [record for _, record in zip(range(rng.randrange(15)), worker, strict=False)]


def test_a_checkpoint_leaves_one_snapshot_for_each_source_and_ends_in_no_tombstone():
    shard, log = restored([], POLICY), []
    for end in range(40, len(stream()), 40):
        log += [*advance(shard, stream(), end)[1], *checkpoint(shard)]
        assert log[-1][1] is not None
        left = sorted((entry.kind, entry.source) for key, _ in compacted(log) for entry in parse_key(key)[:1])
        assert left == [
            ("checkpoint", ""),
            ("end", ""),
            ("policy", ""),
            *(("snapshot", s) for s in sorted(shard.judge.sources())),
        ]


def test_replays_are_skipped_after_their_source_was_reset():
    values = forwards("aaa")
    values += [corrections.encode(Correction("reset", "a")), *values]
    outcome, _ = advance(restored([], POLICY), values, len(values))
    assert (len(outcome.verdicts), outcome.replays) == (3, 3)


def test_checkpoints_cost_a_bounded_multiple_of_the_journal_however_many_sources_take_turns(monkeypatch):
    monkeypatch.setattr(shard_module, "MIN_JOURNAL_BYTES", 10_000)
    values = forwards([f"source-{n % 100}" for n in range(4000)])
    shard, journal, checkpoints = restored([], Policy(window=64)), 0, []
    for end in range(100, len(values) + 1, 100):
        journal += sum(len(value) for _, value in advance(shard, values, end)[1])
        if shard.checkpoint_due:
            checkpoints.append(sum(len(value or b"") for _, value in checkpoint(shard)))
    assert 1 < len(checkpoints) < 20
    assert sum(checkpoints) < 4 * journal


def test_a_source_larger_than_a_record_is_stored_in_chunks():
    policy, values = Policy(window=4096), forwards("a" * 3000, words=300)
    shard = restored([], policy)
    log = [*advance(shard, values, 2900)[1], *checkpoint(shard)]
    assert len(shard.judge.dump("a")) > changelog.CHUNK_BYTES >= max(len(value or b"") for _, value in log)
    assert advance(restored(compacted(log), policy), values, 3000)[0] == advance(shard, values, 3000)[0]


def without(kind):
    return lambda log: [record for record in log if parse_key(record[0])[0].kind != kind]


@pytest.mark.parametrize(
    ("damage", "partitions", "message"),
    [
        (without("snapshot"), 1, "the state of 'a' is missing"),
        (lambda log: [(key, value[:-1] + b"\xc1") for key, value in log], 1, "damaged"),
        (lambda log: [*log, (msgspec.msgpack.encode([3, [], 0]), b"")], 1, "format 3.*upgrade"),
        (lambda log: log, 2, "there were 1 partitions, and now there are 2"),
    ],
)
def test_a_changelog_that_would_give_wrong_state_is_refused(damage, partitions, message):
    shard = restored([], POLICY)
    log = compacted([*advance(shard, stream(), 50)[1], *checkpoint(shard)])
    with pytest.raises(RasidError, match=message):
        restored(damage(log), POLICY, partitions)


def test_records_in_the_changelog_that_rasid_did_not_write_are_skipped():
    log = advance(restored([], POLICY), stream(), 50)[1]
    strays = [(b"somebody else's", b""), (None, b"x"), (msgspec.msgpack.encode([2, ["journal"], 0]), b"x")]
    assert restored([*strays, *log, *strays], POLICY).offset == 50


def test_state_goes_on_when_the_internal_topics_offsets_go_back():
    """Twenty records are lost after they were judged, and new ones take their offsets."""
    shard, values = restored([], POLICY), stream()
    log = advance(shard, values, 100)[1]
    rows = list(enumerate(values[100:], 80))
    outcome, records = shard.apply(rows, 80, Bookmark(80 + len(rows), 7, "id"))
    assert outcome.verdicts == verdicts_from(100)
    assert min(outcome.receipts) == 80, "a receipt names the offset that its sender saw"
    for stored in ([*log, *records], [*log, *records, *checkpoint(shard)]):
        again = restored(stored, POLICY)
        assert again.bookmark == Bookmark(80 + len(rows), 7, "id")
        assert all(again.judge.dump(source) == shard.judge.dump(source) for source in shard.judge.sources())


def test_all_is_written_again_once_the_changelog_has_lost_records():
    shard = restored([], POLICY)
    advance(shard, stream(), 100)
    list(checkpoint(shard))
    shard.forget_stored()
    assert set(restored(list(checkpoint(shard)), POLICY).judge.sources()) == set(shard.judge.sources())


def test_a_flood_of_new_names_does_not_pile_up_unreported():
    shard, values = restored([], POLICY), forwards([f"name-{n}" for n in range(60)])
    for end in range(1, len(values) + 1):
        shard.unreported.note(advance(shard, values, end)[0].changed, shard.judge.sources())
        if end == 1:
            assert shard.unreported.take(1, shard.judge.sources()) == ["name-0"]
            shard.unreported.done()
    assert set(shard.unreported) == {"name-0", *shard.judge.sources()}
    assert "name-0" in restored(list(checkpoint(shard)), POLICY).unreported, "its tombstone outlives a crash"
