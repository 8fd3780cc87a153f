"""The demo's records: three sources, a few passages out of place, and crawlers that break and are mended."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from random import Random

from rasid.sample.writer import Story, junk, story

SOURCES = {"economy.example.com": "economy", "sport.example.org": "sport", "politics.example.net": "politics"}
ARTICLES_PER_SOURCE = 400
#: What stands in place of a source's nth article.
PLANTED = {
    ("economy.example.com", 260): "fiction",
    ("politics.example.net", 285): "verse",
    ("sport.example.org", 310): "sermon",
    ("sport.example.org", 370): "legal",
}
DAMAGED = {("economy.example.com", 330): "mojibake", ("economy.example.com", 380): "robot_check"}
#: For these articles, one source's crawler gets a cookie notice.
BROKEN_SOURCE, BROKEN = "politics.example.net", range(320, 332)
#: Of these articles, another source's crawler gets only a teaser.
CUT_SOURCE, CUT, _TEASER_WORDS = "sport.example.org", range(200, 230), 28
#: From this article on, the third source has a new footer.
FOOTED_SOURCE, FOOTED_FROM = "economy.example.com", 150
FOOTER = "حمّل تطبيقنا الآن لتصلك أخبار الأسواق لحظة بلحظة على هاتفك."
_START = datetime(2025, 3, 1, tzinfo=UTC)


def records(seed: int = 0) -> Iterator[dict[str, str]]:
    """The sample in the format `rasid`, in order of arrival. One seed always gives the same records."""
    rng = Random(seed)
    published = _START
    for number in range(1, ARTICLES_PER_SOURCE + 1):
        for source, desk in SOURCES.items():
            title, text = _page(rng, source, number)
            published += timedelta(minutes=rng.randint(1, 20))
            yield {
                "id": f"{desk}-{number}",
                "source": source,
                "url": f"https://{source}/{number}",
                "title": title,
                "published": published.isoformat(),
                "text": text,
            }


def _page(rng: Random, source: str, number: int) -> Story:
    page = story(rng, PLANTED.get((source, number), SOURCES[source]))
    if source == BROKEN_SOURCE and number in BROKEN:
        return page._replace(text=junk(rng, "cookies"))
    if source == CUT_SOURCE and number in CUT:
        return page._replace(text=" ".join(page.text.split()[:_TEASER_WORDS]).rstrip(".،") + "…")
    if kind := DAMAGED.get((source, number)):
        return page._replace(text=junk(rng, kind))
    if source == FOOTED_SOURCE and number >= FOOTED_FROM:
        return page._replace(text=f"{page.text}\n{FOOTER}")
    return page
