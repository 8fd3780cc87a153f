"""The usual engine: regular expressions for the paper's features, SciPy for distances, scikit-learn for labels.

    python -m tests.benchmarks.peers.usual_engine MODEL BATCH FILE...

It does less than Rasid: no vocabulary comparison, junk and duplicate checks, reasons or incidents.
"""

import json
import re
import sys
from collections import Counter, defaultdict

import joblib
import numpy as np
from scipy.spatial.distance import cdist
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from rasid.arabic import wordlists
from tests.benchmarks.peers.lines import batches

WINDOW = 512
METRICS = ("cityblock", "cosine", "chebyshev")
WORD_LISTS = {
    "frequent_words": frozenset(wordlists.FREQUENT),
    "prepositions": frozenset(wordlists.PREPOSITIONS),
    "conjunctions": frozenset(wordlists.CONJUNCTIONS),
    "personal_pronouns": frozenset(wordlists.PERSONAL_PRONOUNS),
    "demonstrative_pronouns": frozenset(wordlists.DEMONSTRATIVES),
    "relative_pronouns": frozenset(wordlists.RELATIVES),
    "positive_words": frozenset(wordlists.POSITIVE),
    "negative_words": frozenset(wordlists.NEGATIVE),
    "hijri_calendar": frozenset(wordlists.HIJRI),
    "gregorian_calendar": frozenset(wordlists.GREGORIAN),
}
PATTERNS = {
    "punctuation": re.compile('[.,:!?،؛؟"«»()-]'),
    "diacritics": re.compile("[\u064e-\u0652]"),
    "diphthongs": re.compile("[\u064eا][وي]"),
    "nunation": re.compile("[\u064b-\u064d]"),
    "elongation": re.compile("\u0640"),
    "arabic_digits": re.compile("[0-9]"),
    "indian_digits": re.compile("[٠-٩]"),
}
_MARKS = re.compile("[\u064b-\u0652\u0640]")
_WORD = re.compile(r"\w+")
_SENTENCE = re.compile(r"[^.!?؟\n]+[.!?؟]?")
_FALSE_ALARM_RATE = 0.005


def features(text):
    """The paper's 23 features, by name."""
    plain = _MARKS.sub("", text)
    words, sentences = _WORD.findall(plain), _SENTENCE.findall(plain) or [""]
    counts, total = Counter(words), max(len(words), 1)
    lengths = [len(sentence.split()) for sentence in sentences]
    return {
        "word_length": sum(map(len, words)) / total,
        "sentence_length": total / len(sentences),
        "questions": sum(sentence.endswith(("?", "؟")) for sentence in sentences) / len(sentences),
        "short_sentences": sum(length < 8 for length in lengths) / len(sentences),
        "long_sentences": sum(length > 15 for length in lengths) / len(sentences),
        "richness": len(counts) / total,
        **{name: sum(counts[word] for word in counts.keys() & listed) / total for name, listed in WORD_LISTS.items()},
        **{name: len(pattern.findall(text)) / total for name, pattern in PATTERNS.items()},
    }


class Window:
    """A source's latest articles, and the city-block distance that each had.

    It starts full of random rows: an article then costs what it does in a full window, whatever the rows hold, and
    the benchmark need not spend a quarter of an hour on filling 2,000 of them.
    """

    def __init__(self):
        self.rows = np.random.default_rng(0).random((WINDOW, len(features(""))))
        self.scores = np.zeros(WINDOW)
        self.count = 0

    def judge(self, row):
        """The mean distances to the window on z-scores, and their p-value. The row is then learned."""
        mean, spread = self.rows.mean(axis=0), self.rows.std(axis=0) + 1e-3
        others, own = (self.rows - mean) / spread, (np.array([row]) - mean) / spread
        anomaly = {metric: float(cdist(own, others, metric).mean()) for metric in METRICS}
        anomaly["p_value"] = (np.count_nonzero(self.scores >= anomaly["cityblock"]) + 1) / (WINDOW + 1)
        self.learn(self.count, row, anomaly["cityblock"])
        return anomaly

    def learn(self, number, row, score):
        self.rows[number % WINDOW], self.scores[number % WINDOW] = row, score
        self.count = max(self.count, number + 1)


def train(texts, labels):
    return make_pipeline(TfidfVectorizer(sublinear_tf=True, min_df=2), LinearSVC()).fit(texts, labels)


def verdicts(model, articles, anomalies):
    """Label a batch of articles that have been judged."""
    labels = model.predict([article["text"] for article in articles]).tolist()
    return [
        {
            "id": article["id"],
            "source": article["source"],
            "status": "scored",
            "flagged": bool(anomaly["p_value"] <= _FALSE_ALARM_RATE),
            "anomaly": anomaly,
            "category": {"label": label},
        }
        for article, anomaly, label in zip(articles, anomalies, labels, strict=True)
    ]


def main(model, batch, *files):
    model, windows = joblib.load(model), defaultdict(Window)
    for lines in batches(files, int(batch)):
        articles = [json.loads(line) for line in lines]
        anomalies = [windows[each["source"]].judge(list(features(each["text"]).values())) for each in articles]
        print("\n".join(map(json.dumps, verdicts(model, articles, anomalies))), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
