"""How training tells its caller where it is."""

from collections.abc import Iterable, Sequence
from typing import Protocol


class Track(Protocol):
    """Passes `steps` through, and may show how many have been taken."""

    def __call__[T](self, steps: Sequence[T], description: str, /) -> Iterable[T]: ...


def silently[T](steps: Sequence[T], description: str, /) -> Iterable[T]:
    return steps
