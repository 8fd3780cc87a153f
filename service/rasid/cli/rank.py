"""`rasid rank`: which texts of a collection are least like the rest."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import click
import msgspec

from rasid.cli.options import (
    RECORDS,
    config_option,
    file_options,
    format_option,
    load_settings,
    metric_option,
    topic_option,
)
from rasid.cli.reading import progress
from rasid.cli.terminal import CLOSED_PIPE, print_table, warn, write_output
from rasid.errors import RasidError
from rasid.intake.files import name_of
from rasid.intake.filetypes.opening import File, open_files
from rasid.intake.fitting import Fields
from rasid.intake.pool import usable_cores
from rasid.intake.reading import Reading
from rasid.records import Article
lazy from rasid.baseline import ranking

_TABLE_ROWS = 10
_OPENING = 400
_BLANK_LINE = re.compile(r"\n[^\S\n]*+\n")


class Collection(NamedTuple):
    """Texts that are ranked against one another."""

    name: str
    articles: list[Article]


@click.command()
@click.argument("file", type=RECORDS)
@click.option("--paragraphs", is_flag=True, help="Rank the paragraphs of a plain text, or those of each record.")
@metric_option
@click.option("--json", "as_json", is_flag=True, help="Write JSON Lines of id, source, rank and score.")
@click.option(
    "--top",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"Show so many of each ranking.  [default: {_TABLE_ROWS} in a table, all with --json]",
)
@file_options
@format_option
@config_option
@topic_option
def rank(
    file: str,
    fields: Fields,
    paragraphs: bool,
    as_json: bool,
    top: int | None,
    config: Path | None,
    topic: str | None,
    **flags: Any,
) -> None:
    """Rank each source's articles against one another. Rank 1 is the most anomalous.

    FILE is any file or folder that `rasid score` reads. With --paragraphs it may be a plain text under any name.
    """
    settings = load_settings(config, **flags)
    reading = Reading(settings.reader(topic, flags["format"]), fields, warn, usable_cores())
    read = _articles(open_files([file], reading.wanted, warn, plain_text=paragraphs), reading)
    collections = _by_paragraph(file, fields.source, read) if paragraphs else _by_source(read)

    for name, articles in collections:
        scores = ranking.rank([article.text for article in articles], settings.metric)
        order = (-scores).argsort(kind="stable")[: top or (None if as_json else _TABLE_ROWS)].tolist()
        ranked = [(place, round(float(scores[index]), 4), articles[index]) for place, index in enumerate(order, 1)]
        if as_json:
            rows = [
                {"id": each.id, "source": each.source, "rank": place, "score": score} for place, score, each in ranked
            ]
            if not write_output(msgspec.json.Encoder().encode_lines(rows)):
                raise SystemExit(CLOSED_PIPE)
        else:
            print_table(
                ("rank", "score", "paragraph" if paragraphs else "id", "text"),
                [(place, score, each.id, each.text.lstrip()[:_OPENING]) for place, score, each in ranked],
                title=f"{name}: {len(ranked):,} of {len(articles):,}, by {settings.metric}",
            )
    reading.finish()


def _articles(files: Iterable[File], reading: Reading) -> Iterator[Article]:
    with progress("Read") as show:
        for articles in reading.articles_of(files):
            yield from articles
            show(reading.good)


def _by_source(articles: Iterable[Article]) -> list[Collection]:
    sources: dict[str, list[Article]] = {}
    for article in articles:
        sources.setdefault(article.source, []).append(article)
    return [Collection(*each) for each in sources.items()]


def _by_paragraph(path: str, source: str | None, articles: Iterable[Article]) -> list[Collection]:
    """A plain text's paragraphs have their numbers as ids; those of a record have its id, `#` and the number."""
    name, found = name_of(path), list(articles)
    if [each.id for each in found] != [name]:
        return [_paragraphs(each.id, f"{each.id}#", each.source, each.text) for each in found]
    collection = _paragraphs(name, "", source or name, found[0].text)
    if len(collection.articles) < 3:
        raise RasidError(f"{name} has {len(collection.articles)} paragraphs; a ranking needs at least 3")
    return [collection]


def _paragraphs(name: str, prefix: str, source: str, text: str) -> Collection:
    """Blank lines part paragraphs. In a text with too few of them, each line is a paragraph."""
    lines = text.splitlines()
    parts = [part for part in _BLANK_LINE.split("\n".join(lines)) if part.strip()]
    if len(parts) < 3:
        parts = [line for line in lines if line.strip()]
    return Collection(name, [Article(f"{prefix}{n}", source, part.strip()) for n, part in enumerate(parts, 1)])
