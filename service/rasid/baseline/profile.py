"""A profile: all that judging needs of a text, in some hundreds of bytes.

It is the style as float32, then the distinct terms as uint16. Style is kept as the square root of each feature (the
logarithm of length), which evens out the spread of rates. The heaviest terms come first, and their spellings
travel beside the profile so that a flag can quote them.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.features import FEATURES, LENGTH, features
from rasid.arabic.hash_table import HashTable, prefetch_slot
from rasid.arabic.lexicon import Word
from rasid.arabic.scan import Scan
from rasid.baseline.vocabulary import TERMS, TOP_WEIGHT, TermTable, term_of, vocabulary
from rasid.compiled import kernel, tight_kernel
from rasid.prefetch import prefetch

STYLE = len(FEATURES)
MAX_TERMS = 256  # bounds the size of a window, and is all the distinct words of most articles
SPELLED = 16  # enough to find the eight foreign words that a flag quotes
_STYLE_WORDS = 2 * STYLE  # the style's size in uint16
_SAMPLE_TOKENS = 512  # about as many as give `MAX_TERMS`
_TOKEN, _TERM = 0, 1  # the rows of a sample
_LONGEST_SPELLING = 24  # characters; no word with its marks is longer
_SPACE = ord(" ")


def profiles(scanned: Scan) -> tuple[list[bytes], list[str]]:
    """Each text's profile, and the spellings of its first terms with a space after each."""
    values = features(scanned)
    style = np.sqrt(values).astype(np.float32, order="C")
    style[:, LENGTH] = np.log1p(values[:, LENGTH])
    packed, packed_ends, letters, letter_ends = _pack(scanned, style.view(np.uint16), vocabulary())
    data, spelled = packed.tobytes(), letters.tobytes().decode("utf-32-le")
    return (
        [data[start:end] for start, end in pairwise((2 * packed_ends).tolist())],
        [spelled[start:end] for start, end in pairwise(letter_ends.tolist())],
    )


def natural(feature: int, value: float) -> float:
    """A style value in the feature's own unit."""
    return float(np.expm1(value)) if feature == LENGTH else value * value


@kernel
def split(profile: bytes) -> tuple[NDArray[np.float32], NDArray[np.uint16]]:
    """A profile's style and terms."""
    words = np.frombuffer(profile, np.uint16)
    if not _STYLE_WORDS <= len(words) <= _STYLE_WORDS + MAX_TERMS:
        raise ValueError("a profile has the wrong size")
    return words[:_STYLE_WORDS].view(np.float32), words[_STYLE_WORDS:]


@kernel
def _pack(
    scanned: Scan, styles: NDArray[np.uint16], known: TermTable
) -> tuple[NDArray[np.uint16], NDArray[np.int64], NDArray[np.uint32], NDArray[np.int64]]:
    texts = len(styles)
    packed, packed_ends = np.empty(texts * (_STYLE_WORDS + MAX_TERMS) + 1, np.uint16), np.zeros(texts + 1, np.int64)
    letters, letter_ends = np.empty(texts * SPELLED * (_LONGEST_SPELLING + 1), np.uint32), np.zeros(texts + 1, np.int64)
    uses, tokens = np.zeros(TERMS, np.uint8), np.empty(MAX_TERMS + 1, np.uint32)
    ranks, sample = np.empty(MAX_TERMS, np.int32), np.empty((2, _SAMPLE_TOKENS), np.uint32)
    for text in range(texts):
        start = packed_ends[text]
        for word in range(_STYLE_WORDS):
            packed[start + word] = styles[text, word]
        terms = packed[start + _STYLE_WORDS :]
        count = _collect(scanned, text, known.listed, uses, terms, tokens, sample)
        for place in range(count):
            term = terms[place]
            quotable = scanned.kinds[tokens[place]] & Word.NUMBER == 0
            ranks[place] = quotable * min(int(uses[term]), TOP_WEIGHT) * known.weights[term] * MAX_TERMS
            uses[term] = 0
        _heaviest_first(terms[:count], tokens, ranks[:count])
        packed_ends[text + 1] = start + _STYLE_WORDS + count
        letter_ends[text + 1] = _spell(scanned, tokens[: min(count, SPELLED)], letters, letter_ends[text])
    return packed[: packed_ends[-1]], packed_ends, letters[: letter_ends[-1]], letter_ends


@tight_kernel
def _collect(
    scanned: Scan,
    text: int,
    listed: HashTable,
    uses: NDArray[np.uint8],
    terms: NDArray[np.uint16],
    tokens: NDArray[np.uint32],
    sample: NDArray[np.uint32],
) -> int:
    """Gather a body's distinct terms, with the first token and the uses of each. A long one is sampled evenly."""
    first, end = int(scanned.title_ends[text]), int(scanned.bounds[text + 1])
    words, kinds = scanned.words, scanned.kinds
    stride, count = 1 + (end - first) // _SAMPLE_TOKENS, 0
    for phase in range(stride):
        size = 0
        for token in range(first + phase, end, stride):
            prefetch_slot(listed, words[np.uint32(token)])
            sample[_TOKEN, np.uint32(size)] = token
            size += int(kinds[np.uint32(token)] & Word.STOP == 0)
        for place in range(size):
            sample[_TERM, place] = term_of(listed, int(words[sample[_TOKEN, place]]))
        for place in range(size):
            term = sample[_TERM, place]
            terms[np.uint32(count)], tokens[np.uint32(count)] = term, sample[_TOKEN, place]
            count += int(uses[term] == 0)
            uses[term] += uses[term] < TOP_WEIGHT
            if count == MAX_TERMS:
                return count
    return count


@tight_kernel
def _heaviest_first(terms: NDArray[np.uint16], tokens: NDArray[np.uint32], ranks: NDArray[np.int32]) -> None:
    """Move the `SPELLED` highest ranks to the front. The low bits of a rank are free to hold its place."""
    for place in range(len(ranks)):
        ranks[place] |= MAX_TERMS - 1 - place
    for front in range(min(len(ranks), SPELLED)):
        best, rest = np.int32(0), ranks[front:]
        for place in range(len(rest)):
            best = max(best, rest[place])
        at = MAX_TERMS - 1 - best % MAX_TERMS
        terms[front], terms[at] = terms[at], terms[front]
        tokens[front], tokens[at] = tokens[at], tokens[front]
        ranks[at] = ranks[front] // MAX_TERMS * MAX_TERMS | MAX_TERMS - 1 - at


@tight_kernel
def _spell(scanned: Scan, tokens: NDArray[np.uint32], letters: NDArray[np.uint32], at: int) -> int:
    for token in tokens:
        prefetch(scanned.chars, scanned.starts[token])
    for token in tokens:
        start = int(scanned.starts[token])
        for char in range(start, min(int(scanned.ends[token]), start + _LONGEST_SPELLING)):
            letters[np.uint32(at)] = scanned.chars[np.uint32(char)]
            at += 1
        letters[at] = _SPACE
        at += 1
    return at
