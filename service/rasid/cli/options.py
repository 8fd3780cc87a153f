"""Options that several commands share. Each passes the setting of its own name, or None if it was not given."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, cast

import click

from rasid.intake.formats import FORMATS
from rasid.policy import METRICS, Policy
lazy from rasid.intake.fitting import Fields
lazy from rasid.kafka.settings import WorkerSettings
lazy from rasid.settings import Settings

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

#: A file or a folder of articles, or `-` for standard input.
RECORDS = click.Path(exists=True, allow_dash=True)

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
_FILE_OPTIONS = {
    "--text-field": "The field or column with the article's text.  [default: text]",
    "--html-field": "The one with the whole page, if there is no text.  [default: html]",
    "--title-field": "The one with the title.  [default: title]",
    "--source": "One source for all the articles.  [default: their own, or the file's name]",
}


def engine_options[Command: Callable[..., Any]](command: Command) -> Command:
    """Add `--config`, `--format`, `--false-alarm-rate`, `--metric` and `--model`."""
    for option in (model_option, metric_option, false_alarm_rate_option, format_option, config_option):
        command = option(command)
    return command


def file_options[Command: Callable[..., Any]](command: Command) -> Command:
    """Add `--text-field`, `--html-field`, `--title-field` and `--source`. The command gets them as `fields`."""

    @wraps(command)
    def with_fields(
        text_field: str | None, html_field: str | None, title_field: str | None, source: str | None, **others: Any
    ) -> Any:
        return command(fields=Fields(text_field, title_field, source, html_field), **others)

    for name, text in reversed(_FILE_OPTIONS.items()):
        with_fields = click.option(name, metavar="NAME", help=text)(with_fields)
    return cast(Command, with_fields)


def load_settings(config: Path | None, **flags: Any) -> Settings:
    """The settings of a command that needs no Kafka. The file may hold the worker's as well."""
    return Settings.load(config, ignore=WorkerSettings.model_fields, **flags)
