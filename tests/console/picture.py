"""`python -m tests.console.picture` draws `docs/console.png` again: an incident, in model-written sample text."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

from rasid import Article, Engine, sample
from rasid.console.access import Access
from rasid.console.archive import exploring
from rasid.console.pages import link
from rasid.console.server import serving
from tests.support.browser import open_page

PICTURE = Path(__file__).parents[2] / "docs" / "console.png"
SOURCE, DESKS = "news.example.com", ("economy", "politics", "sport")
SHORTCODE = '[gallery ids="4417,4418" size="large"]'
END = "Math.ceil(document.querySelector('#pair').getBoundingClientRect().bottom) + 15"


def articles():
    """From the 400th article on, the sport pages have a shortcode in their text."""
    rng, start = Random(0), datetime(2025, 3, 1, tzinfo=UTC)
    for number in range(520):
        desk = DESKS[number % len(DESKS)]
        title, text = sample.story(rng, desk, 130)
        if desk == "sport" and number >= 400:
            sentences = text.split(". ")
            text = f"{'. '.join(sentences[:2])}.\n{SHORTCODE}\n{'. '.join(sentences[2:])}"
        published = (start + timedelta(minutes=17 * number)).isoformat()
        yield Article(str(number), SOURCE, text, title, f"https://{SOURCE}/{desk}/{number}", published)


if __name__ == "__main__":
    with exploring(Engine()) as archive, serving(archive, Access("127.0.0.1:0")) as address:
        archive.add(list(articles()))
        with open_page(address + link("incident", source=SOURCE, cause="markup"), 1200) as page:
            page.screenshot(PICTURE, height=page.evaluate(END))
