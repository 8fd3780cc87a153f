"""A source's pauses and volume, on made-up schedules and on the publication times of real outlets."""

import json
import lzma
from collections import defaultdict
from datetime import datetime

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rasid.checks.silence import Rhythm, Silence
from rasid.checks.volume import HOURS_KEPT, volume
from rasid.records import SourceHealth

HOUR = 3_600_000
DAY, WEEK = 24 * HOUR, 168 * HOUR
START = 1_700_000_000_000 // WEEK * WEEK
YEARS = 3000 * DAY
LOW = 0.65  # the threshold of RasidSourceVolumeLow
HOURLY = [START + hour * HOUR for hour in range(72)]


def health(times, stored=None):
    check = Silence(None)
    if stored:
        check.migrate(0, {"rhythm": stored})
    for each in times:
        check.state.note(each)
    check.report(found := SourceHealth(0, 0, 0))
    return found


def seen(times, now, stored=None):
    """What the silence alert is given."""
    found = health(times, stored)
    return found.last_article_at(now / 1000) * 1000, found.usual_pause


@pytest.mark.parametrize("place", [0, 1, 30, 72], ids=["first", "second", "amid", "last"])
def test_one_timestamp_years_ahead_changes_nothing(place):
    times = [*HOURLY[:place], START + YEARS, *HOURLY[place:]]
    assert seen(times, START + WEEK) == (HOURLY[-1], 3600)


def test_a_clock_that_was_wrong_for_a_while_is_given_up():
    times = [each + YEARS * (30 <= number < 40) for number, each in enumerate(HOURLY)]
    assert seen(times, START + WEEK) == (HOURLY[-1], 3600)


def test_the_first_article_after_an_outage_ends_the_silence():
    back = HOURLY[-1] + WEEK
    assert seen([*HOURLY, back], back)[0] == back
    assert health([*HOURLY, back, back + 1]).last_article == (back + 1) / 1000


def test_a_weekly_source_learns_its_pause():
    assert health(range(START, START + 25 * WEEK, WEEK)).usual_pause == WEEK / 1000


def test_an_archive_with_old_timestamps_does_not_turn_the_clock_back():
    assert seen([*HOURLY, *(each - YEARS for each in HOURLY[:50])], START + WEEK) == (HOURLY[-1], 3600)


def test_state_of_format_1_with_a_timestamp_years_ahead_recovers():
    stored = {"first": START, "last": HOURLY[-1] + YEARS, "articles": 73, "pauses": [HOUR, HOUR, HOUR, YEARS]}
    assert seen([], START + WEEK, stored) == (HOURLY[-1], 3600)
    twice = stored | {"last": stored["last"] + YEARS, "pauses": [*stored["pauses"], YEARS]}
    assert seen([START + 3 * DAY], START + WEEK, twice) == (START + 3 * DAY, 3600)


@given(st.lists(st.integers(-1, 2**62) | st.integers(START, START + 8 * WEEK), max_size=40))
def test_any_timestamps_keep_the_state_small_and_storable(times):
    rhythm = Rhythm()
    for each in times:
        rhythm.note(each)
        rhythm = msgspec.msgpack.decode(msgspec.msgpack.encode(rhythm), type=Rhythm)
        assert len(rhythm.hourly) <= HOURS_KEPT
        assert sum(rhythm.hourly) <= rhythm.articles
        assert rhythm.last in times


def test_articles_count_for_their_own_hour_in_any_order():
    rhythm = Rhythm()
    for hour in (0, 3, 1, 3, 1, 1):
        rhythm.note(START + hour * HOUR)
    assert rhythm.hourly == [1, 3, 0, 2]


def low_hours(times):
    """The hours, as timestamps, at whose first article the volume is low."""
    rhythm, low, hour = Rhythm(), [], None
    for each in times.tolist():
        rhythm.note(each)
        if hour != (hour := each // HOUR) and (found := volume(rhythm.hourly)) and found.articles < LOW * found.usual:
            low.append(each)
    return np.array(low)


def halved(times, start, rng):
    return times[(times < start) | (rng.random(len(times)) < 0.5)]


@pytest.mark.parametrize(("a_day", "within_hours"), [(30, 168), (200, 72), (3000, 24)])
def test_nights_and_weekends_are_ordinary_and_a_halving_is_not(a_day, within_hours):
    rng, hours = np.random.default_rng(a_day), np.arange(7 * 168)
    weights = np.where(hours % 24 < 7, 0.05, 1) * np.where(hours % 168 >= 120, 0.2, 1)
    counts = rng.poisson(weights / weights.mean() * a_day / 24)
    times = np.sort(START + np.repeat(hours, counts) * HOUR + rng.integers(0, HOUR, counts.sum()))
    assert not len(low_hours(times))
    start = START + 5 * WEEK
    assert start < low_hours(halved(times, start, rng))[0] < start + within_hours * HOUR


def test_a_crawler_that_runs_every_five_hours_has_no_drop():
    assert not len(low_hours(START + np.repeat(np.arange(0, 6 * 168, 5), 400) * HOUR))


# For each outlet, the days from its first article in which the corpus's own collection ran without a break.
@pytest.mark.parametrize(("outlet", "days"), [("skynews", (62, 140)), ("alarabiya", (28, 84)), ("bbc", (35, 215))])
def test_real_outlets_raise_no_alert_until_they_are_halved(outlet, days, published):
    times = published[outlet]
    first, last = (times[0] + day * DAY for day in days)
    times, rng = times[(first <= times) & (times < last)], np.random.default_rng(0)
    assert not len(low_hours(times))
    starts = range(first + 3 * WEEK, last - 10 * DAY, 5 * DAY)
    caught = [len(low_hours(halved(times[times < start + 10 * DAY], start, rng))) > 0 for start in starts]
    assert np.mean(caught) >= 0.9


@pytest.fixture(scope="module")
def published(corpora):
    times = defaultdict(list)
    with lzma.open(corpora / "news/ant_v2.jsonl.xz") as lines:
        for record in map(json.loads, lines):
            times[record["source"]].append(int(datetime.fromisoformat(record["published"]).timestamp() * 1000))
    return {outlet: np.sort(each) for outlet, each in times.items()}
