"""`rasid train`."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

import click
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from rasid.cli.options import RECORDS, file_options
from rasid.cli.terminal import print_table, warn
from rasid.errors import RasidError
from rasid.intake import fitting
lazy from rasid.categories.model import save_model
lazy from rasid.training import trainer
lazy from rasid.training.corpus import build_corpus
lazy from rasid.training.examples import Examples
lazy from rasid.training.inputs import Fields
lazy from rasid.training.report import training_report

_NEEDS = {"linear": ("sklearn",), "dbn": ("sklearn", "torch")}
_OUTPUT = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("inputs", metavar="FILE...", nargs=-1, required=True, type=RECORDS)
@click.option("--out", type=_OUTPUT, required=True, help="Where to write the model.")
@click.option("--label-field", metavar="NAME", help="The field or column with the label. Folders need none.")
@file_options
@click.option(
    "--kind",
    type=click.Choice(list(_NEEDS)),
    default="linear",
    show_default=True,
    help="A linear model, or clusters of roots with a deep belief network for each.",
)
@click.option("--folds", type=click.IntRange(2, 100), metavar="N", help="Cross-validate over N folds.")
@click.option("--report", type=_OUTPUT, metavar="OUT.html", help="Write a page of figures and graphs.")
@click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="N", help="The same seed gives the same model."
)
def train(
    inputs: tuple[str, ...],
    out: Path,
    label_field: str | None,
    fields: fitting.Fields,
    kind: str,
    folds: int | None,
    report: Path | None,
    seed: int,
) -> None:
    """Train a category model on labelled articles, and print how it does on those held out.

    FILE is any file that `rasid score` reads, or a folder with a folder of text files for each category. A model does
    not depend on --source. Use the model with `--model`.
    """
    if not all(map(find_spec, _NEEDS[kind])):
        raise RasidError('Training needs the `train` extra. In a checkout of Rasid, run: pip install ".[train]"')
    _check_outputs([out, report] if report else [out], inputs)

    examples = Examples(inputs, Fields(label_field, fields.text, fields.title, fields.html))
    with _Bars() as bars:
        reading = bars.add_task("Reading articles", total=None)
        corpus = build_corpus(bars.track(examples, task_id=reading))
        bars.update(reading, total=len(corpus), completed=len(corpus))
        for part, count in examples.skipped.items():
            warn(f"Left out {count:,} with no {part}.")
        training = trainer.train(corpus, kind, folds, seed, bars.steps)
    model = save_model(training.classifier, kind, out)
    evaluation = training.evaluation
    print_table(
        ("held out", "precision", "recall", "F1", "label"),
        [
            (row.articles, *(f"{value:.4f}" for value in row[2:]), row.label)
            for row in [*evaluation.by_label, evaluation.macro]
        ],
        f"{len(corpus):,} articles, {training.method}",
    )
    if kind == "dbn":
        sizes = sorted(Counter(training.classifier.routes(corpus).tolist()).items())
        warn(f"Articles in each cluster: {', '.join(str(size) for _, size in sizes)}.")
    warn(f"Wrote the model {model.name} to {out}.")
    if report:
        try:
            report.write_text(training_report(model.name, training, corpus), encoding="utf-8")
        except OSError as error:
            raise RasidError(f"Cannot write {report}: {error.strerror}.") from error
        warn(f"Wrote the report to {report}.")


def _check_outputs(outputs: list[Path], inputs: Sequence[str]) -> None:
    """Find out before training, not after, that its results cannot be kept."""
    taken = {Path(path).resolve() for path in inputs}
    for path in outputs:
        target = path.resolve()
        if target in taken:
            raise RasidError(f"Writing {path} would overwrite an input or the other output.")
        if not target.parent.is_dir():
            raise RasidError(f"Cannot write {path}: its folder does not exist.")
        if not os.access(target if target.exists() else target.parent, os.W_OK):
            raise RasidError(f"Cannot write {path}: permission denied.")
        taken.add(target)


class _Bars(Progress):
    """Progress bars on standard error, which go away when done."""

    def __init__(self) -> None:
        columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        console = Console(stderr=True)
        super().__init__(*columns, console=console, transient=True, disable=not console.is_terminal)

    def steps[T](self, steps: Sequence[T], description: str) -> Iterator[T]:
        task = self.add_task(description, total=len(steps))
        for step in steps:
            yield step
            self.advance(task)
        self.remove_task(task)
