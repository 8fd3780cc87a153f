"""Prints the tables of docs/training.md, and the model card's figures for unseen outlets.

python -m tests.training.compare CORPORA [peers] [stages] [unseen] [topics]
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score, precision_recall_fscore_support
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from rasid.arabic.roots import bare, fold, strip_affixes
from rasid.arabic.roots_weights import lightest_letters
from rasid.training.corpus import build_corpus
from rasid.training.evaluation import assign_folds
from rasid.training.jindal.method import Stages, train_networks
from rasid.training.linear import fit_linear
from rasid.training.news.corpora import read_all
from tests.training.measures import al_jazeera, bundled_topics, unseen_outlets, unseen_topics

FOLDS = 10
STAGES = {
    "Rasid, `--kind dbn`": Stages(),
    "Light stems in place of roots": Stages(root_of=lambda word: word),
    "Roots by letter weight and order alone": Stages(root_of=lambda word: lightest_letters(strip_affixes(fold(word)))),
    "No clusters: one network": Stages(clusters=False),
    "No Markov clustering": Stages(merging=False),
    "No RBM pre-training": Stages(pretraining=False),
    "Each cluster's network from scratch, as in the paper": Stages(shared_start=False),
}


def plain(title, text):
    return " ".join(bare(f"{title or ''} {text}").split())


def fasttext_labels(texts, labels, tested):
    """The labels that fastText gives to `tested`, when it is trained on `texts`."""
    import fasttext

    with tempfile.TemporaryDirectory() as folder:
        path, order = Path(folder, "examples.txt"), np.random.default_rng(0).permutation(len(texts))
        path.write_text("".join(f"__label__{labels[row]} {texts[row]}\n" for row in order), encoding="utf-8")
        # With one thread, fastText stops with "Encountered NaN".
        model = fasttext.train_supervised(str(path), lr=1.0, epoch=50, minCount=2, thread=12, verbose=0)
    return [best.removeprefix("__label__") for (best,) in model.predict(list(tested))[0]]


class Trial:
    """The same folds for every method. A method maps a mask of training rows to its labels for the other rows."""

    def __init__(self, examples):
        self.corpus = build_corpus(examples)
        self.texts = np.array([plain(each.title, each.text) for each in examples], object)
        self.folds = assign_folds(self.corpus, FOLDS, seed=0)
        self.clusters = []

    def report(self, name, method):
        targets, given, by_fold, start = self.corpus.targets, np.zeros(len(self.corpus), int), [], time.process_time()
        self.clusters.clear()
        for held_out in (self.folds == number for number in range(FOLDS)):
            given[held_out] = method(~held_out)
            by_fold.append(f1_score(targets[held_out], given[held_out], average="macro"))
        precision, recall, f1, _ = precision_recall_fscore_support(targets, given, average="macro")
        error, seconds = np.std(by_fold, ddof=1) / FOLDS**0.5, (time.process_time() - start) / FOLDS
        clusters = f"{np.mean(self.clusters):.1f}" if self.clusters else ""
        print(f"| {name} | {precision:.3f} | {recall:.3f} | {f1:.3f} ± {error:.3f} | {seconds:.1f} | {clusters} |")

    def scikit(self, estimator):
        pipeline = make_pipeline(TfidfVectorizer(sublinear_tf=True, min_df=2), estimator)
        return lambda rows: pipeline.fit(self.texts[rows], self.corpus.targets[rows]).predict(self.texts[~rows])

    def fasttext(self, rows):
        return list(map(int, fasttext_labels(self.texts[rows], self.corpus.targets[rows], self.texts[~rows])))

    def linear(self, rows):
        return fit_linear(self.corpus.only(rows), 0).predict(self.corpus.only(~rows))[0]

    def belief(self, stages):
        def method(rows):
            classifier = train_networks(self.corpus.only(rows), 0, stages).classifier()
            self.clusters.append(classifier.clusters)
            return classifier.predict(self.corpus.only(~rows))[0]

        return method


def peers(corpora):
    trial = Trial(al_jazeera(corpora))
    trial.report("Naive Bayes", trial.scikit(MultinomialNB(alpha=0.01)))
    trial.report("kNN", trial.scikit(KNeighborsClassifier(10, weights="distance", metric="cosine")))
    trial.report("SVM", trial.scikit(LinearSVC(class_weight="balanced", random_state=0)))
    trial.report("fastText", trial.fasttext)
    trial.report("Rasid, `--kind linear`", trial.linear)


def stages(corpora):
    trial = Trial(al_jazeera(corpora))
    for name, chosen in STAGES.items():
        trial.report(name, trial.belief(chosen))


def unseen(corpora):
    figures = unseen_outlets(corpora)
    for topic, recall in figures.recalls.items():
        print(f"recall, {topic}: {recall:.3f}")
    print(f"mean recall: {figures.mean_recall:.4f}; calibration error: {figures.calibration_error:.3f}")
    for least in (0.5, 0.7, 0.9):
        kept = figures.confidence >= least
        print(
            f"confidence of {least} or more: {kept.mean():.1%} of {len(kept)}, {figures.right[kept].mean():.1%} right"
        )


def topics(corpora):
    taught = read_all(corpora)

    def fasttext_topics(articles):
        tested, columns = [plain(row["title"], row["text"]) for row in articles], []
        for task in "topic", "genre":
            known = [each for each in taught if getattr(each, task)]
            texts, labels = [plain(each.title, each.text) for each in known], [getattr(each, task) for each in known]
            columns.append(fasttext_labels(texts, labels, tested))
        return list(zip(*columns, strict=True))

    for name, method in ("Rasid", bundled_topics), ("fastText", fasttext_topics):
        for figure, value in unseen_topics(corpora, method).items():
            print(f"{name}, {figure}: {value:.3f}")


if __name__ == "__main__":
    sections = {section.__name__: section for section in (peers, stages, unseen, topics)}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(sections):
        sys.exit(__doc__)
    for name in sys.argv[2:] or sections:
        sections[name](Path(sys.argv[1]))
