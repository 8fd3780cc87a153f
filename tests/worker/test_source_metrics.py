from random import Random

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.parser import text_string_to_metric_families

from rasid import sample
from rasid.engine import Engine
from rasid.policy import Policy
from rasid.records import Article
from rasid.worker.monitoring.metrics import tally
from rasid.worker.monitoring.source_metrics import OVERFLOW, SourceMetrics


class Watched:
    def __init__(self, cap, **policy):
        self.rng = Random(0)
        self.engine = Engine(Policy(**policy))
        self.metrics = SourceMetrics(cap, self.engine.measurer.model.labels)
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
