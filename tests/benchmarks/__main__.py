"""`python -m tests.benchmarks`: Rasid and its peers on the same articles. docs/performance.md gives the method."""

import os
import sys
import time

import click

from tests.benchmarks import estimate, file_sections, kafka_sections, reading_sections, report
from tests.benchmarks.bench import Bench
from tests.benchmarks.console import console
from tests.support.workers import ROOT

PAGE = ROOT / "docs" / "performance.md"
DEFAULT = (
    file_sections.score,
    file_sections.sources,
    file_sections.texts,
    file_sections.models,
    file_sections.files,
    file_sections.start,
    reading_sections.formats,
    reading_sections.cores,
    kafka_sections.worker,
    console,
    kafka_sections.workers,
    kafka_sections.latency,
    kafka_sections.pages,
)
SECTIONS = {section.__name__: section for section in (*DEFAULT, kafka_sections.crowd)}


@click.command(epilog="\b\n" + "\n".join(f"{name:8} {section.__doc__}" for name, section in SECTIONS.items()))
@click.argument("names", metavar="[SECTION]...", nargs=-1, type=click.Choice(list(SECTIONS)))
@click.option("--quick", is_flag=True, help="Use a tenth of the articles and sources. The figures are then rough.")
@click.option("--write", is_flag=True, help="Run the default sections too, and put the targets in docs/performance.md.")
def main(names, quick, write):
    """Measure Rasid and its peers, and print Markdown. The exit status is 1 if a target does not hold."""
    if sys.platform != "linux":
        raise click.ClickException("the benchmark reads /proc, so it needs Linux")
    if write and (quick or not os.environ.get("RASID_CORPORA")):
        raise click.UsageError("--write takes a full run on real articles: set RASID_CORPORA, and leave out --quick")
    sections = dict.fromkeys([*(DEFAULT if write or not names else ()), *(SECTIONS[name] for name in names)])
    with Bench(quick) as bench:
        setting = report.setting(bench.corpus)
        click.echo(setting + "\n- This is a quick run, so the figures are rough." * quick + "\n")
        bench.compile()
        for section in sections:
            _run(section, bench)
    summary = [report.target_table(bench.targets)] if bench.targets else []
    outlook = [estimate.estimate(bench.figures)] if bench.figures.keys() >= estimate.NEEDS else []
    click.echo("\n\n".join(outlook + summary))
    if write:
        report.rewrite(PAGE, "\n\n".join([setting, *summary, *outlook]))
    sys.exit(not all(target.holds for target in bench.targets))


def _run(section, bench):
    started = time.monotonic()
    click.echo(f"Running {section.__name__}...", err=True)
    tables = section(bench)
    click.echo(f"It took {time.monotonic() - started:.0f} s.", err=True)
    click.echo("\n\n".join(tables) + "\n")


if __name__ == "__main__":
    main()
