from random import Random

import pytest

from rasid import sample
from tests.support.models import belief_model


@pytest.mark.kafka
def test_a_belief_networks_labels_on_kafka_are_those_of_the_torch_network(deploy, tmp_path):
    rng = Random(0)
    texts = [sample.article(rng, rng.choice(sample.DESKS)) for _ in range(600)]
    model, expected = belief_model(tmp_path, texts)
    deployment = deploy(model=model)
    deployment.send({"id": str(n), "source": f"source-{n % 3}", "text": text} for n, text in enumerate(texts))
    deployment.start()
    deployment.settle()
    verdicts = sorted(deployment.outputs("verdicts"), key=lambda verdict: int(verdict["id"]))
    assert [verdict["category"]["label"] for verdict in verdicts] == list(expected)
    assert set(expected) == set(sample.DESKS)
