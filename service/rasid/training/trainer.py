"""Training as `rasid train` does it: test on held-out articles, calibrate on those, then learn from all."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from rasid.categories.classifier import Classifier
from rasid.errors import RasidError
from rasid.training.calibration import fit_calibration
from rasid.training.corpus import Corpus
from rasid.training.evaluation import Evaluation, assign_folds, cross_validate
from rasid.training.linear import fit_linear
from rasid.training.progress import Track, silently

DEFAULT_FOLDS = 5
_ENOUGH_HELD_OUT = 1000
_SMALL_LABELS_NAMED = 10


class Training(NamedTuple):
    """A calibrated classifier, and how its like did on `folds_run` of `folds` folds."""

    classifier: Classifier
    evaluation: Evaluation
    folds: int
    folds_run: int

    @property
    def method(self) -> str:
        """How the figures were got, in a few words."""
        if self.folds_run == self.folds:
            return f"{self.folds}-fold cross-validation"
        return f"{self.folds_run} of {self.folds} folds held out"


def train(corpus: Corpus, kind: str, folds: int | None = None, seed: int = 0, track: Track = silently) -> Training:
    """Train a model of `kind`. Without `folds`, only as many fifths are tested as calibration needs."""
    parts = folds or DEFAULT_FOLDS
    _check_labels(corpus, parts)
    fit = fitter(kind)
    run = folds or min(parts, math.ceil(parts * _ENOUGH_HELD_OUT / len(corpus)))
    assigned = assign_folds(corpus, parts, seed)
    evaluation = cross_validate(
        corpus, lambda taught, held: fit(taught, seed, track).scores(held), assigned, run, track
    )
    calibration = fit_calibration(evaluation.scores, evaluation.right)
    return Training(replace(fit(corpus, seed, track), calibration=calibration), evaluation, parts, run)


def fitter(kind: str) -> Callable[[Corpus, int, Track], Classifier]:
    """The function that fits a kind. Only `dbn` imports torch."""
    if kind == "linear":
        return fit_linear
    from rasid.training.jindal.method import fit_dbn

    return fit_dbn


def _check_labels(corpus: Corpus, folds: int) -> None:
    if not corpus.labels:
        raise RasidError("There is no labelled article to learn from.")
    if len(corpus.labels) == 1:
        raise RasidError(f"Every article has the label {corpus.labels[0]!r}. A model needs at least two labels.")
    least = max(folds, DEFAULT_FOLDS)
    small = [f"{label!r} has {size}" for label, size in zip(corpus.labels, corpus.sizes(), strict=True) if size < least]
    if small:
        more = f", and {len(small) - _SMALL_LABELS_NAMED} more" if len(small) > _SMALL_LABELS_NAMED else ""
        fewer_folds = "ask for fewer folds, " if folds > DEFAULT_FOLDS else ""
        raise RasidError(
            f"Too few articles: each label needs at least {least}, but {', '.join(small[:_SMALL_LABELS_NAMED])}{more}. "
            f"Add articles, {fewer_folds}or merge or remove such labels."
        )
