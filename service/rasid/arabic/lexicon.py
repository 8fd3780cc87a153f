"""The word lists as one hash table, which gives a packed word its kinds."""

from collections import defaultdict
from enum import IntEnum
from functools import cache

import numpy as np

from rasid.arabic import wordlists
from rasid.arabic.hash_table import HashTable, build, find
from rasid.arabic.hashing import mix
from rasid.arabic.letters import pack
from rasid.arabic.stems import light_stem
from rasid.compiled import kernel

_STEM = 1 << 61  # set in a key that is a stem, not a whole word
_SLOTS_PER_KEY = 4  # Most words are not listed, and an empty slot says so at once.


class Word(IntEnum):
    """What a token is. These are bits: a token has several."""

    ARABIC = 1 << 0
    LATIN = 1 << 1  # or any other script
    NUMBER = 1 << 2
    STOP = 1 << 3
    FREQUENT = 1 << 4
    PREPOSITION = 1 << 5
    CONJUNCTION = 1 << 6
    PERSONAL = 1 << 7
    DEMONSTRATIVE = 1 << 8
    RELATIVE = 1 << 9
    POSITIVE = 1 << 10
    NEGATIVE = 1 << 11
    HIJRI = 1 << 12
    GREGORIAN = 1 << 13
    NEGATION = 1 << 14
    FIRST_PERSON = 1 << 15
    SECOND_PERSON = 1 << 16
    NARRATIVE = 1 << 17
    REASONING = 1 << 18
    REPORTING = 1 << 19
    DATELINE = 1 << 20
    OFFICIAL = 1 << 21
    DEVOTIONAL = 1 << 22
    DIALECT = 1 << 23
    PERSIAN_URDU = 1 << 24
    DEFINITE = 1 << 25


CALENDAR = Word.GREGORIAN | Word.HIJRI | Word.DATELINE  # the words of a date


# Abouzakhar et al. count a word only where it stands alone: a و or a pronoun that is joined to it may be one of
# its own letters. Their lists therefore match whole words; the others also match after a joined و or ف.
_GRAMMAR = {
    Word.PREPOSITION: wordlists.PREPOSITIONS,
    Word.CONJUNCTION: wordlists.CONJUNCTIONS,
    Word.PERSONAL: wordlists.PERSONAL_PRONOUNS,
    Word.DEMONSTRATIVE: wordlists.DEMONSTRATIVES,
    Word.RELATIVE: wordlists.RELATIVES,
}
_WHOLE = _GRAMMAR | {
    Word.FREQUENT: wordlists.FREQUENT,
    Word.HIJRI: wordlists.HIJRI,
    Word.GREGORIAN: wordlists.GREGORIAN,
    Word.DIALECT: wordlists.DIALECT,
    Word.PERSIAN_URDU: wordlists.PERSIAN_URDU,
}
_JOINED = {
    Word.STOP: sum(_GRAMMAR.values(), wordlists.NEGATIONS + wordlists.OTHER_STOP_WORDS),
    Word.NEGATION: wordlists.NEGATIONS,
    Word.FIRST_PERSON: wordlists.FIRST_PERSON,
    Word.SECOND_PERSON: wordlists.SECOND_PERSON,
    Word.NARRATIVE: wordlists.NARRATIVE,
    Word.REASONING: wordlists.REASONING,
    Word.REPORTING: wordlists.REPORTING,
    Word.DATELINE: wordlists.DATELINE,
    Word.OFFICIAL: wordlists.OFFICIAL,
    Word.DEVOTIONAL: wordlists.DEVOTIONAL,
}
_BY_STEM = {Word.POSITIVE: wordlists.POSITIVE, Word.NEGATIVE: wordlists.NEGATIVE}


@cache
def lexicon() -> HashTable:
    """The table that `kinds_of` reads."""
    entries: defaultdict[int, int] = defaultdict(int)
    for kind, words in _WHOLE.items():
        for word in words:
            entries[pack(word)] |= kind
    for kind, words in _JOINED.items():
        for word in words:
            for form in (word, "و" + word, "ف" + word):
                if form not in wordlists.NOT_JOINED:
                    entries[pack(form)] |= kind
    hashes = {word: mix(word) for word in entries}
    for kind, words in _BY_STEM.items():
        for word in words:
            stem = light_stem(pack(word[:3]), pack(word), len(word))
            entries[stem | _STEM] |= kind
            hashes[stem | _STEM] = ~mix(stem)
    keys, kinds = np.array(list(entries.items()), np.int64).T
    return build(keys, kinds, np.array([hashes[key] for key in entries]), _SLOTS_PER_KEY)


@kernel
def kinds_of(table: HashTable, word: int, stem: int) -> int:
    """The listed kinds of a packed word and its stem. A stem's hash is inverted, to keep it out of its word's slot."""
    return max(find(table, word, mix(word)), 0) | max(find(table, stem | _STEM, ~mix(stem)), 0)
