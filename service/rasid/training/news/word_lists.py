"""The recipe's model-written word lists, as marks on a vocabulary's terms.

A listed word stands for its stem. One that starts with `=` stands for itself alone, with or without the article and
particles, because its stem is also another word's: رياضة shares one with الرياض, and سورة with سوريا.
"""

from dataclasses import replace
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.scan import scan
from rasid.categories.terms import IGNORED, Counting, Vocabulary, all_keys
from rasid.training.corpus import Corpus

_EXACT = "="
_PREFIXES = ("", "و", "ال", "وال", "بال", "لل")


def seed_terms(vocabulary: Vocabulary, topic: str) -> NDArray[np.float32]:
    """1 for each term that is a seed of `topic`."""
    words = _words(f"seeds/{topic}.txt")
    stems = all_keys(scan([word for word in words if not word.startswith(_EXACT)]), Counting())
    forms = scan([prefix + word[1:] for word in words if word.startswith(_EXACT) for prefix in _PREFIXES])
    exact = np.setdiff1d(all_keys(forms, Counting(words=True)), forms.stems)
    return _marked(vocabulary, np.concatenate([stems, exact]))


def neutral_terms(vocabulary: Vocabulary, corpus: Corpus) -> NDArray[np.float32]:
    """1 for each stem that says nothing of a topic, and for every word of `corpus` that has such a stem."""
    stems = all_keys(scan(_words("neutral.txt")), Counting())
    others = np.where(np.isin(corpus.stems, stems), 0, IGNORED).astype(np.uint32)
    return _marked(vocabulary, all_keys(replace(corpus, kinds=others), Counting(words=True)))


def _words(name: str) -> list[str]:
    lines = (files(__package__) / name).read_text(encoding="utf-8").splitlines()
    return [word for line in lines if not line.startswith("#") for word in line.split()]


def _marked(vocabulary: Vocabulary, keys: NDArray[np.uint32]) -> NDArray[np.float32]:
    marks = np.zeros(len(vocabulary.idf), np.float32)
    marks[vocabulary.terms[np.isin(vocabulary.keys, keys)]] = 1
    return marks
