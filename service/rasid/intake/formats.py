"""The named formats: what each crawler writes, as data."""

from rasid.intake.mapping import Mapping

FORMATS = {
    "rasid": Mapping(
        id=("id",),
        url=("url",),
        source=("source",),
        title=("title",),
        text=("text",),
        html=("html",),
        published=("published",),
    ),
    # `crawlid` names a job, not a page, and `timestamp` is when the record was sent.
    "scrapy-cluster": Mapping(url=("url", "response_url"), html=("body",), base64=True, charset=("encoding",)),
    "news-please": Mapping(
        url=("url",),
        host=("source_domain",),
        title=("title", "title_page", "title_rss"),
        text=("maintext", "text"),
        published=("date_publish",),
        missing=("None", "NULL"),
    ),
    # `source` is the article's address. `hostname` has lost its subdomains, so it is only a last resort.
    "trafilatura": Mapping(
        id=("id",), url=("source",), host=("hostname",), title=("title",), text=("text",), published=("date",)
    ),
    "newspaper": Mapping(
        url=("canonical_link", "url"),
        requested=("original_url", "url"),
        title=("title",),
        text=("text",),
        published=("publish_date",),
    ),
    # Every value is an array. `tstamp` is when the page was fetched.
    "nutch": Mapping(
        id=("id",),
        url=("url",),
        host=("host",),
        title=("title",),
        text=("content",),
        html=("binaryContent",),
        base64=True,
        published=("date.0", "lastModified.0"),
    ),
    # `link` is the item's enclosure if it has one, and `id` is its GUID, which is often the article's address.
    "connect-rss": Mapping(
        envelope="payload",
        id=("id",),
        url=("link",),
        enclosures=True,
        host=("feed.url",),
        title=("title",),
        title_markup=True,
        markup=("content",),
        published=("date",),
    ),
    "logstash-rss": Mapping(
        url=("link",),
        host=("Feed",),
        title=("title",),
        title_markup=True,
        markup=("message",),
        published=("published", "updated"),
    ),
}
