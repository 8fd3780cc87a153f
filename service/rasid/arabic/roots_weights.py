"""Roots by letter weight and order (Al-Shalabi, Kanaan and Al-Serhan), the scheme that Jindal's method names.

A letter weighs more the more often it is an affix, and a position ranks higher the more often an affix stands
there. The three letters with the least product of weight and rank are the root. No word list is needed.
"""

_WEIGHTS = {
    letter: weight
    for letters, weight in {"اة": 5.0, "يء": 3.5, "تو": 3.0, "من": 2.0, "لسه": 1.0}.items()
    for letter in letters
}


def weigh_letters(stem: str) -> list[float]:
    """Each letter's weight times its rank. Ranks fall from the first letter to the middle, then rise again."""
    size = len(stem)
    ranks = [size - place if 2 * place < size else place + 0.5 - size % 2 for place in range(size)]
    return [_WEIGHTS.get(letter, 0.0) * rank for letter, rank in zip(stem, ranks, strict=True)]


def lightest_letters(stem: str) -> str:
    """The three letters of `stem` least likely to be affixes, in their order: كتب for مكاتب."""
    products = weigh_letters(stem)
    places = sorted(range(len(stem)), key=products.__getitem__)[:3]
    return "".join(stem[place] for place in sorted(places))
