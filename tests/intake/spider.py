"""A Scrapy spider for the site that test_crawls.py serves."""

import scrapy


class News(scrapy.Spider):
    name = "news"

    async def start(self):
        yield scrapy.Request(self.site)

    def parse(self, response):
        links = response.css("a::attr(href)").getall()
        for number, link in enumerate(links):
            yield response.follow(link, self.article, priority=-number)

    def article(self, response):
        body = "\n\n".join(response.css("article p::text").getall())
        yield {"url": response.url, "headline": response.css("h1::text").get(), "body": body}
