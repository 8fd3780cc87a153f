"""The decorator that turns a function into cached machine code."""

import hashlib
import inspect
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import numba
from numba.core import event

P = ParamSpec("P")
R = TypeVar("R")
_ROOT = Path(__file__).parent.parent
_IMPORT = re.compile(rb"^from (rasid[\w.]*) import (\w*)", re.MULTILINE)


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile `function` on first use, and keep the result on disk.

    Numba renews its cache only when the function's own file changes, although constants and kernels from other
    files are compiled into it. The cache file is named after the function, so the name is given a digest of them.
    """
    return _compile(function)


def tight_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """A `kernel` in which no array is made or returned, however deep. It is spared counting references to them."""
    return _compile(function, _nrt=False)


def entry_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """A `kernel` that Python calls for each article, always with the same types, and that no other kernel calls.

    Only the first call works out its arguments' types, which takes microseconds for tuples of arrays.
    """
    dispatcher, compiled = cast(Any, kernel(function)), None

    def call(*arguments: Any) -> Any:
        nonlocal compiled
        if compiled is None:
            compiled = dispatcher.compile(tuple(map(numba.typeof, arguments)))
        return compiled(*arguments)

    return cast(Callable[P, R], call)


def _compile(function: Callable[P, R], **options: Any) -> Callable[P, R]:
    function.__qualname__ += "_" + _digest(Path(inspect.getfile(function)))
    return cast(Callable[P, R], numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function))


@cache
def _digest(path: Path) -> str:
    """A digest of a module, of the Rasid modules that it imports, and of whether bounds are checked."""
    source = path.read_bytes()
    names = [name for module, first in _IMPORT.findall(source) for name in (module, module + b"." + first)]
    imported = (_ROOT / f"{name.decode().replace('.', '/')}.py" for name in names)
    others = "".join(_digest(other) for other in imported if other.is_file())
    return hashlib.sha256(source + f"{others}{numba.config.BOUNDSCHECK}".encode()).hexdigest()[:12]  # type: ignore[attr-defined]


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
        print("Compiling for this machine. It takes about half a minute, and only the first time.", file=sys.stderr)


event.register("numba:compile", _Notice())  # type: ignore[no-untyped-call]
