"""One compiled pass over each text: its tokens, their stems, and the counts that the style features are made of."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rasid.arabic.hash_table import HashTable
from rasid.arabic.hashing import chain, mix
from rasid.arabic.letters import CLASSES, LETTER_BITS, LETTERS, PLANE, Char, normalise, pack
from rasid.arabic.lexicon import Word, kinds_of, lexicon, prefetch_kinds
from rasid.arabic.stems import article_length, last_letters, light_stem
from rasid.compiled import kernel, tight_kernel

SHORT_SENTENCE = 8
LONG_SENTENCE = 30
RICHNESS_SPAN = 50
_BATCH_CHARS, _TEXT_OVERHEAD = 1 << 20, 256
_RECENT_SLOTS = 1024
_SPACE, _FATHA, _BARE_ALEF, _MAQSURA = ord(" "), ord("\u064e"), ord("ا"), ord("ى")
_ENDING_IN_YEH = (pack("في"), pack("وفي"), pack("التي"), pack("الذي"))
_ALEF, _GLIDES = pack("ا"), 1 << pack("و") | 1 << pack("ي")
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
    packed = np.empty((np.diff(edges).max(initial=0), 2), np.int64)
    _scan_batch(out, lexicon(), packed, np.full(_RECENT_SLOTS, -1, np.int64))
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
    chars = np.frombuffer("\n".join([*parts, ""]).encode("utf-32-le", "surrogatepass"), np.uint32)
    return chars, np.cumsum([0, *(len(part) + 1 for part in parts)], dtype=np.int64)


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
def _scan_batch(out: Scan, table: HashTable, packed: NDArray[np.int64], recent: NDArray[np.int64]) -> None:
    token = 0
    for part in range(len(out.edges) - 1):
        text, first = part // 2, token
        token = _scan_part(out, part, first, table, packed)
        _add_listed_kinds(out, first, token, table, packed)
        if part % 2:
            out.title_ends[text], out.bounds[text + 1] = first, token
            _count_tokens(out, text, recent)
        else:
            out.char_counts[text], out.totals[text] = 0, 0


@kernel
def _char(chars: NDArray[np.uint32], at: int) -> int:
    """An unsigned index spares the test for a negative one."""
    return int(chars[np.uint32(at)])


@kernel
def class_of(char: int) -> int:
    """The `Char` of a code point."""
    return int(CLASSES[min(char, PLANE - 1)])


@tight_kernel
def _scan_part(out: Scan, part: int, first: int, table: HashTable, packed: NDArray[np.int64]) -> int:
    """Append the tokens of a title or a body from index `first` on, and return the next free index.

    `packed` gets the word and the stem of each.
    """
    chars, counts, totals = out.chars, out.char_counts[part // 2], out.totals[part // 2]
    at, end = int(out.edges[part]), int(out.edges[part + 1])
    token = sentence_start = line_start = first
    while at < end:
        start, kind = at, class_of(_char(chars, at))
        if kind <= Char.PERSIAN_URDU:
            at, head, word, length = _arabic_word(chars, at, counts, totals)
            stem = light_stem(head, word, length)
            kinds = Word.ARABIC | Word.DEFINITE * (article_length(head, word, length) > 0)
        elif Char.LATIN <= kind <= Char.OTHER_LETTER:
            at, word = _run(chars, at, counts, Char.LATIN, Char.OTHER_LETTER)
            stem, kinds = word, int(Word.LATIN.value)
        elif Char.ARABIC_DIGIT <= kind <= Char.INDIAN_DIGIT:
            at, _ = _run(chars, at, counts, Char.ARABIC_DIGIT, Char.INDIAN_DIGIT)
            word, stem, kinds = _NUMBER, _NUMBER, int(Word.NUMBER.value)
        else:
            counts[kind] += 1
            at += 1
            if Char.NEWLINE <= kind <= Char.COLON and not _inside_number(chars, start, kind):
                _punctuate(totals, kind, token - sentence_start, token - line_start)
                loose = start > 0 and kind != Char.NEWLINE and class_of(chars[start - 1]) == Char.SPACE
                totals[Total.LOOSE_MARKS] += loose
                sentence_start = token if kind <= Char.EXCLAMATION else sentence_start
                line_start = token if kind == Char.NEWLINE else line_start
            continue
        place, row = np.uint32(token), np.uint32(token - first)
        prefetch_kinds(table, mix(word), mix(stem))
        out.words[place], out.stems[place], out.kinds[place] = mix(word), mix(stem), kinds
        out.starts[place], out.ends[place] = start, at
        packed[row, 0], packed[row, 1] = word, stem
        token += 1
        if _char(chars, at) == _SPACE:  # It usually is, and this saves a turn of the loop.
            counts[Char.SPACE.value] += 1
            at += 1
    return token


@tight_kernel
def _add_listed_kinds(out: Scan, first: int, end: int, table: HashTable, packed: NDArray[np.int64]) -> None:
    """This is a pass of its own, so that the lexicon's rows have had time to reach the cache."""
    words, stems, kinds = out.words[first:end], out.stems[first:end], out.kinds[first:end]
    for token in range(len(kinds)):
        listed = kinds_of(table, packed[token, 0], packed[token, 1], int(words[token]), int(stems[token]))
        kinds[token] = (kinds[token] | listed) & ~(Word.DEFINITE * (listed & Word.STOP != 0))


@kernel
def _arabic_word(
    chars: NDArray[np.uint32], at: int, counts: NDArray[np.int32], totals: NDArray[np.int32]
) -> tuple[int, int, int, int]:
    """Read a word: where it ends, its first three letters, its last twelve, and how many it has."""
    packed = head = length = diphthongs = glides = 0  # `glides` has a bit for each letter that would end a diphthong
    char = _char(chars, at)
    kind = class_of(char)
    while kind <= Char.INVISIBLE:
        counts[kind] += 1
        if kind <= Char.PERSIAN_URDU:
            letter = int(LETTERS[char])
            packed = packed << LETTER_BITS | letter
            length += 1
            head = packed if length == 3 else head
            diphthongs += glides >> letter & 1
            glides = _GLIDES if letter == _ALEF else 0
        else:
            glides = _GLIDES if char == _FATHA else glides
            totals[Total.EARLY_NUNATION] += kind == Char.NUNATION and chars[at + 1] == _BARE_ALEF
        at += 1
        char = _char(chars, at)
        kind = class_of(char)
    totals[Total.DIPHTHONGS] += diphthongs
    totals[Total.DOTLESS_YEH] += _char(chars, at - 1) == _MAQSURA and packed in _ENDING_IN_YEH
    return at, head, last_letters(packed, length), length


@kernel
def _run(chars: NDArray[np.uint32], at: int, counts: NDArray[np.int32], low: int, high: int) -> tuple[int, int]:
    """Read a run of the classes `low` to `high`: where it ends, and a key that ignores the case of Latin letters."""
    key = 0
    kind = class_of(_char(chars, at))
    while low <= kind <= high or Char.SHORT_VOWEL <= kind <= Char.INVISIBLE:
        counts[kind] += 1
        if kind >= low:
            key = chain(key, 1_000_003, chars[at] | 0x20 * (kind <= Char.ACCENTED))
        at += 1
        kind = class_of(_char(chars, at))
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
    for bit in range(_KINDS):
        total = np.uint32(0)
        for token in range(len(kinds)):
            total = np.uint32(total + (kinds[token] & np.uint32(1 << bit) != 0))
        out.kind_counts[text, bit] = total
    repeats = 0
    for token in range(first, end):
        slot = words[token] % _RECENT_SLOTS
        previous = recent[slot]
        repeats += (previous >= max(first, token - RICHNESS_SPAN)) & (words[max(previous, 0)] == words[token])
        recent[slot] = token
    out.totals[text, Total.TOKENS] = end - first
    out.totals[text, Total.FRESH_TOKENS] = end - first - repeats
