"""A model-written news site, with titles, dates and sections, whose crawler a test can break."""

from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from rasid import Article, Correction, sample
from tests.support.streams import Feed

SECTIONS = ("local", "world", "money", "sport", "arts")
FOOTER = "اشترك في نشرتنا البريدية لتصلك أهم الأخبار كل صباح قبل الجميع."
ADVERT = "احصل الآن على عرضنا الحصري لتأثيث منزلك بالكامل. التوصيل مجاني إلى باب بيتك والدفع عند الاستلام."


class Site(Feed):
    def __init__(self, warm=300, **options):
        super().__init__(warm=0, **options)
        self.crawl(warm)

    def pages(self, how_many, section=None):
        pages = []
        for _ in range(how_many):
            number, (title, text) = next(self._ids), sample.story(self.rng, self.desk)
            url = f"https://example.com/{section or self.rng.choice(SECTIONS)}/{number}"
            date = datetime(2025, 3, 1, tzinfo=UTC) + timedelta(minutes=7 * number)
            pages.append(Article(f"a{number}", "example.com", text, title, url, date.isoformat()))
        return pages

    def crawl(self, how_many, fault=lambda page: {}):
        """`fault` gives the fields of a page that the crawler gets wrong."""
        return self.send_articles([replace(page, **fault(page)) for page in self.pages(how_many)])

    def decide(self, action, **options):
        outputs = self.engine.judge.judge([Correction(action, "example.com", **options)])
        self.incidents += outputs.incidents
        return outputs.receipts[0]


def lead(page):
    return {"text": " ".join(page.text.split()[:35]).rstrip(".،") + "."}


def teaser(page):
    return {"text": " ".join(page.text.split()[:30]).rstrip(".،") + "…"}


def codes(verdicts):
    return {reason.code for verdict in verdicts for reason in verdict.reasons}
