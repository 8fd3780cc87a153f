"""`rasid reset`."""

from typing import Any

import click

from rasid.cli.correcting import correct, correction_options, counted, yes_option
from rasid.cli.terminal import safe
from rasid.policy import WARM_UP
from rasid.records import Correction, Receipt


@click.command()
@click.argument("source")
@yes_option
@correction_options
def reset(source: str, yes: bool, **options: Any) -> None:
    """Forget all that was learned about SOURCE. It warms up again from its next article."""
    correct(Correction("reset", source), _describe, ask=not yes, **options)


def _describe(receipt: Receipt) -> str:
    what = f"{safe(receipt.correction.source)} and its {counted(receipt.records, 'record')}"
    if receipt.correction.dry_run:
        return f"Would forget {what}. Its next {WARM_UP} articles would warm it up."
    return f"Forgot {what}. Its next {WARM_UP} articles warm it up."
