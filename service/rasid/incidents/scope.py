"""Which part of a site a fault is in, judged by the paths of the URLs."""

import re

from msgspec import Struct

# Up to three folders. A folder of digits is a date or an id, not a part of the site, so the path ends before it.
_FOLDERS = re.compile(r"[^/?#]*//[^/?#]*/((?:(?!\d+/)[^/?#]{1,200}/(?=[^?#])){1,3})")
_MOST_PREFIXES = 64  # bounds the state of a site whose folders are all different
_LEAST_COVERED = 0.8  # of the faulty articles; the rest may be strays
_LEAST_OUTSIDE = 8  # articles; with fewer, nothing is known about the rest of the site
_MOST_CHANCE = 0.005  # that a fault of the whole site would look like this


def prefixes_of(url: str | None) -> list[str]:
    """The starts of a URL's path, shortest first.

    >>> prefixes_of("https://example.com/news/sport/2025/match")
    ['/news/', '/news/sport/']
    """
    match = _FOLDERS.match(url or "")
    folders = match[1].split("/")[:-1] if match else []
    return ["/" + "/".join(folders[:depth]) + "/" for depth in range(1, len(folders) + 1)]


class PathCounts(Struct, gc=False):
    """Articles and faulty articles under each start of a path."""

    articles: dict[str, int] = {}
    faulty: dict[str, int] = {}

    def add(self, prefixes: list[str], faulty: bool) -> None:
        """Count an article."""
        for prefix in prefixes:
            if prefix in self.articles or len(self.articles) < _MOST_PREFIXES * (1 + faulty):
                self.articles[prefix] = self.articles.get(prefix, 0) + 1
                if faulty:
                    self.faulty[prefix] = self.faulty.get(prefix, 0) + 1

    def scope(self, articles: int, faulty: int) -> str | None:
        """The smallest part of the site that has nearly all the faulty articles, if chance does not explain that."""
        candidates = [
            (-count, self.articles[prefix], len(prefix), prefix)
            for prefix, count in self.faulty.items()
            if count >= _LEAST_COVERED * faulty
            and articles - self.articles[prefix] >= _LEAST_OUTSIDE
            and (self.articles[prefix] / articles) ** (2 * count - faulty) <= _MOST_CHANCE
        ]
        return min(candidates)[-1] if candidates else None
