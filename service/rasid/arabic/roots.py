"""The root of an Arabic word.

A word can be cut into prefix, stem and suffix in several ways, and each stem may fit several patterns. Every such
reading has a cost, the sum of how unusual its affixes, its pattern, its weak letters and its root are, and the cheapest
wins. Letter weight and order favour one root of each stem, and are what admits a root that the lists lack.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.resources import files
from itertools import product

from rasid.arabic.roots_grammar import PREFIXES, SUFFIXES, Form, Pattern, particle_forms, patterns
from rasid.arabic.roots_weights import lightest_letters

Reading = tuple[float, str]

_RADICALS = "فعلق"
_LONGEST_WORD = 20
_ROOT_COSTS = {"common": 0.0, "usual": 1.3, "rare": 2.8}
_LISTED_STEM_COST = 0.4
_MISSPELT_HAMZA_COST = 0.4
_HEAVY_LETTERS_COST = 0.1
_UNLISTED_ROOT_COST = 8.0
_MARKS = re.compile("[\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06ed\u200b-\u200f\ufeff]")
_ARABIC_WORD = re.compile("[ء-ي]+")
_FOLD = str.maketrans({**dict.fromkeys("أإؤئ", "ء"), "آ": "ءا", "ٱ": "ا", "ى": "ا", "ی": "ي", "ک": "ك"})


def root(word: str) -> str:
    """The root of `word`, with any hamza as the bare letter: قول for يقولون, سءل for المسؤولين.

    A particle, a loanword or a foreign name gives its stem, and what is not an Arabic word is returned as it is.
    """
    spelling = bare(word)
    return _root(spelling) if len(spelling) <= _LONGEST_WORD and _ARABIC_WORD.fullmatch(fold(spelling)) else word


def bare(word: str) -> str:
    """`word` without diacritics or tatweel, and with ligatures spelt out."""
    return _MARKS.sub("", unicodedata.normalize("NFKC", word))


def fold(word: str) -> str:
    """The bare letters of `word`, with one spelling for hamza and one for alef."""
    return bare(word).translate(_FOLD)


def strip_affixes(letters: str) -> str:
    """What is left of a bare word without the article and a noun's ending, if that is three letters or more."""
    stems = [stem for _, form, stem, _ in _cuts(letters) if form is Form.DEFINITE and len(stem) >= 3]
    endings = (end for end in SUFFIXES[Form.DEFINITE] if letters.endswith(end) and len(letters) - len(end) >= 3)
    return min(stems or [letters.removesuffix(end) for end in endings] or [letters], key=len)


@lru_cache(maxsize=1 << 17)
def _root(spelling: str) -> str:
    if particle := _particles().get(spelling):
        return particle
    best = min(_readings(fold(spelling)), default=None)
    return best[1] if best else strip_affixes(spelling)


def _cuts(letters: str) -> Iterator[tuple[float, Form, str, str]]:
    """Every way to take affixes off: its cost, the form that they imply, the stem and the suffix."""
    for start in range(min(5, len(letters) - 1)):
        for form, prefix_cost in _prefixes().get(letters[:start], ()):
            suffixes = SUFFIXES[form]
            for end in range(start + 2, len(letters) + 1):
                if (suffix := letters[end:]) in suffixes:
                    yield prefix_cost + suffixes[suffix], form, letters[start:end], suffix


def _readings(letters: str) -> Iterator[Reading]:
    listed = _listed_stems()
    for cost, form, stem, suffix in _cuts(letters):
        if form is not Form.IMPERFECT:
            feminine = suffix.startswith(("ة", "ت", "ات")) and listed.get(stem + "ة")
            if found := feminine or listed.get(stem):
                yield cost + _LISTED_STEM_COST, found
        if reading := _best_reading(form, stem):
            yield cost + reading[0], reading[1]


@lru_cache(maxsize=1 << 16)
def _best_reading(form: Form, stem: str) -> Reading | None:
    spellings = [(0.0, stem)]
    if stem[0] in "اء" and form is not Form.IMPERFECT:
        spellings.append((_MISSPELT_HAMZA_COST, ("ء" if stem[0] == "ا" else "ا") + stem[1:]))
    if stem.startswith("ءا"):  # آثار is أأثار
        spellings.append((0.0, "ءء" + stem[2:]))
    roots, lightest = _root_costs(), lightest_letters(stem)
    readings = (
        (
            spelling_cost
            + pattern.cost
            + weak_cost
            + roots.get(found, _UNLISTED_ROOT_COST)
            + _HEAVY_LETTERS_COST * (found != lightest),
            found,
        )
        for spelling_cost, spelling in spellings
        for matcher, pattern in _matchers(form).get(len(spelling), ())
        if matcher.fullmatch(spelling)
        for weak_cost, found in _roots_of(spelling, pattern)
        if found in roots or (found == lightest and len(found) == 3 and form in (Form.NOUN, Form.DEFINITE))
    )
    return min(readings, default=None)


def _roots_of(stem: str, pattern: Pattern) -> Iterator[Reading]:
    """The roots that may lie behind a stem that fits `pattern`."""
    choices = [_radicals(stem, pattern, slot) for slot in pattern.root]
    for choice in product(*choices):
        yield sum(cost for cost, _ in choice), "".join(letter for _, letter in choice)


def _radicals(stem: str, pattern: Pattern, slot: str) -> list[Reading]:
    """The radicals that the letter in a slot may stand for: و and ي turn into each other, into alef and into hamza."""
    weak = [(0.4, "و"), (0.45, "ي")]
    if slot not in _RADICALS:
        return weak if slot == "ا" else [(0, slot)]
    place = pattern.shape.index(slot)
    letter, after_alef = stem[place], stem[place - 1 : place] == "ا"
    if letter == "ا":
        return weak if slot != "ف" and pattern.shape.endswith("عل") and not after_alef else []
    if letter == "ء" and after_alef and slot != "ف":
        return [(0, letter), *weak]
    if letter == "ي":
        return [(0, letter), (0.5, "و"), *([(1.2, "ء")] if slot == "ف" and stem.startswith("ء") else [])]
    return [(0, letter), (1.5, "ي")] if letter == "و" and slot == "ل" else [(0, letter)]


@cache
def _matchers(form: Form) -> dict[int, list[tuple[re.Pattern[str], Pattern]]]:
    by_length = defaultdict(list)
    for pattern in patterns(form):
        by_length[len(pattern.shape)].append((re.compile(re.sub(f"[{_RADICALS}]", ".", pattern.shape)), pattern))
    return by_length


@cache
def _prefixes() -> dict[str, list[tuple[Form, float]]]:
    by_spelling = defaultdict(list)
    for form, prefixes in PREFIXES.items():
        for prefix, cost in prefixes.items():
            by_spelling[prefix].append((form, cost))
    return by_spelling


@cache
def _root_costs() -> dict[str, float]:
    return {found: cost for name, cost in reversed(_ROOT_COSTS.items()) for line in _lines(name) for found in line}


@cache
def _listed_stems() -> dict[str, str]:
    """The irregular stems with their roots, and the loanwords with themselves."""
    listed = {}
    for word in (word for line in _lines("unrooted") for word in line):
        stem = re.sub("(?<=...)(يا|ية|ا|ة)$", "", fold(word))
        listed[stem] = listed[fold(word)] = word
    listed |= {fold(stem): line[0] for line in _lines("irregular") for stem in line[1:]}
    return {"ا" + stem[1:]: found for stem, found in listed.items() if len(stem) > 3 and stem[0] == "ء"} | listed


@cache
def _particles() -> dict[str, str]:
    """Every form of every particle: after a conjunction or a preposition, and before a pronoun where it takes one."""
    words = [word for line in _lines("particles") for word in line]
    return {form: word for word in words for form in particle_forms(word)} | {word: word for word in words}


def _lines(name: str) -> list[list[str]]:
    text = (files("rasid.arabic") / "root_lists" / f"{name}.txt").read_text(encoding="utf-8")
    return [line.split() for line in text.splitlines() if not line.startswith("#")]
