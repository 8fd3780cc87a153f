"""What each character is, and the one spelling that its variants are folded to."""

import re
import unicodedata
from enum import IntEnum
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

PLANE = 0x10000
ALPHABET = "ابتثجحخدذرزسشصضطظعغفقكلمنهويء"
LETTER_BITS = 5
_VARIANTS = {"ا": "أإآٱ", "و": "ؤۆۇۈۋ", "ي": "ئىیېےۓ", "ه": "ةھہۂۃۀە", "ك": "کڪگڭݣ", "ب": "پ", "ج": "چ", "ز": "ژ"}
_VARIANTS |= {"ف": "ڤڢ", "ق": "ڨڧ", "ت": "ٹټ", "د": "ڈډ", "ر": "ڑړڕ", "ن": "ںڼ"}


class Char(IntEnum):
    """Classes of character. The order matters: letters, then marks that a word runs through, then the rest."""

    ARABIC = 0
    TEH_MARBUTA = 1
    HAMZA_ALEF = 2
    TAH_ZAH = 3  # the lead bytes of Arabic UTF-8, read as Windows-1256
    PERSIAN_URDU = 4
    SHORT_VOWEL = 5
    NUNATION = 6
    TATWEEL = 7
    INVISIBLE = 8
    LATIN = 9
    ACCENTED = 10  # Latin-1 letters, which is what Arabic bytes look like in that charset
    OTHER_LETTER = 11
    ARABIC_DIGIT = 12
    INDIAN_DIGIT = 13
    SPACE = 14
    NEWLINE = 15
    FULL_STOP = 16
    QUESTION = 17
    LATIN_QUESTION = 18
    EXCLAMATION = 19
    COMMA = 20
    LATIN_COMMA = 21
    SEMICOLON = 22
    COLON = 23
    QUOTE = 24
    GUILLEMET = 25
    BRACKET = 26
    DASH = 27
    CODE = 28
    REPLACEMENT = 29
    SYMBOL = 30


_LISTED = {
    Char.ARABIC: ALPHABET + "ٱؤئىیکھ",
    Char.TEH_MARBUTA: "ة",
    Char.HAMZA_ALEF: "أإآ",
    Char.TAH_ZAH: "طظ",
    Char.NUNATION: "\u064b\u064c\u064d",
    Char.TATWEEL: "\u0640",
    Char.LATIN: "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ",
    Char.ACCENTED: "".join(chr(code) for code in range(0xC0, 0x100) if chr(code).isalpha()),
    Char.ARABIC_DIGIT: "0123456789",
    Char.INDIAN_DIGIT: "٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹",
    Char.SPACE: "\t\r\v\f",
    Char.NEWLINE: "\n\u2028\u2029|•",  # bars and bullets part the items of a list as line breaks do
    Char.FULL_STOP: ".…۔",
    Char.QUESTION: "؟",
    Char.LATIN_QUESTION: "?",
    Char.EXCLAMATION: "!",
    Char.COMMA: "،",
    Char.LATIN_COMMA: ",",
    Char.SEMICOLON: "؛",
    Char.COLON: ":",
    Char.QUOTE: "\"'“”‘’„",
    Char.GUILLEMET: "«»",
    Char.BRACKET: "()[]﴾﴿",
    Char.DASH: "-‐‑‒–—",
    Char.CODE: "{}<>=;\\$&#_",
    Char.REPLACEMENT: "\ufffd",
}
_BY_CATEGORY = {"Mn": Char.SHORT_VOWEL, "Cf": Char.INVISIBLE, "Zs": Char.SPACE}
_BY_CATEGORY |= dict.fromkeys(("Lu", "Ll", "Lt", "Lo", "Mc"), Char.OTHER_LETTER)


def _classes() -> NDArray[np.uint8]:
    by_category = {category: int(kind) for category, kind in _BY_CATEGORY.items()}
    categories = map(unicodedata.category, map(chr, range(PLANE)))
    table = np.array([by_category.get(category, int(Char.SYMBOL)) for category in categories], np.uint8)
    for block in (table[0x620:0x700], table[0x750:0x780], table[0x8A0:0x8CA]):
        block[block == Char.OTHER_LETTER] = Char.PERSIAN_URDU
    table[0x6E5:0x6E7] = Char.SHORT_VOWEL  # the small waw and yeh of Quranic spelling
    table[0xFE00:0xFE10] = Char.INVISIBLE  # variation selectors
    for kind, characters in _LISTED.items():
        table[[ord(character) for character in characters]] = kind
    return table


def _letters() -> NDArray[np.uint8]:
    table = np.full(0x900, len(ALPHABET) + 1, np.uint8)
    for number, letter in enumerate(ALPHABET, 1):
        table[[ord(variant) for variant in letter + _VARIANTS.get(letter, "")]] = number
    return table


CLASSES = _classes()
LETTERS = _letters()
_PRESENTATION_FORMS = {
    code: unicodedata.normalize("NFKC", chr(code)).strip() for code in (*range(0xFB50, 0xFE00), *range(0xFE70, 0xFEFF))
}
_SHORT_FORMS = {code: letters for code, letters in _PRESENTATION_FORMS.items() if len(letters) <= 2}
_LONG_LIGATURE = re.compile(f"[{''.join(map(chr, sorted(_PRESENTATION_FORMS.keys() - _SHORT_FORMS.keys())))}]")
# One ligature stands for up to 18 characters. With this limit, a text grows to little more than twice its length.
_MOST_LONG_LIGATURES = 10_000
# NFC sorts a run of marks in quadratic time. No language has more than 30 in a row (Unicode's Stream-Safe Text
# Format), so a longer run is normalised in pieces. No mark is a word character.
_LONGEST_RUN = re.compile(r"\W{30}")


def normalise(text: str) -> str:
    """`text` with ordinary letters for presentation forms, and with hamza and madda composed. It takes linear time."""
    text = text.translate(_SHORT_FORMS)
    text = _LONG_LIGATURE.sub(lambda found: _PRESENTATION_FORMS[ord(found[0])], text, count=_MOST_LONG_LIGATURES)
    cuts = [0, *(run.end() for run in _LONGEST_RUN.finditer(text)), len(text)]
    return "".join(unicodedata.normalize("NFC", text[start:end]) for start, end in pairwise(cuts))


def pack(word: str) -> int:
    """An Arabic word as one number: five bits for each folded letter, the last letter lowest."""
    packed = 0
    for letter in word:
        packed = packed << LETTER_BITS | int(LETTERS[ord(letter)])
    return packed
