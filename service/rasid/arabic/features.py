"""The style features: one table, which the kernels, the reasons and the manual all read."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.letters import Char
from rasid.arabic.lexicon import Word
from rasid.arabic.scan import LONG_SENTENCE, RICHNESS_SPAN, SHORT_SENTENCE, Scan, Total

Count = Char | Word | Total


class Feature(NamedTuple):
    """The sum of `counts`, divided by `per`. A standard deviation under `floor` is taken to be `floor`."""

    name: str
    description: str
    counts: tuple[Count, ...]
    per: Count | None = Total.TOKENS
    floor: float = 0.001


def _rate(name: str, description: str, *counts: Count) -> Feature:
    return Feature(name, description, counts)


def _share(name: str, description: str, count: Total) -> Feature:
    return Feature(name, description, (count,), Total.SENTENCES, 0.02)


_LETTERS = tuple(kind for kind in Char if kind <= Char.PERSIAN_URDU)
_MARKS = tuple(kind for kind in Char if Char.FULL_STOP <= kind <= Char.DASH)

PAPER_FEATURES = (
    Feature("word_length", "letters in an Arabic word", _LETTERS, Word.ARABIC, 0.05),
    Feature("sentence_length", "words in a sentence", (Total.TOKENS,), Total.SENTENCES, 1.0),
    _share("questions", "share of sentences that ask", Total.QUESTIONS),
    _share("short_sentences", f"share of sentences under {SHORT_SENTENCE} words", Total.SHORT_SENTENCES),
    _share("long_sentences", f"share of sentences over {LONG_SENTENCE} words", Total.LONG_SENTENCES),
    _rate("frequent_words", "the commonest words of Arabic", Word.FREQUENT),
    _rate("richness", f"words that are not among the {RICHNESS_SPAN} before them", Total.FRESH_TOKENS),
    _rate("punctuation", "punctuation marks", *_MARKS),
    _rate("prepositions", "prepositions that stand alone or with a pronoun", Word.PREPOSITION),
    _rate("conjunctions", "conjunctions; a joined و is not counted", Word.CONJUNCTION),
    _rate("personal_pronouns", "personal pronouns; an abridged one is not counted", Word.PERSONAL),
    _rate("demonstrative_pronouns", "demonstratives", Word.DEMONSTRATIVE),
    _rate("relative_pronouns", "relative pronouns", Word.RELATIVE),
    _rate("positive_words", "words of praise, gain and joy", Word.POSITIVE),
    _rate("negative_words", "words of harm, loss and grief", Word.NEGATIVE),
    _rate("diacritics", "short vowels, shadda and sukun", Char.SHORT_VOWEL),
    _rate("diphthongs", "و or ي after a fatha or an alef", Total.DIPHTHONGS),
    _rate("nunation", "tanwin marks", Char.NUNATION),
    _rate("elongation", "tatweel strokes", Char.TATWEEL),
    _rate("arabic_digits", "the digits 0 to 9", Char.ARABIC_DIGIT),
    _rate("indian_digits", "the digits ٠ to ٩", Char.INDIAN_DIGIT),
    _rate("hijri_calendar", "Hijri months and era words", Word.HIJRI),
    _rate("gregorian_calendar", "Gregorian months and era words", Word.GREGORIAN),
)
FEATURES = (
    *PAPER_FEATURES,
    _rate("first_person", "I and we: pronouns and common verbs", Word.FIRST_PERSON),
    _rate("second_person", "you, and the vocative", Word.SECOND_PERSON),
    _rate("negations", "negative particles", Word.NEGATION),
    _rate("narrative_words", "the verbs and links of storytelling", Word.NARRATIVE),
    _rate("reasoning_words", "the particles of argument and advice", Word.REASONING),
    _rate("reporting_words", "verbs and nouns that attribute a statement", Word.REPORTING),
    _rate("dateline_words", "weekdays, yesterday, next and last", Word.DATELINE),
    _rate("official_words", "offices and institutions", Word.OFFICIAL),
    _rate("devotional_words", "religious formulas", Word.DEVOTIONAL),
    _rate("dialect_words", "common words of the spoken dialects", Word.DIALECT),
    _rate("foreign_words", "words in another script", Word.LATIN),
    _rate("numbers", "numbers", Word.NUMBER),
    _rate("definite_words", "words with the article", Word.DEFINITE),
    _rate("teh_marbuta", "the letter ة", Char.TEH_MARBUTA),
    _rate("hamza", "alefs written with hamza or madda", Char.HAMZA_ALEF),
    _rate("exclamations", "exclamation marks", Char.EXCLAMATION),
    _rate("commas", "Arabic commas", Char.COMMA),
    _rate("latin_commas", "Latin commas", Char.LATIN_COMMA),
    _rate("semicolons", "Arabic semicolons", Char.SEMICOLON),
    _rate("colons", "colons", Char.COLON),
    _rate("quotes", "quotation marks", Char.QUOTE),
    _rate("guillemets", "angled quotation marks", Char.GUILLEMET),
    _rate("brackets", "brackets", Char.BRACKET),
    _rate("dashes", "dashes and hyphens", Char.DASH),
    _rate("loose_punctuation", "stops, commas and colons with a space before them", Total.LOOSE_MARKS),
    _rate("early_nunation", "tanwin typed before its alef, not on it", Total.EARLY_NUNATION),
    _rate("dotless_yeh", "فى, التى and الذى, as Egypt spells them", Total.DOTLESS_YEH),
    Feature("length", "words in the text; watched for shifts, but no part of the score", (Total.TOKENS,), None),
)
LENGTH = len(FEATURES) - 1


def _column(count: Count) -> int:
    """Where a count stands when a scan's three tables are laid side by side."""
    if isinstance(count, Char):
        return count.value
    if isinstance(count, Word):
        return len(Char) + count.value.bit_length() - 1
    return len(Char) + len(Word) + count.value


_COLUMNS = [_column(count) for feature in FEATURES for count in feature.counts]
_FIRSTS = np.cumsum([0, *(len(feature.counts) for feature in FEATURES[:-1])])
_DIVISORS = [_column(feature.per) for feature in FEATURES if feature.per is not None]


def features(scanned: Scan) -> NDArray[np.float64]:
    """The value of each feature, a row for each text."""
    counts = np.hstack([scanned.char_counts, scanned.kind_counts, scanned.totals], dtype=np.float64)
    values = np.add.reduceat(counts[:, _COLUMNS], _FIRSTS, axis=1)
    values[:, :LENGTH] /= np.maximum(counts[:, _DIVISORS], 1)
    return values
