"""`rasid reset`."""

from typing import Any

import click

from rasid.cli.correcting import correct, correction_options
from rasid.cli.terminal import safe
from rasid.policy import WARM_UP
from rasid.records import Correction


@click.command()
@click.argument("source")
@correction_options
def reset(source: str, **options: Any) -> None:
    """Forget all that was learned about SOURCE. It warms up again from its next article."""
    if receipt := correct(Correction("reset", source), **options):
        click.echo(
            f"Forgot {safe(source)} and its {receipt.records:,} records. Its next {WARM_UP} articles warm it up."
        )
