"""`rasid console`."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import click
from xxhash import xxh3_64_hexdigest

from rasid.cli.kafka_options import deployment_options, load_cluster
from rasid.cli.options import RECORDS, engine_options, file_options, load_settings
from rasid.cli.reading import progress
from rasid.cli.terminal import warn
from rasid.errors import RasidError
lazy from rasid.categories.model import load_model
lazy from rasid.console.access import Access
lazy from rasid.console.archive import exploring
lazy from rasid.console.backend import Backend
lazy from rasid.console.deployment import following
lazy from rasid.console.server import serving
lazy from rasid.engine import Engine
lazy from rasid.intake.fitting import Fields
lazy from rasid.intake.pool import usable_cores
lazy from rasid.intake.reading import Reading

_DAY = 86_400
_KAFKA_ONLY = ("brokers", "group", "prefix")


def _option[Command: Callable[..., Any]](
    *names: str, variable: str = "", **details: Any
) -> Callable[[Command], Command]:
    variable = variable or names[0].removeprefix("--").replace("-", "_").upper()
    return click.option(*names, envvar=f"RASID_CONSOLE_{variable}", show_envvar=True, show_default=True, **details)


@click.command()
@click.argument("files", metavar="[FILE]...", nargs=-1, type=RECORDS)
@_option("--listen", default="127.0.0.1:6067", metavar="HOST:PORT", help="Where to serve.")
@_option("--url", metavar="URL", help="The address that users type, if it has a host name other than localhost.")
@_option("--password-file", type=click.Path(path_type=Path), help="Holds the password; or set RASID_CONSOLE_PASSWORD.")
@_option("--user-header", metavar="NAME", help="The header in which a proxy names the user that it has signed in.")
@_option(
    "--trusted-proxy",
    variable="TRUSTED_PROXIES",
    multiple=True,
    metavar="CIDR",
    help="The addresses from which that header is believed.  [default: loopback]",
)
@_option("--database", type=click.Path(path_type=Path), help="The SQLite file.  [default: in ~/.cache/rasid]")
@_option("--retention", type=click.FloatRange(0, 3650, min_open=True), default=7, metavar="DAYS", help="The age limit.")
@deployment_options
@file_options
@engine_options
def console(
    files: tuple[str, ...],
    fields: Fields,
    listen: str,
    url: str | None,
    password_file: Path | None,
    user_header: str | None,
    trusted_proxy: tuple[str, ...],
    database: Path | None,
    retention: float,
    config: Path | None,
    **flags: Any,
) -> None:
    """Serve a web page of sources, incidents, flags and decisions, until stopped.

    It follows the workers' topics in Kafka. With FILE it judges those files itself, as `rasid score` does, and needs
    no Kafka.
    """
    proxies = [network for each in trusted_proxy for network in each.split(",") if network]
    access = Access(listen, _password(password_file), user_header, proxies, url)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    if not files and fields != type(fields)():
        raise click.UsageError("the options that name fields or a source are for files; for Kafka, set the format")
    backend = _archive(files, fields, config, flags) if files else _deployment(database, retention, config, flags)
    with suppress(KeyboardInterrupt), backend as entered, serving(entered, access) as address:
        click.echo(f"The console is at {url or address}")
        threading.Event().wait()


def _deployment(
    database: Path | None, retention: float, config: Path | None, flags: dict[str, Any]
) -> AbstractContextManager[Backend]:
    cluster = load_cluster(config, **flags)
    if database is None:
        name = xxh3_64_hexdigest(f"{cluster.settings.brokers} {cluster.settings.prefix}".encode())
        database = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "rasid", f"console-{name}.db")
    return following(cluster, database, retention * _DAY)


@contextmanager
def _archive(files: Sequence[str], fields: Fields, config: Path | None, flags: dict[str, Any]) -> Iterator[Backend]:
    if given := [name for name in _KAFKA_ONLY if flags.pop(name)]:
        raise click.UsageError(f"give files or --{given[0]}, not both")
    settings = load_settings(config, **flags)
    reading = Reading(settings.reader(None, flags["format"]), fields, warn, usable_cores())
    batches = reading.articles(files)
    first = list(islice(batches, 1))  # A file that does not fit is reported before the engine loads.

    with exploring(Engine(settings.policy(), load_model(settings.model))) as archive:
        with progress("Judged", uses_output=False) as show:
            for articles in chain(first, batches):
                archive.add(articles)
                show(reading.good)
        try:
            reading.finish()
        except RasidError as error:
            if not reading.good:
                raise
            warn(f"{error}; the console shows the others")
        yield archive


def _password(path: Path | None) -> str | None:
    password = os.environ.get("RASID_CONSOLE_PASSWORD") or None
    if path and password:
        raise RasidError("set RASID_CONSOLE_PASSWORD or a password file, not both")
    try:
        return path.read_text(encoding="utf-8-sig").strip("\r\n") if path else password
    except OSError as error:
        raise RasidError(f"cannot read the password file {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise RasidError(f"the password file {path} is not UTF-8; save it as UTF-8") from None
