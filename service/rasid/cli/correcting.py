"""What `rasid accept` and `rasid reset` share."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from rich.console import Console

from rasid.cli.kafka_options import deployment_options, load_cluster
from rasid.cli.options import Command, config_option
from rasid.cli.terminal import safe
from rasid.errors import RasidError
from rasid.intake.limits import MAX_ID_CHARS
from rasid.records import Correction

if TYPE_CHECKING:
    from rasid.records import Receipt

_now_option = click.option("--now", is_flag=True, help="Go ahead of the input records that no worker has read yet.")
_wait_option = click.option(
    "--wait",
    type=click.FloatRange(min=0),
    default=30,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for a worker.",
)


def correction_options(command: Command) -> Command:
    for option in (_wait_option, _now_option, deployment_options, config_option):
        command = option(command)
    return command


def correct(correction: Correction, config: Path | None, now: bool, wait: float, **flags: Any) -> "Receipt | None":
    """Send a correction after all input so far. Return its receipt, or say that it is queued and return None."""
    from rasid.control import corrections
    from rasid.control.remote import connected

    for text in (correction.source, correction.id):
        if text is not None and not 0 < len(text.encode(errors="ignore").decode()) == len(text) <= MAX_ID_CHARS:
            raise RasidError("give the source and the id as a verdict has them")
    with connected(load_cluster(config, **flags)) as remote, Console(stderr=True).status("Sending") as status:
        if not now:
            corrections.wait_for_inputs(remote, wait, lambda left: status.update(f"{left:,} input records come first"))
        status.update("Waiting for the worker")
        receipt = corrections.send(remote, correction, wait)
    if receipt is None:
        click.echo("Sent, but not applied yet. It is queued in Kafka, and a worker will apply it in its turn.")
    elif not receipt.known:
        raise RasidError(f"there is no source {safe(correction.source)}; give its name as its verdicts have it")
    return receipt
