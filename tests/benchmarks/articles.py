"""The records that every contender is given."""

import json
import lzma
import os
import random
from functools import cached_property
from html import escape
from pathlib import Path

import msgspec

from rasid import sample
from rasid.checks.memory.seen import REMEMBERED
from rasid.policy import Policy

# Articles for each source before anything is timed. Flagged ones are not learned, so a window takes a few more.
FILL = Policy.window + 28
# More texts than a source remembers, so that none is a duplicate when it comes again.
DISTINCT = REMEMBERED + 100
PAGE_BYTES = 100_000
_SAMPLE_TEXTS, _SAMPLE_WORDS = 20_000, (250, 450)
_KAFKA_BYTES = 900_000  # a larger page may not pass a topic with the default limit
_STRIDE = 7919


class Corpus:
    """Labelled texts in a fixed random order: SANAD's, or without the corpora model-written ones of a like size."""

    def __init__(self):
        rng, folder = random.Random(0), os.environ.get("RASID_CORPORA")
        self.real, self._folder = bool(folder), Path(folder or "")
        if folder:
            rows = [(row["section"], row["text"]) for row in self._rows("news/sanad_khaleej")]
        else:
            desks = rng.choices(sample.DESKS, k=_SAMPLE_TEXTS)
            rows = [(desk, sample.article(rng, desk, rng.randint(*_SAMPLE_WORDS))) for desk in desks]
        rng.shuffle(rows)
        self.labels, self.texts = zip(*rows, strict=True)

    def __str__(self):
        name = "SANAD's Al Khaleej articles" if self.real else "model-written sample texts, as RASID_CORPORA is not set"
        words, size = (sum(part) / len(self.texts) for part in zip(*map(_size, self.texts), strict=True))
        return f"{len(self.texts):,} of {name}, shuffled; {words:.0f} words and {size / 1000:.1f} KB on average"

    @cached_property
    def whole(self):
        """Each text as the fields of a record."""
        return [field("text", text) for text in self.texts]

    def outlets(self, escaped=False):
        """Seven outlets' records with their sources, titles, dates and URLs, each outlet in its own order.

        With `escaped`, every Arabic letter is a \\u escape, which is how Python's `json` writes them by default.
        """
        rows = self._rows("news/ant_v2", "news/saudinewsnet") if self.real else self._made_up_outlets()
        names = ("source", "title", "published", "url", "text")
        return [json.dumps({name: row[name] for name in names}, ensure_ascii=escaped)[1:-1].encode() for row in rows]

    @cached_property
    def real_pages(self):
        """Pages as they were crawled, in many languages; or made-up ones without the corpora."""
        if self.real:
            pages = (row["html"] for row in self._rows("pages/benchmark", "pages/arabic"))
            return [page for page in pages if len(field("html", page)) < _KAFKA_BYTES]
        return [msgspec.json.decode(b"{%b}" % each)["html"] for each in self.pages(100)]

    def _rows(self, *names):
        for name in names:
            with lzma.open(self._folder / f"{name}.jsonl.xz") as lines:
                yield from map(msgspec.json.decode, lines)

    def _made_up_outlets(self):
        for seed in range(_SAMPLE_TEXTS // 1200):
            yield from (row | {"source": f"{seed}.{row['source']}"} for row in sample.records(seed))

    def cut(self, words, count):
        """Texts of exactly so many words: the start of an article, and then others at random."""
        rng, fields = random.Random(words), []
        for first in self.texts[:count]:
            taken = first.split()
            while len(taken) < words:
                taken += rng.choice(self.texts).split()
            fields.append(field("text", " ".join(taken[:words])))
        return fields

    def spliced(self, count):
        """More distinct texts than the corpus has: each is half of one article and half of another."""
        rng = random.Random(count)
        halves = ((rng.choice(self.texts), rng.choice(self.texts)) for _ in range(count))
        return [field("text", a[: len(a) // 2] + b[len(b) // 2 :]) for a, b in halves]

    def pages(self, count):
        """Articles inside made-up pages of `PAGE_BYTES`."""
        headlines = [escape(" ".join(text.split()[:8])) for text in self.texts[-1000:]]
        rng = random.Random(0)
        return [field("html", _page(text, rng, headlines)) for text in self.texts[:count]]


def field(name, value):
    return msgspec.json.encode({name: value})[1:-1]


def records(fields, sources, count, start=0):
    """Records `start` to `start + count` of a stream in which the sources take turns. The id is the record's number.

    Each source goes through all of `fields` from a place of its own, so that it meets a text again only long after
    it has forgotten it, and under another id. Fields that begin with a source keep it.
    """
    for number in range(start, start + count):
        turn, source = divmod(number, sources)
        body = fields[(turn + source * _STRIDE) % len(fields)]
        own = b"" if body.startswith(b'"source"') else b'"source":"site%d.example",' % source
        yield b'{"id":"%d",%b%b}' % (number, own, body)


def save(path, lines):
    with path.open("wb") as file:
        file.writelines(line + b"\n" for line in lines)
    return path


def _size(text):
    return len(text.split()), len(text.encode())


def _page(text, rng, headlines):
    """A news page: styles and scripts, a menu, the article, and teasers of other articles up to the size."""
    title = escape(" ".join(text.split()[:8]))
    styles = "".join(f".card-{n} .title{{margin:0 {n}px;color:#{n:03x}}}" for n in range(300))
    scripts = "".join(f'<script>slots.push({{"unit":"ad-{n}","sizes":[[300,250]]}})</script>' for n in range(150))
    menu = "".join(f'<li class="menu-item"><a href="/s/{n}">{headlines[n].split(" ")[0]}</a></li>' for n in range(120))
    body = "".join(f"<p>{escape(part)}.</p>" for part in text.split(". "))
    start = (
        f'<!doctype html><html lang="ar" dir="rtl"><head><meta charset="utf-8"><title>{title}</title>'
        f"<style>{styles}</style>{scripts}</head><body><header><nav><ul>{menu}</ul></nav></header>"
        f'<div class="page"><main><article><h1>{title}</h1>{body}</article></main><aside class="sidebar">'
    )
    teasers, size = [], len(start.encode())
    while size < PAGE_BYTES:
        n = rng.randrange(len(headlines))
        teasers.append(
            f'<div class="card"><a href="/news/{n}"><img src="/images/{n}.jpg" alt="" loading="lazy">'
            f'<h3 class="title">{headlines[n]}</h3></a><span class="date">{n % 28 + 1}/1</span></div>'
        )
        size += len(teasers[-1].encode())
    return f"{start}{''.join(teasers)}</aside></div><footer>&copy;</footer></body></html>"
