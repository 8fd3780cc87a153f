"""A text in one byte for each ASCII or Arabic character: half the size of UTF-8, and quicker to write and read.

There is one byte for each UTF-16 code unit. ASCII stays as it is, U+0600 to U+067E become 0x80 to 0xFE, and any other
unit becomes 0xFF. Those other units follow at the end, in two little-endian bytes each.
"""

from codecs import utf_16_le_decode, utf_16_le_encode

import numpy as np
from numpy.typing import NDArray

from rasid.compiled import entry_kernel

_ASCII_END, _OTHER = 0x80, 0xFF
_SHIFT = 0x600 - _ASCII_END


def pack(text: str) -> tuple[int, bytearray]:
    """The number of code units, and the bytes. A character of another script takes three bytes, or six."""
    units = utf_16_le_encode(text)[0]
    count = len(units) // 2
    packed = bytearray(3 * count)
    del packed[_pack(units, packed) :]
    return count, packed


def unpack(count: int, packed: bytes) -> str:
    """The text, or `ValueError` if `pack` did not give these."""
    if not 0 <= count <= len(packed) or _unpack(packed, units := bytearray(2 * count)) != len(packed):
        raise ValueError("not a packed text")
    return utf_16_le_decode(units, "strict", True)[0]


@entry_kernel
def _pack(text: bytes, result: bytearray) -> int:
    """Returns the size of the result. The first loop has no branches, so it takes many units at once."""
    units: NDArray[np.uint16] = np.frombuffer(text, np.uint16)
    packed, size, others = np.frombuffer(result, np.uint8), len(units), 0
    for at in range(len(units)):
        unit = units[at]
        shifted = unit - _SHIFT if _ASCII_END <= unit - _SHIFT < _OTHER else _OTHER
        packed[at] = unit if unit < _ASCII_END else shifted
        others += packed[at] == _OTHER
    for at in range(len(units) if others else 0):
        if packed[at] == _OTHER:
            packed[size], packed[size + 1] = units[at] & 0xFF, units[at] >> 8
            size += 2
    return size


@entry_kernel
def _unpack(data: bytes, result: bytearray) -> int:
    """Returns how many bytes it has read, or -1 if there are too few."""
    packed: NDArray[np.uint8] = np.frombuffer(data, np.uint8)
    units = np.frombuffer(result, np.uint16)
    size, others = len(units), 0
    for at in range(len(units)):
        units[at] = packed[at] + (_SHIFT if packed[at] >= _ASCII_END else 0)
        others += packed[at] == _OTHER
    if size + 2 * others > len(packed):
        return -1
    for at in range(len(units) if others else 0):
        if packed[at] == _OTHER:
            units[at] = packed[size] | packed[size + 1] << 8
            size += 2
    return size
