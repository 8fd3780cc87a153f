"""What the genre model measures besides words. Diacritics and an outlet's typing habits do not count."""

import numpy as np

from rasid.arabic.letters import Char
from rasid.arabic.lexicon import Word
from rasid.arabic.scan import Scan, Total
from rasid.categories.network import Floats
from rasid.categories.turns import TURNS, count_turns
from rasid.compiled import tight_kernel

_KINDS = (
    Word.NUMBER, Word.STOP, Word.PREPOSITION, Word.CONJUNCTION, Word.PERSONAL, Word.DEMONSTRATIVE, Word.RELATIVE,
    Word.NEGATION, Word.FIRST_PERSON, Word.SECOND_PERSON, Word.NARRATIVE, Word.REASONING, Word.REPORTING,
    Word.DATELINE, Word.OFFICIAL, Word.DEVOTIONAL, Word.DEFINITE,
)  # fmt: skip
_KIND_COLUMNS = np.array([kind.bit_length() - 1 for kind in _KINDS])
_CHAR_COLUMNS = np.array([Char.EXCLAMATION, Char.COLON, Char.TEH_MARBUTA])
_TOTAL_COLUMNS = np.array(
    [Total.FRESH_TOKENS, Total.SENTENCES, Total.SHORT_SENTENCES, Total.LONG_SENTENCES, Total.QUESTIONS, Total.LINES]
)
_SHORT_TITLE, _LONG_TITLE = 4, 7  # words: a column's title is a phrase, and a report's is a sentence
_SMOOTHING = 20  # words added to every text's length, since rates mean little in a very short one
_COLUMN_WORDS = 400  # about a column's length: reports are often much shorter or much longer
_MOST_TURNS = 12  # more say nothing new

_FIRST_CHAR = len(_KIND_COLUMNS)
_FIRST_TOTAL = _FIRST_CHAR + len(_CHAR_COLUMNS)
_TITLE = _FIRST_TOTAL + len(_TOTAL_COLUMNS)
_LENGTH, _FIRST_TURN = _TITLE + 2, _TITLE + 4
STYLE_MEASURES = _FIRST_TURN + TURNS
LINES_MEASURE = _FIRST_TOTAL + _TOTAL_COLUMNS.tolist().index(Total.LINES)
TITLE_MEASURES, LENGTH_MEASURES = slice(_TITLE, _LENGTH), slice(_LENGTH, _FIRST_TURN)
TURN_MEASURES = slice(_FIRST_TURN, STYLE_MEASURES)


def style(scanned: Scan) -> Floats:
    """A row for each text, of four kinds of measure.

    They are the square roots of its rates per word, whether its title is short or long, the logarithm of its length and
    the square of that, and the square roots of its counts of turns.
    """
    measures = np.zeros((len(scanned.title_ends), STYLE_MEASURES), np.float32)
    _measure(scanned, measures)
    return measures


@tight_kernel
def _measure(scanned: Scan, measures: Floats) -> None:
    for text in range(len(measures)):
        row, words = measures[text], np.float32(scanned.totals[text, Total.TOKENS] + _SMOOTHING)
        for at in range(len(_KIND_COLUMNS)):
            row[at] = scanned.kind_counts[text, _KIND_COLUMNS[at]]
        for at in range(len(_CHAR_COLUMNS)):
            row[_FIRST_CHAR + at] = scanned.char_counts[text, _CHAR_COLUMNS[at]]
        for at in range(len(_TOTAL_COLUMNS)):
            row[_FIRST_TOTAL + at] = scanned.totals[text, _TOTAL_COLUMNS[at]]
        for at in range(_TITLE):
            row[at] = np.sqrt(row[at] / words)
        title, length = scanned.title_ends[text] - scanned.bounds[text], np.log(words / _COLUMN_WORDS)
        row[_TITLE], row[_TITLE + 1] = 0 < title <= _SHORT_TITLE, title >= _LONG_TITLE
        row[_LENGTH], row[_LENGTH + 1] = length, length * length
        count_turns(scanned, text, row[_FIRST_TURN:])
        for at in range(_FIRST_TURN, STYLE_MEASURES):
            row[at] = np.sqrt(min(row[at], np.float32(_MOST_TURNS)))
