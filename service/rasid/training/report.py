"""The training report: one self-contained HTML page."""

from rasid.reports.page import render
from rasid.training.calibration import calibration_error
from rasid.training.corpus import Corpus
from rasid.training.graphs import graphs
from rasid.training.layout import HEIGHT, WIDTH
from rasid.training.trainer import Training

_THRESHOLDS = (0.0, 0.5, 0.7, 0.8, 0.9, 0.95)


def training_report(name: str, training: Training, corpus: Corpus) -> str:
    """The page for the model called `name`, which was trained on `corpus`."""
    classifier, evaluation = training.classifier, training.evaluation
    confidence, right = classifier.calibration.confidence(evaluation.scores), evaluation.right
    abstaining = [
        (least, kept.mean(), right[kept].mean()) for least in _THRESHOLDS if (kept := confidence >= least).any()
    ]
    return render(
        "training.html",
        styles=("training.css",),
        name=name,
        articles=len(corpus),
        method=training.method,
        evaluation=evaluation,
        calibration_error=calibration_error(confidence, right),
        abstaining=abstaining,
        by_root=len(classifier.layers) > 1,
        graphs=graphs(classifier, corpus),
        width=WIDTH,
        height=HEIGHT,
    )
