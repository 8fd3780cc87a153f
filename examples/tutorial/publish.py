"""Adds model-written articles to a news site in a folder, and lists the new ones on its front page."""

import re
from html import escape
from pathlib import Path
from random import Random

import click

from rasid.sample import story


@click.command()
@click.argument("site", type=click.Path(file_okay=False, path_type=Path))
@click.argument("count", type=click.IntRange(min=1))
@click.option("--redesign", is_flag=True, help="Put all but the first two sentences in an element of its own.")
def publish(site: Path, count: int, redesign: bool) -> None:
    """Add COUNT articles to the folder SITE."""
    (site / "news").mkdir(parents=True, exist_ok=True)
    first, links = len(list((site / "news").iterdir())), []
    for number in range(first, first + count):
        title, text = map(escape, story(Random(number), "economy"))
        *lead, rest = re.split(r"(?<=\.)\s", text, maxsplit=2)
        body = "".join(f"<p>{line}</p>" for line in rest.split("\n"))
        body = f'<div class="more">{body}</div>' if redesign else body
        write(site / f"news/{number}.html", f"<h1>{title}</h1><article><p>{' '.join(lead)}</p>{body}</article>")
        links.append(f'<li><a href="news/{number}.html">{title}</a></li>')
    write(site / "index.html", f"<ul>{''.join(links)}</ul>")


def write(path: Path, body: str) -> None:
    page = f'<!doctype html><html lang="ar" dir="rtl"><meta charset="utf-8"><body>{body}</body></html>'
    path.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    publish()
