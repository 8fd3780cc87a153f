"""`rasid sources`."""

from pathlib import Path
from typing import Any

import click

from rasid.cli.kafka_options import deployment_options, load_cluster
from rasid.cli.options import config_option
from rasid.cli.terminal import json_option, print_json_lines, print_table, warn
from rasid.reports.wording import moment
lazy from rasid.console.deployment import snapshot


@click.command()
@click.argument("search", default="")
@json_option
@config_option
@deployment_options
def sources(search: str, as_json: bool, config: Path | None, **flags: Any) -> None:
    """List the sources, worst first: broken, changed, silent, slow, warming, ok. SEARCH is a part of their names."""
    cluster = load_cluster(config, **flags)
    with snapshot(cluster, cluster.names.sources) as db:
        rows = db.sources(search)
    if as_json:
        print_json_lines(rows)
    elif rows:
        print_table(
            ("condition", "records", "flagged", "latest article (UTC)", "incidents", "source"),
            [
                (
                    r.condition,
                    r.records,
                    f"{r.flag_rate:.1%}",
                    moment(r.last_article),
                    ",".join(r.incidents) or None,
                    r.source,
                )
                for r in rows
            ],
        )
    else:
        warn("No source matches." if search else "No source has sent an article yet.")
