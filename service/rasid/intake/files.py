"""The records of JSON Lines files, plain or compressed, and of standard input, in constant memory."""

import codecs
import io
import os
import select
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, NamedTuple, cast

from xopen import xopen

from rasid.errors import RasidError
from rasid.intake.limits import MAX_RECORD_BYTES

STDIN = "-"
BATCH_BYTES = 2**22
BATCH_LINES = 1024
_READ_BYTES = 2**20


class Line(NamedTuple):
    """One record of a file. A line past the limit on size is cut just after it, so that a reader refuses it."""

    file: str
    number: int
    value: bytes

    @property
    def place(self) -> str:
        return f"{self.file}:{self.number}"


def lines(paths: Iterable[str | Path]) -> Iterator[Line]:
    """The lines of each file in turn, without blank ones. `-` is standard input."""
    for batch in batches(paths):
        yield from batch


def batches(paths: Iterable[str | Path]) -> Iterator[list[Line]]:
    """The same lines in batches. A batch ends early where more would mean waiting for a pipe."""
    for path in paths:
        yield from batches_of(name_of(path), chunks(path))


def batches_of(name: str, data: Iterable[bytes]) -> Iterator[list[Line]]:
    """The batches of one file, from its `chunks`."""
    number = 0
    for block in _whole_lines(data):
        batch = []
        for raw in io.BytesIO(block):
            number += 1
            value = raw.removeprefix(codecs.BOM_UTF8).rstrip(b"\r\n")
            if value and not value.isspace():
                batch.append(Line(name, number, value[: MAX_RECORD_BYTES + 1]))
            if len(batch) == BATCH_LINES:
                yield batch
                batch = []
        if batch:
            yield batch


def name_of(path: str | Path) -> str:
    """What messages call a file."""
    return "stdin" if path == STDIN else os.fsencode(path).decode(errors="replace")


def is_same_file(path: str | Path, output: Path) -> bool:
    """Whether writing `output` would destroy `path`, which may be a link to it or standard input redirected from it."""
    try:
        status = os.fstat(sys.stdin.fileno()) if path == STDIN else Path(path).stat()
        return output.is_file() and os.path.samestat(status, output.stat())
    except OSError:
        return Path(path).resolve() == output.resolve()


def chunks(path: str | Path) -> Iterator[bytes]:
    """A file's bytes as they become available, decompressed if it is gzip, bzip2, xz or Zstandard."""
    pieces: list[bytes] = []
    size = 0
    try:
        with ExitStack() as stack:
            raw = sys.stdin.buffer if path == STDIN else stack.enter_context(Path(path).open("rb"))
            stream = cast(io.BufferedIOBase, xopen(raw, "rb", threads=0))
            piece = stream.read1(_READ_BYTES)
            if piece.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                raise ValueError("it is UTF-16; save it as UTF-8")
            while piece:
                pieces.append(piece)
                size += len(piece)
                if size >= BATCH_BYTES or not _has_more(raw):
                    yield b"".join(pieces)
                    pieces, size = [], 0
                piece = stream.read1(_READ_BYTES)
    except Exception as error:  # Each decompressor has its own errors, with no common base.
        yield b"".join(pieces)
        raise RasidError(f"cannot read {name_of(path)}: {getattr(error, 'strerror', None) or error}") from error
    yield b"".join(pieces)


def _has_more(raw: IO[bytes]) -> bool:
    return raw.seekable() or bool(select.select([raw], [], [], 0)[0])


def _whole_lines(data: Iterable[bytes]) -> Iterator[bytes]:
    """Regroup bytes so that each block ends where a line does. Of an overlong line only the start is kept."""
    unfinished = bytearray()
    for chunk in data:
        end = chunk.rfind(b"\n") + 1
        if end:
            yield b"".join((unfinished, memoryview(chunk)[:end]))
            unfinished.clear()
        if len(unfinished) <= MAX_RECORD_BYTES + _READ_BYTES:
            unfinished += chunk[end:]
    yield bytes(unfinished)
