"""What makes two records the same article: their title and text, less the counters that change on each poll."""

from functools import cache

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from rasid.arabic.hashing import chain, mix
from rasid.arabic.scan import Scan, scan
from rasid.checks.check import Batch
from rasid.checks.fingerprints import hash_of
from rasid.checks.sentences import ENDING, FIRST_TOKEN, KEY, STOP, VALUES, WORDS, Sentences
from rasid.compiled import kernel, tight_kernel
from rasid.incidents.case import Fingerprints

# A short line with a date or number and no stop is a counter, unless there are so many that they are a table.
_COUNTER_WORDS, _MOST_COUNTERS = 8, 4
_AGO = "منذ قبل"  # start "3 hours ago", which may have no figure: "منذ ساعتين"
_UNTITLED_WORDS = 80  # a shorter text without a title is more often a notice than a copy of an article
_INT64 = 1 << 64


class Identity(Struct, array_like=True, gc=False):
    """Hashes of an article. `exact` covers its id and its exact text, and `address` its URL.

    `content` covers the title and the text without counters. It is odd if a copy under another id is the same
    article, and 0 if the text is not known. An edit keeps one half of `sketch`, or both.
    """

    id: int
    exact: int
    body: int
    content: int = 0
    sketch: int = 0
    address: int = 0

    @classmethod
    def without_text(cls, hashes: Fingerprints) -> "Identity":
        """All that is known from the fingerprints alone."""
        return cls(hashes.id, _exact(hashes), hashes.body)


def identities(batch: Batch) -> list[Identity]:
    """Each article's identity."""
    contents, sketches = np.empty((2, len(batch.articles)), np.int64)
    _contents(batch.scanned, batch.sentences, _ago_words(), contents, sketches)
    return [
        Identity(hashes.id, _exact(hashes), hashes.body, content, sketch, hash_of(each.url or each.id) & 0xFFFFFFFF)
        for each, hashes, content, sketch in zip(
            batch.articles, batch.fingerprints, contents.tolist(), sketches.tolist(), strict=True
        )
    ]


def _exact(hashes: Fingerprints) -> int:
    """As a signed 64-bit number."""
    return (hashes.id * 31 + hashes.text + _INT64 // 2 | 1) % _INT64 - _INT64 // 2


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
