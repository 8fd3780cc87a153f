"""What must hold after any faults. It learns only the order of arrival from the worker, and works out the rest."""

import json
from collections import defaultdict

import msgspec

from rasid.engine import Engine
from rasid.intake.limits import BadRecord
from rasid.intake.reader import Reader
from rasid.kafka.changelog import Contents
from rasid.records import Position
from rasid.worker.state.shard import Shard


def stored_state(deployment, policy, partition):
    """A partition's state, as a worker would recover it now."""
    topic = deployment.topic("changelog")
    contents = Contents()
    for message in deployment.kafka.read(topic, partition):
        contents.add(message.key(), message.value())
    shard = Shard(policy, len(deployment.kafka.partitions(topic)))
    list(shard.restore(contents))
    return shard


def check(deployment, policy):
    """Return how many inputs there were, and how many verdicts were repeats."""
    kafka = deployment.kafka
    articles, bad = {}, {}
    reader = Reader()
    for message in kafka.read(deployment.input):
        position = Position(message.topic(), message.partition(), message.offset())
        try:
            articles[position] = reader.read(message.value(), position, message.timestamp()[1])
        except BadRecord:
            bad[position] = message.value()

    letters = {
        Position(headers["rasid.topic"], int(headers["rasid.partition"]), int(headers["rasid.offset"])): value
        for _, value, headers in deployment.dead_letters()
    }
    assert letters == bad, "each bad record, and no other, has a dead letter"

    # The verdict topic is partitioned as the state is, so each partition shows the order in which its judge worked.
    verdicts, order, repeats = {}, defaultdict(list), 0
    for message in kafka.read(deployment.topic("verdicts")):
        position = Position(**json.loads(message.value())["input"])
        if position in verdicts:
            assert verdicts[position] == message.value(), "a repeat is identical"
            repeats += 1
        else:
            verdicts[position] = message.value()
            order[message.partition()].append(position)
    assert verdicts.keys() == articles.keys(), "each article, and nothing else, has a verdict"

    flagged, incidents = set(), set()
    for partition, positions in order.items():
        latest = {}
        for position in positions:
            assert position.offset > latest.get(position.partition, -1), "an input partition keeps its order"
            latest[position.partition] = position.offset
        engine = Engine(policy)
        judgement = engine.process([articles[position] for position in positions])
        for position, verdict in zip(positions, judgement.verdicts, strict=True):
            assert verdicts[position] == msgspec.json.encode(verdict), "a verdict is that of a run with no faults"
        flagged |= {verdicts[verdict.input] for verdict in judgement.verdicts if verdict.flagged}
        incidents |= set(map(msgspec.json.encode, judgement.incidents))
        stored = stored_state(deployment, policy, partition).judge
        assert _healths(stored) == _healths(engine.judge), "each source has counted each of its articles once"

    assert {message.value() for message in kafka.read(deployment.topic("flagged"))} == flagged
    assert {message.value() for message in kafka.read(deployment.topic("incidents"))} == incidents
    return len(articles) + len(bad), repeats


def _healths(judge):
    return {source: judge.health(source) for source in judge.sources()}
