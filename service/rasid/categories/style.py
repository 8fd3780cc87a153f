"""What the genre model measures besides words. Diacritics and an outlet's typing habits do not count."""

import numpy as np

from rasid.arabic.letters import Char
from rasid.arabic.lexicon import Word
from rasid.arabic.scan import Scan, Total
from rasid.categories.network import Floats

_KINDS = (
    Word.NUMBER, Word.STOP, Word.PREPOSITION, Word.CONJUNCTION, Word.PERSONAL, Word.DEMONSTRATIVE, Word.RELATIVE,
    Word.NEGATION, Word.FIRST_PERSON, Word.SECOND_PERSON, Word.NARRATIVE, Word.REASONING, Word.REPORTING,
    Word.DATELINE, Word.OFFICIAL, Word.DEVOTIONAL, Word.DEFINITE,
)  # fmt: skip
_KIND_COLUMNS = [kind.bit_length() - 1 for kind in _KINDS]
_CHAR_COLUMNS = [Char.EXCLAMATION, Char.COLON, Char.TEH_MARBUTA]
_TOTAL_COLUMNS = [Total.FRESH_TOKENS, Total.SENTENCES, Total.QUESTIONS, Total.LINES]
_SHORT_TITLE, _LONG_TITLE = 4, 7  # words: a column's title is a phrase, and a report's is a sentence
_SMOOTHING = 20  # words added to every text's length, since rates mean little in a very short one
STYLE_MEASURES = len(_KIND_COLUMNS) + len(_CHAR_COLUMNS) + len(_TOTAL_COLUMNS) + 2
TITLE_MEASURES = slice(STYLE_MEASURES - 2, STYLE_MEASURES)
LINES_MEASURE = len(_KIND_COLUMNS) + len(_CHAR_COLUMNS) + _TOTAL_COLUMNS.index(Total.LINES)


def style(scanned: Scan) -> Floats:
    """For each text, the square roots of its rates per word, and whether its title is short or long."""
    counts = (
        scanned.kind_counts[:, _KIND_COLUMNS],
        scanned.char_counts[:, _CHAR_COLUMNS],
        scanned.totals[:, _TOTAL_COLUMNS],
    )
    rates = np.hstack(counts) / (scanned.totals[:, Total.TOKENS, None] + _SMOOTHING)
    title = (scanned.title_ends - scanned.bounds[:-1])[:, None]
    measures = np.hstack([np.sqrt(rates), (title > 0) & (title <= _SHORT_TITLE), title >= _LONG_TITLE])
    return np.ascontiguousarray(measures, np.float32)
