"""Articles that repeat their own paragraphs, more than their source is used to."""

import numpy as np
from msgspec import Struct

from rasid.arabic.scan import Total
from rasid.checks.check import Batch, Check, Finding
from rasid.incidents.case import Case
from rasid.prose.repeats import find_repeats
from rasid.records import Article, Reason

_SHORTEST_REPEAT = 120  # characters, or about 20 words; writers do repeat a name or a slogan
_LONGEST_LEAD = 120  # words; no source is taken to repeat more by habit
_LARGE_SHARE = 0.42  # of the words. A doubled text has 0.5; pulled quotes and decrees on one pattern have less.
_HABIT = 0.1  # the share of a source's articles from which repeating is its way
_RARE = 0.04  # Under this share, a run of small repeats is a new fault.
_SPAN = 500  # articles over which the share is averaged
_FIRST_IMPRESSION, _SETTLED = 20, 200  # articles before a habit can be told, and before its absence can
_QUOTE_CHARS = 160


class Repeat(Struct, array_like=True, gc=False):
    """How many words repeat earlier ones, their share of the text, and the start of the longest such passage."""

    words: int
    share: float
    quote: str


class Habit(Struct, gc=False):
    """How many articles were learned, and the recent share of them that had a repeat."""

    articles: int = 0
    share: float = 0.0


class Repetition(Check[Repeat | None, Habit]):
    """A large repeat flags at once. Small ones, such as the lead twice, flag when they suddenly become common."""

    name, order = "repetition", 20
    causes = {"repeated_text": "repeat their own paragraphs"}

    @staticmethod
    def measure(batch: Batch) -> list[Repeat | None]:
        scanned, found = batch.scanned, find_repeats(batch.scanned)
        parts: list[Repeat | None] = [None] * len(found.words)
        for text in np.flatnonzero(found.ends - found.starts >= _SHORTEST_REPEAT).tolist():
            words, passage = int(found.words[text]), scanned.chars[found.starts[text] : found.ends[text]]
            opening = passage[: _QUOTE_CHARS + 1].tobytes().decode("utf-32-le", "replace").split()
            quote = " ".join(opening[:-1] if len(passage) > _QUOTE_CHARS and len(opening) > 1 else opening)
            parts[text] = Repeat(words, words / int(scanned.totals[text, Total.TOKENS]), quote)
        return parts

    def new_state(self) -> Habit:
        return Habit()

    def score(self, article: Article, part: Repeat | None) -> Finding | None:
        if part is None:
            return None
        habit, reasons = self.state, [Reason("repeated_text", quote=part.quote)]
        if part.words <= _LONGEST_LEAD and (habit.articles < _FIRST_IMPRESSION or habit.share >= _HABIT):
            return None
        if part.share >= _LARGE_SHARE:
            return Finding(reasons)
        return Finding(reasons, provisional=True) if habit.articles >= _SETTLED and habit.share < _RARE else None

    def learn(self, case: Case, part: Repeat | None, finding: Finding | None) -> None:
        if not case.damaged:
            habit = self.state
            habit.articles += 1
            habit.share += ((part is not None) - habit.share) / min(habit.articles, _SPAN)
