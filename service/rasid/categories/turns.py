"""Counting the turns of an interview: questions that are put to someone, and are followed by an answer.

A column or an explainer asks questions too, but in a row, or of no one.
"""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.letters import LETTER_BITS, LETTERS, Char, pack
from rasid.arabic.lexicon import Word
from rasid.arabic.scan import Scan, Total, class_of
from rasid.compiled import tight_kernel

_FEWEST_QUESTIONS = 2  # Most texts have fewer, and are not read again.
_QUESTION_TOKENS, _ANSWER_TOKENS = 12, 15  # read on each side of the mark. An answer is at least that long.
_SPEAKER_TOKENS = 2  # in a name before a colon, or in a verb of saying and the word before it
_NO_SUFFIX = Word.STOP | Word.DEFINITE  # the last letters of ذلك and الملك are no pronoun
_SHORTEST_WITH_SUFFIX = 4  # letters
_YOU, _YOU_ALL, _WE, _TEH, _PLURAL_VERB = pack("ك"), (pack("كم"), pack("تم")), pack("نا"), pack("ت"), pack("ون")
_SPACE = ord(" ")


class Turn(IntEnum):
    """Kinds of question that have an answer after them. One question can be of several."""

    ANY = 0
    ADDRESSED = 1  # it says "you"
    MARKED = 2  # a dash, or a speaker's name and a colon, opens the answer
    PERSONAL = 3  # the answer says "I" or "we"
    REPORTED = 4  # it is in quotation marks, or a verb of saying follows


TURNS = len(Turn)


@tight_kernel
def count_turns(scanned: Scan, text: int, counts: NDArray[np.float32]) -> None:
    """Add the turns of one text's body to `counts`, which has a place for each `Turn`."""
    if scanned.totals[text, Total.QUESTIONS] < _FEWEST_QUESTIONS:
        return
    chars, starts, ends = scanned.chars, scanned.starts, scanned.ends
    first, end = scanned.title_ends[text], scanned.bounds[text + 1]
    following = end
    for token in range(end - 1, first, -1):
        gap, start = ends[np.uint32(token - 1)], starts[np.uint32(token)]
        if (start - gap > 1 or chars[gap] != _SPACE) and _has(chars[gap:start], Char.QUESTION, Char.LATIN_QUESTION):
            if following - token >= _ANSWER_TOKENS:
                _count_turn(scanned, max(token - _QUESTION_TOKENS, first), token, counts)
            following = token


@tight_kernel
def _count_turn(scanned: Scan, question: int, answer: int, counts: NDArray[np.float32]) -> None:
    """`question` and `answer` are the first tokens that are read of each."""
    chars, starts, ends, kinds = scanned.chars, scanned.starts, scanned.ends, scanned.kinds
    gap = chars[ends[answer - 1] : starts[answer]]
    addressed = personal = False
    for token in range(question, answer):
        addressed |= _says_you(chars[starts[token] : ends[token]], kinds[token])
    for token in range(answer, answer + _ANSWER_TOKENS):
        personal |= _says_we(chars[starts[token] : ends[token]], kinds[token])
    reported = _has(gap, Char.QUOTE, Char.GUILLEMET)
    for token in range(answer, answer + _SPEAKER_TOKENS):
        reported |= kinds[token] & (Word.REPORTING | Word.NARRATIVE) != 0
    named = _has(chars[ends[answer] : starts[answer + _SPEAKER_TOKENS]], Char.COLON, Char.COLON)
    counts[Turn.ANY] += 1
    counts[Turn.ADDRESSED] += addressed
    counts[Turn.MARKED] += _has(gap, Char.DASH, Char.DASH) or (named and not reported)
    counts[Turn.PERSONAL] += personal
    counts[Turn.REPORTED] += reported


@tight_kernel
def _says_you(word: NDArray[np.uint32], kind: int) -> bool:
    """Whether a word is listed as of the second person, ends like it, or is a verb like ترون."""
    ending = _ending(word, kind)
    verb = ending == _PLURAL_VERB and LETTERS[word[0]] == _TEH
    return bool(kind & Word.SECOND_PERSON or verb or ending % (1 << LETTER_BITS) == _YOU or ending in _YOU_ALL)


@tight_kernel
def _says_we(word: NDArray[np.uint32], kind: int) -> bool:
    """Whether a word is listed as of the first person, or ends in its plural pronoun."""
    return bool(kind & Word.FIRST_PERSON or _ending(word, kind) == _WE)


@tight_kernel
def _ending(word: NDArray[np.uint32], kind: int) -> int:
    """A word's last two letters, packed, or 0 if they cannot be a suffix."""
    if kind & _NO_SUFFIX:
        return 0
    ending = letters = 0
    for at in range(len(word) - 1, -1, -1):
        if class_of(word[at]) <= Char.PERSIAN_URDU:
            if letters < 2:
                ending |= int(LETTERS[word[at]]) << LETTER_BITS * letters
            letters += 1
            if letters == _SHORTEST_WITH_SUFFIX:
                return ending
    return 0


@tight_kernel
def _has(chars: NDArray[np.uint32], low: int, high: int) -> bool:
    """Whether any character is of the classes `low` to `high`."""
    found = False
    for char in chars:
        found |= low <= class_of(char) <= high
    return found
