"""Builds the bundled model."""

from pathlib import Path

import click

from rasid.categories.model import BUNDLED, save_model
from rasid.errors import RasidError
from rasid.training.news.corpora import read_all
from rasid.training.news.recipe import fit_news
from rasid.training.news.validation import calibrated, figures, left_out_scores


@click.command()
@click.argument("corpora", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), default=BUNDLED, help="[default: in place]")
def build(corpora: Path, out: Path) -> None:
    """Build the bundled model from the corpora in CORPORA, which docs/model-card.md lists."""
    try:
        texts = read_all(corpora)
        if not any(text.random for text in texts):
            raise RasidError("No article has an id from the random sample in labels.tsv. See docs/model-card.md.")
        tested, scores = left_out_scores(texts)
        model = save_model(calibrated(fit_news(texts), tested, scores), "news", out)
    except RasidError as error:
        raise click.ClickException(str(error)) from error
    click.echo("With outlets and works left out:")
    for name, (size, value) in figures(tested, *scores.best()).items():
        click.echo(f"{name:<48}{value:>7.3f} of {size}")
    click.echo(f"Wrote the model {model.name} to {out}.")


if __name__ == "__main__":
    build()
