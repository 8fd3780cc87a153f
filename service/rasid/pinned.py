"""Named tuples of arrays that go into a kernel in one copy.

Numba reads each array's description from its Python object at every call. For a window that takes longer than much of
the kernel's own work, and longer still among many sources, whose objects are not in the cache.
"""

# mypy: allow-untyped-calls

from functools import cached_property
from typing import Any, cast

import numba
import numpy as np
from numba.core import cgutils
from numba.extending import NativeValue, models, register_model, typeof_impl, unbox


def pinned[Arrays: type[tuple[Any, ...]]](arrays: Arrays) -> Arrays:
    """A decorator for a `NamedTuple` of arrays. Kernels only borrow these arrays, and must not return them."""
    own = {name: getattr(arrays, name) for name in ("__module__", "__doc__", "__annotations__")}
    # A copy has other arrays, so it must not take over the description of these.
    made = type(arrays.__name__, (arrays,), own | {"native": cached_property(_native), "__getstate__": lambda _: None})
    typeof_impl.register(made)(lambda value, _: _Pinned(tuple(map(numba.typeof, value)), made))
    return cast(Arrays, made)


def _native(arrays: tuple[Any, ...]) -> bytes:
    """Numba's struct for each array. The first two fields would be its owners."""
    fields = [(0, 0, each.size, each.itemsize, each.ctypes.data, *each.shape, *each.strides) for each in arrays]
    return np.concatenate(fields, dtype=np.intp).tobytes()


class _Pinned(numba.types.NamedTuple):
    pass


def _unbox(kind: Any, value: Any, c: Any) -> Any:
    native = c.pyapi.object_getattr_string(value, "native")
    result = cgutils.alloca_once(c.builder, c.context.get_value_type(kind), zfill=True)
    failed = cgutils.is_null(c.builder, native)
    with c.builder.if_then(c.builder.not_(failed)):
        c.builder.store(c.builder.load(c.builder.bitcast(c.pyapi.bytes_as_string(native), result.type)), result)
        c.pyapi.decref(native)
    return NativeValue(c.builder.load(result), is_error=failed)


register_model(_Pinned)(models.TupleModel)
unbox(_Pinned)(_unbox)
