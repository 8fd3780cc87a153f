"""`rasid accept`."""

from typing import Any

import click

from rasid.cli.correcting import correct, correction_options
from rasid.cli.terminal import safe
from rasid.errors import RasidError
from rasid.records import Correction


@click.command()
@click.argument("source")
@click.option("--id", "article", metavar="ID", help="Only the flagged article with this id.")
@correction_options
def accept(source: str, article: str | None, **options: Any) -> None:
    """Tell SOURCE that the flagged articles it holds aside are normal, so that it learns them."""
    receipt = correct(Correction("accept", source, article), **options)
    if receipt is None:
        return
    if article is not None and not receipt.released:
        raise RasidError(
            f"{safe(source)} holds no article with the id {safe(article)}; "
            "it holds only recent flagged articles, and never unusable ones"
        )
    click.echo(f"{safe(source)} learned {receipt.released:,} held article{'' if receipt.released == 1 else 's'}.")
