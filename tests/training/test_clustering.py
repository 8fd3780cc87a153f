"""The clustering stages of Jindal's method, each on data whose answer is known."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

pytest.importorskip("sklearn")

from sklearn.metrics import adjusted_rand_score as agreement
from sklearn.preprocessing import normalize

from rasid.categories.terms import Vectors
from rasid.training.jindal import clustering
from rasid.training.jindal.embedding import embed
from rasid.training.jindal.fuzzy import Partition, fuzzy_c_means
from rasid.training.jindal.markov import markov_clusters, merge_centres
from rasid.training.jindal.modes import count_modes, initial_clusters

TOPICS, ROOTS, TEXTS = 4, 60, 100
TOPIC_OF_ROOT, TOPIC_OF_TEXT = np.arange(TOPICS).repeat(ROOTS), np.arange(TOPICS).repeat(TEXTS)


def blobs(centres, each=200, spread=1.0, seed=0):
    truth = np.arange(len(centres)).repeat(each)
    middles = np.array(centres, float)[truth]
    return middles + np.random.default_rng(seed).normal(size=middles.shape) * spread, truth


@pytest.fixture(scope="module")
def planted():
    """A matrix and its vectors, of texts that mostly use the roots of their own topic."""
    rates = np.where(TOPIC_OF_TEXT[:, None] == TOPIC_OF_ROOT, 0.6, 0.03)
    counts = csr_array(np.random.default_rng(0).poisson(rates).astype(np.float32))
    matrix = normalize(counts)
    terms, times = counts.indices.astype(np.uint32), counts.data.astype(np.uint32)
    return matrix, Vectors(counts.indptr.astype(np.int64), terms, times, matrix.data)


def test_roots_that_share_texts_lie_together(planted):
    points = embed(planted[0], 3, seed=0)
    distances, same = cdist(points, points), TOPIC_OF_ROOT[:, None] == TOPIC_OF_ROOT
    assert distances[same].max() < distances[~same].min()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("modes", [1, 2, 3, 4])
def test_the_modes_of_a_mixture_are_counted(modes, seed):
    assert count_modes(blobs(np.arange(modes) * 8, each=400, seed=seed)[0]) == modes


@pytest.mark.parametrize("values", [np.zeros(50), np.array([3.0]), np.r_[blobs([0], 500)[0], 9.0]])
def test_a_constant_or_an_outlier_adds_no_mode(values):
    assert count_modes(values) == 1


def test_modes_are_summed_over_the_axes():
    assert initial_clusters(blobs([(0, 0), (10, 0), (20, 12)])[0]) == 3 + 2


def test_fuzzy_c_means_finds_the_centres_and_does_not_collapse():
    centres = [(0, 0), (10, 0), (0, 10)]
    points, truth = blobs(centres)
    partition = fuzzy_c_means(points, 3, seed=0)
    assert agreement(truth, partition.memberships.argmax(axis=1)) == 1
    assert cdist(centres, partition.centres).min(axis=1).max() < 0.3
    assert partition.memberships.sum(axis=1) == pytest.approx(1)
    assert partition.crispness > 0.8


def test_distance_follows_each_clusters_own_shape():
    points, truth = blobs([(0, 0), (14, 0)], spread=np.repeat([(3, 0.3), (0.3, 3)], 200, axis=0))
    points = np.vstack([points, (7.5, 0)])  # nearer to the second centre, but along the length of the first cluster
    given = fuzzy_c_means(points, 2, seed=0).memberships.argmax(axis=1)
    assert agreement([*truth, 0], given) == 1


def test_a_collapse_is_recognised():
    assert fuzzy_c_means(np.random.default_rng(0).normal(size=(500, 30)), 5, seed=0).collapsed


def test_markov_clustering_cuts_the_bridge_between_two_cliques():
    graph = np.kron(np.eye(2), np.ones((4, 4)))
    graph[3, 4] = graph[4, 3] = 1
    assert markov_clusters(graph).tolist() == [0] * 4 + [1] * 4


def test_close_centres_are_merged_and_far_ones_are_not():
    centres, truth = blobs([(0, 0), (10, 0), (0, 10)], each=3, spread=0.3)
    assert agreement(truth, merge_centres(centres)) == 1
    assert merge_centres(np.ones((3, 2))).tolist() == [0, 0, 0]


def test_the_stages_together_recover_planted_topics(planted):
    found = clustering.cluster_roots(*planted, seed=0)
    assert found.clusters == TOPICS
    assert agreement(TOPIC_OF_ROOT, found.cluster_of) > 0.95
    assert agreement(TOPIC_OF_TEXT, found.routes) > 0.95
    assert clustering.cluster_roots(*planted, seed=0, merge=False).clusters > TOPICS


def test_a_collapse_is_tried_again_on_fewer_axes(planted, monkeypatch):
    def collapse_on_many_axes(points, clusters, seed):
        if points.shape[1] > 4:
            return Partition(np.zeros((clusters, points.shape[1])), np.full((len(points), clusters), 1 / clusters))
        return fuzzy_c_means(points, clusters, seed)

    monkeypatch.setattr(clustering, "fuzzy_c_means", collapse_on_many_axes)
    assert agreement(TOPIC_OF_TEXT, clustering.cluster_roots(*planted, seed=0).routes) > 0.95


def test_a_cluster_without_texts_gives_its_roots_to_the_next_best(planted):
    memberships = np.eye(TOPICS + 1)[TOPIC_OF_ROOT]
    memberships[0, TOPICS] = 2
    assert clustering.keep_those_in_use(memberships, planted[1]).cluster_of.tolist() == TOPIC_OF_ROOT.tolist()
