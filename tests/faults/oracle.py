"""What must hold after any faults. It learns only the order of arrival from the worker, and works out the rest."""

import json
from collections import defaultdict

import msgspec

from rasid.engine import Engine
from rasid.intake.limits import BadRecord
from rasid.intake.reader import Reader
from rasid.records import Correction, Position
from rasid.worker.pipeline import wire
from tests.support.kafka import wait_for
from tests.worker.streams import restored

to_json = msgspec.json.encode


def check(deployment, policy):
    """Return how many inputs there were, and how many verdicts were repeats. A worker must still be running."""
    articles, bad = _inputs(deployment)
    inputs = len(articles) + len(bad)
    arrivals, strays = _arrivals(deployment)
    letters = {
        Position(headers["rasid.topic"], int(headers["rasid.partition"]), int(headers["rasid.offset"])): value
        for _, value, headers in deployment.dead_letters()
    }
    assert letters == bad | strays, "each bad record, and no other, has a dead letter"

    verdicts, repeats = {}, 0
    for value in _values(deployment, "verdicts"):
        position = Position(**json.loads(value)["input"])
        repeats += position in verdicts
        assert verdicts.setdefault(position, value) == value, "a repeat is identical"
    assert verdicts.keys() == articles.keys(), "each article, and nothing else, has a verdict"

    expected, decisions, healths = defaultdict(set), set(), {}
    for partition, items in arrivals.items():
        engine = Engine(policy)
        measured = iter(engine.measurer.measure([articles[item] for item in items.values() if type(item) is Position]))
        outputs = engine.judge.judge([next(measured) if type(item) is Position else item for item in items.values()])
        for verdict in outputs.verdicts:
            assert verdicts[verdict.input] == to_json(verdict), "a verdict is that of a run with no faults"
        expected["flagged"] |= {to_json(verdict) for verdict in outputs.verdicts if verdict.flagged}
        expected["incidents"] |= set(map(to_json, outputs.incidents))
        if policy.clean:
            expected["clean"] |= set(map(to_json, outputs.clean))
        offsets = [offset for offset, item in items.items() if type(item) is Correction]
        for offset, receipt in zip(offsets, outputs.receipts, strict=True):
            if not receipt.correction.dry_run:
                decisions.add((partition, offset, to_json(receipt)))
        stored = _stored_state(deployment, policy, partition).judge
        assert _healths(stored) == _healths(engine.judge), "each source has counted each of its articles once"
        healths |= _healths(engine.judge)

    for name, values in expected.items():
        assert set(_values(deployment, name)) == values, f"{name} has what a run with no faults gives"
    assert _decisions(deployment) == decisions, "each correction but a dry run is a decision"
    wait_for(lambda: _latest(deployment) == healths, "the topic of sources to show just the kept ones as they are", 30)
    return inputs, repeats


def _inputs(deployment):
    articles, bad, reader = {}, {}, Reader()
    for message in deployment.kafka.read(deployment.input):
        position = Position(message.topic(), message.partition(), message.offset())
        try:
            articles[position] = reader.read(message.value(), position, message.timestamp()[1])
        except BadRecord:
            bad[position] = message.value()
    return articles, bad


def _arrivals(deployment):
    """For each internal partition, by offset: the corrections, and each article's position when it first came."""
    arrivals, strays, seen, latest = defaultdict(dict), {}, set(), {}
    for message in deployment.kafka.read(deployment.topic("measurements")):
        item, partition = wire.decode(message.value() or b""), message.partition()
        if item is None:
            strays[Position(message.topic(), partition, message.offset())] = message.value()
        elif isinstance(item, Correction):
            arrivals[partition][message.offset()] = item
        elif (position := item.measurement.input) not in seen:
            assert position.offset > latest.get((partition, position.partition), -1), "an input keeps its order"
            latest[partition, position.partition] = position.offset
            arrivals[partition][message.offset()] = position
            seen.add(position)
    return arrivals, strays


def _stored_state(deployment, policy, partition):
    """A partition's state, as a worker would recover it now."""
    topic = deployment.topic("changelog")
    log = [(message.key(), message.value()) for message in deployment.kafka.read(topic, partition)]
    return restored(log, policy, len(deployment.kafka.partitions(topic)))


def _values(deployment, name):
    return [message.value() for message in deployment.kafka.read(deployment.topic(name))]


def _decisions(deployment):
    return {
        (int(headers["rasid.partition"]), int(headers["rasid.offset"]), message.value())
        for message in deployment.kafka.read(deployment.topic("decisions"))
        for headers in [dict(message.headers())]
    }


def _latest(deployment):
    latest = {each.key().decode(): each.value() for each in deployment.kafka.read(deployment.topic("sources"))}
    return {source: value for source, value in latest.items() if value is not None}


def _healths(judge):
    return {source: to_json(judge.health(source)) for source in judge.sources()}
