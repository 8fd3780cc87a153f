"""Makes examples for the networks from the news corpora alone: spliced passages, comments and wrong titles."""

import random
import re
from collections.abc import Sequence

from scripts.coherence.corpus import Article

_JOINED_PARAGRAPHS = re.compile(r"\.(?=[ء-ي]{2})")
_SENTENCE_END = re.compile(r"[.؟!]\s+|\n")


def relaid(article: Article, rng: random.Random) -> Article:
    """The article as another crawler might send it: with paragraphs or on one line, with its title or without."""
    text = _JOINED_PARAGRAPHS.sub(".\n", article.text)
    text = " ".join(text.split()) if rng.random() < 0.35 else text
    return article._replace(title=article.title if rng.random() < 0.85 else None, text=text)


def stretch(donor: str, size: int, rng: random.Random) -> str:
    """About so many words of a text: mostly whole sentences, and sometimes cut anywhere."""
    if rng.random() < 0.3:
        words = donor.split()
        start = rng.randint(0, max(len(words) - size, 0))
        return " ".join(words[start : start + size]).rstrip(".،:") + "."
    starts = [0, *(match.end() for match in _SENTENCE_END.finditer(donor))]
    text = " ".join(donor[rng.choice(starts[: len(starts) // 2 + 1]) :].split()[: size + 15])
    ends = [match.start() for match in _SENTENCE_END.finditer(text, len(text) * 2 // 3)]
    return text[: ends[0] if ends else None].rstrip(".،:") + "."


def spliced(article: Article, donors: Sequence[Article], rng: random.Random) -> tuple[Article, int, int]:
    """The article with foreign text in it, and the characters at which that starts and ends."""
    text = article.text
    joint = "\n" if text.count("\n") >= 2 else " "
    if rng.random() < 0.2:
        comments = (stretch(rng.choice(donors).text, rng.randint(10, 40), rng) for _ in range(rng.randint(2, 5)))
        joint = rng.choice((joint, "\n"))
        addition, at = joint.join(comments), len(text)
    else:
        addition = stretch(rng.choice(donors).text, rng.randint(24, rng.choice((60, 120))), rng)
        places = [match.end() for match in (re.compile("\n") if joint == "\n" else _SENTENCE_END).finditer(text)]
        at = rng.choice([*places, len(text), *[0] * (rng.random() < 0.3)])
    before = text[:at].rstrip() + joint if at else ""
    whole = f"{before}{addition}{joint}{text[at:].lstrip()}".rstrip()
    return article._replace(text=whole), len(before), len(before) + len(addition)


def loosened(article: Article, rng: random.Random) -> Article:
    """The article with a looser title, as a newspaper's often is: a part of its own, or one that no lead repeats."""
    title, text = (article.title or "").split(), article.text.split()
    if rng.random() < 0.6:
        size = rng.randint(2, 5)
        start = rng.randint(0, max(len(title) - size, 0))
        title = title[start : start + size]
    lead = rng.choice((0, min(40, len(text) // 2)))
    return article._replace(title=" ".join(title), text=" ".join(text[lead:]))


def retitled(articles: Sequence[Article], rng: random.Random) -> list[Article]:
    """Each article with the title of another from its outlet."""
    origins = {article.origin for article in articles}
    titles = {origin: [each.title for each in articles if each.origin == origin] for origin in origins}
    return [article._replace(title=rng.choice(titles[article.origin])) for article in articles]
