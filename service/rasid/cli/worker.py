"""`rasid worker`."""

from pathlib import Path
from typing import Any

import click

from rasid.cli.kafka_options import deployment_options, load_cluster
from rasid.cli.options import engine_options
lazy from rasid.worker.monitoring import logs
lazy from rasid.worker.run import run


@click.command()
@deployment_options
@engine_options
@click.option("--partitions", type=int, help="How many partitions the topics that Rasid creates have.  [default: 8]")
@click.option("--web-host", help="The address for /metrics, /healthz and /readyz.  [default: 127.0.0.1]")
@click.option("--web-port", type=int, help="Their port; 0 takes any that is free.  [default: 6066]")
@click.option("--log-level", type=click.Choice(["debug", "info", "warning", "error"]), help="[default: info]")
@click.option("--log-format", type=click.Choice(["json", "text"]), help="[default: json]")
def worker(config: Path | None, **flags: Any) -> None:
    """Monitor Kafka topics until stopped. To scale, start more workers.

    Every setting, those for TLS and SASL too, can be a RASID_* variable or a key in the TOML file.
    """
    logs.set_up("info", flags["log_format"] or "json")
    cluster = load_cluster(config, **flags)
    logs.set_up(cluster.settings.log_level, cluster.settings.log_format)

    run(cluster)
