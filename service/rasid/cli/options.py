"""Options that several commands share. Each passes the setting of its own name, or None if it was not given."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from rasid.intake.formats import FORMATS
from rasid.policy import METRICS, Policy

if TYPE_CHECKING:
    from rasid.settings import Settings

Command = TypeVar("Command", bound=Callable[..., Any])
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

#: A file of records, or `-` for standard input.
RECORDS = click.Path(exists=True, dir_okay=False, allow_dash=True)

config_option = click.option(
    "--config", type=_FILE, envvar="RASID_CONFIG", show_envvar=True, help="A TOML file of settings."
)
format_option = click.option(
    "--format",
    metavar="NAME",
    help=f"The records' format: {', '.join(FORMATS)}, or one from the settings.  [default: rasid]",
)
topic_option = click.option(
    "--topic", metavar="NAME", help="Read the records as those of this input in the settings: its format and suffix."
)
model_option = click.option("--model", type=_FILE, help="A category model from `rasid train`.  [default: bundled]")
metric_option = click.option(
    "--metric", type=click.Choice(METRICS), help=f"The distance that decides.  [default: {Policy.metric}]"
)
false_alarm_rate_option = click.option(
    "--false-alarm-rate",
    type=float,
    metavar="SHARE",
    help=f"The share of a source's ordinary articles that may be flagged.  [default: {Policy.false_alarm_rate}]",
)


def engine_options(command: Command) -> Command:
    """Add `--config`, `--format`, `--false-alarm-rate`, `--metric` and `--model`."""
    for option in (model_option, metric_option, false_alarm_rate_option, format_option, config_option):
        command = option(command)
    return command


def load_settings(config: Path | None, **flags: Any) -> "Settings":
    """The settings of a command that needs no Kafka. The file may hold the worker's as well."""
    from rasid.kafka.settings import WorkerSettings
    from rasid.settings import Settings

    return Settings.load(config, ignore=WorkerSettings.model_fields, **flags)
