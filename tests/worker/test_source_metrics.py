from random import Random

from msgspec.structs import replace
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.parser import text_string_to_metric_families

from rasid import sample
from rasid.engine import Engine
from rasid.policy import Policy
from rasid.records import Article, Category, Correction, Reason
from rasid.worker.monitoring.metrics import Metrics, tally
from rasid.worker.monitoring.source_metrics import OPENING_SECONDS, OVERFLOW, SourceMetrics


class Watched:
    def __init__(self, cap, **policy):
        self.rng = Random(0)
        self.engine = Engine(Policy(**policy))
        self.now = 1000
        self.metrics = SourceMetrics(cap, self.engine.measurer.model.labels, lambda: self.now)
        self.metrics.watch({0: self.engine.judge})
        self.registry = CollectorRegistry()
        self.registry.register(self.metrics)

    def send(self, sources, text=None):
        articles = [
            Article(str(self.rng.random()), source, sample.article(self.rng, "sport", 40) if text is None else text)
            for source in sources
        ]
        verdicts, incidents = self.engine.process(articles)
        self.metrics.count(tally(verdicts), incidents)

    def samples(self, name=None):
        families = text_string_to_metric_families(generate_latest(self.registry).decode())
        return [each for family in families for each in family.samples if name in (None, each.name)]

    def named(self):
        return {each.labels["source"] for each in self.samples("rasid_source_records")}


def test_a_flood_of_sources_keeps_the_series_bounded_and_the_busy_sources_theirs():
    watched = Watched(5, max_sources=50)
    sizes = []
    for wave in range(10):
        watched.send([*(f"once-{wave}-{n}" for n in range(200)), *["busy"] * 10])
        sizes.append(len(watched.samples()))
    assert max(sizes) < 6 * 52
    assert "busy" in watched.named()
    assert watched.samples("rasid_sources_without_series")[0].value == 45
    overflow = [each for each in watched.samples("rasid_source_verdicts_total") if each.labels["source"] == OVERFLOW]
    assert sum(each.value for each in overflow) > 1900


def test_a_source_with_an_incident_gets_series_before_a_busier_one():
    watched = Watched(1)
    watched.send(["busy"] * 100)
    watched.send(["broken"] * 20, text="")
    assert watched.named() == {"broken"}
    assert [each.labels for each in watched.samples("rasid_source_incident")] == [
        {"source": "broken", "cause": "empty"}
    ]
    assert sum(each.value for each in watched.samples("rasid_open_incidents")) == 1


OPENED = "rasid_source_incident_opened_timestamp_seconds"


def test_each_open_incident_of_a_source_has_a_series():
    watched = Watched(5)
    for text in ("", "Checking your browser before you can go on to the site. " * 10):
        watched.send(["broken"] * 10, text=text)
    assert {each.labels["cause"] for each in watched.samples("rasid_source_incident")} == {"empty", "not_arabic"}
    assert sum(each.value for each in watched.samples("rasid_open_incidents")) == 2


def test_an_incident_between_two_scrapes_is_shown_for_a_while():
    watched = Watched(5)
    watched.send(["fast"] * 20, text="")
    watched.send(["fast"] * 200)
    assert not watched.samples("rasid_source_incident")
    assert [(each.labels, each.value) for each in watched.samples(OPENED)] == [
        ({"source": "fast", "cause": "empty"}, 1000)
    ]
    watched.now += OPENING_SECONDS
    assert not watched.samples(OPENED)


def test_an_incident_that_an_operator_closes_is_no_longer_shown():
    watched = Watched(5)
    watched.send(["broken"] * 20, text="")
    watched.metrics.count(tally([]), watched.engine.judge.judge([Correction("reset", "broken")]).incidents)
    assert not watched.samples(OPENED)


def test_openings_past_the_cap_share_a_series():
    watched = Watched(2)
    watched.send(list("abcde") * 20, text="")
    assert {each.labels["source"] for each in watched.samples(OPENED)} == {"a", "b", OVERFLOW}


def test_topics_and_genres_are_counted_for_the_worker_and_a_reason_once_for_a_verdict():
    registry = CollectorRegistry()
    metrics = Metrics(registry, ["articles"], "model", ["sport"])
    (verdict,), _ = Engine(Policy()).process([Article("1", "a", "")])
    verdict = replace(verdict, category=Category("sport", 1, "weather", 1, "verse"), reasons=[Reason("markup")] * 2)
    metrics.count(tally([verdict, replace(verdict, source="b"), replace(verdict, category=None, flagged=False)]), [])
    assert registry.get_sample_value("rasid_media_topics_total", {"media_topic": "weather"}) == 2
    assert registry.get_sample_value("rasid_genres_total", {"genre": "verse"}) == 2
    assert registry.get_sample_value("rasid_flag_reasons_total", {"reason": "markup"}) == 2


def test_series_go_with_their_partition():
    watched = Watched(5)
    watched.send("ab")
    assert watched.named() == {"a", "b"}
    watched.metrics.watch({})
    assert {each.labels.get("source") for each in watched.samples()} == {None, OVERFLOW}


def test_any_name_is_a_label_and_no_more():
    watched, name = Watched(5), 'a"} 1\nforged{x="\\ موقع`%\x1b'
    watched.send([name, OVERFLOW])
    assert watched.named() == {'a"} 1%0Aforged{x="\\ موقع%60%25%1B'}
    series = [(each.name, *each.labels.values()) for each in watched.samples()]
    assert len(series) == len(set(series))
