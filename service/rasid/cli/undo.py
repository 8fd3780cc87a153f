"""`rasid undo`."""

from typing import Any

import click

from rasid.cli.correcting import correct, correction_options
from rasid.cli.terminal import safe
from rasid.errors import RasidError
from rasid.records import Correction, Receipt


@click.command()
@click.argument("source")
@correction_options
def undo(source: str, **options: Any) -> None:
    """Take back the latest accept, reset or adoption of SOURCE. The incidents that it closed open again."""
    correct(Correction("undo", source), _describe, **options)


def _describe(receipt: Receipt) -> str:
    source = safe(receipt.correction.source)
    if receipt.undone is None:
        raise RasidError(f"{source} has nothing to undo; only its latest decision can be taken back, and only once")
    return f"{'Would take' if receipt.correction.dry_run else 'Took'} back the latest {receipt.undone} of {source}."
