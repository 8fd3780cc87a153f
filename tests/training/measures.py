"""What the quality floors and the comparison both measure on the public corpora."""

import json
import lzma
from typing import NamedTuple

import numpy as np

from rasid.arabic.scan import scan
from rasid.categories.model import load_model
from rasid.training.calibration import calibration_error
from rasid.training.corpus import LabelledText


class Figures(NamedTuple):
    recalls: dict[str, float]
    confidence: np.ndarray
    right: np.ndarray

    @property
    def mean_recall(self):
        return np.mean(list(self.recalls.values()))

    @property
    def calibration_error(self):
        return calibration_error(self.confidence, self.right)


def rows(corpora, name):
    with lzma.open(corpora / "news" / f"{name}.jsonl.xz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def al_jazeera(corpora):
    """The articles, labelled with their own sections."""
    return [LabelledText(row["section"], row["text"], row["title"]) for row in rows(corpora, "aljazeera_2022")]


def unseen_outlets(corpora):
    """The bundled model on the articles of 50 words or more from outlets that it was not fitted to."""
    articles = rows(corpora, "aljazeera_2022") + rows(corpora, "newspapers_2012")
    articles = [row for row in articles if row["topics"] and len(row["text"].split()) >= 50]
    model = load_model()
    given, confidence = model.predict(scan([row["text"] for row in articles], [row["title"] for row in articles]))
    right = np.array([model.labels[label] in row["topics"] for label, row in zip(given, articles, strict=True)])
    topics = np.array([row["topics"][0] for row in articles])
    return Figures({topic: right[topics == topic].mean() for topic in np.unique(topics).tolist()}, confidence, right)
