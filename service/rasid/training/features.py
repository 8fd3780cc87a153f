"""Choosing a vocabulary, of stems or of roots, and the TF-IDF matrix that it gives."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from rasid.arabic.roots import root
from rasid.categories.terms import Counting, TermIndex, Tokens, all_keys
from rasid.errors import RasidError
from rasid.training.corpus import Corpus

type Matrix = csr_array[np.float32, tuple[int, int]]


def stem_vocabulary(corpus: Corpus, limit: int, counting: Counting) -> TermIndex:
    """The stems, and the words and pairs if they count, that occur in most texts."""
    keys, counts = np.unique(all_keys(corpus, counting), return_counts=True)
    keys = keys[counts > 1]
    return _commonest(corpus, keys, np.arange(len(keys)), limit, counting)


def root_vocabulary(corpus: Corpus, limit: int, root_of: Callable[[str], str] = root) -> TermIndex:
    """The roots that occur in most texts. A stem counts for the root of its commonest word."""
    keys = np.unique(all_keys(corpus, Counting()))
    index: dict[str, int] = {}
    terms = [index.setdefault(root_of(corpus.spellings[key]), len(index)) for key in keys.tolist()]
    return _commonest(corpus, keys, np.array(terms, np.intp), limit, Counting())


def tf_idf(vocabulary: TermIndex, tokens: Tokens) -> Matrix:
    """A row for each text and a column for each term."""
    bounds, terms, _, weights = vocabulary.vectors(tokens)
    shape = len(bounds) - 1, len(vocabulary.idf)
    return csr_array((weights, terms.astype(np.int32), bounds.astype(np.int32)), shape=shape)


def to_half_precision(values: NDArray[np.floating]) -> NDArray[np.float32]:
    """`values` rounded so that a model file stores them in two bytes each."""
    return values.astype(np.float16).astype(np.float32)


def _commonest(
    corpus: Corpus, keys: NDArray[np.uint32], terms: NDArray[np.intp], limit: int, counting: Counting
) -> TermIndex:
    """Keep at most `limit` of the terms that two or more texts have, commonest first."""
    size = int(terms.max(initial=0)) + 1
    candidates = TermIndex(keys, terms.astype(np.uint32), np.ones(size, np.float32), counting)
    texts = np.bincount(candidates.vectors(corpus).terms, minlength=size)
    kept = np.argsort(-texts, kind="stable")[: min(limit, int(np.count_nonzero(texts > 1)))]
    if not len(kept):
        raise RasidError("The articles have no word in common, stop words aside. Check the text field, or add more.")
    renumbered = np.full(size, -1)
    renumbered[kept] = np.arange(len(kept))
    known = renumbered[terms] >= 0
    idf = to_half_precision(1 + np.log(len(corpus) / texts[kept]))
    return TermIndex(keys[known], renumbered[terms][known].astype(np.uint32), idf, counting)
