"""Texts that come again: the same article on a later poll, or one body under many ids, such as a cookie notice."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from rasid.arabic.hashing import chain
from rasid.arabic.letters import CLASSES, PLANE, Char
from rasid.arabic.lexicon import Word
from rasid.arabic.scan import Scan
from rasid.compiled import entry_kernel, kernel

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


def fingerprints(scanned: Scan, ids: list[str]) -> tuple[list[int], list[int], list[int]]:
    """For each text: a hash of its id, one of its exact text, and one of its body less any date or code in it."""
    chars, edges = scanned.chars.data, scanned.edges.tolist()
    texts = [xxh3_64_intdigest(chars[start:end]) & _INT63 for start, end in list(pairwise(edges))[1::2]]
    bodies = _bodies(scanned, np.array(texts, np.int64)).tolist()
    return [xxh3_64_intdigest(name.encode(errors="surrogatepass")) & _INT63 for name in ids], texts, bodies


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


@kernel
def _bodies(scanned: Scan, texts: NDArray[np.int64]) -> NDArray[np.int64]:
    """A hash of each body's Arabic words. A bulletin, whose many figures are its news, keeps its exact hash."""
    bodies, chars, kinds = np.empty(len(texts), np.int64), scanned.chars, scanned.kinds
    for text in range(len(texts)):
        body = figures = 0
        counted = False
        for token in range(scanned.title_ends[text], scanned.bounds[text + 1]):
            if kinds[token] & Word.ARABIC:
                body = body if kinds[token] & _CALENDAR else chain(body, 1_000_003, scanned.words[token])
                counted = False
            else:
                # Digits joined by marks or Latin letters, as in a time or a UUID, are one figure.
                counted &= not Char.SPACE <= CLASSES[min(chars[scanned.starts[token] - 1], PLANE - 1)] <= Char.NEWLINE
                number = kinds[token] & Word.NUMBER != 0
                figures += number and not counted
                counted |= number
        bodies[text] = (texts[text] if figures >= _BULLETIN_FIGURES else body) & _INT63 | 1
    return bodies
