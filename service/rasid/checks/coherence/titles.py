"""Describes how well a title agrees with its text, in numbers that a network can weigh."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.lexicon import Word
from rasid.arabic.scan import Scan
from rasid.checks.coherence.words import (
    LISTED,
    STEPS,
    WIDTH,
    Words,
    add_topics,
    compare,
    prefetch_topic,
    term_of,
    terms_of,
    weight_of,
)
from rasid.compiled import kernel, tight_kernel

_TITLE_WORDS = 32  # that are read, so that the time is linear in the length of the text
_TOPIC_WORDS = 160  # of the text: its subject is clear by then
_LEAD_WORDS = 40
_FEWEST_WORDS = 15  # A shorter text says too little about its subject.
_FREQUENT = 3 * STEPS  # the rarity of a stem that is in one article of 20
_SAYS_NOTHING = Word.STOP | Word.NUMBER


class Agreement(NamedTuple):
    """The network's inputs. Counts and weights are of the title's content words, and are given as square roots.

    A word is found if the text has its stem. Sizes are logarithms.
    """

    words: float
    weight: float
    found: float
    found_weight: float
    found_share: float
    found_in_lead: float
    repeats: float
    rarest_found: float
    pairs_found: float
    frequent_missing: float
    unlisted_missing: float
    topic_cosine: float
    title_strength: float
    text_strength: float
    title_size: float
    text_size: float


_FEATURES = len(Agreement._fields)


def agreements(scanned: Scan, words: Words) -> NDArray[np.float32]:
    """An `Agreement` for each text. Its `words` is 0 if there is no title to judge, or too little text."""
    out = np.zeros((len(scanned.title_ends), _FEATURES), np.float32)
    _fill(scanned, words, np.empty(_TOPIC_WORDS, np.uint32), np.empty((2, WIDTH), np.int32), out)
    return out


@tight_kernel
def _fill(
    scanned: Scan, words: Words, terms: NDArray[np.uint32], topics: NDArray[np.int32], out: NDArray[np.float32]
) -> None:
    for text in range(len(out)):
        start, body, end = scanned.bounds[text], scanned.title_ends[text], scanned.bounds[text + 1]
        if start < body and end - body >= _FEWEST_WORDS:
            title = scanned.stems[start : min(body, start + _TITLE_WORDS)]
            described = _describe(title, scanned.kinds[start:body], scanned.stems[body:end], words, terms, topics)
            for column, value in enumerate(described):
                out[text, column] = value


@kernel
def _describe(
    title: NDArray[np.uint32],
    kinds: NDArray[np.uint32],
    text: NDArray[np.uint32],
    words: Words,
    terms: NDArray[np.uint32],
    topics: NDArray[np.int32],
) -> Agreement:
    """`title` and `text` are stems. `terms` and `topics` are scratch space."""
    count = found = pairs = frequent = unlisted = 0
    weight = found_weight = in_lead = repeats = rarest = 0.0
    for place in range(len(title)):
        if kinds[place] & _SAYS_NOTHING:
            continue
        term = term_of(words.slots, title[place])
        own = weight_of(words.rarity, term) / STEPS
        uses, early, paired = _uses(text, title[place], title[max(place - 1, 0)])
        count, weight = count + 1, weight + own
        if uses:
            found, found_weight, rarest = found + 1, found_weight + own, max(rarest, own)
            in_lead += own * (early > 0)
            repeats += own * math.log(uses)
            pairs += paired > 0
        else:
            frequent += words.rarity[term] < _FREQUENT
            unlisted += int(term >= LISTED)
    read = min(len(text), _TOPIC_WORDS)
    _topic(title, words, terms, topics[0])
    _topic(text[:read], words, terms, topics[1])
    cosine, title_length, text_length = compare(topics[0], topics[1])
    return Agreement(
        words=math.sqrt(count),
        weight=math.sqrt(weight),
        found=math.sqrt(found),
        found_weight=math.sqrt(found_weight),
        found_share=found_weight / (weight + 1),
        found_in_lead=math.sqrt(in_lead),
        repeats=math.sqrt(repeats),
        rarest_found=rarest,
        pairs_found=math.sqrt(pairs),
        frequent_missing=math.sqrt(frequent),
        unlisted_missing=math.sqrt(unlisted),
        topic_cosine=cosine,
        title_strength=title_length,
        text_strength=text_length / read,
        title_size=math.log(len(title)),
        text_size=math.log(len(text)),
    )


@kernel
def _uses(text: NDArray[np.uint32], stem: np.uint32, previous: np.uint32) -> tuple[int, int, int]:
    """How often a stem is in the text, in its lead, and straight after the stem before it in the title."""
    uses, early, paired = int(text[0] == stem), 0, 0
    for at in range(len(text) - 1):
        uses += text[at + 1] == stem
        paired += (text[at + 1] == stem) & (text[at] == previous)
    for at in range(min(len(text), _LEAD_WORDS)):
        early += text[at] == stem
    return uses, early, paired


@kernel
def _topic(stems: NDArray[np.uint32], words: Words, terms: NDArray[np.uint32], out: NDArray[np.int32]) -> None:
    terms_of(words.slots, stems, terms)
    for at in range(len(stems)):
        prefetch_topic(words.vectors, terms[at])
    for axis in range(WIDTH):
        out[axis] = 0
    add_topics(out, words.vectors, terms[: len(stems)])
