"""Scoring articles that a model was not trained on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from rasid.categories.network import Floats
from rasid.training.corpus import Corpus
from rasid.training.progress import Track, silently


class Figures(NamedTuple):
    """How well one label, or the mean of all, was given."""

    label: str
    articles: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The true label and the scores of each held-out article."""

    labels: tuple[str, ...]
    targets: NDArray[np.intp]
    scores: Floats

    @property
    def right(self) -> NDArray[np.bool_]:
        return np.asarray(self.scores.argmax(axis=1) == self.targets)

    @property
    def confusion(self) -> list[list[int]]:
        """A row for each true label, and a column for each label given."""
        return list(confusion_matrix(self.targets, self.scores.argmax(axis=1), labels=range(len(self.labels))).tolist())

    @cached_property
    def by_label(self) -> list[Figures]:
        precision, recall, f1, articles = precision_recall_fscore_support(
            self.targets, self.scores.argmax(axis=1), labels=range(len(self.labels)), average=None, zero_division=0
        )
        columns = articles.astype(int).tolist(), precision.tolist(), recall.tolist(), f1.tolist()
        return [Figures(*row) for row in zip(self.labels, *columns, strict=True)]

    @property
    def macro(self) -> Figures:
        """The plain mean over the labels that were held out."""
        precision, recall, f1 = np.mean([row[2:] for row in self.by_label if row.articles], axis=0).tolist()
        return Figures("macro average", len(self.targets), precision, recall, f1)


def assign_folds(corpus: Corpus, folds: int, seed: int) -> NDArray[np.intp]:
    """A fold for each text, with every label spread evenly.

    Copies of a text share a fold, or a model would be tested on what it was taught. The exception is a label with
    fewer different texts than folds.
    """
    random, fingerprints = np.random.default_rng(seed), corpus.fingerprints()
    assigned, dealt = np.zeros(len(corpus), np.intp), 0
    for label in range(len(corpus.labels)):
        rows = np.flatnonzero(corpus.targets == label)
        different, groups = np.unique(fingerprints[rows], return_inverse=True)
        if len(different) < folds:
            groups = np.arange(len(rows))
        order = random.permutation(int(groups.max()) + 1)
        assigned[rows] = (order[groups] + dealt) % folds
        dealt += len(order)
    return assigned


def cross_validate(
    corpus: Corpus,
    score: Callable[[Corpus, Corpus], Floats],
    assigned: NDArray[np.intp],
    folds: int,
    track: Track = silently,
) -> Evaluation:
    """Hold out each of the first `folds` folds in turn. `score` trains on its first corpus and scores its second."""
    targets, scores = [], []
    for fold in track(range(folds), "Testing on held-out articles"):
        held_out = corpus.only(assigned == fold)
        targets.append(held_out.targets)
        scores.append(score(corpus.only(assigned != fold), held_out))
    return Evaluation(corpus.labels, np.concatenate(targets), np.concatenate(scores))
