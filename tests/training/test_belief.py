"""The networks of Jindal's method, and their export to NumPy."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

pytest.importorskip("torch")

import torch

from rasid.categories.model import save_model
from rasid.training.corpus import build_corpus
from rasid.training.jindal.belief import BeliefNetwork, dense
from rasid.training.jindal.method import Stages, train_networks
from rasid.training.jindal.rbm import Machine
from tests.support.models import examples, torch_scores

PATTERNS = torch.eye(4).repeat_interleave(6, dim=1)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="module")
def taught():
    return build_corpus(examples(40))


@pytest.fixture(scope="module")
def unseen():
    return build_corpus(examples(20, seed=1))


@pytest.fixture(scope="module")
def networks(taught):
    return train_networks(taught, 0, Stages())


def test_an_rbm_learns_to_complete_its_patterns():
    machine, damaged = Machine(PATTERNS.mean(dim=0), 8), PATTERNS.clone()
    damaged[:, ::6] = 0
    assert not machine.visible(machine.hidden(damaged)).round().any()
    for _ in range(600):
        machine.learn(PATTERNS.repeat(8, 1))
    assert torch.equal(machine.visible(machine.hidden(damaged)).round(), PATTERNS)


def test_the_layers_are_the_papers():
    assert [weights.shape for weights, _ in BeliefNetwork(500, 3).arrays()] == [(500, 80), (80, 80), (80, 40), (40, 3)]


def test_pretraining_parts_the_patterns_without_labels():
    network, rows = BeliefNetwork(24, 4), PATTERNS / 4
    before = torch.pdist(network.features(rows, 3)).min()
    network.pretrain(csr_array(rows.repeat(16, 1).numpy()), 300)
    assert torch.pdist(network.features(rows, 3)).min() > 20 * before


def test_fine_tuning_learns_the_labels():
    network, matrix, targets = BeliefNetwork(24, 2), csr_array(PATTERNS.numpy() / 4), np.array([1, 0, 0, 1])
    network.fine_tune(matrix, targets, torch.ones(2), 150, 1e-2)
    assert network(dense(matrix)).argmax(dim=1).tolist() == targets.tolist()


def test_a_saved_model_scores_as_the_torch_networks_do(networks, unseen, tmp_path):
    model = save_model(networks.classifier(), "dbn", tmp_path / "model")
    assert len(set(model.classifier.routes(unseen))) >= 3
    np.testing.assert_allclose(model.classifier.scores(unseen), torch_scores(networks, unseen), atol=1e-4)
    assert (model.classifier.predict(unseen)[0] == unseen.targets).mean() > 0.95


def test_each_cluster_has_its_own_network(networks):
    assert len({weights.tobytes() for weights in networks.classifier().layers[0].weights}) == len(networks.by_cluster)


def test_the_papers_networks_from_scratch_also_learn(taught, unseen):
    classifier = train_networks(taught, 0, replace(Stages(), shared_start=False)).classifier()
    assert (classifier.predict(unseen)[0] == unseen.targets).mean() > 0.8
