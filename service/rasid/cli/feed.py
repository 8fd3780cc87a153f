"""`rasid feed`."""

import sys
from itertools import chain, islice
from pathlib import Path

import click
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

from rasid.cli.kafka_options import brokers_option, load_cluster
from rasid.cli.options import RECORDS, config_option, file_options
from rasid.cli.terminal import warn
from rasid.errors import RasidError
from rasid.intake.files import is_pipe
from rasid.intake.fitting import Fields
from rasid.intake.reading import Reading
lazy from rasid.control.remote import ANY_PARTITION, connected
lazy from rasid.kafka.topics import DEFAULT_PARTITIONS


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=RECORDS)
@file_options
@config_option
@brokers_option
@click.option("--topic", help="The topic to send to.  [default: the settings' input topic]")
@click.option("--spread", is_flag=True, help="Use all partitions, so that workers share the work. Order is lost.")
def feed(
    files: tuple[str, ...], fields: Fields, config: Path | None, brokers: str | None, topic: str | None, spread: bool
) -> None:
    """Send files to the input topic, and create it if it is missing.

    FILE is any file or folder that `rasid score` reads; - is standard input. The records go to one partition,
    so they are judged in the order of the files.
    """
    cluster = load_cluster(config, brokers=brokers)
    if topic:  # An input of the settings keeps its format.
        known = [each for each in cluster.settings.inputs if each.topic == topic]
        cluster = load_cluster(config, brokers=brokers, inputs=known or [topic])
    if len(cluster.names.inputs) > 1:
        raise RasidError(f"choose an input with --topic: {', '.join(cluster.names.inputs)}")
    topic, refusals = cluster.names.inputs[0], 0
    reading = Reading(cluster.settings.reader(), fields, warn)
    lines = reading.lines(files)
    # A file that does not fit is reported before a topic is created for it.
    first = [] if is_pipe(files[0]) else list(islice(lines, 1))

    def refused(message: str) -> None:
        nonlocal refusals
        refusals += 1
        warn(message)

    columns = (SpinnerColumn(), "{task.completed:,} records", TimeElapsedColumn())
    bar = Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
    with connected(cluster) as remote, bar:
        if not remote.partitions(topic):
            cluster.create(topic, cluster.settings.partitions or DEFAULT_PARTITIONS)
            warn(f"Created the topic {topic}.")
        sent = remote.feed(topic, ANY_PARTITION if spread else 0, bar.track(chain(first, lines)), refused)
    ending = f"; {refusals:,} too large." if refusals else "."
    warn(f"Sent {sent:,} record{'s' * (sent != 1)} to {topic}{ending}")
    reading.finish()
    if refusals:
        sys.exit(1)
