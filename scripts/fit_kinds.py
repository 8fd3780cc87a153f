"""Rebuild the model of kinds of writing that `accept` uses. It takes some seconds, and needs the `train` extra.

    python -m scripts.fit_kinds CORPORA

The model is the mean of a logistic regression and of naive Bayes. Together they do better on new works than either.
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

import rasid.baseline
from rasid.arabic.features import LENGTH
from rasid.arabic.scan import batches, scan
from rasid.baseline.kinds import MODEL_FILE, TERM_STEPS, KindModel, standardised
from rasid.baseline.profile import profiles, split
from rasid.baseline.vocabulary import TERMS
from scripts.coherence.corpus import OTHER_WRITING, read_other_writing, read_outlets

_NEWS_CORPORA, _NEWS_ARTICLES = ("sanad_khaleej", "hespress_2020", "ant_v1_jawhara"), 150  # together, a large kind
_PIECE, _STEP, _SHORTEST = 170, 110, 80  # words: texts are cut into overlapping pieces as long as a short article
_SPREAD_FLOOR = 0.015  # so that a feature that is nearly constant does not divide by zero
_STYLE_SCALE, _PENALTY = 0.085, 1 / 30  # of the regression: the style's vector is about half as long as the terms'
_PRIOR_USES, _PRIOR_TERMS = 0.3, 20_000  # naive Bayes: added to each term, and to each kind in the shares of all kinds
_REGRESSION_SHARE, _BAYES_SHARE = 0.6, 0.7


def read_news_sample(folder: Path) -> list[str]:
    """Some articles of each training corpus."""
    corpora = ([each.text for outlet in read_outlets(folder, name) for each in outlet] for name in _NEWS_CORPORA)
    long = ([text for text in texts if len(text.split()) > _SHORTEST] for texts in corpora)
    return [text for texts in long for text in Random(0).sample(texts, _NEWS_ARTICLES)]


def fit_kinds(news: Sequence[str], others: Sequence[Sequence[str]]) -> KindModel:
    """A model of news, which is the first kind, and of each other list of texts."""
    pieces = [[piece for text in texts for piece in _pieces(text.split())] for texts in (news, *others)]
    kinds = np.repeat(np.arange(len(pieces)), list(map(len, pieces)))
    texts = [piece for each in pieces for piece in each]
    measured = [split(profile) for part in batches(texts) for profile in profiles(scan(texts[part]))[0]]
    styles, sizes = np.array([style for style, _ in measured]), np.array([len(terms) for _, terms in measured])
    places = np.concatenate([terms for _, terms in measured]).astype(np.int32)
    vectors = sparse.csr_array((np.repeat(sizes**-0.5, sizes), places, np.r_[0, sizes.cumsum()]), (len(texts), TERMS))

    centre, spread = styles[:, :LENGTH].mean(axis=0, dtype=float), styles[:, :LENGTH].std(axis=0) + _SPREAD_FLOOR
    inputs = sparse.hstack([vectors, sparse.csr_array(_STYLE_SCALE * standardised(styles, centre, spread))], "csr")
    regression = LogisticRegression(alpha=_PENALTY, class_weight="balanced", max_iter=200).fit(inputs, kinds)
    weights, bias = _REGRESSION_SHARE * regression.coef_.T, _REGRESSION_SHARE * regression.intercept_

    uses = np.zeros((TERMS, len(pieces)))
    np.add.at(uses, (places, np.repeat(kinds, sizes)), 1)
    shares = uses.sum(axis=1, keepdims=True) + _PRIOR_USES
    shares /= shares.sum()
    bayes = np.log((uses + _PRIOR_TERMS * shares) / (uses.sum(axis=0) + _PRIOR_TERMS) / shares)

    steps = np.rint(TERM_STEPS * (weights[:TERMS] + _BAYES_SHARE * bayes)).clip(-127, 127).astype(np.int8, order="C")
    return KindModel(steps, _STYLE_SCALE * weights[TERMS:], bias, centre, spread)


def _pieces(words: list[str]) -> list[str]:
    return [" ".join(words[start : start + _PIECE]) for start in range(0, max(len(words) - _SHORTEST, 1), _STEP)]


def main() -> None:
    """Fit the bundled model."""
    folder = Path(sys.argv[1])
    passages = read_other_writing(folder)
    others = [[each.text for each in passages if each.origin.startswith(kind)] for kind in OTHER_WRITING]
    model = fit_kinds(read_news_sample(folder), others)
    np.savez_compressed(Path(rasid.baseline.__file__).with_name(MODEL_FILE), **model._asdict())


if __name__ == "__main__":
    main()
