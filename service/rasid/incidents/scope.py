"""Which part of a site a fault is in, judged by the paths of the URLs."""

import math
import re
from functools import lru_cache

from msgspec import Struct

# Up to three folders. A folder of digits is a date or an id, not a part of the site, so the path ends before it.
_FOLDERS = re.compile(r"[^/?#]*+//[^/?#]*+/((?:(?!\d++/)[^/?#]{1,200}+/(?=[^?#])){1,3})")
_MOST_PREFIXES = 64  # bounds the state of a site whose folders are all different
_LEAST_COVERED = 0.3  # of the faulty articles; those in other parts of the site get incidents of their own
_LEAST_CONTRAST = 3.5  # times as often faulty inside as outside
_LEAST_OUTSIDE = 8  # articles; with fewer, nothing is known about the rest of the site
_MOST_CHANCE = 0.001  # that a fault of the whole site would look like this


def prefixes_of(url: str | None) -> list[str]:
    """The starts of a URL's path, shortest first.

    >>> prefixes_of("https://example.com/news/sport/2025/match")
    ['/news/', '/news/sport/']
    """
    return list(_prefixes(section_of(url)))


@lru_cache(maxsize=1)  # Several checks ask about one article.
def section_of(url: str | None) -> str:
    """The longest of those without its first slash, or an empty string."""
    match = _FOLDERS.match(url) if url else None
    return match[1] if match else ""


@lru_cache(maxsize=256)
def _prefixes(section: str) -> tuple[str, ...]:
    return tuple(f"/{section[: at + 1]}" for at, char in enumerate(section) if char == "/")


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

    def scope(self, articles: int, faulty: int, sure: bool = True) -> str | None:
        """The part of the site that has the most faulty articles, if chance does not explain that.

        Without `sure`, it is a part that more articles may show to be the scope.
        """
        candidates = [
            (-count, self.articles[prefix], len(prefix), prefix)
            for prefix, count in self.faulty.items()
            if _stands_out(self.articles[prefix], count, articles - self.articles[prefix], faulty - count, sure)
        ]
        return min(candidates)[-1] if candidates else None


def _stands_out(inside: int, faulty_inside: int, outside: int, faulty_outside: int, sure: bool) -> bool:
    faulty, lenience = faulty_inside + faulty_outside, 1.0 if sure else 0.5
    if outside < _LEAST_OUTSIDE or faulty_inside < _LEAST_COVERED * faulty * lenience:
        return False
    if faulty_inside * outside < _LEAST_CONTRAST * faulty_outside * inside * lenience:
        return False
    # The hypergeometric chance of just this split, which is most of Fisher's exact test.
    ways = _log_choose(inside, faulty_inside) + _log_choose(outside, faulty_outside)
    return ways - _log_choose(inside + outside, faulty) <= math.log(_MOST_CHANCE) * lenience


def _log_choose(total: int, chosen: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)
