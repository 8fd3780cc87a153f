"""`rasid demo`."""

import signal
import sys
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import Any

import click
from rich.console import Console
lazy import msgspec

from rasid.cli.options import RECORDS, engine_options, file_options, load_settings
from rasid.cli.terminal import warn
from rasid.errors import RasidError
from rasid.intake.fitting import Fields
lazy from rasid import sample
lazy from rasid.cli.demo_view import Audience
lazy from rasid.console.running import serving_cluster
lazy from rasid.control.remote import connected
lazy from rasid.intake.files import Line
lazy from rasid.intake.reading import Reading
lazy from rasid.worker.embedded import deployment


@click.command()
@click.argument("file", required=False, type=RECORDS)
@engine_options
@file_options
@click.option("--keep-running", is_flag=True, help="Keep the broker and the worker up, with the console, until Ctrl-C.")
def demo(file: str | None, config: Path | None, keep_running: bool, fields: Fields, **flags: Any) -> None:
    """Run the worker on an embedded broker, feed it a model-written sample or FILE, and show what it flags."""
    settings = load_settings(config, **flags)
    if file is None:
        settings = load_settings(config, **flags | {"format": "rasid", "inputs": ["articles"]})
        records = iter([Line("sample", n, msgspec.json.encode(each)) for n, each in enumerate(sample.records(), 1)])
    elif len(settings.inputs) > 1:
        raise RasidError("the demo has one input topic, and the settings name several")
    else:
        # A file that does not fit says so at its first record, before anything is started.
        records = Reading(settings.reader(), fields, warn).lines([file])
        records = chain(list(islice(records, 1)), records)

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    warn("Starting an embedded broker and a worker. The first run compiles the engine, which takes a while.")
    with deployment(settings, keep_running) as (cluster, worker), connected(cluster) as remote, ExitStack() as stack:
        # The broker keeps few records, so the console must read along from the start.
        console = stack.enter_context(serving_cluster(cluster)) if keep_running else None
        audience = Audience(remote, worker)
        with Console(stderr=True).status("Waiting for the worker") as status:
            audience.feed(records, lambda count: status.update(f"{count:,} records handled"))
        audience.show()
        if keep_running:
            address, port = cluster.settings.brokers, cluster.settings.web_port
            click.echo(f"\nThe console is at {console} and metrics are at http://127.0.0.1:{port}/metrics.")
            click.echo("Ctrl-C stops. Try, in another terminal:")
            click.echo(f"  rasid feed --brokers {address} FILE\n  rasid accept --brokers {address} SOURCE\n")
            audience.follow()
