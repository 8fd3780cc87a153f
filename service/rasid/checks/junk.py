"""Texts that are not Arabic articles."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.language import Language, language
from rasid.arabic.letters import Char
from rasid.arabic.lexicon import Word
from rasid.arabic.scan import Scan, Total, class_of
from rasid.checks.check import Batch, Check, Finding
from rasid.compiled import kernel, tight_kernel
from rasid.prose.garbled import body_of, is_in_reverse_order, is_misread_bytes, spelling_deficit
from rasid.prose.listing import is_listing
from rasid.records import Article, JunkCode, Reason


class _Junk(IntEnum):
    NONE = 0
    EMPTY = 1
    GARBLED = 2
    NOT_ARABIC = 3
    NOT_PROSE = 4


_CODES: tuple[JunkCode | None, ...] = (None, "empty", "garbled", "not_arabic", "not_prose")
_ARABIC, _NUMBER, _STOP, _PERSIAN_URDU, _DEFINITE = (
    kind.value.bit_length() - 1 for kind in (Word.ARABIC, Word.NUMBER, Word.STOP, Word.PERSIAN_URDU, Word.DEFINITE)
)
_LEAST_ARABIC, _MOSTLY_ARABIC = 0.4, 0.6  # of the letters
_SHORTEST_PROSE = 12  # Arabic words; fewer among markup are the labels of links
_FEWEST_CODE_SIGNS = 4
_ARABIC_DEFINITE = 0.08  # Arabic has the article on a quarter of its words, and Persian and Urdu on almost none.
_ARABIC_LETTERS = 0.04  # The same for ة and alef with hamza, which are 0.07 of Arabic's letters.
_BEYOND_ANY_LANGUAGE = 1.2  # a spelling deficit that no language in Arabic script reaches
_LEAST_FRESH = 0.3  # With fewer fresh words than this, a text says one thing again and again.


class Junk(Check[JunkCode | None, None]):
    """The part is why the text is unusable, or None."""

    name, order, screens = "junk", 10, True
    causes = {
        "empty": "have no text",
        "garbled": "have garbled text",
        "not_arabic": "are not in Arabic",
        "not_prose": "are lists, menus or code instead of prose",
    }

    @staticmethod
    def measure(batch: Batch) -> list[JunkCode | None]:
        return [_CODES[code] for code in _classify_all(batch.scanned, language()).tolist()]

    def score(self, article: Article, part: JunkCode | None) -> Finding | None:
        return Finding([Reason(part)]) if part else None


@kernel
def _classify_all(scanned: Scan, model: Language) -> NDArray[np.int64]:
    codes = np.zeros(len(scanned.title_ends), np.int64)
    for text in range(len(codes)):
        codes[text] = _classify(scanned, text, model, spelling_deficit(scanned, text, model))
    return codes


@tight_kernel
def _classify(scanned: Scan, text: int, model: Language, deficit: float) -> int:
    chars, kinds = scanned.char_counts[text], scanned.kind_counts[text]
    arabic = _sum(chars, Char.ARABIC, Char.PERSIAN_URDU)
    letters = arabic + _sum(chars, Char.LATIN, Char.OTHER_LETTER)
    if _has_lost_letters(chars, letters):
        return _Junk.GARBLED.value
    if scanned.totals[text, Total.TOKENS] == 0:
        return _Junk.EMPTY.value
    if arabic >= _MOSTLY_ARABIC * letters > 0:
        return _classify_arabic(scanned, text, model, deficit, arabic)
    has_prose = kinds[_ARABIC] >= _SHORTEST_PROSE
    if (not has_prose and is_misread_bytes(body_of(scanned, text))) or (has_prose and deficit > _BEYOND_ANY_LANGUAGE):
        return _Junk.GARBLED.value
    # Markup and addresses are no language. An article among them is usable, and the markup check names its damage.
    is_code = 2 * _letters_in_plain_words(scanned, text) < letters - arabic
    if letters == 0 or (is_code and not has_prose and chars[Char.CODE] >= _FEWEST_CODE_SIGNS):
        return _Junk.NOT_PROSE.value
    if arabic < _LEAST_ARABIC * letters and not (is_code and has_prose):
        return _Junk.NOT_ARABIC.value
    code = _classify_arabic(scanned, text, model, deficit, arabic)
    return _Junk.NONE.value if is_code and code == _Junk.NOT_PROSE and kinds[_STOP] > 0.1 * kinds[_ARABIC] else code


@kernel
def _classify_arabic(scanned: Scan, text: int, model: Language, deficit: float, arabic: int) -> int:
    """A text in Arabic script. Garbling makes some Persian words by chance, but then no Persian letters with them."""
    chars, kinds, totals = scanned.char_counts[text], scanned.kind_counts[text], scanned.totals[text]
    may_be_language = deficit == 0 or (deficit < _BEYOND_ANY_LANGUAGE and chars[Char.PERSIAN_URDU] > 0.005 * arabic)
    if may_be_language and _is_persian_or_urdu(chars, kinds, arabic):
        return _Junk.NOT_ARABIC.value
    if deficit > 0:
        return _Junk.GARBLED.value
    tokens = totals[Total.TOKENS]
    repeats_itself = totals[Total.FRESH_TOKENS] < _LEAST_FRESH * (tokens - kinds[_NUMBER])
    if (repeats_itself and kinds[_NUMBER] < 0.15 * tokens) or is_listing(scanned, text, model):
        return _Junk.NOT_PROSE.value
    if is_in_reverse_order(scanned.words[scanned.title_ends[text] : scanned.bounds[text + 1]], model):
        return _Junk.GARBLED.value
    return _Junk.NONE.value


@kernel
def _sum(chars: NDArray[np.int32], first: Char, last: Char) -> int:
    total = 0
    for kind in range(first.value, last.value + 1):
        total += int(chars[kind])
    return total


@kernel
def _has_lost_letters(chars: NDArray[np.int32], letters: int) -> bool:
    """A charset that lacks them gives replacement characters or question marks, and Latin-1 gives accented letters."""
    return bool(
        chars[Char.REPLACEMENT] > 0.1 * letters
        or chars[Char.LATIN_QUESTION] > max(letters, 3)
        or chars[Char.ACCENTED] > 0.35 * letters
    )


@kernel
def _letters_in_plain_words(scanned: Scan, text: int) -> int:
    """The letters of other scripts that are in words of a language: those not ASCII, or with no sign joined to them."""
    letters, chars = 0, scanned.chars
    for token in range(scanned.title_ends[text], scanned.bounds[text + 1]):
        if scanned.kinds[token] & Word.LATIN:
            start, end = int(scanned.starts[token]), int(scanned.ends[token])
            closing = Char.FULL_STOP <= class_of(chars[end]) <= Char.LATIN_COMMA
            is_plain = _is_space(chars, start - 1) and _is_space(chars, end + closing)
            letters += (end - start) * (is_plain or chars[start] > 0x7F)
    return letters


@kernel
def _is_space(chars: NDArray[np.uint32], at: int) -> bool:
    return Char.SPACE <= class_of(chars[at]) <= Char.NEWLINE


@kernel
def _is_persian_or_urdu(chars: NDArray[np.int32], kinds: NDArray[np.int32], arabic: int) -> bool:
    """Their letters alone may be foreign names, and their words alone Arabic look-alikes; it takes more, or both.

    An Arabic report that quotes them keeps its definite articles, and the letters that they seldom use.
    """
    words, letters = kinds[_PERSIAN_URDU] / kinds[_ARABIC], chars[Char.PERSIAN_URDU] / arabic
    many_letters = letters > 0.06 and chars[Char.PERSIAN_URDU] > 5
    many_words = kinds[_PERSIAN_URDU] >= 3 and words > (0.03 if letters > 0.005 else 0.07)
    few_articles = kinds[_DEFINITE] < _ARABIC_DEFINITE * kinds[_ARABIC] + 1
    few_arabic_letters = chars[Char.TEH_MARBUTA] + chars[Char.HAMZA_ALEF] < _ARABIC_LETTERS * arabic + 2
    return bool((many_letters or many_words) and few_articles and few_arabic_letters)
