"""`rasid demo`."""

import signal
import sys
from pathlib import Path
from typing import Any

import click
from rich.console import Console

from rasid.cli.options import RECORDS, engine_options, load_settings
from rasid.cli.terminal import warn
from rasid.errors import RasidError


@click.command()
@click.argument("file", required=False, type=RECORDS)
@engine_options
@click.option("--keep-running", is_flag=True, help="Leave the broker and the worker up until Ctrl-C.")
def demo(file: str | None, config: Path | None, keep_running: bool, **flags: Any) -> None:
    """Run the worker on an embedded broker, feed it a model-written sample or FILE, and show what it flags."""
    import msgspec

    from rasid import sample
    from rasid.cli.demo_view import Audience
    from rasid.control.remote import connected
    from rasid.intake.files import Line, lines
    from rasid.worker.embedded import deployment

    settings = load_settings(config, **flags)
    if file is None:
        settings = load_settings(config, **flags | {"format": "rasid", "inputs": ["articles"]})
        records = iter([Line("sample", n, msgspec.json.encode(each)) for n, each in enumerate(sample.records(), 1)])
    elif len(settings.inputs) > 1:
        raise RasidError("the demo has one input topic, and the settings name several")
    else:
        records = lines([file])

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    warn("Starting an embedded broker and a worker. The first run compiles the engine, which takes a while.")
    with deployment(settings, keep_running) as (cluster, worker), connected(cluster) as remote:
        audience = Audience(remote, worker)
        with Console(stderr=True).status("Waiting for the worker") as status:
            audience.feed(records, lambda count: status.update(f"{count:,} records handled"))
        audience.show()
        if keep_running:
            address, port = cluster.settings.brokers, cluster.settings.web_port
            click.echo(f"\nMetrics are at http://127.0.0.1:{port}/metrics. Ctrl-C stops. Try, in another terminal:")
            click.echo(f"  rasid feed --brokers {address} FILE\n  rasid accept --brokers {address} SOURCE\n")
            audience.follow()
