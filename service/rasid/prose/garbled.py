"""Text that was Arabic and can no longer be read, told by how unlike any writing it is."""

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.hash_table import prefetch_slot
from rasid.arabic.language import BOUNDARY, SYMBOLS, UNITS_PER_BIT, Language, is_pair, symbol_of, word_evidence
from rasid.arabic.letters import CLASSES, PLANE, Char
from rasid.arabic.lexicon import Word
from rasid.arabic.scan import Scan, Total
from rasid.compiled import kernel, tight_kernel

_GLANCE, _STUDY = 24, 600  # So many words are read at first, and then if those leave a doubt.
_MOST_EVIDENCE = 6 * UNITS_PER_BIT  # of one word, so that a few sound words do not excuse the rest
# Evidence in bits for each letter: news has 0.9, verse and dialect 0.7, Persian 0.25, and garbled text under 0.
_PLAINLY_ARABIC = 0.7
_LEAST_EVIDENCE = 0.3
_CHANCE_EVIDENCE = 2.1  # Divided by the root of the number of words, it is allowed for chance.
_IMPOSSIBLE = -4 * UNITS_PER_BIT  # A word with less evidence is 16 times likelier to be chance than Arabic.
_MOST_IMPOSSIBLE, _CHANCE_IMPOSSIBLE = 0.11, 1.1  # of the letters; dialect full of foreign names comes to 0.1
# Lost dots or lost letters leave words that look real. A letter is missing if it is ten times rarer than usual.
_FEWEST_EXPECTED = 10
_MOST_MISSING = 0.06  # Dialects do without a few rare letters.
_FOREIGN_NAMES = 0.7  # A list may be all foreign names, whose spelling is this much less like Arabic.
_NAME_WORDS, _NAME_LETTERS = 4, 25  # the most in an item of such a list
_REVERSED_PAIRS = 0.05  # of the words; Arabic has 0.05 to 0.2 in the right order, and 0.01 in the wrong one
_REVERSED_DEVIATIONS = 2.5
_FULL_STOP = ord(".")

_STUDIED_CHARS = 2000
_FEWEST_CHARS = 12
_MOST_CHANGES = 0.27  # of the characters; languages have under 0.15, and `&#1575;` has two in seven
_ESCAPED_WORD = 10  # characters between spaces; numbers in a table are shorter
_EAST_ASIAN = 0x3000  # These scripts have no spaces around their punctuation.
_LOWER, _UPPER, _DIGIT, _SIGN, _SPACE = range(5)


def _shapes() -> NDArray[np.uint8]:
    chars = np.arange(PLANE, dtype=np.uint32).view("U1")
    kinds = [np.strings.isspace(chars), np.strings.isdigit(chars), np.strings.isupper(chars), np.strings.isalpha(chars)]
    shapes = np.select(kinds, [_SPACE, _DIGIT, _UPPER, _LOWER], _SIGN).astype(np.uint8)
    shapes[(shapes == _SIGN) & np.isin(CLASSES, [Char.SHORT_VOWEL, Char.OTHER_LETTER])] = _LOWER
    shapes[_EAST_ASIAN:] = _LOWER
    return shapes


_SHAPES = _shapes()


@kernel
def spelling_deficit(scanned: Scan, text: int, model: Language) -> float:
    """How much less like Arabic a body's words are than readable text can be, and zero if they are not.

    It is the largest shortfall of three: in the evidence for each letter, in possible words, and in common letters.
    """
    if _read(scanned, text, model, _GLANCE)[0] >= _PLAINLY_ARABIC:
        return 0.0
    evidence, impossible, words = _read(scanned, text, model, _STUDY)
    if words == 0 or evidence >= _PLAINLY_ARABIC:
        return 0.0
    chance = 1 / np.sqrt(words)
    allowance = _FOREIGN_NAMES * _lists_names(scanned, text)
    too_little = _LEAST_EVIDENCE - _CHANCE_EVIDENCE * chance - evidence
    too_many = impossible - _MOST_IMPOSSIBLE - _CHANCE_IMPOSSIBLE * chance
    too_few = _missing_letters(body_of(scanned, text), model) - _MOST_MISSING
    return float(max(0.0, max(too_little, too_many, too_few) - allowance))


@tight_kernel
def _read(scanned: Scan, text: int, model: Language, most: int) -> tuple[float, float, int]:
    """About `most` words from all over a body: the evidence for each letter, the impossible share, and their number."""
    first, end = scanned.title_ends[text], scanned.bounds[text + 1]
    step = max((end - first) // most, 1)
    for token in range(first, end, step):
        prefetch_slot(model.words, scanned.words[token])
    total = letters = impossible = words = 0
    for token in range(first, end, step):
        spelling = scanned.chars[scanned.starts[token] : scanned.ends[token]]
        is_initial = len(spelling) == 1 and scanned.chars[scanned.ends[token]] == _FULL_STOP
        if scanned.kinds[token] & Word.ARABIC and not is_initial:
            evidence, length = word_evidence(model, scanned.words[token], spelling)
            total, letters, words = total + min(evidence, _MOST_EVIDENCE), letters + length + 1, words + 1
            impossible += (length + 1) * (evidence < _IMPOSSIBLE)
    return total / UNITS_PER_BIT / max(letters, 1), impossible / max(letters, 1), words


@kernel
def _lists_names(scanned: Scan, text: int) -> bool:
    chars, totals = scanned.char_counts[text], scanned.totals[text]
    items = totals[Total.LINES] + chars[Char.COMMA] + chars[Char.LATIN_COMMA] + chars[Char.DASH]
    return bool(items > 2 and totals[Total.TOKENS] < _NAME_WORDS * items and chars[Char.ARABIC] < _NAME_LETTERS * items)


@kernel
def _missing_letters(body: NDArray[np.uint32], model: Language) -> float:
    """The share of ordinary Arabic that is written with letters which this text all but lacks."""
    counts = np.zeros(SYMBOLS, np.int64)
    for char in body[:_STUDIED_CHARS]:
        counts[symbol_of(char)] += 1
    letters, missing = counts.sum() - counts[BOUNDARY], 0.0
    for symbol in range(BOUNDARY + 1, SYMBOLS):
        share = model.letters[symbol] / (1 - model.letters[BOUNDARY])
        missing += share * (share * letters > _FEWEST_EXPECTED * (counts[symbol] + 1))
    return missing


@tight_kernel
def is_in_reverse_order(words: NDArray[np.uint32], model: Language) -> bool:
    """Whether the words are sound but run backwards, as some readers of PDF give them."""
    forward = backward = 0
    count = min(len(words), _STUDY)
    for at in range(1, count):
        forward += is_pair(model, words[at - 1], words[at])
        backward += is_pair(model, words[at], words[at - 1])
        if at % _GLANCE == 0 and forward > backward:
            return False
    beyond_chance = backward - forward > _REVERSED_DEVIATIONS * np.sqrt(backward + forward + 1)
    return bool(beyond_chance and backward > max(_REVERSED_PAIRS * count, 3 * forward))


@tight_kernel
def is_misread_bytes(body: NDArray[np.uint32]) -> bool:
    """Whether a text in another script is really bytes: read in the wrong charset, or written out as escapes.

    Either way, it changes between small letters, capitals, digits and signs far more often than a language does.
    """
    chars = changes = words = digits = beyond_ascii = 0
    previous = _SPACE
    for char in body[:_STUDIED_CHARS]:
        shape = int(_SHAPES[min(char, PLANE - 1)])
        if shape != _SPACE:
            chars, digits, beyond_ascii = chars + 1, digits + (shape == _DIGIT), beyond_ascii + (char > 0x7F)
            words += previous == _SPACE
            changes += (previous != _SPACE) & (previous != shape)
        previous = shape
    escapes = 5 * digits > chars and chars > _ESCAPED_WORD * words
    return chars >= _FEWEST_CHARS and changes > _MOST_CHANGES * chars and (escapes or 2 * beyond_ascii > chars)


@kernel
def body_of(scanned: Scan, text: int) -> NDArray[np.uint32]:
    """A body's characters, with a line break at the end."""
    return scanned.chars[scanned.edges[2 * text + 1] : scanned.edges[2 * text + 2]]
