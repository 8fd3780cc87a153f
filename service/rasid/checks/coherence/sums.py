"""Running sums over the sentences of one article, from which any run of sentences is measured in a few steps."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.scan import Scan
from rasid.checks.coherence.words import (
    GENRE_STEPS,
    TERMS,
    WIDTH,
    Words,
    add_topics,
    genres_of,
    prefetch_topic,
    terms_of,
    weight_of,
)
from rasid.checks.sentences import END, WORDS
from rasid.compiled import kernel
from rasid.prefetch import prefetch

REACH = 15  # the most sentences in a stretch
TITLE = -1  # the title's number among the sentences
_SHORTEST = 4  # words; a shorter line is joined to the next
_LINE_BREAK = ord("\n")

# The columns of `Sums.totals`. `NEW_LINE` says that the sentence begins a line, and `ROW` is its row in the table of
# sentences. The others are totals over the sentences before it. `UNSHARED` is the weight of terms in one sentence only.
NEW_LINE, ROW, TOKENS, LINES, GENRE, WEIGHT, UNSHARED = range(7)
_COLUMNS = 7
# The rows of `Sums.tokens`: where the token's term is first and last used, its weight, and the token's own sentence.
FIRST_USE, LAST_USE, OWN_WEIGHT, SENTENCE = range(4)


class Sums(NamedTuple):
    """Row `i` of `totals` and of `topics` adds up the sentences before sentence `i`.

    `terms` and `genres` describe each token of the batch, and the rows of `tokens` each of one article, from its title
    on. `uses` has the sentences in which a term is first and last used. `confined[i, n]` is the weight of the terms
    that are first used in sentence `i`, and are not used after sentence `i + n`.
    """

    terms: NDArray[np.uint32]
    genres: NDArray[np.int16]
    tokens: NDArray[np.int32]
    uses: NDArray[np.int32]
    totals: NDArray[np.float64]
    topics: NDArray[np.int32]
    confined: NDArray[np.int32]


def room_for(scanned: Scan, words: Words) -> Sums:
    """Room for any article of a batch. The first rows stay 0.

    Terms and genres are looked up for the whole batch, one after the other, so that each table stays in the cache.
    """
    terms, genres = np.empty_like(scanned.stems), np.empty(len(scanned.stems), np.int16)
    terms_of(words.slots, scanned.stems, terms)
    genres_of(scanned, words.genre, genres)
    tokens = int(np.diff(scanned.bounds).max(initial=0))
    rows = tokens // _SHORTEST + 2
    totals, topics = np.zeros((rows, _COLUMNS)), np.zeros((rows, WIDTH), np.int32)
    each, uses = np.empty((SENTENCE + 1, tokens), np.int32), np.empty((TERMS, 2), np.int32)
    return Sums(terms, genres, each, uses, totals, topics, np.empty((rows, REACH + 1), np.int32))


@kernel
def add_up(scanned: Scan, text: int, sentences: NDArray[np.uint32], words: Words, out: Sums) -> int:
    """Fill `out` from one text and its rows of the table of sentences. Returns how many sentences it has in `out`."""
    base, start = scanned.bounds[text], scanned.title_ends[text]
    terms, totals, topics = out.terms[base : scanned.bounds[text + 1]], out.totals, out.topics
    numbers, weights = out.tokens[SENTENCE], out.tokens[OWN_WEIGHT]
    for place in range(len(terms)):
        prefetch_topic(words.vectors, terms[place])
        numbers[place], weights[place] = TITLE, weight_of(words.rarity, terms[place])
    body = scanned.chars[scanned.edges[2 * text + 1] :]
    for row in range(len(sentences)):
        prefetch(body, sentences[row, END] - 1)
    count, end, totals[0, NEW_LINE] = 0, start, 1
    for row in range(len(sentences)):
        end += sentences[row, WORDS]
        is_last = row == len(sentences) - 1
        if end - start < _SHORTEST and not is_last:
            continue
        genre = weight = 0
        for token in range(start, end):
            numbers[np.uint32(token - base)] = count
            weight += weights[np.uint32(token - base)]
            genre += out.genres[np.uint32(token)]
        before, after = totals[count], totals[count + 1]
        after[NEW_LINE] = is_last or body[sentences[row, END] - 1] == _LINE_BREAK
        after[ROW], after[TOKENS], after[LINES] = row + 1, before[TOKENS] + end - start, before[LINES] + after[NEW_LINE]
        after[GENRE], after[WEIGHT] = before[GENRE] + genre / GENRE_STEPS, before[WEIGHT] + weight
        for axis in range(WIDTH):
            topics[count + 1, axis] = topics[count, axis]
        add_topics(topics[count + 1], words.vectors, terms[start - base : end - base])
        count, start = count + 1, end
    _link(out, terms, count)
    return count


@kernel
def _link(out: Sums, terms: NDArray[np.uint32], count: int) -> None:
    """Find where each term is first and last used. Only this text's terms are read, so nothing needs clearing."""
    tokens, numbers, uses, confined = len(terms), out.tokens[SENTENCE], out.uses, out.confined
    for place in range(tokens):
        back = np.uint32(tokens - 1 - place)
        uses[terms[place], LAST_USE], uses[terms[back], FIRST_USE] = numbers[place], numbers[back]
    for row in range(count + 1):
        for span in range(REACH + 1):
            confined[row, span] = 0
    for place in range(tokens):
        first, last = uses[terms[place], FIRST_USE], uses[terms[place], LAST_USE]
        out.tokens[FIRST_USE, place], out.tokens[LAST_USE, place] = first, last
        row = count if first == TITLE else first  # The title's terms go to a spare row.
        confined[np.uint32(row), np.uint32(min(last - first, REACH))] += out.tokens[OWN_WEIGHT, place]
    for row in range(count):
        out.totals[row + 1, UNSHARED] = out.totals[row, UNSHARED] + confined[row, 0]
        for span in range(1, REACH):
            confined[row, span] += confined[row, span - 1]
