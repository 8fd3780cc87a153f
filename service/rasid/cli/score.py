"""`rasid score`: the worker's engine on files."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec

from rasid.cli.options import RECORDS, engine_options, file_options, load_settings, topic_option
from rasid.cli.reading import progress
from rasid.cli.terminal import CLOSED_PIPE, warn, write_output
from rasid.errors import RasidError
from rasid.intake.files import STDIN, is_same_file, name_of
from rasid.intake.fitting import Fields
from rasid.intake.pool import usable_cores
from rasid.intake.reading import Reading
from rasid.records import Article, Incident, Verdict

if TYPE_CHECKING:
    from rasid.engine import Engine
    from rasid.reports.backtest import Backtest

_OUTPUT = click.Path(dir_okay=False, writable=True, path_type=Path)


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=RECORDS)
@file_options
@engine_options
@topic_option
@click.option("--incidents", type=_OUTPUT, metavar="OUT.jsonl", help="Write the incidents to this file.")
@click.option("--report", type=_OUTPUT, metavar="OUT.html", help="Write a backtest of each source to this page.")
def score(
    files: tuple[str, ...],
    fields: Fields,
    config: Path | None,
    topic: str | None,
    incidents: Path | None,
    report: Path | None,
    **flags: Any,
) -> None:
    """Score files without Kafka: one verdict for each record, in order, as JSON Lines on standard output.

    FILE holds JSON Lines, plain or compressed; - is standard input. Several files are read as one stream. A record
    that cannot be read is named on standard error, and the exit status is then 1.
    """
    settings = load_settings(config, **flags)
    reading = Reading(settings.reader(topic, flags["format"]), fields, warn, usable_cores())
    _check_outputs([*files, config, settings.model], [incidents, report])

    from rasid.categories.model import load_model
    from rasid.engine import Engine

    engine = Engine(settings.policy(), load_model(settings.model))
    encode = msgspec.json.Encoder().encode_lines
    gc.freeze()  # What was imported lives for good, so the collector need not walk through it again.
    with ExitStack() as stack:
        write_incidents = stack.enter_context(_writing(incidents)) if incidents else None
        backtest = stack.enter_context(_backtest(report, engine, files, reading)) if report else None
        show = stack.enter_context(progress("Scored"))
        for articles in reading.articles(files):
            verdicts, events = _observe(engine, articles, backtest) if backtest else engine.process(articles)
            if write_incidents:
                write_incidents(encode(events))
            # If only the reader of the verdicts has gone, the other outputs are still made in full.
            if not write_output(encode(verdicts)) and not (incidents or report):
                raise SystemExit(CLOSED_PIPE)
            show(reading.good)
    reading.finish()


def _observe(engine: "Engine", articles: list[Article], backtest: "Backtest") -> tuple[list[Verdict], list[Incident]]:
    """Judge one article at a time, so that the backtest sees at which record each incident opens and closes."""
    verdicts, events = [], []
    for measured in engine.measurer.measure(articles):
        (verdict,), incidents = engine.judge.judge([measured])
        backtest.add(verdict, incidents)
        verdicts.append(verdict)
        events += incidents
    return verdicts, events


@contextmanager
def _backtest(path: Path, engine: "Engine", files: Sequence[str], reading: Reading) -> Iterator["Backtest"]:
    """Yields a backtest and then writes its page, which says so if the run was cut short."""
    from rasid.reports.backtest import Backtest

    backtest = Backtest(engine.judge.policy)
    with _writing(path) as write:
        complete = False
        try:
            yield backtest
            complete = True
        finally:
            write(backtest.page([Path(name_of(file)).name for file in files], reading.bad, complete).encode())


@contextmanager
def _writing(path: Path) -> Iterator[Callable[[bytes], None]]:
    """Open a file now, so that a bad path is reported before the work, and yield a function that writes to it."""

    def write(data: bytes) -> None:
        with _naming(path):
            file.write(data)
            file.flush()

    with _naming(path):
        file = path.open("wb")
    try:
        yield write
    finally:
        with _naming(path):
            file.close()


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RasidError(f"cannot write {path}: {error.strerror}") from error


def _check_outputs(inputs: Sequence[str | Path | None], outputs: Sequence[Path | None]) -> None:
    """Refuse to write over a file that the command also reads or writes."""
    used = [each for each in inputs if each]
    for output in filter(None, outputs):
        if str(output) == STDIN:
            raise RasidError("standard output carries the verdicts; name a file for --incidents and --report")
        if any(is_same_file(other, output) for other in used):
            raise RasidError(f"{output} is already an input or an output of this command; name another file")
        used.append(output)
