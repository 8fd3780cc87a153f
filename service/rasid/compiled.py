"""The decorator that turns a function into cached machine code."""

import gc
import sys
from collections.abc import Callable
from functools import cache, partial
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any, cast

import llvmlite.binding
import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from xxhash import xxh3_64_hexdigest

_LIBRARIES = ("llvmlite", "math", "numba", "numpy")  # their values are the same in every version
_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # while compiling, of which the usual garbage collection takes a tenth

# LLVM would turn a `min`, a `max` or a choice of two values in a loop into a branch, which text makes unpredictable.
if llvmlite.binding.get_process_triple().startswith("x86_64"):
    llvmlite.binding.set_option("rasid", "-x86-cmov-converter=false")


def kernel[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Compile `function` on first use, and keep the result on disk.

    Numba renews its cache only when the function's own file changes, although constants and kernels from other
    files are compiled into it. So a digest of those is part of the key.
    """
    return _compile(function)


def tight_kernel[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """A `kernel` in which no array is made or returned, however deep. It is spared counting references to them."""
    return _compile(function, _nrt=False)


def entry_kernel[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """A `kernel` that Python calls for each article, always with the same types, and that no other kernel calls.

    Only the first call works out its arguments' types, which takes microseconds for tuples of arrays. It is too
    short to be worth giving up the interpreter's lock. It must return no array.
    """
    dispatcher = cast(Any, _compile(function, pipeline_class=_EntryCompiler, nogil=False))

    def first_call(*arguments: Any) -> Any:
        entry.__setstate__((dispatcher.compile(tuple(map(numba.typeof, arguments))), (), None, None))
        return entry(*arguments)

    entry: Any = partial(first_call)  # It can be pointed at the machine code, and then runs no Python.
    return cast(Callable[P, R], entry)


def _compile[**P, R](function: Callable[P, R], **options: Any) -> Callable[P, R]:
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
    dispatcher = cast(Any, numba.njit(**options)(function))
    dispatcher.__class__, dispatcher._cache = _Kernel, _Cache(function)  # type: ignore[no-untyped-call]
    options |= {"no_cpython_wrapper": True, "pipeline_class": _TwinCompiler}
    dispatcher.within_kernels = numba.njit(**options)(function)
    dispatcher.within_kernels.__class__ = _Twin
    return cast(Callable[P, R], dispatcher)


class _Kernel(CPUDispatcher):
    """Other kernels call a twin that Python cannot call. It compiles sooner, and is cached as a part of them."""

    within_kernels: Any

    @property
    def _numba_type_(self) -> Any:
        return self.within_kernels._numba_type_

    def compile(self, sig: Any) -> Any:
        with global_compiler_lock:
            usual = gc.get_threshold()
            gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
            try:
                return super().compile(sig)
            finally:
                gc.set_threshold(*usual)


class _Twin(CPUDispatcher):
    """It is compiled once for all integers, and not again for each constant that it is called with."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        plain = cast(Any, numba.types.unliteral)
        return super().get_call_template([*map(plain, args)], {name: plain(kind) for name, kind in kws.items()})


class _EntryCompiler(Compiler):
    """Its arguments' arrays are borrowed for the call. Numba would allocate a reference count for each."""

    def define_pipelines(self) -> Any:
        context = self.state.targetctx = self.state.targetctx.subtarget()
        context.create_cpython_wrapper = context.subtarget(enable_nrt=False).create_cpython_wrapper
        return super().define_pipelines()  # type: ignore[no-untyped-call]


class _TwinCompiler(Compiler):
    def define_pipelines(self) -> Any:
        self.state.library = _TwinLibrary(self.state.targetctx.codegen(), "twin")  # type: ignore[no-untyped-call]
        return super().define_pipelines()  # type: ignore[no-untyped-call]


class _TwinLibrary(JITCodeLibrary):
    """A twin is optimised and turned into machine code within its caller. Numba would also do both for it alone."""

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Cache(FunctionCache):
    """Numba's cache, which also tells machine code apart by all that was compiled into it."""

    def save_overload(self, sig: Any, data: Any) -> None:
        """Twins get their environments here, as they do on loading. An exception with values in it needs them."""
        for environment in data._find_referenced_environments():
            data.library.codegen.set_env(environment.env_name, environment)
        super().save_overload(sig, data)  # type: ignore[no-untyped-call]

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        own = super()._index_key(sig, codegen)  # type: ignore[no-untyped-call]
        return (*own, _digest(self._py_func), numba.config.BOUNDSCHECK)  # type: ignore[attr-defined]


@cache
def _digest(function: FunctionType) -> str:
    """A digest of a function's code, of the types of its arguments, and of each global value that it reads.

    It follows the values themselves, so it does not matter how they were imported or from which file they were made.
    """
    codes = [function.__code__]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    names = [name for code in codes for name in code.co_names]
    values = [function.__globals__[name] for name in names if name in function.__globals__]
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    facts = [(code.co_code, code.co_consts, code.co_names) for code in codes]
    described = _describe((facts, values, cells, function.__defaults__, [*function.__annotations__.values()]), names)
    return xxh3_64_hexdigest(described.encode())


def _describe(value: Any, names: list[str]) -> str:
    """A value as text that is the same in every process. Of a module, only the attributes in `names` count."""
    if isinstance(value, ModuleType):
        if value.__name__.partition(".")[0] in _LIBRARIES:
            return value.__name__
        return "".join(
            _describe(vars(value)[name], [other for other in names if other != name])
            for name in names
            if name in vars(value)
        )
    if isinstance(value, np.ndarray):
        return f"{value.dtype}{value.shape}{xxh3_64_hexdigest(value.tobytes())}"
    if isinstance(value, tuple | list):
        return f"({','.join(_describe(each, names) for each in value)})"
    if isinstance(value, type):  # an enum's members, or a named tuple's fields
        members = getattr(value, "__members__", None) or (value.__annotations__ if hasattr(value, "_fields") else {})
        return value.__name__ + _describe(list(members.items()), names)
    if isinstance(function := getattr(value, "__wrapped__", value), FunctionType):
        return _digest(function) + str(getattr(value, "targetoptions", {}).get("_nrt"))
    return repr(value) if isinstance(value, int | float | str | bytes | np.generic) else type(value).__name__


class _Notice(event.Listener):
    """Tells a person at a terminal, once, why a first run is slow."""

    def on_start(self, started: event.Event) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("rasid."):
            _tell_once()

    def on_end(self, ended: event.Event) -> None:
        pass


@cache
def _tell_once() -> None:
    if sys.stderr and sys.stderr.isatty():
        print("Compiling for this machine. It takes 20 to 30 seconds, and only the first time.", file=sys.stderr)


event.register("numba:compile", _Notice())  # type: ignore[no-untyped-call]
