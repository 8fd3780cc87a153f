"""`python -m tests.benchmarks.hostile`: the time for input that is built to be slow, up to the limits.

The exit status is 1 if ten times the input takes much more than ten times as long.
"""

import sys
import time
from functools import partial
from itertools import pairwise

from rasid import Article, Policy
from rasid.intake import html
from rasid.intake.limits import MAX_HTML_TAGS, MAX_TEXT_CHARS, MAX_TITLE_CHARS
from tests.benchmarks.report import table
from tests.support.hostile import MARKUP, TEXTS
from tests.support.streams import Feed

_MOST_GROWTH = 25  # Linear time gives 10, or somewhat more once the input outgrows the cache. Quadratic gives 100.
_NOISE = 0.005  # seconds
_RUNS = 2


def main():
    feed = Feed(warm=Policy.window)

    def judge(text):
        feed.send_articles([Article(str(time.monotonic_ns()), "example.com", text, text[:MAX_TITLE_CHARS])])

    judge(TEXTS["shuffled words"](1000))
    groups = {
        "Texts, through the whole engine": (TEXTS, judge, _text_sizes),
        "Pages": (MARKUP, html.extract, _page_sizes),
    }
    worst = 0
    for title, (makers, work, sizes) in groups.items():
        rows = []
        for name, make in makers.items():
            times = [_seconds(partial(work, make(size))) for size in sizes(make)]
            growth = max(longer / max(shorter, _NOISE) for shorter, longer in pairwise(times))
            worst = max(worst, growth)
            rows.append((name, *(f"{1000 * each:,.0f}" for each in times), f"{growth:.0f}×"))
        header = ("Input", "CPU ms at 1% of the limit", "At 10%", "At the limit", "Worst step")
        print(table(title, header, rows), end="\n\n", flush=True)
    sys.exit(worst > _MOST_GROWTH)


def _text_sizes(make):
    return [MAX_TEXT_CHARS // part for part in (100, 10, 1)]


def _page_sizes(make):
    tags_each = max(make(2).count("<") - make(1).count("<"), 1)
    return [(MAX_HTML_TAGS - make(0).count("<")) // tags_each // part for part in (100, 10, 1)]


def _seconds(work):
    times = []
    for _ in range(_RUNS):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


if __name__ == "__main__":
    main()
