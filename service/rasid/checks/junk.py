"""Texts that are not Arabic articles, told from a scan's counts alone."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.hashing import chain, mix
from rasid.arabic.letters import Char
from rasid.arabic.lexicon import Word
from rasid.arabic.scan import Scan, Total
from rasid.checks.check import Batch, Check, Finding
from rasid.compiled import kernel, tight_kernel
from rasid.records import Article, JunkCode, Reason


class _Junk(IntEnum):
    NONE = 0
    EMPTY = 1
    GARBLED = 2
    NOT_ARABIC = 3
    NOT_PROSE = 4


_CODES: tuple[JunkCode | None, ...] = (None, "empty", "garbled", "not_arabic", "not_prose")
_ARABIC, _NUMBER, _STOP, _PERSIAN_URDU = (
    kind.value.bit_length() - 1 for kind in (Word.ARABIC, Word.NUMBER, Word.STOP, Word.PERSIAN_URDU)
)
_PHRASES = 768  # repetition is looked for in so many tokens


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
        return [_CODES[code] for code in _classify_all(batch.scanned).tolist()]

    def score(self, article: Article, part: JunkCode | None) -> Finding | None:
        return Finding([Reason(part)]) if part else None


@kernel
def _classify_all(scanned: Scan) -> NDArray[np.int64]:
    codes, seen = np.zeros(len(scanned.title_ends), np.int64), np.zeros(4096, np.int64)
    for text in range(len(codes)):
        words = scanned.words[scanned.title_ends[text] : scanned.bounds[text + 1]]
        chars, kinds, totals = scanned.char_counts[text], scanned.kind_counts[text], scanned.totals[text]
        codes[text] = _classify(chars, kinds, totals, _repetition(words[:_PHRASES], seen))
    return codes


@kernel
def _classify(chars: NDArray[np.int32], kinds: NDArray[np.int32], totals: NDArray[np.int32], repeated: float) -> int:
    arabic = _sum(chars, Char.ARABIC, Char.PERSIAN_URDU)
    letters = arabic + _sum(chars, Char.LATIN, Char.OTHER_LETTER)
    if _is_garbled(chars, arabic, letters):
        return _Junk.GARBLED.value
    if totals[Total.TOKENS] == 0:
        return _Junk.EMPTY.value
    if letters == 0 or (chars[Char.CODE] >= 4 and chars[Char.CODE] > 0.06 * letters):
        return _Junk.NOT_PROSE.value
    if arabic < 0.4 * letters or _is_persian_or_urdu(chars, kinds, arabic):
        return _Junk.NOT_ARABIC.value
    if repeated > 0.7 or _is_list(chars, kinds, totals):
        return _Junk.NOT_PROSE.value
    return _Junk.NONE.value


@kernel
def _sum(chars: NDArray[np.int32], first: Char, last: Char) -> int:
    total = 0
    for kind in range(first.value, last.value + 1):
        total += int(chars[kind])
    return total


@kernel
def _is_garbled(chars: NDArray[np.int32], arabic: int, letters: int) -> bool:
    """Letters lost, or read in the wrong charset: Latin-1 gives accented letters, and Windows-1256 ط and ظ."""
    return bool(
        chars[Char.REPLACEMENT] > 0.1 * letters
        or chars[Char.LATIN_QUESTION] > max(letters, 3)
        or chars[Char.ACCENTED] > 0.35 * letters
        or chars[Char.TAH_ZAH] > max(0.25 * arabic, 4)
    )


@kernel
def _is_persian_or_urdu(chars: NDArray[np.int32], kinds: NDArray[np.int32], arabic: int) -> bool:
    """Their letters alone may be foreign names, and their words alone Arabic look-alikes; it takes more, or both."""
    words, letters = kinds[_PERSIAN_URDU] / kinds[_ARABIC], chars[Char.PERSIAN_URDU] / arabic
    many_letters = letters > 0.06 and chars[Char.PERSIAN_URDU] > 5
    return bool(many_letters or (kinds[_PERSIAN_URDU] >= 3 and words > (0.03 if letters > 0.005 else 0.07)))


@kernel
def _is_list(chars: NDArray[np.int32], kinds: NDArray[np.int32], totals: NDArray[np.int32]) -> bool:
    """Short items with few function words or stops between them. A table of results has numbers, and is news."""
    tokens, lines = totals[Total.TOKENS], totals[Total.LINES]
    stops, marks = kinds[_STOP] / tokens, _sum(chars, Char.FULL_STOP, Char.SEMICOLON)
    if kinds[_NUMBER] > 0.15 * tokens:
        return bool(lines >= 8 and tokens < 3 * lines and totals[Total.FRESH_TOKENS] < 0.3 * tokens)
    if lines >= 6 and tokens < 5.5 * lines:
        return bool(stops < (0.25 if tokens < 3 * lines else 0.15) and marks < 0.5 * lines)
    return bool(tokens >= 20 and marks == 0 and stops < 0.06 and kinds[_NUMBER] < 0.05 * tokens)


@tight_kernel
def _repetition(words: NDArray[np.uint32], seen: NDArray[np.int64]) -> float:
    """The share of four-word phrases that came before in the text. `seen` is all zeros, and is left so."""
    repeats = 0
    for clearing in range(2):
        phrase = 0
        for word in words:
            phrase = chain(phrase, 1 << 16, word & 0xFFFF)
            slot = mix(phrase) >> 20
            if clearing:
                seen[slot] = 0
            else:
                repeats += seen[slot] == phrase
                seen[slot] = phrase
    return repeats / max(len(words) - 3, 1)
