"""`rasid accept`."""

from typing import Any

import click

from rasid.cli.correcting import correct, correction_options, counted, yes_option
from rasid.cli.terminal import safe
from rasid.errors import RasidError
from rasid.records import Correction, Receipt


@click.command()
@click.argument("source")
@click.option("--id", "article", metavar="ID", help="Only the flagged article with this id.")
@click.option("--incident", metavar="ID", help="Only this open incident, which becomes normal for its scope.")
@yes_option
@correction_options
def accept(source: str, article: str | None, incident: str | None, yes: bool, **options: Any) -> None:
    """Tell SOURCE that the flagged articles it holds aside, and its open incidents, are normal."""
    if article is not None and incident is not None:
        raise click.UsageError("give --id or --incident, not both")
    everything = article is None and incident is None
    correct(Correction("accept", source, article, incident), _describe, ask=everything and not yes, **options)


def _describe(receipt: Receipt) -> str:
    asked, source = receipt.correction, safe(receipt.correction.source)
    if asked.id is not None and not receipt.released:
        raise RasidError(
            f"{source} holds no article with the id {safe(asked.id)}; "
            "it holds only recent flagged articles, and never damaged or unusable ones"
        )
    if asked.incident is not None and not receipt.closed:
        raise RasidError(f"{source} has no open incident {safe(asked.incident)}; `rasid incidents` lists them")
    return f"{source} {'would learn' if asked.dry_run else 'learned'} {counted(receipt.released, 'held article')}."
