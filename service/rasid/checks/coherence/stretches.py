"""Finds the runs of sentences that fit an article least, and describes each in numbers that a network can weigh."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.scan import Scan
from rasid.checks.coherence.model import Model, log_odds
from rasid.checks.coherence.sums import (
    FIRST_USE,
    GENRE,
    LAST_USE,
    LINES,
    NEW_LINE,
    OWN_WEIGHT,
    REACH,
    ROW,
    TITLE,
    TOKENS,
    UNSHARED,
    WEIGHT,
    Sums,
    add_up,
    room_for,
)
from rasid.checks.coherence.words import OPENING_MASK, STEPS, WIDTH, Words, compare
from rasid.checks.sentences import END, START, Sentences
from rasid.compiled import kernel, tight_kernel

TOO_SHORT = -99.0  # the score of an article that has no stretch to judge
SHORTLIST = 6  # stretches of each article that the network sees; more find little more
# Words in a stretch, and in the rest. Shorter stretches of whole articles too often share no word with the rest.
_FEWEST, _MOST, _FEWEST_LEFT = 24, 200, 15
_RARE = 3 * STEPS  # the weight of a stem that is in one article of 90
# The shortlist's rough score: the weight of the genre, the share of a stretch's weight that is usually shared with
# 100 other words, and the bonus for each end that is the end of a line.
_GENRE_WEIGHT, _USUALLY_SHARED, _LINE_BONUS = 0.5, 0.2, 0.125
_DOUBTFUL = 0.8  # Of the stretches whose rough score is lower, the network sees only an article's best.


class Stretch(NamedTuple):
    """The network's inputs. Shares are of the stretch's weight, and are given as square roots. Sizes are logarithms."""

    size: float
    rest_size: float
    sentence_size: float
    rest_sentence_size: float
    is_first: float
    is_last: float
    begins_line: float
    ends_line: float
    has_lines: float
    has_title: float
    genre: float
    rest_genre: float
    genre_contrast: float
    shared: float  # with the title or the rest
    shared_with_title: float
    shared_with_both_sides: float
    rare_shared: float  # a count of words
    unshared: float  # even among its own sentences
    rest_unshared: float
    topic_cosine: float
    topic_strength: float
    rest_topic_strength: float
    opening: float  # how its first word suits the start of a sentence of news
    next_opening: float


_FEATURES = len(Stretch._fields)


class Shortlists(NamedTuple):
    """For each text and each of its stretches: its start and end in `Scan.chars`, and its `Stretch`.

    A text may have fewer stretches than there is room for. The others end at 0.
    """

    spans: NDArray[np.int64]
    features: NDArray[np.float32]


def worst_stretches(scanned: Scan, sentences: Sentences, model: Model) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """For each text, the highest log odds that a stretch is foreign, and that stretch's span in `Scan.chars`."""
    spans, features = shortlists(scanned, sentences, model.words)
    scores = np.where(spans[..., 1] > 0, log_odds(model.passage, features), TOO_SHORT)
    worst = np.arange(len(scores)), scores.argmax(axis=1)
    return scores[worst], spans[worst]


def shortlists(scanned: Scan, sentences: Sentences, words: Words) -> Shortlists:
    """The most doubtful stretches of each text. The time is linear in the length of the texts."""
    shape = len(scanned.title_ends), SHORTLIST
    out = Shortlists(np.zeros((*shape, 2), np.int64), np.zeros((*shape, _FEATURES), np.float32))
    sums = room_for(scanned, words)
    _fill(scanned, sentences, words, sums, np.empty(SHORTLIST), np.empty((2, WIDTH), np.int32), out)
    return out


@tight_kernel
def _fill(
    scanned: Scan,
    sentences: Sentences,
    words: Words,
    sums: Sums,
    ranks: NDArray[np.float64],
    topics: NDArray[np.int32],
    out: Shortlists,
) -> None:
    for text in range(len(scanned.title_ends)):
        rows = sentences.table[sentences.bounds[text] : sentences.bounds[text + 1]]
        count, spans, origin = add_up(scanned, text, rows, words, sums), out.spans[text], scanned.edges[2 * text + 1]
        for place in range(_choose(sums, count, ranks, spans)):
            first, end = spans[place, 0], spans[place, 1]
            for column, value in enumerate(_describe(scanned, text, words, sums, count, first, end, topics)):
                out.features[text, place, column] = value
            spans[place, 0] = origin + rows[int(sums.totals[first, ROW]), START]
            spans[place, 1] = origin + rows[int(sums.totals[end, ROW]) - 1, END]


@kernel
def _choose(sums: Sums, count: int, ranks: NDArray[np.float64], chosen: NDArray[np.int64]) -> int:
    """Put the first sentence and the end of the best stretches in `chosen`, and return how many there are."""
    totals, whole, found = sums.totals, sums.totals[count], 0
    for end in range(1, count + 1):
        confined, high = 0, totals[end]
        for first in range(end - 1, max(end - REACH, 0) - 1, -1):
            low = totals[first]
            confined += sums.confined[first, end - 1 - first]
            size, genre = high[TOKENS] - low[TOKENS], high[GENRE] - low[GENRE]
            rest = whole[TOKENS] - size
            if size > _MOST or rest < _FEWEST_LEFT:
                break
            if size < _FEWEST:
                continue
            contrast = genre / size - (whole[GENRE] - genre) / rest
            shared = 1 - confined / (high[WEIGHT] - low[WEIGHT] + 1)
            usual = _USUALLY_SHARED * math.sqrt(math.sqrt(rest / 100))
            rank = math.sqrt(size * rest / whole[TOKENS]) * (_GENRE_WEIGHT * contrast + usual - shared)
            rank += _LINE_BONUS * (low[NEW_LINE] + high[NEW_LINE])
            if found < SHORTLIST or rank > ranks[found - 1]:
                place, found = min(found, SHORTLIST - 1), min(found + 1, SHORTLIST)
                while place > 0 and ranks[place - 1] < rank:
                    ranks[place] = ranks[place - 1]
                    chosen[place, 0], chosen[place, 1] = chosen[place - 1, 0], chosen[place - 1, 1]
                    place -= 1
                ranks[place], chosen[place, 0], chosen[place, 1] = rank, first, end
    while found > 1 and ranks[found - 1] < _DOUBTFUL:
        found -= 1
        chosen[found, 0] = chosen[found, 1] = 0
    return found


@kernel
def _describe(
    scanned: Scan, text: int, words: Words, sums: Sums, count: int, first: int, end: int, topics: NDArray[np.int32]
) -> Stretch:
    low, high, whole = sums.totals[first], sums.totals[end], sums.totals[count]
    size, genre, weight = high[TOKENS] - low[TOKENS], high[GENRE] - low[GENRE], high[WEIGHT] - low[WEIGHT] + 1
    rest, unshared = whole[TOKENS] - size, high[UNSHARED] - low[UNSHARED]
    rest_genre = (whole[GENRE] - genre) / rest
    base, body = scanned.bounds[text], scanned.title_ends[text]
    start, stop = body + int(low[TOKENS]), body + int(high[TOKENS])
    shared, with_title, with_both, rare = _shared(sums.tokens, start - base, stop - base, first, end)
    inside, outside = topics[0], topics[1]
    for axis in range(WIDTH):
        inside[axis] = sums.topics[end, axis] - sums.topics[first, axis]
        outside[axis] = sums.topics[count, axis] - inside[axis]
    cosine, length, rest_length = compare(inside, outside)
    next_opening = words.openings[scanned.words[stop] & OPENING_MASK] / STEPS if end < count else 0.0
    return Stretch(
        size=math.log(size),
        rest_size=math.log(rest),
        sentence_size=math.log(size / (end - first)),
        rest_sentence_size=math.log(rest / (count - end + first)),
        is_first=1.0 * (first == 0),
        is_last=1.0 * (end == count),
        begins_line=low[NEW_LINE],
        ends_line=high[NEW_LINE],
        has_lines=1.0 * (whole[LINES] > 2),
        has_title=1.0 * (body > base),
        genre=genre / size,
        rest_genre=rest_genre,
        genre_contrast=(genre / size - rest_genre) * math.sqrt(size),
        shared=math.sqrt(shared / weight),
        shared_with_title=math.sqrt(with_title / weight),
        shared_with_both_sides=math.sqrt(with_both / weight),
        rare_shared=math.sqrt(rare),
        unshared=math.sqrt(unshared / weight),
        rest_unshared=math.sqrt((whole[UNSHARED] - unshared) / (whole[WEIGHT] - weight + 2)),
        topic_cosine=cosine,
        topic_strength=length / size,
        rest_topic_strength=rest_length / rest,
        opening=words.openings[scanned.words[start] & OPENING_MASK] / STEPS,
        next_opening=next_opening,
    )


@kernel
def _shared(tokens: NDArray[np.int32], start: int, stop: int, first: int, end: int) -> tuple[int, int, int, int]:
    """The weight that a stretch shares with the rest, with the title and with both sides, and its rare shared words."""
    firsts, lasts, weights = tokens[FIRST_USE][start:stop], tokens[LAST_USE][start:stop], tokens[OWN_WEIGHT][start:stop]
    shared = with_title = with_both = rare = 0
    for at in range(len(weights)):
        weight, earlier, later = weights[at], firsts[at] < first, lasts[at] >= end
        shared += weight * (earlier | later)
        with_title += weight * (firsts[at] == TITLE)
        with_both += weight * (earlier & later)
        rare += (earlier | later) & (weight >= _RARE)
    return shared, with_title, with_both, rare
