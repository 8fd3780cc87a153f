"""Asking for memory before it is read: a model, or a window among many, is too large to stay in the nearest cache."""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from rasid.compiled import kernel

ROWS_AHEAD = 3
_LINE_BYTES = 64


def aligned(table: NDArray[Any]) -> NDArray[Any]:
    """A copy that starts a cache line, so that a row of that size does not lie across two."""
    room = np.empty(table.nbytes + _LINE_BYTES, np.uint8)
    copy = room[-room.ctypes.data % _LINE_BYTES :][: table.nbytes].view(table.dtype).reshape(table.shape)
    copy[:] = table
    return copy


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        place = builder.gep(data, [context.cast(builder, arguments[1], signature.args[1], numba.intp)])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        for_reading, to_keep, as_data = map(cgutils.int32_t, (0, 3, 1))
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")  # type: ignore[no-untyped-call]
        builder.call(hint, [builder.bitcast(place, cgutils.voidptr_t), for_reading, to_keep, as_data])

    return numba.void(array, index), generate


# In a kernel, starts to bring `array.flat[index]` into the cache. An index past the end does no harm.
prefetch = cast(Callable[[NDArray[Any], Any], None], intrinsic(_prefetch))


@kernel
def prefetch_row(table: NDArray[Any], row: int, count: int) -> None:
    """The same for the first `count` elements of a row."""
    for column in range(0, count, _LINE_BYTES // table.itemsize):
        prefetch(table, row * table.shape[1] + column)
