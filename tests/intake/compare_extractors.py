"""Compares article extractors on pages whose text is known: `python compare_extractors.py FOLDER`.

FOLDER holds `html/NAME.html` and `txt/NAME.txt`. The other extractors are trafilatura and readability-lxml.
"""

import re
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import mean

import lxml.html
import readability
import trafilatura

from rasid.intake import html

RUN = 8  # Texts are compared by their runs of so many letters, which needs no spaces between words.
USUAL_BYTES = 300_000  # Larger pages are mostly script, and would flatter the speed.
EXTRACTORS = {
    "Rasid": lambda page: html.extract(page)[0],
    "trafilatura, fast": lambda page: trafilatura.extract(page, fast=True, include_comments=False),
    "trafilatura": lambda page: trafilatura.extract(page, include_comments=False),
    "readability-lxml": lambda page: lxml.html.fromstring(readability.Document(page).summary()).text_content(),
}


def runs(text):
    letters = re.sub(r"\W+", "", text or "")
    return Counter(letters[start : start + RUN] for start in range(len(letters) - RUN + 1))


def quality(extracted, expected):
    found, wanted = runs(extracted), runs(expected)
    shared = (found & wanted).total()
    return shared / max(1, found.total()), shared / wanted.total(), 2 * shared / (found.total() + wanted.total())


def main(folder):
    pairs = [(path, folder / "txt" / f"{path.stem}.txt") for path in sorted(folder.glob("html/*.html"))]
    pages = [(page.read_text("utf-8"), text.read_text("utf-8")) for page, text in pairs if text.exists()]
    usual = [page for page, _ in pages if len(page.encode()) < USUAL_BYTES]
    print(f"{len(pages)} pages, {len(usual)} timed: precision, recall, F1, CPU ms per 100 KB")
    for name, extract in EXTRACTORS.items():
        scores = zip(*(quality(extract(page), text) for page, text in pages), strict=True)
        start = time.process_time()
        for page in usual * 5:
            extract(page)
        cost = (time.process_time() - start) / 5 / sum(len(page.encode()) for page in usual) * 1e8
        print(f"{name:<20}", *(f"{mean(each):.2f}" for each in scores), f"{cost:.1f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
