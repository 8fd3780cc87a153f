from hypothesis import given
from hypothesis import strategies as st

from rasid.worker.pipeline.slices import Cursor
from rasid.worker.state.replays import Trail


def test_a_forward_that_failed_is_applied_although_later_ones_landed():
    trail = Trail()
    assert [trail.admit(offset, 1, 0, 0) for offset in (0, 3, 4)] == [True] * 3
    assert [trail.admit(offset, 1, 0, 0) for offset in range(5)] == [False, True, True, False, False]


def test_a_stretch_that_was_skipped_is_applied_when_the_operator_comes_back_to_it():
    trail = Trail()
    for since, offsets in ((0, range(10)), (20, range(20, 30))):
        assert all(trail.admit(offset, 1, since, offset) for offset in offsets)
    assert [offset for offset in range(30) if trail.admit(offset, 1, 0, offset)] == list(range(10, 20))
    assert trail.spans == [(0, 29)]


def test_offsets_used_again_after_a_log_was_cut_back_are_new_records():
    trail = Trail()
    assert all(trail.admit(offset, 100 + offset, 0, offset) for offset in range(10))
    again = [trail.admit(offset, 100 + offset if offset < 6 else 200, 0, offset) for offset in range(10)]
    assert again == [False] * 6 + [True] * 4


def test_a_trail_stays_small():
    trail = Trail()
    for offset in range(0, 100_000, 3):
        trail.admit(offset, offset, 0, offset - offset % 300)
    assert len(trail.spans) == 1
    assert len(trail.loose) <= 100


RUNS = st.lists(st.tuples(st.integers(0, 40), st.lists(st.integers(1, 6), max_size=6), st.sets(st.integers(0, 5))))


@given(runs=RUNS, ours=st.sets(st.integers(0, 80)), stamps=st.lists(st.integers(0, 9), min_size=90, max_size=90))
def test_each_record_is_applied_once_whatever_is_replayed_or_lost(runs, ours, stamps):
    """A run starts anywhere and sends whole slices, and then any part of one more."""
    trail, applied = Trail(), set()
    for since, sizes, landed in runs:
        settled = since
        for steps in [*map(range, sizes), sorted(landed)]:
            for offset in (settled + step for step in steps if settled + step in ours):
                assert trail.admit(offset, stamps[offset], since, settled) == (offset not in applied)
                applied.add(offset)
            settled += len(steps)


def test_a_cursor_goes_on_from_its_own_commit():
    cursor = Cursor(70, 20, "id", "recipe")
    assert Cursor.resume(70, cursor.metadata, "id", "recipe") == cursor


def test_a_cursor_vouches_for_nothing_once_its_offset_or_readers_have_changed():
    metadata = Cursor(70, 20, "id", "recipe").metadata
    assert Cursor.resume(90, metadata, "id", "recipe").since == 90
    assert Cursor.resume(30, "", "id", "recipe").since == 30
    assert Cursor.resume(70, metadata, "id", "another").since == 70


def test_a_commit_for_an_earlier_topic_of_the_same_name_is_void():
    assert Cursor.resume(70, Cursor(70, 20, "old", "recipe").metadata, "new", "recipe") is None
