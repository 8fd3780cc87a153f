"""What the commands that talk to Kafka share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

lazy from rasid.kafka.cluster import Cluster
lazy from rasid.kafka.settings import WorkerSettings

brokers_option = click.option("--brokers", metavar="HOST:PORT,...", help="Kafka's address.  [default: localhost:9092]")
_inputs_option = click.option(
    "--topic",
    "inputs",
    multiple=True,
    metavar="TOPIC[:FORMAT[:SUFFIX]]",
    help="An input topic; repeat it for several.  [default: articles]",
)
_group_option = click.option("--group", metavar="NAME", help="The workers' consumer group.  [default: rasid]")
_prefix_option = click.option("--prefix", help="The start of the names of Rasid's own topics.  [default: rasid.]")


def deployment_options[Command: Callable[..., Any]](command: Command) -> Command:
    """Add `--brokers`, `--topic`, `--group` and `--prefix`."""
    for option in (_prefix_option, _group_option, _inputs_option, brokers_option):
        command = option(command)
    return command


def load_cluster(config: Path | None, **flags: Any) -> Cluster:
    return Cluster(WorkerSettings.load(config, **flags))
