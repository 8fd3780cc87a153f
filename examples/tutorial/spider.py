"""A Scrapy spider for the tutorial's site. Its items have the fields that Rasid reads by default."""

from collections.abc import Iterator
from typing import Any

import scrapy


class NewsSpider(scrapy.Spider):
    """Follows each link on the front page. `-a paragraphs=SELECTOR` changes where it looks for the text."""

    name = "news"
    start_urls = ["http://127.0.0.1:8000/"]  # noqa: RUF012
    custom_settings = {"LOG_LEVEL": "WARNING", "CONCURRENT_REQUESTS": 1, "TELNETCONSOLE_ENABLED": False}  # noqa: RUF012
    paragraphs = "article > p"

    def parse(self, response: Any, **_: Any) -> Iterator[scrapy.Request]:
        yield from response.follow_all(css="li a", callback=self.article)

    def article(self, response: Any) -> Iterator[dict[str, str]]:
        yield {
            "source": "news.example",
            "url": response.url,
            "title": response.css("h1::text").get(),
            "text": "\n".join(response.css(f"{self.paragraphs}::text").getall()),
        }
