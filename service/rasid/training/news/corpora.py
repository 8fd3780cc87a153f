"""The news corpora: JSON Lines with `source`, `title`, `text` and `topics`, the labels that count as right."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from rasid.errors import RasidError
from rasid.intake import files
from rasid.training.corpus import Corpus, Example, build_corpus

TOPICS = ("politics", "economy", "sport", "culture", "technology", "health", "religion", "society")
TRAINING_CORPORA = ("sanad_khaleej", "ant_v2", "ant_v1_jawhara", "hespress_2020")
NO_TOPIC = -1
SHORTEST_TESTED = 50


class _Row(msgspec.Struct):
    source: str
    title: str | None
    text: str
    topics: list[str]


@dataclass(frozen=True, eq=False)
class News:
    """Articles with their outlets. `topics` is each one's first topic, and `accepted[article, topic]` all of them."""

    corpus: Corpus
    outlets: NDArray[np.str_]
    topics: NDArray[np.intp]
    accepted: NDArray[np.bool_]

    def only(self, chosen: NDArray[np.bool_]) -> "News":
        return News(self.corpus.only(chosen), self.outlets[chosen], self.topics[chosen], self.accepted[chosen])

    @property
    def testable(self) -> NDArray[np.bool_]:
        """The articles that have a topic, and are long enough to show it."""
        return np.asarray((self.topics != NO_TOPIC) & (np.diff(self.corpus.bounds) >= SHORTEST_TESTED))

    def right(self, given: NDArray[np.intp]) -> NDArray[np.bool_]:
        """Whether the topic given to each article is accepted."""
        return np.asarray(self.accepted[np.arange(len(given)), given])


def read_news(folder: Path, names: Iterable[str] = TRAINING_CORPORA) -> News:
    """The articles of `NAME.jsonl.xz` in `folder`, for each name."""
    corpus = build_corpus(_examples(folder / f"{name}.jsonl.xz" for name in names))
    sections = [label.split("\t") for label in corpus.labels]
    outlets = np.array([outlet for outlet, *_ in sections])
    first = np.array([TOPICS.index(topics[0]) if topics else NO_TOPIC for _, *topics in sections])
    accepted = np.array([[topic in topics for topic in TOPICS] for _, *topics in sections])
    return News(corpus, outlets[corpus.targets], first[corpus.targets], accepted[corpus.targets])


def _examples(paths: Iterable[Path]) -> Iterator[Example]:
    for line in files.lines(paths):
        try:
            row = msgspec.json.decode(line.value, type=_Row)
        except msgspec.DecodeError as error:
            raise RasidError(f"{line.place}: {error}.") from error
        if unknown := set(row.topics) - set(TOPICS):
            raise RasidError(f"{line.place}: {min(unknown)!r} is not one of the topics {', '.join(TOPICS)}.")
        yield Example("\t".join([row.source, *row.topics]), row.text, row.title)
