r"""Rewrites JSON's \u escapes as UTF-8, which msgspec then reads much faster."""

import numpy as np
from numpy.typing import NDArray

from rasid.bits import eight_bytes
from rasid.compiled import entry_kernel, kernel

_BACKSLASH, _U, _SPACE = b"\\u "
_ESCAPE_BYTES = 6
_ARABIC_ESCAPE = int.from_bytes(rb"\u06", "little")
# Each byte's value as a hexadecimal digit. Any other byte makes the whole code negative.
_DIGITS = np.array([int(chr(byte), 16) if chr(byte) in "0123456789abcdefABCDEF" else -1 for byte in range(256)])


def unescaped(record: bytes) -> memoryview:
    """The same JSON value. Escapes of ASCII and of surrogates stay, and JSON that is broken stays broken."""
    result = bytearray(len(record))
    return memoryview(result)[: _unescape(record, result)]


@entry_kernel
def _unescape(data: bytes, room: bytearray) -> int:
    """Returns the size of the result. Indices are unsigned, which spares Numba's handling of negative ones."""
    record, result, at, size = np.frombuffer(data, np.uint8), np.frombuffer(room, np.uint8), 0, 0
    while at < len(record):
        while at + 8 <= len(record):  # Arabic words and the spaces between them are nearly all of an article.
            ahead = eight_bytes(record, at)
            code = 0x600 | _DIGITS[ahead >> 32 & 0xFF] << 4 | _DIGITS[ahead >> 40 & 0xFF]
            if (ahead & 0xFFFFFFFF != _ARABIC_ESCAPE) | (code < 0):
                break
            size, spaced = _write(result, size, code), int(ahead >> 48 & 0xFF == _SPACE)
            result[np.uint32(size)] = _SPACE
            at, size = at + _ESCAPE_BYTES + spaced, size + spaced
        byte = result[np.uint32(size)] = record[np.uint32(at)]
        if byte == _BACKSLASH and at + _ESCAPE_BYTES <= len(record):
            code = 0
            for digit in range(2, _ESCAPE_BYTES):
                code = code << 4 | _DIGITS[record[np.uint32(at + digit)]]
            if record[at + 1] != _U or code < 0x80 or 0xD800 <= code < 0xE000:
                result[size + 1] = record[at + 1]
                at, size = at + 2, size + 2
            else:
                at, size = at + _ESCAPE_BYTES, _write(result, size, code)
        else:
            at, size = at + 1, size + 1
    return size


@kernel
def _write(result: NDArray[np.uint8], at: int, code: int) -> int:
    """Write a character of two or three bytes, and return the place after it."""
    if code < 0x800:
        result[np.uint32(at)] = 0xC0 | code >> 6
    else:
        result[np.uint32(at)], result[np.uint32(at + 1)] = 0xE0 | code >> 12, 0x80 | code >> 6 & 0x3F
        at += 1
    result[np.uint32(at + 1)] = 0x80 | code & 0x3F
    return at + 2
