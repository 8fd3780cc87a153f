from hypothesis import given
from hypothesis import strategies as st

from rasid.worker.pipeline.slices import Cursor
from rasid.worker.state.replays import AppliedOffsets


def test_a_forward_that_failed_is_applied_although_later_ones_landed():
    offsets = AppliedOffsets()
    assert [offsets.admit(offset, 1, 0, 0) for offset in (0, 3, 4)] == [True] * 3
    assert [offsets.admit(offset, 1, 0, 0) for offset in range(5)] == [False, True, True, False, False]


def test_a_stretch_that_was_skipped_is_applied_when_the_operator_comes_back_to_it():
    offsets = AppliedOffsets()
    for since, run in ((0, range(10)), (20, range(20, 30))):
        assert all(offsets.admit(offset, 1, since, offset) for offset in run)
    assert [offset for offset in range(30) if offsets.admit(offset, 1, 0, offset)] == list(range(10, 20))
    assert offsets.ranges == [(0, 29)]


def test_offsets_used_again_after_a_log_was_cut_back_are_new_records():
    offsets = AppliedOffsets()
    assert all(offsets.admit(offset, 100 + offset, 0, offset) for offset in range(10))
    again = [offsets.admit(offset, 100 + offset if offset < 6 else 200, 0, offset) for offset in range(10)]
    assert again == [False] * 6 + [True] * 4


def test_a_later_leader_epoch_shows_offsets_used_again_whatever_their_timestamps():
    offsets = AppliedOffsets()
    assert all(offsets.admit(offset, 1, 0, 0, 3) for offset in (0, 2, 6, 8))
    again = [offsets.admit(offset, 1, 0, 0, 3 if offset < 5 else 4) for offset in (0, 2, 5, 6, 8, 6)]
    assert again == [False, False, True, True, True, False]


def test_a_rewind_over_several_epochs_is_no_truncation_even_if_some_were_never_known():
    offsets = AppliedOffsets([(0, 10), (20, 30)], newest=1)
    assert [offset for offset in range(40) if offsets.admit(offset, 1, 0, offset, offset // 5)] == [
        *range(10, 20),
        *range(30, 40),
    ]
    assert not any(offsets.admit(offset, 1, 0, offset, offset // 5) for offset in range(40))


def test_what_is_kept_stays_small():
    offsets = AppliedOffsets()
    for offset in range(0, 100_000, 3):
        offsets.admit(offset, offset, 0, offset - offset % 300)
    assert len(offsets.ranges) == 1
    assert len(offsets.single) <= 100


RUNS = st.lists(st.tuples(st.integers(0, 40), st.lists(st.integers(1, 6), max_size=6), st.sets(st.integers(0, 5))))


@given(runs=RUNS, ours=st.sets(st.integers(0, 80)), stamps=st.lists(st.integers(0, 9), min_size=90, max_size=90))
def test_each_record_is_applied_once_whatever_is_replayed_or_lost(runs, ours, stamps):
    """A run starts anywhere and sends whole slices, and then any part of one more."""
    offsets, applied = AppliedOffsets(), set()
    for since, sizes, landed in runs:
        settled = since
        for steps in [*map(range, sizes), sorted(landed)]:
            for offset in (settled + step for step in steps if settled + step in ours):
                assert offsets.admit(offset, stamps[offset], since, settled) == (offset not in applied)
                applied.add(offset)
            settled += len(steps)


def test_a_cursor_goes_on_from_its_own_commit():
    cursor = Cursor(70, 20, "id", "recipe", 3)
    assert Cursor.resume(70, cursor.metadata, "id", "recipe") == cursor
    assert Cursor.resume(70, "id recipe 20-70", "id", "recipe") == Cursor(70, 20, "id", "recipe"), "as 0.1.0 wrote it"


def test_a_cursor_vouches_for_nothing_once_its_offset_or_readers_have_changed():
    metadata = Cursor(70, 20, "id", "recipe").metadata
    assert Cursor.resume(90, metadata, "id", "recipe").since == 90
    assert Cursor.resume(30, "", "id", "recipe").since == 30
    assert Cursor.resume(70, metadata, "id", "another").since == 70


def test_a_commit_for_an_earlier_topic_of_the_same_name_is_void():
    assert Cursor.resume(70, Cursor(70, 20, "old", "recipe").metadata, "new", "recipe") is None
