"""How often each recent sentence of a source has come, in a table of fixed size.

A sentence's hash picks a bucket of four entries. A new sentence replaces the entry that came least often and
longest ago, so those that came once make room for one another.
"""

import numpy as np
from numpy.typing import NDArray

from rasid.checks.fingerprints import BULLETIN_FIGURES
from rasid.checks.sentences import END, FIGURES, KEY, START, VALUES, WORDS
from rasid.compiled import entry_kernel, kernel
from rasid.prefetch import prefetch

# A sentence travels to the judge with its columns up to `END`, and then whether it is relevant to its article.
RELEVANT, SENT_COLUMNS = END + 1, END + 2
FIRST_BUCKETS, MOST_BUCKETS = 16, 1024
UNUSABLE = -1
# The columns of what `find` writes for each sentence of boilerplate.
FOUND_KEY, FOUND_START, FOUND_END, FOUND_WORDS, FOUND_NEW = range(5)

_WAYS = 4
# The columns of an entry. `_FIRST` and `_LAST` are record numbers. `_FACTS` has the count, two flags, how much more
# often the sentence was relevant than not, and in its upper half a hash of its dates and numbers when it last came.
_KEY, _FIRST, _LAST, _FACTS = range(4)
_COUNT, _VARIES, _IN_JUNK = (1 << 10) - 1, 1 << 14, 1 << 15
_RELEVANCE_SHIFT, _MOST_RELEVANCE, _NEUTRAL = 10, 15, 8
_EVERYWHERE, _EVERYWHERE_COUNT = 0.7, 12  # a sentence with this share and count is boilerplate whatever it is about
_FORGOTTEN = 600  # records after which a sentence starts afresh
_COUNT_BONUS = 150  # records of age that each of a sentence's first repeats makes up for
_LEAST_COUNT = 4  # earlier articles; fewer are often versions of one story
_LEAST_SHARE = 1 / 80  # of the source's articles
# A sentence that is this common is part of the page. A rarer one stays in the text if it is very short or its
# figures change, since it is then often a heading or a price.
_COMMON_SHARE, _SHORT_WORDS = 0.12, 3
_LEAST_OWN_WORDS = 5  # beside common boilerplate; with fewer there is no article
_TEMPLATE_SHARE, _TEMPLATE_COUNT = 0.7, 2  # of the words, in sentences that so many other articles had
_EXPECTED_EARLIER = 8  # a sentence is new if it would have come so often before it first did

Table = NDArray[np.uint32]


def new_table(buckets: int = FIRST_BUCKETS) -> Table:
    """No sentences."""
    return np.zeros((buckets * _WAYS, 4), np.uint32)


def grown(table: Table) -> Table:
    """The same entries in four times the buckets. Each keeps its way, so none collide."""
    larger, used = new_table(len(table)), np.flatnonzero(table[:, _KEY])
    larger[(table[used, _KEY] >> 1 & len(table) - 1) * _WAYS + used % _WAYS] = table[used]
    return larger


def last_counts(table: Table, keys: list[int], now: int) -> list[int]:
    """How often each of these sentences has come; 0 for one that is forgotten."""
    live = table[now - table[:, _LAST].astype(np.int64) <= _FORGOTTEN]
    live = live[np.isin(live[:, _KEY], keys)]
    counts = dict(zip(live[:, _KEY].tolist(), (live[:, _FACTS] & _COUNT).tolist(), strict=True))
    return [counts.get(key, 0) for key in keys]


@entry_kernel
def find(table: Table, packed: bytes, now: int, found: NDArray[np.int64]) -> int:
    """Write a row of `found` for each sentence of boilerplate, and return how many; or `UNUSABLE` if it is all."""
    rows = np.frombuffer(packed, np.uint32).reshape(-1, SENT_COLUMNS)
    for row in range(len(rows)):
        prefetch(table, _bucket(table, rows[row, KEY]) * 4)
    count = own = repeated = changed_figures = 0
    framed = False
    for row in range(len(rows)):
        sentence, entry = rows[row], _entry(table, rows[row, KEY], now)
        if entry < 0:
            own += sentence[WORDS]
            continue
        facts, first = int(table[entry, _FACTS]), int(table[entry, _FIRST])
        times, changed = facts & _COUNT, facts >> 16 != sentence[VALUES] & 0xFFFF
        share = times / max(now - first, 1)
        common = times >= _LEAST_COUNT and share >= _COMMON_SHARE
        on_every_page = common or (times >= _TEMPLATE_COUNT and share == 1)
        own += sentence[WORDS] * (not on_every_page)
        repeated += sentence[WORDS] * (not on_every_page and times >= _TEMPLATE_COUNT)
        framed |= on_every_page
        changed_figures += sentence[FIGURES] * changed
        fixed = not changed and not facts & _VARIES and sentence[WORDS] >= _SHORT_WORDS
        background = (facts >> _RELEVANCE_SHIFT & _MOST_RELEVANCE) + sentence[RELEVANT] > _NEUTRAL
        background &= share < _EVERYWHERE or times < _EVERYWHERE_COUNT
        if not background and (common or (fixed and times >= _LEAST_COUNT and share >= _LEAST_SHARE)):
            found[count, FOUND_KEY], found[count, FOUND_WORDS] = sentence[KEY], sentence[WORDS]
            found[count, FOUND_START], found[count, FOUND_END] = sentence[START], sentence[END]
            found[count, FOUND_NEW] = first * share >= _EXPECTED_EARLIER and not facts & _IN_JUNK
            count += 1
    if (framed and own < _LEAST_OWN_WORDS) or (repeated and repeated >= _TEMPLATE_SHARE * own):
        return 0 if changed_figures >= BULLETIN_FIGURES else UNUSABLE
    return count


@entry_kernel
def count_in(table: Table, packed: bytes, now: int, junk: bool) -> int:
    """Count each sentence of an article once. Returns how many entries this took."""
    rows, taken = np.frombuffer(packed, np.uint32).reshape(-1, SENT_COLUMNS), 0
    for row in range(len(rows)):
        key, values = rows[row, KEY], int(rows[row, VALUES] & 0xFFFF)
        entry, step = _entry(table, key, now), 1 if rows[row, RELEVANT] else -1
        if entry < 0 and key:
            entry, taken = _weakest(table, key), taken + 1
            table[entry, _KEY], table[entry, _FIRST], table[entry, _LAST] = key, now, now
            table[entry, _FACTS] = values << 16 | _NEUTRAL + step << _RELEVANCE_SHIFT | 1
        elif key and table[entry, _LAST] != now:
            facts = int(table[entry, _FACTS])
            if facts & _COUNT == _COUNT:  # halve the count and its span, which keeps the share
                facts -= _COUNT // 2
                table[entry, _FIRST] += (now - table[entry, _FIRST]) // 2
            if 0 <= (facts >> _RELEVANCE_SHIFT & _MOST_RELEVANCE) + step <= _MOST_RELEVANCE:
                facts += step << _RELEVANCE_SHIFT
            facts |= _VARIES * (facts >> 16 != values) | _IN_JUNK * junk
            table[entry, _LAST], table[entry, _FACTS] = now, values << 16 | (facts & 0xFFFF) + 1
    return taken


@kernel
def _bucket(table: Table, key: int) -> int:
    """Keys are odd."""
    return (key >> 1 & len(table) // _WAYS - 1) * _WAYS


@kernel
def _entry(table: Table, key: int, now: int) -> int:
    bucket = _bucket(table, key)
    for entry in range(bucket, bucket + _WAYS):
        if key and table[entry, _KEY] == key and now - table[entry, _LAST] <= _FORGOTTEN:
            return entry
    return -1


@kernel
def _weakest(table: Table, key: int) -> int:
    weakest, least = 0, 1 << 62
    for entry in range(_bucket(table, key), _bucket(table, key) + _WAYS):
        strength = table[entry, _LAST] + _COUNT_BONUS * min(table[entry, _FACTS] & _COUNT, _LEAST_COUNT + 1)
        if strength < least:
            weakest, least = entry, strength
    return weakest
