"""The entry point. A command's module is imported only when it runs, so that `--help` answers at once."""

from importlib import import_module
from typing import Any

import click

from rasid.errors import RasidError

COMMANDS = {
    "demo": "Run the worker on an embedded broker and show what it flags.",
    "worker": "Monitor Kafka topics until stopped.",
    "score": "Score files without Kafka: one verdict for each record.",
    "rank": "Rank a collection, or a text's paragraphs, most anomalous first.",
    "train": "Train a category model on labelled articles.",
    "roots": "Print the root of each Arabic word on standard input.",
    "feed": "Send files to the input topic.",
    "console": "Serve a web page of sources, incidents and flags.",
    "sources": "List the sources, worst first.",
    "incidents": "List the open incidents.",
    "accept": "Tell a source that flagged articles are normal.",
    "reset": "Forget all that was learned about a source.",
    "undo": "Take back a source's latest accept, reset or adoption.",
}


class LazyGroup(click.Group):
    """Finds the command `name` as the function `name` of the module `rasid.cli.name`."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"rasid.cli.{cmd_name}"), cmd_name) if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except RasidError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="rasid")
def main() -> None:
    """Rasid watches scraped Arabic articles: what broke, in which articles, and what they are about."""
