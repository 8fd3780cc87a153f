"""The compiled scan of each text: its tokens, their stems, and the counts that the style features are made of."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.analysis import COLUMNS, HEAD, KEY, SIZE, Analyser, analyse, analyser
from rasid.arabic.codes import AT_ONCE, CODES, LETTER_MASK, NO_LETTER, count_classes, encode, letters_at
from rasid.arabic.hashing import chain
from rasid.arabic.letters import CLASSES, LETTER_BITS, PLANE, Char, normalise, pack
from rasid.arabic.lexicon import Word
from rasid.arabic.stems import last_letters
from rasid.compiled import kernel, tight_kernel

SHORT_SENTENCE = 8
LONG_SENTENCE = 30
RICHNESS_SPAN = 50
_BATCH_CHARS, _TEXT_OVERHEAD = 1 << 20, 256
_RECENT_SLOTS = 1024
_FATHA, _BARE_ALEF, _MAQSURA = ord("\u064e"), ord("ا"), ord("ى")
_ENDING_IN_YEH = (pack("في"), pack("وفي"), pack("التي"), pack("الذي"))
_ALEF, _WAW, _YEH = (np.uint8(pack(letter)) for letter in "اوي")
_FOREIGN = 1 << 62  # keeps the keys of other scripts apart from packed Arabic
_NUMBER = _FOREIGN | 1


class Total(IntEnum):
    """Counts that belong to no one class of character or kind of token."""

    TOKENS = 0
    FRESH_TOKENS = 1  # not among the `RICHNESS_SPAN` tokens before
    SENTENCES = 2
    SHORT_SENTENCES = 3
    LONG_SENTENCES = 4
    QUESTIONS = 5
    DIPHTHONGS = 6
    LINES = 7
    LOOSE_MARKS = 8  # a stop, comma or colon that has a space before it
    EARLY_NUNATION = 9  # on the letter before a final alef, not on the alef
    DOTLESS_YEH = 10  # ending a word in which only yeh can stand


_KINDS = len(Word)
_CHARS, _TOTALS = len(Char), len(Total)


class Scan(NamedTuple):
    """The tokens and counts of a batch of texts.

    Text `i` has the tokens `bounds[i]:bounds[i + 1]`, of which those before `title_ends[i]` are its title's.
    Its body is `chars[edges[2 * i + 1]:edges[2 * i + 2]]`. `words` and `stems` are hashes of folded spellings;
    all numbers share one. The counts have a row for each text and leave its title out.
    """

    chars: NDArray[np.uint32]
    edges: NDArray[np.int64]
    bounds: NDArray[np.int64]
    title_ends: NDArray[np.int64]
    words: NDArray[np.uint32]
    stems: NDArray[np.uint32]
    kinds: NDArray[np.uint32]
    starts: NDArray[np.uint32]
    ends: NDArray[np.uint32]
    char_counts: NDArray[np.int32]
    kind_counts: NDArray[np.int32]
    totals: NDArray[np.int32]

    def spelling(self, token: int) -> str:
        """A token as the text wrote it."""
        return self.chars[self.starts[token] : self.ends[token]].tobytes().decode("utf-32-le")


class _Room(NamedTuple):
    """Scratch space for one title or body. `recent` has the latest token with each hash."""

    codes: NDArray[np.uint8]
    tally: NDArray[np.int32]
    tokens: NDArray[np.int64]
    unknown: NDArray[np.uint32]
    recent: NDArray[np.int64]


def _room_for(chars: int) -> _Room:
    codes, tally = np.empty(chars + AT_ONCE, np.uint8), np.empty(CODES, np.int32)
    tokens, unknown = np.empty((chars, COLUMNS), np.int64), np.empty(chars, np.uint32)
    return _Room(codes, tally, tokens, unknown, np.full(_RECENT_SLOTS, -1, np.int64))


def scan(texts: Sequence[str], titles: Sequence[str | None] | None = None) -> Scan:
    """Measure a batch of texts, of under 2**32 characters in all. A text's result does not depend on the others."""
    parts = [""] * (2 * len(texts))
    parts[1::2] = texts
    if titles is not None:
        parts[0::2] = [title or "" for title in titles]
    chars, edges = _code_points(parts)
    irregular = np.flatnonzero(_irregular(chars, edges)).tolist()
    if irregular:
        for part in irregular:
            parts[part] = normalise(parts[part])
        chars, edges = _code_points(parts)
    tokens = np.empty((5, len(chars)), np.uint32)
    words, stems, kinds, starts, ends = tokens
    bounds, title_ends = np.zeros(len(texts) + 1, np.int64), np.zeros(len(texts), np.int64)
    char_counts, kind_counts, totals = (np.zeros((len(texts), n), np.int32) for n in (_CHARS, _KINDS, _TOTALS))
    out = Scan(chars, edges, bounds, title_ends, words, stems, kinds, starts, ends, char_counts, kind_counts, totals)
    _scan_batch(out, analyser(), _room_for(int(np.diff(edges).max(initial=0))))
    words, stems, kinds, starts, ends = (row[: bounds[-1]] for row in tokens)
    return out._replace(words=words, stems=stems, kinds=kinds, starts=starts, ends=ends)


def batches(texts: Sequence[str]) -> Iterator[slice]:
    """Runs of `texts` to scan at a time: enough to spread the cost of a call, and few enough to stay in the cache."""
    start = size = 0
    for end, text in enumerate(texts, 1):
        size += len(text) + _TEXT_OVERHEAD
        if size >= _BATCH_CHARS or end == len(texts):
            yield slice(start, end)
            start, size = end, 0


def _code_points(parts: list[str]) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """The parts end to end, each followed by a line break so that no loop needs to test for the end."""
    chars = np.array(["\n".join([*parts, ""])]).view(np.uint32)
    return chars, np.cumsum([0, *map(len, parts)], dtype=np.int64) + np.arange(len(parts) + 1)


@kernel
def _irregular(chars: NDArray[np.uint32], edges: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Which parts hold presentation forms or combining marks that `normalise` would change."""
    found = np.zeros(len(edges) - 1, np.bool_)
    for part in range(len(found)):
        hits = np.uint32(0)
        text = chars[edges[part] : edges[part + 1]]
        for at in range(len(text)):
            form, hamza, accent = np.uint32(text[at] - 0xFB50), np.uint32(text[at] - 0x653), np.uint32(text[at] - 0x300)
            hits |= np.uint32((form < 0xFEFF - 0xFB50) | (hamza < 3) | (accent < 0x70))
        found[part] = hits != 0
    return found


@tight_kernel
def _scan_batch(out: Scan, tables: Analyser, room: _Room) -> None:
    token = 0
    for part in range(len(out.edges) - 1):
        text, first, origin = part // 2, token, out.edges[part]
        chars, totals = out.chars[origin : out.edges[part + 1]], out.totals[text]
        encode(chars, room.codes, room.tally)
        token += _find_tokens(chars, room, totals, out.starts[first:], out.ends[first:], origin)
        words, stems, kinds = out.words[first:token], out.stems[first:token], out.kinds[first:token]
        analyse(tables, room.tokens, words, stems, kinds, room.unknown)
        if part % 2:
            out.title_ends[text], out.bounds[text + 1] = first, token
            count_classes(room.tally, out.char_counts[text])
            totals[Total.DIPHTHONGS] += _plain_diphthongs(room.codes[: len(chars)])
            _count_tokens(out, text, room.recent)
        else:
            for total in range(_TOTALS):
                totals[total] = 0


@kernel
def class_of(char: int) -> int:
    """The `Char` of a code point."""
    return int(CLASSES[min(char, PLANE - 1)])


@kernel
def _kind_at(codes: NDArray[np.uint8], at: int) -> int:
    """The `Char` at a place, and under 0 for an Arabic letter. An unsigned index spares the test for a negative one."""
    return int(np.int64(codes[np.uint32(at)])) - NO_LETTER


@tight_kernel
def _find_tokens(
    chars: NDArray[np.uint32],
    room: _Room,
    totals: NDArray[np.int32],
    starts: NDArray[np.uint32],
    ends: NDArray[np.uint32],
    origin: int,
) -> int:
    """Write the place and the row of `room.tokens` of each token of a title or a body, and return their number."""
    codes, at, token, sentence_start, line_start = room.codes, 0, 0, 0, 0
    while at < len(chars):
        start, kind, head = at, _kind_at(codes, at), 0
        if kind < 0:
            at, head, key, size = _arabic_word(chars, codes, at, totals)
        elif Char.LATIN <= kind <= Char.OTHER_LETTER:
            at, key = _run(chars, codes, at, Char.LATIN, Char.OTHER_LETTER)
            size = -Word.LATIN.value
        elif Char.ARABIC_DIGIT <= kind <= Char.INDIAN_DIGIT:
            at, _ = _run(chars, codes, at, Char.ARABIC_DIGIT, Char.INDIAN_DIGIT)
            key, size = _NUMBER, -Word.NUMBER.value
        else:
            at += 1
            if Char.NEWLINE <= kind <= Char.COLON and not _inside_number(chars, start, kind):
                _punctuate(totals, kind, token - sentence_start, token - line_start)
                loose = start > 0 and kind != Char.NEWLINE and _kind_at(codes, start - 1) == Char.SPACE
                totals[Total.LOOSE_MARKS] += loose
                sentence_start = token if kind <= Char.EXCLAMATION else sentence_start
                line_start = token if kind == Char.NEWLINE else line_start
            continue
        row = room.tokens[np.uint32(token)]
        row[KEY], row[HEAD], row[SIZE] = key, head, size
        starts[np.uint32(token)], ends[np.uint32(token)] = origin + start, origin + at
        token += 1
        if _kind_at(codes, at) == Char.SPACE:  # It usually is, and this saves a turn of the loop.
            at += 1
    return token


@kernel
def _arabic_word(
    chars: NDArray[np.uint32], codes: NDArray[np.uint8], at: int, totals: NDArray[np.int32]
) -> tuple[int, int, int, int]:
    """Read a word: where it ends, its first three letters, its last twelve, and how many it has."""
    packed, length = letters_at(codes, at)
    at, head, may_glide = at + length, _head(packed, length), packed & LETTER_MASK == _ALEF
    while _kind_at(codes, at) <= Char.INVISIBLE:
        kind = _kind_at(codes, at)
        if kind < 0:
            letters, count = letters_at(codes, at)
            packed = packed << LETTER_BITS * count | letters
            head = head if length >= 3 else _head(packed, length + count)
            at, length, may_glide = at + count, length + count, packed & LETTER_MASK == _ALEF
        else:
            may_glide |= chars[at] == _FATHA
            totals[Total.DIPHTHONGS] += may_glide & _is_glide(codes[at + 1])
            totals[Total.EARLY_NUNATION] += kind == Char.NUNATION and chars[at + 1] == _BARE_ALEF
            at += 1
    if chars[np.uint32(at - 1)] == _MAQSURA:
        totals[Total.DOTLESS_YEH] += packed in _ENDING_IN_YEH
    return at, head, last_letters(packed, length), length


@kernel
def _head(packed: int, length: int) -> int:
    """The first three of up to twelve letters; 0 if there are fewer."""
    return (packed >> LETTER_BITS * max(length - 3, 0)) * (length >= 3)


@kernel
def _is_glide(code: np.uint8) -> bool:
    letter = code & np.uint8(NO_LETTER | LETTER_MASK)
    return bool((letter == _WAW) | (letter == _YEH))


@kernel
def _plain_diphthongs(codes: NDArray[np.uint8]) -> int:
    """Those with no mark between the alef and the glide."""
    count = np.int32(0)
    for at in range(len(codes) - 1):
        count = np.int32(count + ((codes[at] & np.uint8(NO_LETTER | LETTER_MASK) == _ALEF) & _is_glide(codes[at + 1])))
    return int(count)


@kernel
def _run(chars: NDArray[np.uint32], codes: NDArray[np.uint8], at: int, low: int, high: int) -> tuple[int, int]:
    """Read a run of the classes `low` to `high`: where it ends, and a key that ignores the case of Latin letters."""
    key, kind = 0, _kind_at(codes, at)
    while low <= kind <= high or Char.SHORT_VOWEL <= kind <= Char.INVISIBLE:
        if kind >= low:
            key = chain(key, 1_000_003, chars[at] | 0x20 * (kind <= Char.ACCENTED))
        at += 1
        kind = _kind_at(codes, at)
    return at, key | _FOREIGN


@kernel
def _inside_number(chars: NDArray[np.uint32], at: int, kind: int) -> bool:
    """Whether this is a decimal point, a thousands separator or the colon of a time."""
    if at == 0 or (kind != Char.FULL_STOP and kind < Char.COMMA):
        return False
    before, after = class_of(chars[at - 1]), class_of(chars[at + 1])
    return Char.ARABIC_DIGIT <= before <= Char.INDIAN_DIGIT and Char.ARABIC_DIGIT <= after <= Char.INDIAN_DIGIT


@kernel
def _punctuate(totals: NDArray[np.int32], kind: int, sentence: int, line: int) -> None:
    """Count the sentence and the line, of so many tokens each, if this mark ends them."""
    totals[Total.LINES] += kind == Char.NEWLINE and line > 0
    if kind <= Char.EXCLAMATION and sentence > 0:
        totals[Total.SENTENCES] += 1
        totals[Total.SHORT_SENTENCES] += sentence < SHORT_SENTENCE
        totals[Total.LONG_SENTENCES] += sentence > LONG_SENTENCE
        totals[Total.QUESTIONS] += Char.QUESTION <= kind <= Char.LATIN_QUESTION


@tight_kernel
def _count_tokens(out: Scan, text: int, recent: NDArray[np.int64]) -> None:
    """Count a body's tokens by kind, and those that do not repeat a recent one."""
    first, end = out.title_ends[text], out.bounds[text + 1]
    words, kinds = out.words, out.kinds[first:end]
    for start in range(0, len(kinds), 255):  # Each byte of a sum counts one kind.
        some = kinds[start : start + 255]
        for bit in range(8):
            total = np.uint32(0)
            for token in range(len(some)):
                total = np.uint32(total + (np.uint32(some[token] >> np.uint32(bit)) & np.uint32(0x01010101)))
            for kind in range(bit, _KINDS, 8):
                out.kind_counts[text, kind] += total >> kind - bit & 0xFF
    repeats = 0
    for token in range(first, end):
        word = words[np.uint32(token)]
        slot = np.uint32(word % _RECENT_SLOTS)
        previous = recent[slot]
        repeats += (previous >= max(first, token - RICHNESS_SPAN)) & (words[np.uint32(max(previous, 0))] == word)
        recent[slot] = token
    out.totals[text, Total.TOKENS] = end - first
    out.totals[text, Total.FRESH_TOKENS] = end - first - repeats
