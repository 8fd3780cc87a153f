"""The bytes and the lines of files, plain or compressed, and of standard input, in constant memory."""

import codecs
import io
import os
import select
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from msgspec import Struct
from xopen import xopen

from rasid.errors import RasidError
from rasid.intake.limits import MAX_BYTES_WITHOUT_RECORD, MAX_RECORD_BYTES, BadRecord, check_expansion

STDIN = "-"
# A batch is large enough for the engine to be quick, and small enough to take little memory.
BATCH_BYTES = 2**22
BATCH_LINES = 1024
# If a compressed file is cut short, the last read is lost, so reads are small.
_READ_BYTES = 2**17


class Line(Struct, frozen=True, gc=False):
    """One record as JSON. A line past the limit on size is cut just after it, so that a reader refuses it."""

    file: str
    number: int
    value: bytes

    @property
    def place(self) -> str:
        return f"{self.file}:{self.number}"


class Row(NamedTuple):
    """One record that is decoded already, or the reason why it could not be. `size` is roughly in bytes."""

    place: str
    value: dict[str, Any] | BadRecord
    size: int = 0


Record = Line | Row


def lines(paths: Iterable[str | Path]) -> Iterator[Line]:
    """The lines of each file in turn, without blank ones. `-` is standard input."""
    for batch in batches(paths):
        yield from batch


def batches(paths: Iterable[str | Path]) -> Iterator[list[Line]]:
    """The same lines in batches. A batch ends early where more would mean waiting for a pipe."""
    for path in paths:
        yield from batches_of(name_of(path), chunks(path))


def batches_of(name: str, data: Iterable[bytes]) -> Iterator[list[Line]]:
    """The batches of one file, from its `chunks`. Of an overlong line only the start is kept."""
    unfinished = bytearray()
    number = length = 0
    for chunk in chain(data, [b"\n"]):
        batch, start = [], 0
        if not unfinished and chunk.isspace():
            number, start = number + chunk.count(b"\n"), chunk.rfind(b"\n") + 1
        while (end := chunk.find(b"\n", start)) >= 0:
            value, start = chunk[start:end], end + 1
            if unfinished:
                value, unfinished, length = b"".join((unfinished, value)), bytearray(), 0
            number += 1
            value = value.removeprefix(codecs.BOM_UTF8).rstrip(b"\r")
            if value and not value.isspace():
                batch.append(Line(name, number, value[: MAX_RECORD_BYTES + 1]))
                if len(batch) == BATCH_LINES:
                    yield batch
                    batch = []
        if batch:
            yield batch
        if length <= MAX_RECORD_BYTES + BATCH_BYTES:
            unfinished += chunk[start:]
        length += len(chunk) - start
        if length > MAX_BYTES_WITHOUT_RECORD:
            raise RasidError(
                f"cannot read {name}: a line is far longer than the limit of {MAX_RECORD_BYTES:,} bytes for a record"
            )


def in_batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """Rows in batches of the same bounds as lines. Those that were read before an error still come out."""
    batch: list[Row] = []
    size = 0
    try:
        for row in rows:
            batch.append(row)
            size += row.size
            if size >= BATCH_BYTES or len(batch) == BATCH_LINES:
                yield batch
                batch, size = [], 0
    except RasidError:
        if batch:
            yield batch
        raise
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


def is_pipe(path: str | Path) -> bool:
    """Whether reading may have to wait for another program."""
    return not (sys.stdin.buffer.seekable() if path == STDIN else Path(path).is_file())


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Turn any error into one that names the file. Each library has its own errors, with no common base."""
    try:
        yield
    except RasidError:
        raise
    except Exception as error:
        cause = "it is not UTF-8; save it as UTF-8" if isinstance(error, UnicodeDecodeError) else None
        raise RasidError(f"cannot read {name}: {cause or getattr(error, 'strerror', None) or error}") from error


def chunks(path: str | Path, positions: Callable[[int], None] = lambda _: None) -> Iterator[bytes]:
    """A file's bytes as they become available, decompressed if it is gzip, bzip2, xz or Zstandard.

    `positions` is told how far the file itself has been read, unless it is a pipe.
    """
    pieces: list[bytes] = []
    size = total = blank = 0
    try:
        with naming(name_of(path)), ExitStack() as stack:
            raw = sys.stdin.buffer if path == STDIN else stack.enter_context(Path(path).open("rb"))
            seekable = raw.seekable()
            stream = cast(io.BufferedIOBase, xopen(raw, "rb", threads=0))
            piece = stream.read1(_READ_BYTES)
            if piece.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                raise ValueError('it is UTF-16; save it as UTF-8 (in Excel, "CSV UTF-8")')
            while piece:
                pieces.append(piece)
                size += len(piece)
                if size >= BATCH_BYTES or not (seekable or select.select([raw], [], [], 0)[0]):
                    chunk, pieces, size = b"".join(pieces), [], 0
                    total += len(chunk)
                    blank = blank + len(chunk) if chunk.isspace() else 0
                    if blank > MAX_BYTES_WITHOUT_RECORD:
                        raise ValueError(f"it has more than the limit of {MAX_BYTES_WITHOUT_RECORD:,} blank bytes")
                    if seekable:
                        check_expansion(total, raw.tell())
                        positions(raw.tell())
                    yield chunk
                piece = stream.read1(_READ_BYTES)
    except RasidError:
        if pieces:
            yield b"".join(pieces)
        raise
    yield b"".join(pieces)


class ChunkFile(io.RawIOBase):
    """`chunks` as a file, for libraries that want one."""

    def __init__(self, data: Iterable[bytes]) -> None:
        self._chunks = iter(data)
        self._rest = memoryview(b"")
        self._position = 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        while not self._rest:
            chunk = next(self._chunks, None)
            if chunk is None:
                return 0
            self._rest = memoryview(chunk)
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        self._position += size
        return size


def as_text(data: Iterable[bytes]) -> IO[str]:
    """`chunks` as UTF-8 text, in which every kind of line end is a line feed."""
    return io.TextIOWrapper(io.BufferedReader(ChunkFile(data)), encoding="utf-8-sig")
