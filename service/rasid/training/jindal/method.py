"""The belief-network kind: every stage of the method, in order."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from rasid.arabic.roots import root
from rasid.categories.classifier import Classifier, ConfidenceCurve
from rasid.categories.network import Layer
from rasid.categories.terms import TermIndex
from rasid.training.corpus import Corpus
from rasid.training.features import Matrix, root_vocabulary, tf_idf
from rasid.training.jindal.belief import BATCH, BeliefNetwork
from rasid.training.jindal.clustering import Clustering, cluster_roots
from rasid.training.progress import Track, silently

_MOST_ROOTS = 5000
_RATE = 5e-3
_TUNING_RATE = 5e-4
_TUNING_PASSES = 2


@dataclass(frozen=True)
class Stages:
    """The method's parts, each of which can be left out or replaced to measure what it adds.

    With `shared_start`, one network learns from all texts and each cluster tunes a copy. Without it, as in the paper,
    each cluster's network sees its own texts alone.
    """

    root_of: Callable[[str], str] = root
    clusters: bool = True
    merging: bool = True
    pretraining: bool = True
    shared_start: bool = True


class Networks(NamedTuple):
    """The trained method, still in torch."""

    labels: tuple[str, ...]
    vocabulary: TermIndex
    cluster_of: NDArray[np.uint32]
    by_cluster: list[BeliefNetwork]

    def classifier(self) -> Classifier:
        """The same networks as arrays, uncalibrated."""
        layers = tuple(
            Layer(*(np.ascontiguousarray(arrays) for arrays in zip(*same_depth, strict=True)))
            for same_depth in zip(*(network.arrays() for network in self.by_cluster), strict=True)
        )
        return Classifier(self.labels, self.vocabulary, self.cluster_of, layers, ConfidenceCurve())


def fit_dbn(corpus: Corpus, seed: int, track: Track = silently) -> Classifier:
    """An uncalibrated classifier by the whole method."""
    return train_networks(corpus, seed, Stages(), track).classifier()


def train_networks(corpus: Corpus, seed: int, stages: Stages, track: Track = silently) -> Networks:
    """Roots, TF-IDF, clusters, and a network for each cluster. The same seed gives the same networks."""
    vocabulary = root_vocabulary(corpus, _MOST_ROOTS, stages.root_of)
    matrix = tf_idf(vocabulary, corpus)
    clustering = Clustering(np.zeros(len(vocabulary.idf), np.uint32), np.zeros(len(corpus), np.int64))
    if stages.clusters:
        clustering = cluster_roots(matrix, vocabulary.vectors(corpus), seed, stages.merging)
    # The layers are too small to gain from threads, and the order of a sum would depend on their number.
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    weights = torch.tensor(corpus.label_weights(), dtype=torch.float32)
    shared = _from_scratch(matrix, corpus.targets, weights, stages, track) if stages.shared_start else None
    networks = []
    for cluster in track(range(clustering.clusters), "Training each cluster's network"):
        rows = np.flatnonzero(clustering.routes == cluster)
        if shared is None:
            network = _from_scratch(matrix[rows], corpus.targets[rows], weights, stages, track)
        else:
            network = deepcopy(shared)
            steps = _steps(len(rows), _TUNING_PASSES, 1, 2000)
            network.fine_tune(matrix[rows], corpus.targets[rows], weights, steps, _TUNING_RATE)
        networks.append(network)
    return Networks(corpus.labels, vocabulary, clustering.cluster_of, networks)


def _from_scratch(
    matrix: Matrix, targets: NDArray[np.intp], weights: torch.Tensor, stages: Stages, track: Track
) -> BeliefNetwork:
    network = BeliefNetwork(matrix.shape[1], len(weights))
    if stages.pretraining:
        network.pretrain(matrix, _steps(len(targets), 10, 50, 1000), track)
    # A small corpus needs many passes to make enough steps.
    steps = max(_steps(len(targets), 30, 200, 600), _steps(len(targets), 8, 1, 12_000))
    network.fine_tune(matrix, targets, weights, steps, _RATE, track)
    return network


def _steps(texts: int, passes: int, fewest: int, most: int) -> int:
    return min(max(passes * texts // BATCH, fewest), most)
