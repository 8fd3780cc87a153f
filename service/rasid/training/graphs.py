"""Network graphs: a cluster's most telling roots, joined where they occur in the same articles.

A linear model has no clusters, so it gets a graph of words for each label.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import minimum_spanning_tree

from rasid.arabic.roots import root
from rasid.categories.classifier import Classifier
from rasid.training.corpus import Corpus
from rasid.training.features import Matrix, tf_idf
from rasid.training.layout import lay_out

_NODES = 22
_WORDS_SHOWN = 4
_RADII = 17.0, 27.0


class Node(NamedTuple):
    """A root or word, the words that it stands for, and its circle."""

    name: str
    words: list[str]
    x: float
    y: float
    radius: float


class Graph(NamedTuple):
    """`shares` gives the labels of the graph's articles, commonest first. An edge ends with its correlation."""

    articles: int
    terms: int
    shares: list[tuple[str, float]]
    nodes: list[Node]
    edges: list[tuple[Node, Node, float]]


def graphs(classifier: Classifier, corpus: Corpus) -> list[Graph]:
    """One graph for each cluster of a belief-network model, or for each label of a linear one."""
    vocabulary, by_root = classifier.vocabulary, len(classifier.layers) > 1
    matrix = tf_idf(vocabulary, corpus)
    words = _words_by_term(classifier, corpus)
    if by_root:
        groups, owners = classifier.routes(corpus), classifier.cluster_of
    else:
        groups, owners = corpus.targets, classifier.layers[0].weights[0].argmax(axis=1).astype(np.uint32)
    overall, found = matrix.mean(axis=0) + 1e-9, []
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group)
        within: NDArray[np.float32] = matrix[rows].mean(axis=0)
        # How much of a term's weight lies here, beyond its due. With one group, that is just its weight.
        telling = within * (np.log(within / overall + 1e-9) + 0.01)
        terms = [
            term for term in np.argsort(-telling, kind="stable").tolist() if owners[term] == group and term in words
        ]
        shown = terms[:_NODES]
        names = [readable(root(words[term][0])) if by_root else words[term][0] for term in shown]
        nodes, edges = _network(matrix[:, shown], within[shown], names, [words[term] for term in shown])
        sizes = np.bincount(corpus.targets[rows], minlength=len(corpus.labels))
        shares = [(corpus.labels[label], sizes[label] / len(rows)) for label in np.argsort(-sizes, kind="stable")]
        found.append(Graph(len(rows), len(terms), shares, nodes, edges))
    return found


def readable(found: str) -> str:
    """A root as dictionaries print it, with its hamza on an alef."""
    return "".join(
        "أ" if letter == "ء" and (not at or found[at - 1] not in "اوي") else letter for at, letter in enumerate(found)
    )


def _words_by_term(classifier: Classifier, corpus: Corpus) -> dict[int, list[str]]:
    """The commonest words of each term that is no pair."""
    stems, counts = np.unique(corpus.stems, return_counts=True)
    term_of = dict(zip(classifier.vocabulary.keys.tolist(), classifier.vocabulary.terms.tolist(), strict=True))
    words: dict[int, list[str]] = {}
    for stem in stems[np.argsort(-counts, kind="stable")].tolist():
        if stem in term_of and stem in corpus.spellings:
            words.setdefault(term_of[stem], []).append(corpus.spellings[stem])
    return {term: spellings[:_WORDS_SHOWN] for term, spellings in words.items()}


def _network(
    columns: Matrix, weights: NDArray[np.float32], names: list[str], words: list[list[str]]
) -> tuple[list[Node], list[tuple[Node, Node, float]]]:
    """Join each term to the two that it goes with most, and add the closest pairs that make the graph one piece."""
    if not names:
        return [], []
    centred = columns.toarray() - columns.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=0) + 1e-9
    correlations = centred.T @ centred
    np.fill_diagonal(correlations, -1)
    linked = minimum_spanning_tree(2 - correlations).toarray() > 0
    np.put_along_axis(linked, np.argsort(-correlations, axis=1)[:, :2], True, axis=1)
    linked |= linked.T
    radii = np.interp(np.sqrt(weights / (weights.max() + 1e-9)), (0.3, 1), _RADII)
    circles = np.column_stack([lay_out(linked, radii), radii]).round(1).tolist()
    nodes = [Node(name, examples, *circle) for name, examples, circle in zip(names, words, circles, strict=True)]
    return nodes, [(nodes[a], nodes[b], float(correlations[a, b])) for a, b in np.argwhere(np.triu(linked, 1))]
