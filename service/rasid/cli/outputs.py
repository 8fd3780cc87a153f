"""The files that a command writes."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from rasid.errors import RasidError
from rasid.intake.files import STDIN, is_same_file
lazy from rasid.offline.flat import flatten
lazy from rasid.offline.writers import Writer
lazy from rasid.records import Verdict


def check_outputs(inputs: Sequence[str | Path | None], outputs: Sequence[Path | None]) -> None:
    """Refuse to write over a file that the command also reads or writes, or into a folder that it reads."""
    used = [each for each in inputs if each]
    folders = [Path(each).resolve() for each in used if each != STDIN and Path(each).is_dir()]
    for output in filter(None, outputs):
        if str(output) == STDIN:
            raise RasidError("standard output carries the verdicts; name a file for the other outputs")
        if any(is_same_file(other, output) for other in used):
            raise RasidError(f"{output} is already an input or an output of this command; name another file")
        if any(map(output.resolve().is_relative_to, folders)):
            raise RasidError(f"{output} is in a folder that this command reads; name a file outside it")
        used.append(output)


@contextmanager
def writing(path: Path) -> Iterator[Callable[[bytes], None]]:
    """Open a file now, so that a bad path is reported before the work, and yield a function that writes to it."""

    def write(data: bytes) -> None:
        with _naming(path):
            file.write(data)
            file.flush()

    with _closing(path) as stack:
        with _naming(path):
            file = stack.enter_context(path.open("wb"))
        yield write


@contextmanager
def writing_flat(path: Path, writer: Writer) -> Iterator[Callable[[Sequence[Verdict]], None]]:
    """The same for a table of verdicts."""

    def write(verdicts: Sequence[Verdict]) -> None:
        with _naming(path):
            write_rows([flatten(each) for each in verdicts])

    with _closing(path) as stack:
        with _naming(path):
            write_rows = stack.enter_context(writer(stack.enter_context(path.open("wb"))))
        yield write


@contextmanager
def _closing(path: Path) -> Iterator[ExitStack]:
    stack = ExitStack()
    try:
        yield stack
    finally:
        with _naming(path):
            stack.close()


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RasidError(f"cannot write {path}: {error.strerror or error}") from error
