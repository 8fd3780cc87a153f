"""Builds the bundled model."""

from dataclasses import replace
from pathlib import Path

import click

from rasid.categories.model import BUNDLED, save_model
from rasid.errors import RasidError
from rasid.training.news.corpora import TOPICS, read_news
from rasid.training.news.outlets import calibrate, held_out_recalls, leave_outlets_out, recalls
from rasid.training.news.recipe import fit_news


@click.command()
@click.argument("corpora", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), default=BUNDLED, help="[default: in place]")
def build(corpora: Path, out: Path) -> None:
    """Build the bundled model from the training corpora in CORPORA/news, which docs/model-card.md lists."""
    try:
        news = read_news(corpora / "news")
        scores = leave_outlets_out(news, lambda taught, left_out: fit_news(taught).scores(left_out.corpus))
        model = save_model(replace(fit_news(news), calibration=calibrate(news, scores)), "news", out)
    except RasidError as error:
        raise click.ClickException(str(error)) from error
    outlet, fifth = recalls(news, scores.argmax(axis=1)), held_out_recalls(news)
    rows = [(topic, *(f"{each[topic]:.3f}" if topic in each else "" for each in (outlet, fifth))) for topic in TOPICS]
    for topic, left_out, held_out in [("recall", "outlet left out", "fifth held out"), *rows]:
        click.echo(f"{topic:<12}{left_out:>16}{held_out:>16}")
    click.echo(f"Wrote the model {model.name} to {out}.")


if __name__ == "__main__":
    build()
