"""What makes two records the same article: their title and text, less the counters that change on each poll."""

from functools import cache

import numpy as np
from msgspec.structs import astuple
from numpy.typing import NDArray

from rasid.arabic.hashing import chain, mix
from rasid.arabic.scan import Scan, scan
from rasid.checks.check import Batch
from rasid.checks.fingerprints import hashes_of
from rasid.checks.sentences import ENDING, FIRST_TOKEN, KEY, STOP, VALUES, WORDS, Sentences
from rasid.compiled import kernel, tight_kernel
from rasid.incidents.case import Fingerprints

# A short line with a date or number and no stop is a counter, unless there are so many that they are a table.
_COUNTER_WORDS, _MOST_COUNTERS = 8, 4
_AGO = "منذ قبل"  # start "3 hours ago", which may have no figure: "منذ ساعتين"
_UNTITLED_WORDS = 80  # a shorter text without a title is more often a notice than a copy of an article

# An identity is these hashes of an article, as 64-bit numbers. `EXACT` covers its id and its exact text, and `ADDRESS`
# its URL. `CONTENT` covers the title and the text without counters. It is odd if a copy under another id is the same
# article, and 0 if the text is not known. An edit keeps one half of `SKETCH`, or both.
Identity = bytes
ID, EXACT, BODY, CONTENT, SKETCH, ADDRESS = range(6)
_HASHES = 6


def identities(batch: Batch) -> list[Identity]:
    """Each article's identity."""
    hashes = _from_fingerprints(batch.fingerprints)
    _contents(batch.scanned, batch.sentences, _ago_words(), hashes[CONTENT], hashes[SKETCH])
    hashes[ADDRESS] = hashes_of([article.url or article.id for article in batch.articles]) & 0xFFFFFFFF
    return list(np.ascontiguousarray(hashes.T).view(f"V{8 * _HASHES}").ravel().tolist())


def identity_without_text(fingerprints: Fingerprints) -> Identity:
    """All that is known from the fingerprints alone."""
    return _from_fingerprints(np.array([astuple(fingerprints)], np.int64).T).tobytes()


def identity_of(exact: int, body: int) -> Identity:
    """An identity of which no more than these is known."""
    hashes = np.zeros(_HASHES, np.int64)
    hashes[EXACT], hashes[BODY] = exact, body
    return hashes.tobytes()


@kernel
def hashes_in(identity: Identity) -> NDArray[np.int64]:
    """An identity's hashes."""
    if len(identity) != 8 * _HASHES:
        raise ValueError("an identity has the wrong size")
    return np.frombuffer(identity, np.int64)


def _from_fingerprints(fingerprints: NDArray[np.int64]) -> NDArray[np.int64]:
    ids, texts, bodies = fingerprints
    hashes = np.zeros((_HASHES, len(ids)), np.int64)
    hashes[ID], hashes[EXACT], hashes[BODY] = ids, ids * 31 + texts | 1, bodies
    return hashes


@cache
def _ago_words() -> NDArray[np.uint32]:
    return scan([_AGO]).words.copy()


@tight_kernel
def _contents(
    scanned: Scan, split: Sentences, ago: NDArray[np.uint32], contents: NDArray[np.int64], sketches: NDArray[np.int64]
) -> None:
    table = split.table
    for text in range(len(contents)):
        title = counters = first = 0
        for token in range(scanned.bounds[text], scanned.title_ends[text]):
            title = chain(title, 1_000_003, scanned.words[token])
        whole, steady, least = title, title, 1 << 32
        for row in range(split.bounds[text], split.bounds[text + 1]):
            sentence = chain(table[row, KEY], 1 << 32, table[row, VALUES])
            whole = _joined(whole, sentence)
            if _is_counter(scanned, table[row], ago):
                counters += 1
            else:
                steady, least = _joined(steady, sentence), min(least, int(table[row, KEY]))
                first = first or int(table[row, KEY])
        words = scanned.bounds[text + 1] - scanned.title_ends[text]
        content = steady if first and counters <= _MOST_COUNTERS else whole
        contents[text] = content & ~3 | 2 | (title != 0 or words >= _UNTITLED_WORDS)
        sketches[text] = mix(first) & 0xFFFF0000 | mix(least) & 0xFFFF


@kernel
def _joined(content: int, sentence: int) -> int:
    return chain(content ^ content >> 29 ^ sentence, -0x61C8864680B583EB, 1)


@kernel
def _is_counter(scanned: Scan, sentence: NDArray[np.uint32], ago: NDArray[np.uint32]) -> bool:
    if sentence[WORDS] > _COUNTER_WORDS or sentence[ENDING] == STOP:
        return False
    words = scanned.words[sentence[FIRST_TOKEN] : sentence[FIRST_TOKEN] + sentence[WORDS]]
    dated = sentence[VALUES] != 0
    for word in words:
        dated |= (word == ago[0]) | (word == ago[1])
    return bool(dated)
