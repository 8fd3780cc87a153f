"""What `rasid accept`, `rasid reset` and `rasid undo` share."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace
from rich.console import Console

from rasid.cli.kafka_options import deployment_options, load_cluster
from rasid.cli.options import config_option
from rasid.cli.terminal import print_table, safe
from rasid.errors import RasidError
from rasid.intake.limits import MAX_ID_CHARS
from rasid.records import Correction, Receipt
lazy from rasid.control import corrections
lazy from rasid.control.remote import Remote, connected

_dry_run_option = click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
_now_option = click.option("--now", is_flag=True, help="Go ahead of the input records that no worker has read yet.")
_wait_option = click.option(
    "--wait",
    type=click.FloatRange(min=0),
    default=30,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for a worker.",
)
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first. Only a terminal is ever asked.")


def correction_options[Command: Callable[..., Any]](command: Command) -> Command:
    for option in (_wait_option, _now_option, _dry_run_option, deployment_options, config_option):
        command = option(command)
    return command


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def correct(
    correction: Correction,
    describe: Callable[[Receipt], str],
    config: Path | None,
    dry_run: bool,
    now: bool,
    wait: float,
    ask: bool = False,
    **flags: Any,
) -> None:
    """Send a correction after all input so far, and print what `describe` says of its receipt.

    With `ask`, somebody at a terminal first sees the receipt of a dry run, and is asked.
    """
    for text in (correction.source, correction.id, correction.incident):
        if text is not None and not 0 < len(text.encode(errors="ignore").decode()) == len(text) <= MAX_ID_CHARS:
            raise RasidError("give the source and the id as a verdict has them")
    ask = ask and sys.stdin.isatty() and sys.stdout.isatty()
    with connected(load_cluster(config, **flags)) as remote:
        if not now:
            with Console(stderr=True).status("Sending") as status:
                corrections.wait_for_inputs(remote, wait, lambda n: status.update(f"{n:,} input records come first"))
        if dry_run or ask:
            preview = _send(remote, replace(correction, dry_run=True), wait, describe)
            if dry_run and preview is None:
                raise RasidError(f"no worker answered in {wait:g} s, so there is no preview; nothing has changed")
            if dry_run or (preview and not corrections.has_effect(preview)):
                return
            click.confirm("Go ahead?" if preview else "No worker answered. Send it without a preview?", abort=True)
        if _send(remote, correction, wait, describe) is None:
            click.echo("Sent, but not applied yet. It is queued in Kafka, and a worker will apply it in its turn.")


def _send(remote: Remote, correction: Correction, wait: float, describe: Callable[[Receipt], str]) -> Receipt | None:
    with Console(stderr=True).status("Waiting for the worker"):
        _, receipt = corrections.send(remote, correction, wait)
    if receipt is None:
        return None
    if not receipt.known:
        raise RasidError(f"there is no source {safe(correction.source)}; `rasid sources` lists their names")
    click.echo(describe(receipt))
    if receipt.closed:
        verb = "It would close" if correction.dry_run else "It closed"
        click.echo(f"{verb} {counted(len(receipt.closed), 'incident')}: {safe(', '.join(receipt.closed))}.")
    if correction.dry_run and receipt.examples:
        rows = [(example.id, example.title or example.excerpt) for example in receipt.examples]
        print_table(("id", "title"), rows, f"The latest {len(rows)}:" if receipt.released > len(rows) else None)
    return receipt
