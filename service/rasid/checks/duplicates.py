"""Texts that come again: the same article on a later poll, or one body under many ids, such as a cookie notice."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.hashing import chain
from rasid.arabic.lexicon import Word
from rasid.arrays import fill
from rasid.checks.check import Check, Finding
from rasid.compiled import entry_kernel, kernel
from rasid.incidents.case import Case
from rasid.records import Reason

NEW, DUPLICATE, THIRD_BODY, KNOWN_BODY = range(4)
REMEMBERED = 2048  # articles, for duplicates
SHORT_RUN = 24  # records within which a third copy of a body is junk
_KNOWN, _FORGOTTEN = 8, 256  # junk bodies kept, and the records after which an absent one is dropped
_BULLETIN_FIGURES = 6
_RECORDS, _ARTICLES = 0, 1  # `counts`
_BODY, _ID = 0, 1  # the rows of `run`
_LAST_SEEN = 1  # with `_BODY`, the rows of `known`
_CALENDAR = Word.GREGORIAN | Word.HIJRI | Word.DATELINE
_INT63 = (1 << 63) - 1


class Memory(NamedTuple):
    """One source's rings of recent hashes."""

    counts: NDArray[np.int64]
    articles: NDArray[np.int64]
    run: NDArray[np.int64]
    known: NDArray[np.int64]


def new_memory() -> Memory:
    """Nothing seen."""
    counts, articles, run, known = (np.zeros(shape, np.int64) for shape in (2, REMEMBERED, (2, SHORT_RUN), (2, _KNOWN)))
    return Memory(counts, articles, run, known)


class Duplicates(Check[None, Memory]):
    name, order, screens = "duplicates", 20, True
    causes = {"repeated_body": "have the same body as other articles"}

    def new_state(self) -> Memory:
        return new_memory()

    def score(self, article: Any, part: None) -> Finding | None:
        if article.parts.junk:
            return None
        marks = article.fingerprints
        seen = recall(Memory(*(array.copy() for array in self.state)), marks.id, marks.text, marks.body)
        if seen <= DUPLICATE:
            return Finding(duplicate_of=article.id) if seen else None
        return Finding([Reason("repeated_body")], retracts=marks.body * (seen == THIRD_BODY))

    def learn(self, case: Case, part: None, finding: Finding | None) -> None:
        if finding or case.status != "unusable":
            recall(self.state, case.fingerprints.id, case.fingerprints.text, case.fingerprints.body)

    def migrate(self, version: int, stored: dict[str, Any]) -> None:
        fill(self.state, stored["arrays"][6:])


@entry_kernel
def recall(memory: Memory, name: int, text: int, body: int) -> int:
    """Say whether a record with these fingerprints has come before, and remember it."""
    memory.counts[_RECORDS] += 1
    repeated = _recall_body(memory, name, body)
    return repeated if repeated != NEW else _recall_article(memory, chain(name, 31, text) | 1)


@kernel
def _recall_body(memory: Memory, name: int, body: int) -> int:
    now, run, known = memory.counts[_RECORDS], memory.run, memory.known
    oldest = 0
    for place in range(_KNOWN):
        if known[_BODY, place] == body and now - known[_LAST_SEEN, place] <= _FORGOTTEN:
            known[_LAST_SEEN, place] = now
            return KNOWN_BODY
        oldest = place if known[_LAST_SEEN, place] < known[_LAST_SEEN, oldest] else oldest
    run[_BODY, now % SHORT_RUN], run[_ID, now % SHORT_RUN] = body, name
    second = name
    for place in range(SHORT_RUN):
        if run[_BODY, place] == body and run[_ID, place] != name and run[_ID, place] != second:
            if second != name:
                known[_BODY, oldest], known[_LAST_SEEN, oldest] = body, now
                return THIRD_BODY
            second = run[_ID, place]
    return NEW


@kernel
def _recall_article(memory: Memory, article: int) -> int:
    """An article that keeps coming is written again before the ring forgets it."""
    articles, newest = memory.articles, memory.counts[_ARTICLES] % REMEMBERED
    age = REMEMBERED
    for place in range(REMEMBERED):
        age = min(age, (newest - 1 - place) & REMEMBERED - 1 if articles[place] == article else REMEMBERED)
    if age >= REMEMBERED * 3 // 4:
        articles[newest] = article
        memory.counts[_ARTICLES] += 1
    return DUPLICATE if age < REMEMBERED else NEW
