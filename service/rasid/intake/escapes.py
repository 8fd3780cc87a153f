r"""Rewrites JSON's \u escapes as UTF-8, which msgspec then reads much faster."""

import numpy as np
from numpy.typing import NDArray

from rasid.compiled import tight_kernel

_BACKSLASH, _U = ord("\\"), ord("u")
_ESCAPE_BYTES = 6
# Each byte's value as a hexadecimal digit. Any other byte makes the whole code negative.
_DIGITS = np.array([int(chr(byte), 16) if chr(byte) in "0123456789abcdefABCDEF" else -1 for byte in range(256)])


def unescaped(record: bytes) -> memoryview:
    """The same JSON value. Escapes of ASCII and of surrogates stay, and JSON that is broken stays broken."""
    result = np.empty(len(record), np.uint8)
    return result.data[: _unescape(np.frombuffer(record, np.uint8), result)]


@tight_kernel
def _unescape(record: NDArray[np.uint8], result: NDArray[np.uint8]) -> np.int64:
    """Returns the size of the result. Indices are unsigned, which spares Numba's handling of negative ones."""
    one, two, three = np.uint64(1), np.uint64(2), np.uint64(3)
    at, size, end = np.uint64(0), np.uint64(0), np.uint64(len(record))
    while at < end:
        byte = record[at]
        if byte == _BACKSLASH and at + np.uint64(_ESCAPE_BYTES) <= end:
            digits = at + two
            code = _DIGITS[record[digits]] << 12 | _DIGITS[record[digits + one]] << 8
            code |= _DIGITS[record[digits + two]] << 4 | _DIGITS[record[digits + three]]
            if record[at + one] != _U or code < 0x80 or 0xD800 <= code < 0xE000:
                result[size], result[size + one] = byte, record[at + one]
                at, size = at + two, size + two
            elif code < 0x800:
                result[size], result[size + one] = 0xC0 | code >> 6, 0x80 | code & 0x3F
                at, size = at + np.uint64(_ESCAPE_BYTES), size + two
            else:
                result[size], result[size + one] = 0xE0 | code >> 12, 0x80 | code >> 6 & 0x3F
                result[size + two] = 0x80 | code & 0x3F
                at, size = at + np.uint64(_ESCAPE_BYTES), size + three
        else:
            result[size] = byte
            at, size = at + one, size + one
    return np.int64(size)
