"""The affixes and patterns of Arabic words, each with a cost: the higher, the less often it occurs.

Patterns are spelt as grammars spell them, with ف ع ل for the radicals, ق for a fourth, and ء for every hamza.
"""

from enum import Enum
from itertools import product
from typing import NamedTuple


class Form(Enum):
    """What kind of word a reading takes it for. Affixes and pattern must agree on it."""

    DEFINITE = "a noun after the article"
    NOUN = "any other noun"
    PERFECT = "a verb in the past"
    IMPERFECT = "a verb in the present, less its person prefix"


Costs = dict[str, float]


def _costs(*groups: tuple[float, str]) -> Costs:
    """Each word of each group at the group's cost; a dash is the empty affix."""
    return {word.strip("-"): cost for cost, words in groups for word in words.split()}


def _joined(*slots: Costs) -> Costs:
    """Every way to fill the slots in order, at the cost of its cheapest reading."""
    joined: Costs = {}
    for parts in product(*(slot.items() for slot in slots)):
        spelling, cost = "".join(part for part, _ in parts), sum(cost for _, cost in parts)
        joined[spelling] = min(cost, joined.get(spelling, cost))
    return joined


_CONJUNCTIONS = _costs((0, "-"), (1.2, "و"), (3, "ف"))
_PRONOUNS = _costs((1.4, "ها هم"), (1.8, "ه"), (2.4, "نا هما"), (3.5, "هن كم ك ي ني"))
_NOUN_ENDINGS = _costs(
    (0, "-"), (0.4, "ة"), (0.8, "ات ية"), (1.2, "ي ين"), (1.6, "ون يين يون يات"), (2.6, "ان تين تان يتين يتان")
)
_BOUND_ENDINGS = _costs((0, "-"), (0.6, "ت ات"), (1.6, "يت ي"), (3, "و تي يات"))

PREFIXES = {
    Form.DEFINITE: _joined(_CONJUNCTIONS, _costs((0, "ال"), (0.5, "لل بال"), (2, "كال"))),
    Form.NOUN: _joined(_CONJUNCTIONS, _costs((0.3, "-"), (2, "ب ل"), (4, "ك"))),
    Form.PERFECT: _joined(_CONJUNCTIONS, _costs((0.6, "-"), (5, "ل"))),
    Form.IMPERFECT: _joined(
        _CONJUNCTIONS, _costs((0, "-"), (1.2, "س"), (2, "ل")), _costs((0.5, "ي"), (0.9, "ت"), (2.6, "ن"), (3.2, "ء"))
    ),
}
SUFFIXES = {
    Form.DEFINITE: _NOUN_ENDINGS,
    Form.NOUN: _joined(_BOUND_ENDINGS, _PRONOUNS) | _NOUN_ENDINGS | _costs((1.4, "ا"), (2, "يا"), (3, "و تي تا")),
    Form.PERFECT: _joined(_costs((0, "-"), (0.5, "ت"), (2, "و نا")), _PRONOUNS)
    | _costs((0, "-"), (0.5, "ت"), (1, "وا"), (2.4, "نا"), (3.2, "ا تا تم ن")),
    Form.IMPERFECT: _joined(_costs((0, "-"), (1, "ون"), (2.4, "و")), _PRONOUNS)
    | _costs((0, "-"), (0.8, "ون"), (1.4, "وا"), (2.4, "ان"), (3.4, "ا ين ن")),
}

_NOUNS = _costs(
    (0.5, "فعل"),
    (1, "فاعل فعال فعيل مفعل تفعيل ءفعال افتعال استفعال مستفعل"),
    (1.4, "فعول مفعول مفاعل مفتعل متفعل متفاعل انفعال فواعل فعاءل مفاعيل فعلق"),
    (2, "ءفعل تفعل تفاعل فعلاء تفاعيل فعالق فعاليق مفعلق ءفعلاء فواعيل افطعال افدعال مفطعل مفدعل"),
    (2.6, "منفعل مفعال فاعول ءفاعل ءفاعيل فعلاق فعلوق فعليق تفعلق متفعلق فعلقاء افعلقان"),
    (3.4, "فعلان فعلا فعالا مفعيل تفعال ءفعول فعلو"),
)
SOUND_PATTERNS = {
    Form.DEFINITE: _NOUNS,
    Form.NOUN: _NOUNS,
    Form.PERFECT: _costs(
        (0.4, "فعل"), (0.8, "ءفعل افتعل استفعل"), (1.6, "فاعل تفعل تفاعل انفعل فعلق"), (2.2, "تفعلق افطعل افدعل")
    ),
    Form.IMPERFECT: _costs(
        (0.3, "فعل"), (1, "فتعل ستفعل تفعل"), (1.4, "فاعل تفاعل فعلق"), (2.2, "نفعل تفعلق فطعل فدعل")
    ),
}


class Pattern(NamedTuple):
    """A stem's shape, and the root that it implies. In `root`, ا stands for either weak letter."""

    shape: str
    root: str
    cost: float


_WEAK_NOUNS = [
    Pattern("اتعال", "وعل", 1),
    Pattern("متعل", "وعل", 1.4),
    Pattern("استفال", "فال", 1.2),
    Pattern("فعايا", "فعا", 1.5),
    Pattern("ءفعياء", "فعا", 1.5),
    Pattern("ءفعاء", "فعع", 2.2),
]
WEAK_PATTERNS = {
    Form.DEFINITE: _WEAK_NOUNS,
    Form.NOUN: _WEAK_NOUNS,
    Form.PERFECT: [Pattern("اتعل", "وعل", 1), Pattern("افدال", "فال", 1.5)],
    Form.IMPERFECT: [
        Pattern("عل", "وعل", 1.2),
        Pattern("تعل", "وعل", 1.4),
        Pattern("فل", "فال", 3.6),
        Pattern("ستفل", "فال", 2.4),
    ],
}


def patterns(form: Form) -> list[Pattern]:
    """The form's patterns, with those that arise when the last radical is doubled or, being weak, dropped."""
    found = list(WEAK_PATTERNS[form])
    for shape, cost in SOUND_PATTERNS[form].items():
        found.append(Pattern(shape, "فعلق" if "ق" in shape else "فعل", cost))
        if shape.endswith("عل"):
            found += [Pattern(shape[:-1], "فعع", cost + 0.8), Pattern(shape[:-1], "فعا", cost + 2.2)]
    return found


_TAKE_PRONOUNS = {"في", "من", "على", "إلى", "عن", "مع", "لدى", "عند", "تحت", "أن", "إن", "لأن", "كأن", "لكن", "لعل"}
_TAKE_PREPOSITIONS = {"أن", "أي", "هذا", "هذه", "ذلك", "تلك", "هؤلاء", "الذي", "التي", "الذين"}
_NOT_PARTICLES = {"فهم", "وهن", "فلك", "ولي", "فقد", "فلم"}


def particle_forms(particle: str) -> list[str]:
    """A particle with all that may be attached to it, less the spellings that are more often another word."""
    forms = [particle]
    if particle in _TAKE_PRONOUNS:
        forms += [particle.replace("ى", "ي") + pronoun for pronoun in _PRONOUNS if pronoun != "ي"]
    if particle in _TAKE_PREPOSITIONS:
        forms += [preposition + form for preposition in "بلك" for form in forms]
    if particle[0] in "أإ":
        forms += ["ا" + form[1:] for form in forms if form[0] in "أإ"]
    return [word for before in _CONJUNCTIONS for form in forms if (word := before + form) not in _NOT_PARTICLES]
