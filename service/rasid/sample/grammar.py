"""Expands the patterns in `texts/`.

A file is a list of rules. `[name]` starts one, and its alternatives follow, on their own lines or between ` | `.
Within an alternative:

    {name}      any alternative of that rule
    {@name}     the same one throughout a story; {@name2} is a second, different one
    {a|b}       a or b
    {3-9}       a whole number in that range
"""

import re
from functools import cache
from importlib.resources import files
from random import Random

Rules = dict[str, list[str]]
_SLOT = re.compile(r"\{((?:[^{}]|\{[^{}]*\})*)\}")
_RANGE = re.compile(r"(\d+)-(\d+)")


@cache
def rules(name: str) -> Rules:
    """The rules of one file, on top of the common ones."""
    found = {} if name == "common" else dict(rules("common"))
    alternatives: list[str] = []
    for line in (files(__package__) / "texts" / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            alternatives = found[line.strip("[]")] = []
        elif line and not line.startswith("#"):
            alternatives += line.split(" | ")
    return found


class Expander:
    """Expands patterns for one story, whose `@` slots it remembers."""

    def __init__(self, rng: Random, rules: Rules) -> None:
        self._rng = rng
        self._rules = rules
        self._cast: dict[str, str] = {}

    def pick(self, rule: str) -> str:
        """One alternative of a rule, expanded."""
        return self.expand(self._rng.choice(self._rules[rule]))

    def expand(self, pattern: str) -> str:
        """A pattern with every slot filled. A rule that is named twice in it gives two different fillers."""
        if "{" not in pattern:
            return pattern
        parts = list(_split(pattern))
        for index in range(1, len(parts), 2):
            slot = parts[index]
            parts[index] = self._fill(slot)
            while slot in self._rules and parts[index] in parts[1:index:2]:
                parts[index] = self._fill(slot)
        return "".join(parts)

    def _fill(self, slot: str) -> str:
        if slot in self._rules:
            return self.pick(slot)
        if slot.startswith("@"):
            while slot not in self._cast:
                if (filler := self.pick(slot.strip("@2"))) not in self._cast.values():
                    self._cast[slot] = filler
            return self._cast[slot]
        if "|" in slot:
            return self.expand(self._rng.choice(slot.split("|")))
        if numbers := _RANGE.fullmatch(slot):
            return str(self._rng.randint(int(numbers[1]), int(numbers[2])))
        raise KeyError(slot)


@cache
def _split(pattern: str) -> tuple[str, ...]:
    """Literal text and slots, in turn."""
    return tuple(_SLOT.split(pattern))
