"""The alerts as Helm renders them, under `promtool test rules`. Each check covers all of them, firing and not."""

import json
import re
from pathlib import Path
from typing import get_args

import pytest

from rasid.records import Cause, DamageCode, JunkCode
from tests.deploy import chart
from tests.deploy.timeline import LONG_AGO, Timeline, between, now

SOURCE = {"source": "a.example"}
CAUGHT_UP = "rasid_caught_up_timestamp_seconds"
OPENED = "rasid_source_incident_opened_timestamp_seconds"
HOUR = 3600
MEANINGS = {
    "empty": "records with no text, or almost none",
    "garbled": "text that cannot be read, often because of a wrong encoding",
    "not_arabic": "text that is not Arabic, such as a robot check or an error page",
    "repeated_body": "the same text for many articles, such as a cookie notice or a login page",
    "not_prose": "menus, code or lists of headlines in place of articles",
    "truncated": "teasers or first paragraphs in place of whole articles",
    "markup": "articles with tags, scripts or entities in their text",
    "repeated_text": "articles that repeat their own paragraphs",
    "title_mismatch": "articles with a title that belongs to something else",
    "foreign_passage": "articles with a passage that does not belong, such as an advert or comments",
    "missing_field": "articles without a title, date or URL that it used to give",
    "stuck_field": "the same title, date or URL for different articles",
    "style": "many articles in a style that is unusual for it",
    "vocabulary": "many articles with words that are unusual for it",
    "shift": "articles whose subject or manner has changed as a whole",
    "boilerplate": "a new line that recurs in its articles, such as a footer",
}


def said(cause, source="a.example"):
    return f'"{source}" has sent {MEANINGS[cause]} ({cause}).'


def alert_for(cause):
    """The alert of a cause, and the minutes that it waits."""
    if cause in (*get_args(JunkCode), *get_args(DamageCode)):
        return "RasidSourceBroken", 5
    return ("RasidSourceBoilerplate", 5) if cause == "boilerplate" else ("RasidSourceChanged", 10)


@pytest.fixture(scope="module")
def rule_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rules")
    files = {folder / f"{release}.json": chart.rule_file(release) for release in (chart.RELEASE, "sport")}
    for path, rules in files.items():
        path.write_text(json.dumps(rules))
    return files


@pytest.fixture
def time():
    return Timeline()


@pytest.fixture
def check(time, promtool, rule_files, tmp_path):
    def run(releases=1):
        path = tmp_path / "test.json"
        path.write_text(json.dumps(time.unit_test(dict(list(rule_files.items())[:releases]))))
        assert "SUCCESS" in promtool("test", "rules", path)

    return run


def rhythm(put, last_article, usual_pause, source="a.example"):
    put("rasid_source_last_article_timestamp_seconds", last_article, source=source)
    put("rasid_source_usual_pause_seconds", usual_pause, source=source)


def test_the_rules_are_valid_for_helm_and_for_compose(promtool, rule_files):
    promtool("check", "rules", *rule_files, chart.CHART / "files/alerts.yaml")


def test_each_alert_is_seen_to_fire_here():
    tested = set(re.findall(r'"(Rasid[A-Z]\w+)"', Path(__file__).read_text()))
    assert tested == chart.alerts(chart.plain_rule_file()).keys()


def test_each_cause_has_its_own_alert_which_says_what_it_means(time, check):
    """All are open in one source at once."""
    put = time.worker()
    time.quiet(14, 64)
    for cause in get_args(Cause):
        put("rasid_source_incident", between(10, 60), cause=cause, **SOURCE)
        put("rasid_open_incidents", between(10, 60, otherwise=0), cause=cause)
        put(OPENED, between(10, 70, now(10)), cause=cause, **SOURCE)
        alert, wait = alert_for(cause)
        time.fires([*range(10 + wait, 21), 60], alert, said(cause), cause=cause, **SOURCE)
    check()


def test_an_incident_that_no_scrape_saw_open_still_fires(time, check):
    put = time.worker()
    time.quiet(14, 30)
    for cause in get_args(Cause):
        put(OPENED, between(10, 70, now(10) - 30), cause=cause, **SOURCE)
        alert, wait = alert_for(cause)
        time.fires(range(10 + wait, 20 + wait), alert, said(cause), cause=cause, **SOURCE)
    check()


def test_an_incident_that_an_operator_closes_at_once_is_no_alert(time, check):
    put = time.worker()
    put("rasid_source_incident", between(10, 11), cause="empty", **SOURCE)
    put(OPENED, between(10, 11, now(10)), cause="empty", **SOURCE)
    time.quiet(*range(10, 20))
    check()


@pytest.mark.parametrize("arrival", [19, 23], ids=["seen on both workers", "seen on neither"])
def test_a_broken_source_that_moves_stays_one_alert(time, check, arrival):
    for instance, span in (("a", (0, 20)), ("b", (arrival, 60))):
        put = time.worker(instance)
        put("rasid_source_incident", between(*span), cause="empty", **SOURCE)
        put("rasid_open_incidents", between(*span, otherwise=0), cause="empty")
    time.fires(range(15, 30), "RasidSourceBroken", said("empty"), cause="empty", **SOURCE)
    check()


def test_a_broken_source_without_series_is_not_missed(time, check):
    time.worker()("rasid_open_incidents", between(10, 60, otherwise=0), cause="garbled")
    time.quiet(14, 65)
    text = said("garbled", "(other)")
    time.fires([15], "RasidSourceBroken", text, cause="garbled", source="(other)")
    check()


def test_a_name_stays_text_in_the_description(time, check):
    name = 'أخبار"\x1b[2J\u202e\n{{ .Value }}'
    time.worker()("rasid_source_incident", 1, cause="empty", source=name)
    text = said("empty", r"أخبار\"\x1b[2J\u202e\n{{ .Value }}")
    time.fires([5], "RasidSourceBroken", text, cause="empty", source=name)
    check()


def test_each_source_is_silent_by_its_own_rhythm(time, check):
    put = time.worker()
    rhythm(put, 0, 5, "wire.example")
    rhythm(put, 0, 1800, "hourly.example")
    rhythm(put, -48 * HOUR, 24 * HOUR, "daily.example")
    rhythm(put, now, 5, "busy.example")
    put("rasid_source_last_article_timestamp_seconds", LONG_AGO, source="no-rhythm.example")
    time.quiet(60, 75)
    for minute, source, pauses in ((76, "wire", 4), (105, "wire", 5), (106, "wire", 5), (106, "hourly", 4)):
        text = f'"{source}.example" has been silent for {pauses} of its usual pauses.'
        time.fires([minute], "RasidSourceSilent", text, source=f"{source}.example")
    check()


def test_a_source_that_sends_only_duplicates_is_silent_until_it_has_news(time, check):
    put = time.worker()
    put("rasid_source_verdicts_total", lambda minute: 50 * minute, status="duplicate", **SOURCE)
    rhythm(put, lambda minute: 0 if minute < 90 else now(minute), 600)
    time.fires([80], "RasidSourceSilent", '"a.example" has been silent for 4 of its usual pauses.', **SOURCE)
    time.quiet(95)
    check()


@pytest.mark.parametrize("topic", ["articles", "rasid.measurements"])
def test_a_lagging_worker_does_not_make_sources_look_silent(time, check, topic):
    """The source's own worker is well; its articles wait in a partition of another, for two hours."""
    handled = lambda minute: now(minute) if minute < 10 or minute > 130 else now(10)  # noqa: E731
    rhythm(time.worker("a"), handled, 60)
    time.worker("b")(CAUGHT_UP, handled, topic=topic, partition="b")
    time.quiet(30, 135, 150)
    for minute, behind in ((31, "21m 0s"), (130, "2h 0m 0s")):
        time.fires([minute], "RasidLag", f"The slowest partition of {topic} is {behind} behind.", topic=topic)
    check()


def test_nor_does_a_backlog_in_which_judging_trails_reading(time, check):
    """Two days go by in an hour, so the minutes between the two stages are hours of articles."""
    put = time.worker()
    read = lambda minute: min(now(minute), 48 * now(minute - 60) + HOUR)  # noqa: E731
    put(CAUGHT_UP, lambda minute: max(read(minute), 0), topic="articles", partition="a")
    put(CAUGHT_UP, lambda minute: now(minute - 4), topic="rasid.measurements", partition="a")
    rhythm(put, lambda minute: read(minute - 4), 60)
    time.quiet(*range(20, 90, 2))
    check()


def test_nor_does_a_worker_that_has_not_yet_said_where_it_is(time, check):
    rhythm(time.worker("a"), 0, 60)
    put = time.worker("b")
    put("rasid_ready", 0)
    for topic in ("articles", "rasid.measurements"):
        put(CAUGHT_UP, None, topic=topic, partition="b")
    time.fires([120], "RasidWorkerDown", "b has not been ready for 10 minutes.", instance="b")
    check()


def test_a_silent_source_stays_one_alert_through_a_restart(time, check):
    rhythm(time.worker("a", alive=lambda minute: minute <= 30), -10 * HOUR, 2 * HOUR)
    rhythm(time.worker("b", alive=lambda minute: minute >= 34), -10 * HOUR, 2 * HOUR)
    time.fires(range(28, 40), "RasidSourceSilent", '"a.example" has been silent for 5 of its usual pauses.', **SOURCE)
    check()


def volume(put, articles, source="a.example"):
    put("rasid_source_volume_articles", articles, source=source)
    put("rasid_source_usual_volume_articles", 200, source=source)


def test_a_halved_volume_fires_and_a_small_or_short_drop_does_not(time, check):
    put = time.worker()
    volume(put, between(10, 120, 100, 200))
    volume(put, 140, "calm.example")
    volume(put, between(10, 50, 100, 200), "late.example")
    time.quiet(69, 126)
    time.fires([70, 120], "RasidSourceVolumeLow", '"a.example" has sent 50% of its usual number of articles.', **SOURCE)
    check()


def test_articles_that_wait_to_be_read_are_no_drop_in_volume(time, check):
    put = time.worker()
    volume(put, 100)
    put(CAUGHT_UP, now(10), topic="articles", partition="a")
    time.fires([120], "RasidLag", "The slowest partition of articles is 1h 50m 0s behind.", topic="articles")
    check()


@pytest.mark.parametrize(
    ("metric", "topic", "alert", "text", "wait"),
    [
        (
            "missing_input",
            "artcles",
            "RasidInputMissing",
            "The topic artcles does not exist. Its name may be misspelt.",
            10,
        ),
        (
            "unwritable_topic",
            "rasid.sources",
            "RasidTopicUnwritable",
            "The workers may not create or write rasid.sources.",
            10,
        ),
        (
            "waiting_for_older_workers",
            None,
            "RasidUpgradeWaiting",
            "An upgrade of news-rasid has not finished after 30 minutes.",
            30,
        ),
    ],
)
def test_a_condition_of_several_workers_is_one_alert(time, check, metric, topic, alert, text, wait):
    labels = {"topic": topic} if topic else {}
    for instance in "ab":
        time.worker(instance)(f"rasid_{metric}", between(10, 60, 1, 0), **labels)
    time.quiet(9 + wait, 65)
    time.fires([10 + wait, 60], alert, text, **labels)
    check()


def test_a_short_lag_is_no_alert(time, check):
    time.worker()(CAUGHT_UP, lambda m: now(10 if 10 < m < 25 else m), topic="articles", partition="a")
    time.quiet(*range(10, 40))
    check()


COUNTERS = pytest.mark.parametrize(
    ("metric", "labels", "alert", "text", "delay", "window"),
    [
        (
            "rasid_dead_letters_total",
            {"topic": "articles", "reason": "not_json"},
            "RasidDeadLetters",
            "About 7 in 15 minutes from articles: not_json.",
            5,
            15,
        ),
        (
            "rasid_lost_records_total",
            {"topic": "articles"},
            "RasidInputLost",
            "About 7 in an hour from articles.",
            1,
            60,
        ),
        (
            "rasid_log_truncations_total",
            {"topic": "articles"},
            "RasidLogTruncated",
            "About 7 times in an hour in articles.",
            1,
            60,
        ),
        ("rasid_evicted_sources_total", {}, "RasidSourcesEvicted", "About 7 were forgotten in an hour.", 5, 60),
    ],
    ids=["dead letters", "lost", "truncated", "evicted"],
)


@COUNTERS
def test_a_counter_that_rises(time, check, metric, labels, alert, text, delay, window):
    time.worker()(metric, lambda minute: 100 if minute < 70 else 107, **labels)
    time.quiet(0, 10, 69 + delay, 71 + window)
    time.fires([70 + delay], alert, text, **labels)
    check()


@COUNTERS
def test_a_counter_that_rose_before_its_first_scrape(time, check, metric, labels, alert, text, delay, window):
    """The worker is gone again two minutes later."""
    time.worker("a")
    put = time.worker("b", alive=lambda minute: 70 <= minute <= 72)
    put("process_start_time_seconds", now(70) - 20)
    put(metric, 7, **labels)
    time.quiet(69 + delay, 74 + window)
    time.fires([70 + delay, 68 + window], alert, text, **labels)
    check()


@COUNTERS
@pytest.mark.parametrize("count", [0, 7])
def test_a_counter_after_a_restart_in_place(time, check, count, metric, labels, alert, text, delay, window):
    put = time.worker()
    put("process_start_time_seconds", between(0, 69, LONG_AGO, now(70) - 20))
    put(metric, between(0, 69, 7, count), **labels)
    time.quiet(69 + delay, 70 + delay)
    if count:
        time.fires([70 + delay], alert, text, **labels)
    check()


def test_sources_without_series(time, check):
    for instance in "ab":
        time.worker(instance)("rasid_sources_without_series", between(10, 60, 6, 0))
    time.quiet(39, 65)
    time.fires([40], "RasidSourcesWithoutSeries", "12 have no series of their own.")
    check()


def test_no_worker_is_found(time, check):
    time.worker(alive=lambda minute: not 10 <= minute <= 30)
    time.quiet(14, 31)
    time.fires([15], "RasidDown", "No worker of news-rasid is ready, or Prometheus finds none.")
    check()


def test_the_only_worker_fails_at_every_start(time, check):
    put = time.worker(pod="news-rasid-1")
    put("up", lambda minute: minute % 2)
    put("rasid_ready", lambda minute: 0 if minute % 2 else None)
    time.quiet(4)
    time.fires([5, 10, 11], "RasidDown", "No worker of news-rasid is ready, or Prometheus finds none.")
    text = "news-rasid-1 has not been ready for 10 minutes."
    time.fires([10, 11], "RasidWorkerDown", text, instance="a", pod="news-rasid-1")
    check()


def test_one_worker_of_two_does_not_answer(time, check):
    time.worker("a")
    put = time.worker("b")
    put("up", between(10, 30, 0, 1))
    for metric in ("rasid_ready", "rasid_healthy"):
        put(metric, between(10, 30, None, 1))
    time.quiet(19, 31)
    time.fires([20], "RasidWorkerDown", "b has not been ready for 10 minutes.", instance="b")
    check()


@pytest.mark.parametrize("period", [1, 4], ids=["left alone", "restarted by a probe"])
def test_a_worker_is_stuck(time, check, period):
    time.worker("a")
    put = time.worker("b")
    for metric in ("rasid_ready", "rasid_healthy"):
        put(metric, lambda minute: int(not (12 <= minute <= 40 and minute % period == 0)))
    time.quiet(18, 46)
    time.fires(range(19, 41), "RasidWorkerStuck", "b fails /healthz, which says what it waits for.", instance="b")
    check()


def test_a_worker_keeps_restarting(time, check):
    time.worker()("process_start_time_seconds", lambda minute: now(min(minute // 5 * 5, 15)))
    time.quiet(15, 40)
    time.fires([16], "RasidWorkerRestarting", "a restarted 3 times in 30 minutes.", instance="a")
    check()


def test_two_releases_in_one_prometheus_keep_apart(time, check):
    """They have a source of the same name. One lags, and a release in another namespace has a broken source."""
    rhythm(time.worker("a"), 0, 60)
    put = time.worker("b", job="sport-rasid")
    rhythm(put, now, 60)
    put(CAUGHT_UP, 1200, topic="articles", partition="b")
    time.worker("c", namespace="staging")("rasid_source_incident", 1, cause="empty", **SOURCE)
    time.fires([80], "RasidSourceSilent", '"a.example" has been silent for 4 of its usual pauses.', **SOURCE)
    text = "The slowest partition of articles is 1h 0m 0s behind."
    time.fires([80], "RasidLag", text, topic="articles", job="sport-rasid")
    check(releases=2)
