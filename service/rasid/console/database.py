"""The console's SQLite file. One thread writes it, and each page reads it through a connection of its own."""

import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from rasid.errors import RasidError

_SCHEMA = (files(__package__) / "schema.sql").read_text(encoding="utf-8")
# The file holds nothing that the topics do not, so one of another layout is emptied and needs no migration.
_LAYOUT = zlib.crc32(_SCHEMA.encode()) >> 1
_APPLICATION = int.from_bytes(b"Rsid")
_CACHE_KB = 32_000
_LOG_BYTES = 64 * 2**20


@contextmanager
def writing(path: Path | None) -> Iterator[tuple[Path, sqlite3.Connection]]:
    """Open or make the file, for its owner's eyes only. Without `path` it is a temporary one."""
    with ExitStack() as stack:
        path = path or Path(stack.enter_context(TemporaryDirectory(prefix="rasid-console-")), "console.db")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
            stack.enter_context(closing(_lock(path)))
            connection = stack.enter_context(closing(sqlite3.connect(path, check_same_thread=False)))
            _prepare(path, connection)
        except OSError as error:
            raise RasidError(f"cannot use the database {path}: {error.strerror}; set --database") from None
        except sqlite3.Error as error:
            raise RasidError(f"cannot use the database {path}: {error}; delete it, or set --database") from None
        yield path, connection


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection that sees the file as it is at one moment."""
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as connection:
        connection.executescript("PRAGMA temp_store = MEMORY; BEGIN")
        yield connection


def empty(connection: sqlite3.Connection) -> None:
    """Drop all that the file holds."""
    tables = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
    drops = "".join(f'DROP TABLE "{name}";' for (name,) in tables)
    marks = f"PRAGMA application_id = {_APPLICATION}; PRAGMA user_version = {_LAYOUT};"
    connection.executescript(f"BEGIN; {drops} {_SCHEMA} {marks} COMMIT")


def _lock(path: Path) -> sqlite3.Connection:
    lock = sqlite3.connect(f"{path}.lock", timeout=0, check_same_thread=False)
    try:
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.OperationalError:
        lock.close()
        raise RasidError(f"another console is using {path}; stop it, or set --database") from None
    return lock


def _prepare(path: Path, connection: sqlite3.Connection) -> None:
    query = "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    application, layout, objects = connection.execute(query).fetchone()
    if objects and application != _APPLICATION:
        raise RasidError(f"{path} is another program's database; set --database to a new file")
    connection.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY;"
        f"PRAGMA cache_size = -{_CACHE_KB}; PRAGMA journal_size_limit = {_LOG_BYTES}"
    )
    if layout != _LAYOUT:
        empty(connection)
