"""Articles that are cut short, judged by how long this source's articles are and by how they end.

A short text that trails off, or only repeats its title, is flagged at once. A lead that ends on a full stop looks
like a news brief, so it is flagged only when many come together.
"""

import re

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from rasid.arabic.scan import Total
from rasid.checks.check import Batch, Check, Finding
from rasid.checks.sentences import ENDING, STOP, WORDS
from rasid.incidents.case import Case
from rasid.incidents.scope import section_of
from rasid.records import Article, Reason

_STOPPED, _UNFINISHED, _ELLIPSIS, _TITLE = _ENDINGS = range(4)
_TRAILS_OFF = re.compile(r"(?:\.\.\.|…)[\s\]\)»\"”]*\Z")
_UNFINISHED_WORDS = 4  # a shorter last line without a stop is a signature or a credit
_BESIDE_TITLE = 20  # characters, such as a date, that a text may have and still be only its title
_MOST_WORDS = 0xFFFF  # that the ring can hold
_KEPT, _ENOUGH, _REFIT = 512, 30, 128  # articles: in the ring, before any is judged, and between fits at most
# A lead has up to so many words, or a third of the usual length. The bound stays between two of the source's
# percentiles, so a source of long articles has longer leads, and a source of briefs keeps its briefs.
_LEAD_WORDS, _LEAD_SHARE, _LEAD_PERCENTILES = 52, 1 / 3, (0.01, 0.07)
_CAPTION_WORDS = 12  # a text under this, and under half the source's first percentile, is no article
# For each other ending: the share of the source's articles that may end so and be as short, and the percentile
# above which none is called short.
_FLAGGED_SHARE, _FLAGGED_BELOW = 0.006, 0.25
_SUSPECT_SHARE, _SUSPECT_BELOW = 0.012, 0.6
_WEIGHT = 0.5  # as evidence: twelve short articles in a row open an incident, since briefs come in batches
_SECTION_RUN, _SECTION_WEIGHT = 3, 1.0  # after so many in a row in one section, while the others are whole
_BRIEF_SECTION, _MOST_SECTIONS = 0.25, 32  # a section in which this share is short is meant to be so


class Extent(Struct, array_like=True, gc=False):
    """A text's length and how it ends."""

    words: int
    ending: int


class Section(Struct, array_like=True, gc=False):
    """The whole and the short articles learned in a section, and how many of its latest were short."""

    whole: int = 0
    short: int = 0
    run: int = 0


class Lengths(Struct, gc=False):
    """A ring of the latest articles. For each ending, a text up to `suspect` words long counts as evidence of
    truncation, and one up to `flagged` words is flagged. `run` counts the latest articles that were suspect.
    """

    words: NDArray[np.uint16]
    endings: NDArray[np.uint8]
    suspect: list[int]
    flagged: list[int]
    sections: dict[str, Section] = {}
    articles: int = 0
    next_fit: int = _ENOUGH
    typical: int = 0
    run: int = 0


class Length(Check[Extent, Lengths]):
    """A source, or a section of it, that has always sent teasers is not truncated."""

    name, order = "length", 10
    causes = {"truncated": "are cut short"}

    @staticmethod
    def measure(batch: Batch) -> list[Extent]:
        table, bounds = batch.sentences
        last = table[np.maximum(bounds[1:] - 1, 0)] if len(table) else np.zeros((len(bounds) - 1, ENDING + 1), int)
        unfinished = (np.diff(bounds) > 0) & (last[:, ENDING] != STOP) & (last[:, WORDS] >= _UNFINISHED_WORDS)
        words = np.minimum(batch.scanned.totals[:, Total.TOKENS], _MOST_WORDS).tolist()
        return list(map(Extent, words, map(_ending, batch.articles, unfinished.tolist(), strict=True), strict=True))

    def new_state(self) -> Lengths:
        return Lengths(np.zeros(_KEPT, np.uint16), np.zeros(_KEPT, np.uint8), [0] * len(_ENDINGS), [0] * len(_ENDINGS))

    def score(self, article: Article, part: Extent) -> Finding | None:
        state = self.state
        if part.words > state.suspect[part.ending]:
            return None
        section = state.sections.get(section_of(article.url)) or Section()
        if section.short > _BRIEF_SECTION * (section.short + section.whole + 4):
            return None
        reasons = [Reason("truncated", "length", float(part.words), float(state.typical))]
        if part.words <= state.flagged[part.ending]:
            return Finding(reasons)
        alone = section.run >= _SECTION_RUN and section.run > state.run
        return Finding(reasons, provisional=True, weight=_SECTION_WEIGHT if alone else _WEIGHT)

    def learn(self, case: Case, part: Extent, finding: Finding | None) -> None:
        state, name = self.state, section_of(case.article.url)
        section = state.sections.get(name)
        if section is None:
            section = Section()
            if name and len(state.sections) < _MOST_SECTIONS:
                state.sections[name] = section
        if finding or state.run or section.run:
            state.run, section.run = (state.run + 1, section.run + 1) if finding else (0, 0)
        if case.damaged:
            return
        if part.words > (state.suspect[_STOPPED] if state.typical else _LEAD_WORDS):
            section.whole += 1
        elif section.run <= _SECTION_RUN:  # A longer run may be the start of a fault.
            section.short += 1
        place = state.articles % _KEPT
        state.words[place], state.endings[place] = part.words, part.ending
        state.articles += 1
        # A fit waits for the end of a run of suspects, unless an operator has accepted them.
        if state.articles >= state.next_fit + (_REFIT if finding else 0):
            self._fit()

    def _fit(self) -> None:
        state = self.state
        count = min(state.articles, _KEPT)
        words = np.sort(state.words[:count])
        shares = (np.bincount(state.endings[:count], minlength=len(_ENDINGS)) + 0.5) / count

        def below(percentile: float) -> int:
            return int(words[int(percentile * count)]) - 1

        low, high = map(below, _LEAD_PERCENTILES)
        state.typical = below(0.5) + 1
        lead = max(min(_LEAD_WORDS, int(_LEAD_SHARE * state.typical), high), min(low, state.typical // 3))
        caption = min(_CAPTION_WORDS, low // 2)
        state.suspect, state.flagged = [lead] * len(_ENDINGS), [caption] * len(_ENDINGS)
        for ending in (_UNFINISHED, _ELLIPSIS, _TITLE):
            state.suspect[ending] = max(lead, below(min(_SUSPECT_SHARE / shares[ending], _SUSPECT_BELOW)))
            if ending != _UNFINISHED:
                state.flagged[ending] = max(caption, below(min(_FLAGGED_SHARE / shares[ending], _FLAGGED_BELOW)))
        state.next_fit = state.articles + min(state.articles // 4, _REFIT)


def _ending(article: Article, unfinished: bool) -> int:
    text, title = article.text, article.title
    if title and len(text) < len(title) + _BESIDE_TITLE:
        bare = text.strip().rstrip(".…")
        if bare in title or title in bare:
            return _TITLE
    if _TRAILS_OFF.search(text[-8:]):
        return _ELLIPSIS
    return _UNFINISHED if unfinished else _STOPPED
