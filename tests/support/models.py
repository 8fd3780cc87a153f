"""Small category models, trained on the model-written sample text."""

import random

import numpy as np
import pytest

from rasid import sample
from rasid.categories.model import save_model
from rasid.training.corpus import LabelledText, build_corpus


def examples(each, seed=0, desks=sample.DESKS, words=80):
    """`each` articles from every desk, labelled with it."""
    rng = random.Random(seed)
    return [LabelledText(desk, sample.article(rng, desk, words)) for _ in range(each) for desk in desks]


def torch_scores(networks, tokens):
    """Each text's scores from the torch network of its cluster."""
    import torch

    from rasid.training.features import tf_idf
    from rasid.training.jindal.belief import dense

    rows, routes = dense(tf_idf(networks.vocabulary, tokens)), networks.classifier().routes(tokens)
    with torch.no_grad():
        return np.array([networks.by_cluster[cluster](row).numpy() for row, cluster in zip(rows, routes, strict=True)])


def belief_model(folder, texts, titles=None):
    """Train a belief-network model. Returns its file, and the label that the torch networks give each of `texts`."""
    pytest.importorskip("sklearn")
    pytest.importorskip("torch")
    from rasid.arabic.scan import scan
    from rasid.training.jindal.method import Stages, train_networks

    networks = train_networks(build_corpus(examples(40)), 0, Stages())
    path = folder / "belief.model"
    save_model(networks.classifier(), "dbn", path)
    return path, [networks.labels[best] for best in torch_scores(networks, scan(texts, titles)).argmax(axis=1)]
