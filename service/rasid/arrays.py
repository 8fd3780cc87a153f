"""NumPy arrays in stored state: their type, their shape and their little-endian bytes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def encode_array(array: NDArray[Any]) -> tuple[str, tuple[int, ...], memoryview]:
    """Zeros at the end are left out, because a young source's arrays are mostly empty."""
    values = np.ascontiguousarray(array).reshape(-1)
    used = len(values) if len(values) == 0 or values[-1] else len(np.trim_zeros(values, "b"))
    return array.dtype.str, array.shape, values[:used].data


def decode_array(_: type, stored: Any) -> NDArray[Any]:
    """An array that can be written to."""
    dtype, shape, data = stored
    array = np.empty(shape, dtype)
    fill([array], [data])
    return array


def fill(arrays: Sequence[NDArray[Any]], stored: Sequence[bytes]) -> None:
    """Put stored bytes at the start of each array, and zeros after them."""
    for array, data in zip(arrays, stored, strict=True):
        values, flat = np.frombuffer(data, array.dtype), array.reshape(-1)
        flat[: len(values)], flat[len(values) :] = values, 0
