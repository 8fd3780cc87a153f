"""Compares Rasid with trafilatura on pages whose text is known: `python -m tests.intake.compare_extractors FILE`.

FILE is JSON Lines, compressed or not, with `html` and its true `article`. Install trafilatura first.
"""

import json
import re
import sys
import time
from collections import Counter
from statistics import harmonic_mean, mean

import trafilatura
from xopen import xopen

from rasid.intake import html

PHRASE = 4  # words
EXTRACTORS = {
    "Rasid": lambda page: html.extract(page).text,
    "trafilatura": lambda page: trafilatura.extract(page, include_comments=False) or "",
}


def phrases(text):
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[at : at + PHRASE]) for at in range(max(len(words) - PHRASE + 1, 1)))


def quality(extracted, expected):
    found, wanted = phrases(extracted), phrases(expected)
    shared = (found & wanted).total()
    return shared / found.total(), shared / wanted.total()


def main(path):
    with xopen(path) as lines:
        pages = [json.loads(line) for line in lines]
    print(f"{len(pages)} pages: precision, recall, F1, CPU ms a page")
    for name, extract in EXTRACTORS.items():
        extract("<p>Whatever is loaded on first use is not timed.")
        start = time.process_time()
        texts = [extract(page["html"]) for page in pages]
        cost = (time.process_time() - start) / len(pages) * 1000
        scores = (quality(text, page["article"]) for text, page in zip(texts, pages, strict=True))
        precision, recall = map(mean, zip(*scores, strict=True))
        print(f"{name:<12} {precision:.3f} {recall:.3f} {harmonic_mean([precision, recall]):.3f} {cost:.2f}")


if __name__ == "__main__":
    main(sys.argv[1])
