"""A hash table that kernels read: integer keys to integer values, filled once.

The caller supplies each key's hash, since most keys here are hashes already.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rasid.compiled import kernel
from rasid.prefetch import prefetch

HashTable = NDArray[Any]
ABSENT = -1
# A value is stored plus one, so that a row of zeros is empty. Below it is a bit that says that another key found the
# row taken and went on. Few rows have it, so a search seldom goes on, which the processor can predict.
_KEY, _VALUE = 0, 1
_PASSED = 1


def build(
    keys: NDArray[Any], values: NDArray[Any], hashes: NDArray[Any] | None = None, slots_per_key: int = 2
) -> HashTable:
    """A table of at least so many slots. The values are not negative, and twice them fits the keys' type."""
    table = np.zeros((2 << (slots_per_key * len(keys) - 1 >> 1).bit_length(), 2), keys.dtype)
    _fill(table, *(np.array(column, keys.dtype) for column in (keys, values, keys if hashes is None else hashes)))
    return table


@kernel
def find(table: HashTable, key: int, hashed: int) -> int:
    """The value of a key, or `ABSENT`."""
    mask = len(table) - 1
    slot = np.uint32(hashed & mask)  # An unsigned index spares the test for a negative one.
    while (table[slot, _KEY] != key) & table[slot, _VALUE] & _PASSED:
        slot = np.uint32(slot + 1 & mask)
    return int((np.int64(table[slot, _VALUE]) >> 1) * (table[slot, _KEY] == key)) - 1


@kernel
def prefetch_slot(table: HashTable, hashed: int) -> None:
    """Start to bring a key's row into the cache, ahead of `find`."""
    prefetch(table, 2 * (hashed & len(table) - 1))


@kernel
def _fill(table: HashTable, keys: NDArray[Any], values: NDArray[Any], hashes: NDArray[Any]) -> None:
    for entry in range(len(keys)):
        slot = hashes[entry] & len(table) - 1
        while table[slot, _VALUE] and table[slot, _KEY] != keys[entry]:
            table[slot, _VALUE] |= _PASSED
            slot = slot + 1 & len(table) - 1
        table[slot, _KEY], table[slot, _VALUE] = keys[entry], values[entry] + 1 << 1 | table[slot, _VALUE] & _PASSED
