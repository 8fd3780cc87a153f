"""What the quality floors and the comparison both measure on the public corpora."""

import json
import lzma
from typing import NamedTuple

import numpy as np
from sklearn.metrics import f1_score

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
    given = model.categorise(scan([row["text"] for row in articles], [row["title"] for row in articles]))
    right = np.array([each.label in row["topics"] for each, row in zip(given, articles, strict=True)])
    confidence = np.array([each.confidence for each in given])
    topics = np.array([row["topics"][0] for row in articles])
    return Figures({topic: right[topics == topic].mean() for topic in np.unique(topics).tolist()}, confidence, right)


def bundled_topics(articles):
    """Each article's topic and genre."""
    given = load_model().categorise(scan([row["text"] for row in articles], [row["title"] for row in articles]))
    return [(each.topic, each.genre) for each in given]


def unseen_topics(corpora, method):
    """A method's figures on the model-labelled articles of outlets that nothing is fitted to."""
    lines = (corpora / "topics.tsv").read_text(encoding="utf-8").splitlines()
    labels = {key: rest for key, *rest in (line.split("\t") for line in lines)}
    names = ("aljazeera_2022", "newspapers_2012", "saudinewsnet")
    articles = [row for name in names for row in rows(corpora, name) if row["id"] in labels]
    first, second, true_genres = np.array([labels[row["id"]] for row in articles]).T
    topics, genres = np.array(method(articles)).T
    figures = {}
    for task, true, given in (
        ("topic", np.where(topics == second, second, first), topics),
        ("genre", true_genres, genres),
    ):
        classes, sizes = np.unique(true, return_counts=True)
        scores = f1_score(true, given, labels=classes, average=None)
        figures |= {f"{task}: accuracy": (true == given).mean(), f"{task}: macro F1": scores[sizes >= 8].mean()}
        figures |= {
            f"{task}: F1, {name} ({size})": each for name, size, each in zip(classes, sizes, scores, strict=True)
        }
    return figures
