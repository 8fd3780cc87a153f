"""A linear model that is meant for outlets it has never seen.

An outlet's sections teach a model that outlet's habits as well as its topics. So three scorers are added up, of which
only one learns from sections:

- the seeds: a model-written list of words for each topic;
- a regression on the topics that the seeds give to any article, filed under a topic or not;
- a regression on the outlets' own sections, less the articles that the one before finds clearly misfiled.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import diags_array
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from rasid.categories.classifier import Classifier
from rasid.categories.terms import Counting, Vocabulary
from rasid.training.features import Matrix, stem_vocabulary, tf_idf
from rasid.training.linear import Floats, linear_classifier
from rasid.training.news.corpora import NO_TOPIC, TOPICS, News
from rasid.training.news.word_lists import neutral_terms, seed_terms

_TERMS = 80_000
_COUNTING = Counting(words=True, lead=15, power=0.75)
_SEED_LEAD = 0.09
_LEAST_PLAUSIBLE = 0.03
_SEEDED_PENALTY, _SECTION_PENALTY = 1e-4, 3e-5
_SHARES = {"seeds": 2.2, "seeded": 0.3, "sections": 0.7}
_OFFSETS = {"economy": 0.2, "culture": 0.7, "society": 0.4}
_TECHNOLOGY, _HEALTH = TOPICS.index("technology"), TOPICS.index("health")


def fit_news(news: News) -> Classifier:
    """An uncalibrated classifier of `TOPICS`."""
    vocabulary, scorers = fit_scorers(news)
    total = np.sum([_SHARES[name] * scorer for name, scorer in scorers.items()], axis=0)
    offsets = np.array([_OFFSETS.get(topic, 0.0) for topic in TOPICS])
    return linear_classifier(TOPICS, vocabulary, total[:-1], total[-1] + offsets)


def fit_scorers(news: News) -> tuple[Vocabulary, dict[str, Floats]]:
    """Each scorer's `weights[term, topic]`, with its biases as a last row."""
    vocabulary = stem_vocabulary(news.corpus, _TERMS, _COUNTING)
    matrix = tf_idf(vocabulary, news.corpus) @ diags_array(1 - neutral_terms(vocabulary, news.corpus))
    seeds = np.stack([seed_terms(vocabulary, topic) for topic in TOPICS], axis=1)
    seed_scores = matrix @ seeds
    runner_up, best = np.sort(seed_scores, axis=1)[:, -2:].T
    seeded_topics = np.where(best - runner_up > _SEED_LEAD, seed_scores.argmax(axis=1), NO_TOPIC)
    seeded = _regression(matrix, seeded_topics, news, _SEEDED_PENALTY, np.zeros((len(seeds) + 1, len(TOPICS))))
    # Some outlets file science, technology and health together; the seeded regression tells them apart.
    scores = matrix @ seeded[:-1] + seeded[-1]
    medical = news.accepted[:, _HEALTH] & (scores[:, _HEALTH] > scores[:, _TECHNOLOGY])
    topics = np.where(medical, _HEALTH, news.topics)
    misfiled = softmax(scores, axis=1)[np.arange(len(topics)), topics] < _LEAST_PLAUSIBLE
    sections = _regression(matrix, np.where(misfiled, NO_TOPIC, topics), news, _SECTION_PENALTY, seeded)
    return vocabulary, {"seeds": np.vstack([seeds, np.zeros(len(TOPICS))]), "seeded": seeded, "sections": sections}


def balanced(topics: NDArray[np.intp], outlets: NDArray[np.str_]) -> Floats:
    """Weights that add up to one, the same for each topic. Within it, an outlet weighs the root of its articles."""
    weights = np.zeros(len(topics))
    for topic in np.unique(topics):
        rows = np.flatnonzero(topics == topic)
        _, outlet, articles = np.unique(outlets[rows], return_inverse=True, return_counts=True)
        shares = (articles[outlet] + 30.0) ** -0.5
        weights[rows] = shares / shares.sum()
    return np.asarray(weights / weights.sum())


def _regression(matrix: Matrix, topics: NDArray[np.intp], news: News, penalty: float, otherwise: Floats) -> Floats:
    """Multinomial logistic regression. A topic with no article keeps its weights from `otherwise`."""
    rows = np.flatnonzero(topics != NO_TOPIC)
    regression = LogisticRegression(C=1 / penalty, max_iter=300)
    regression.fit(matrix[rows], topics[rows], sample_weight=balanced(topics[rows], news.outlets[rows]))
    weights = otherwise.copy()
    weights[:, regression.classes_] = np.vstack([regression.coef_.T, regression.intercept_])
    return weights
