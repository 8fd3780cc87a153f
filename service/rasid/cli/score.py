"""`rasid score`: the worker's engine on files."""

import gc
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import click
import msgspec

from rasid.cli.options import RECORDS, engine_options, file_options, load_settings, topic_option
from rasid.cli.outputs import check_outputs, writing, writing_flat
from rasid.cli.reading import progress
from rasid.cli.terminal import CLOSED_PIPE, warn, write_output
from rasid.intake.files import is_pipe, name_of
from rasid.intake.fitting import Fields
from rasid.intake.pool import usable_cores
from rasid.intake.reading import Reading
from rasid.offline.writers import writer_for
from rasid.policy import WARM_UP, Policy
from rasid.records import Article, Incident
lazy from rasid.categories.model import load_model
lazy from rasid.engine import Engine, Outputs
lazy from rasid.offline.archive import judge_archive
lazy from rasid.reports.backtest import Backtest

_OUTPUT = click.Path(dir_okay=False, writable=True, path_type=Path)


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=RECORDS)
@file_options
@engine_options
@topic_option
@click.option("--archive", is_flag=True, help=f"Score each source's first {WARM_UP} articles too, against later ones.")
@click.option("--out", type=_OUTPUT, metavar="OUT", help="Write flat verdicts to this .csv, .parquet or .jsonl file.")
@click.option("--clean", type=_OUTPUT, metavar="OUT.jsonl", help="Write the good articles, without boilerplate.")
@click.option("--incidents", type=_OUTPUT, metavar="OUT.jsonl", help="Write the incidents to this file.")
@click.option("--report", type=_OUTPUT, metavar="OUT.html", help="Write a backtest of each source to this page.")
@click.option(
    "--jobs",
    type=click.IntRange(1, 64),
    metavar="N",
    help="Extract pages in N processes.  [default: one for each core]",
)
def score(
    files: tuple[str, ...],
    fields: Fields,
    config: Path | None,
    topic: str | None,
    archive: bool,
    out: Path | None,
    clean: Path | None,
    incidents: Path | None,
    report: Path | None,
    jobs: int | None,
    **flags: Any,
) -> None:
    """Score files without Kafka: one verdict for each record, in order, as JSON Lines on standard output.

    FILE is JSON Lines, JSON, CSV, TSV, XLSX, Parquet, WARC, a .txt or .html file, or a folder, and may be compressed;
    - is standard input. Several files are read as one stream. A record that cannot be read is named on standard
    error, and the exit status is then 1.
    """
    settings = load_settings(config, **flags)
    reading = Reading(settings.reader(topic, flags["format"]), fields, warn, jobs or usable_cores())
    check_outputs([*files, config, settings.model], [out, clean, incidents, report])
    writer = writer_for(out) if out else None
    batches = reading.articles(files)
    # A file that does not fit is reported before the engine loads, and before an earlier result is overwritten.
    first = [] if is_pipe(files[0]) else list(islice(batches, 1))

    engine = Engine(replace(settings.policy(), clean=bool(clean)), load_model(settings.model))
    encode = msgspec.json.Encoder().encode_lines
    gc.freeze()  # What was imported lives for good, so the collector need not walk through it again.
    with ExitStack() as stack:
        write_flat = stack.enter_context(writing_flat(out, writer)) if out and writer else None
        write_clean = stack.enter_context(writing(clean)) if clean else None
        write_incidents = stack.enter_context(writing(incidents)) if incidents else None
        observe = stack.enter_context(_backtest(report, engine.judge.policy, files, reading)) if report else None
        show = stack.enter_context(progress("Scored", uses_output=not out))

        def counted() -> Iterator[list[Article]]:
            for articles in chain(first, batches):
                yield articles
                show(reading.good)

        for outputs in judge_archive(engine, counted()) if archive else map(engine.run, counted()):
            if observe:
                observe(outputs)
            if write_incidents:
                write_incidents(encode(outputs.incidents))
            if write_clean:
                write_clean(encode(outputs.clean))
            if write_flat:
                write_flat(outputs.verdicts)
            # If only the reader of the verdicts has gone, the other outputs are still made in full.
            elif not write_output(encode(outputs.verdicts)) and not (clean or incidents or report):
                raise SystemExit(CLOSED_PIPE)
    reading.finish()


@contextmanager
def _backtest(
    path: Path, policy: Policy, files: Sequence[str], reading: Reading
) -> Iterator[Callable[[Outputs], None]]:
    """Yields a function that takes each batch's outputs. Its page says so if the run was cut short."""
    backtest = Backtest(policy)

    def observe(outputs: Outputs) -> None:
        events: defaultdict[int, list[Incident]] = defaultdict(list)
        for place, incident in zip(outputs.places, outputs.incidents, strict=True):
            events[place].append(incident)
        for place, verdict in enumerate(outputs.verdicts):
            backtest.add(verdict, events.get(place, ()))

    with writing(path) as write:
        complete = False
        try:
            yield observe
            complete = True
        finally:
            write(backtest.page([Path(name_of(file)).name for file in files], reading.bad, complete).encode())
