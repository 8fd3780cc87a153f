"""Composes articles, passages that are out of place among them, and junk."""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from rasid.sample.grammar import Expander, rules

DESKS = ("economy", "sport", "politics", "technology", "health", "culture")
PASSAGES = ("fiction", "sermon", "legal", "verse")
JUNK = ("cookies", "mojibake", "robot_check", "menu", "empty")


class Story(NamedTuple):
    """A text and a title that fits it."""

    title: str
    text: str


def story(rng: Random, kind: str, words: int | None = None) -> Story:
    """A text from one of `DESKS` or `PASSAGES`. It stops once it has `words` words: by default, 120 to 320."""
    if kind not in DESKS + PASSAGES:
        raise ValueError(f"{kind!r} is not one of {', '.join(DESKS + PASSAGES)}")
    remaining = rng.randint(120, 320) if words is None else words
    sentences = _sentences(rng, kind)
    title, parts = next(sentences), []
    while remaining > 0:
        sentence = next(sentences)
        remaining -= sentence.count(" ") + 1
        parts += [sentence, "\n" if rng.random() < 0.5 else " "]
    return Story(title, "".join(parts[:-1]))


def article(rng: Random, desk: str = "economy", words: int | None = None) -> str:
    """The text of a news article from one of `DESKS`."""
    return story(rng, desk, words).text


def passage(rng: Random, kind: str = "fiction", words: int | None = None) -> str:
    """A text of one of the kinds in `PASSAGES`, which no desk would publish."""
    return story(rng, kind, words).text


def junk(rng: Random, kind: str = "cookies") -> str:
    """What a broken crawler returns in place of an article: one of `JUNK`."""
    match kind:
        case "cookies" | "robot_check":
            return Expander(rng, rules("junk")).pick(kind)
        case "mojibake":
            return article(rng, rng.choice(DESKS)).encode().decode("latin-1")
        case "menu":
            return "\n".join(rng.sample(rules("junk")["link"], 30))
        case "empty":
            return ""
    raise ValueError(f"{kind!r} is not one of {', '.join(JUNK)}")


def _sentences(rng: Random, kind: str) -> Iterator[str]:
    """A title, a lead and then sentences without end. When one story's patterns run out, another story follows."""
    patterns = rules(kind)
    titled = False

    def sourced(sentence: str) -> str:
        """Real news seldom repeats a sentence word for word, and Rasid leaves out those that recur."""
        if kind not in DESKS or not sentence.endswith("."):
            return sentence
        return f"{sentence[:-1]}، {expander.pick('according')}."

    while True:
        expander = Expander(rng, patterns)
        beat = expander.pick("beats")
        if not titled:
            titled = True
            yield expander.pick(f"{beat}.title")
        yield sourced(expander.pick(f"{beat}.lead"))
        # The story's own sentences tend to come first, and the desk's background after them.
        order = [(rng.random(), each) for each in patterns[f"{beat}.body"]]
        order += [(rng.uniform(0.2, 1.4), each) for each in patterns["body"]]
        for _, pattern in sorted(order):
            yield sourced(expander.expand(pattern))
