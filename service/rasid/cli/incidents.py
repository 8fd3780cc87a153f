"""`rasid incidents`."""

from pathlib import Path
from typing import Any

import click
import msgspec

from rasid.cli.kafka_options import deployment_options, load_cluster
from rasid.cli.options import config_option
from rasid.cli.terminal import json_option, print_json_lines, safe, warn
from rasid.errors import RasidError
from rasid.reports.wording import Wording, moment
lazy from rasid.console.deployment import snapshot


@click.command()
@click.argument("source", default="")
@click.option("--all", "closed", is_flag=True, help="The closed incidents too.")
@json_option
@config_option
@deployment_options
def incidents(source: str, closed: bool, as_json: bool, config: Path | None, **flags: Any) -> None:
    """List the open incidents of all sources, or of SOURCE, newest first."""
    cluster, english = load_cluster(config, **flags), Wording()
    with snapshot(cluster, cluster.names.incidents) as db:
        if source and not db.knows(source.encode(errors="replace").decode()):
            raise RasidError(f"there is no source {safe(source)}; `rasid sources` lists their names")
        rows = db.incidents(source, closed)
    if as_json:
        times = [{"open": row.open, "opened": row.since, "closed": row.closed} for row in rows]
        print_json_lines(msgspec.to_builtins(row.event) | each for row, each in zip(rows, times, strict=True))
        return
    for row in rows:
        event = row.event
        state = "open" if row.open else event.resolution or "closed"
        click.secho(safe(f"{event.id} {state} {event.cause} {moment(row.since)} UTC {event.source}"), bold=row.open)
        click.echo(f"  {safe(english.summary(event))}")
    if not rows:
        warn("There has been no incident." if closed else "No incident is open.")
