"""Hashes for kernels. Model files and stored state hold them: changing one changes those formats."""

import numpy as np

from rasid.compiled import kernel


@kernel
def chain(key: int, factor: int, addend: int) -> int:
    """`key * factor + addend` modulo 2**64. It goes through unsigned numbers: signed overflow is undefined."""
    return int(np.int64(np.uint64(key) * np.uint64(factor) + np.uint64(addend)))


@kernel
def mix(key: int) -> int:
    """A 32-bit hash of a 64-bit key."""
    mixed = chain(key, -0x61C8864680B583EB, 0)
    return chain(mixed ^ mixed >> 29 & 0x7FFFFFFFF, -0x40A7B892E31B1A47, 0) >> 32 & 0xFFFFFFFF
