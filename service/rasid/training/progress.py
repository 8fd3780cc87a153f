"""How training tells its caller where it is."""

from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

T = TypeVar("T")


class Track(Protocol):
    """Passes `steps` through, and may show how many have been taken."""

    def __call__(self, steps: Sequence[T], description: str, /) -> Iterable[T]: ...


def silently(steps: Sequence[T], description: str, /) -> Iterable[T]:
    return steps
