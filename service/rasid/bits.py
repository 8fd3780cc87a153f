"""Single machine steps on bits that Numba has no name for. LLVM gives each processor its own best form of them."""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

LANES = 32
_TOTALS, _CHOSEN = ir.VectorType(ir.IntType(16), LANES), ir.VectorType(ir.IntType(1), LANES)


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any, kind: Any) -> Any:
    """To the element of the first argument that the second one gives."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), kind.as_pointer())


def _add_where(typing_context: Any, totals: Any, start: Any, bits: Any, weight: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        place, nothing = _pointer(context, builder, signature, arguments, _TOTALS), ir.Constant(_TOTALS, None)
        first = builder.insert_element(nothing, arguments[3], cgutils.int32_t(0))
        weights = builder.shuffle_vector(first, nothing, ir.Constant(ir.VectorType(cgutils.int32_t, LANES), None))
        added = builder.select(builder.bitcast(arguments[2], _CHOSEN), weights, nothing)
        builder.store(builder.add(builder.load(place, align=2), added), place, align=2)

    return numba.void(totals, numba.intp, numba.uint32, numba.uint16), generate


def _eight_bytes(typing_context: Any, data: Any, start: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, arguments, ir.IntType(64)), align=1)

    return numba.int64(data, numba.intp), generate


def _trailing_zeros(typing_context: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return numba.int64(numba.int64), generate


# These work only in kernels, and no bounds are checked.
# `add_where(totals, start, bits, weight)` adds `weight` to `totals[start + n]` for each bit `n` of `LANES` that is set.
add_where = cast(Callable[[NDArray[np.uint16], int, Any, Any], None], intrinsic(_add_where))
# `data[start : start + 8]` as one number, the first byte lowest.
eight_bytes = cast(Callable[[NDArray[np.uint8], int], int], intrinsic(_eight_bytes))
# 64 if no bit is set.
trailing_zeros = cast(Callable[[int], int], intrinsic(_trailing_zeros))
