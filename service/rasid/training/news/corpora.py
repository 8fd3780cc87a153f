"""What the bundled model learns from: the corpora, which the user supplies, and the labels and texts kept here."""

import csv
import re
from collections.abc import Iterable, Iterator
from importlib.resources import files as package_files
from pathlib import Path

import msgspec

from rasid.categories.taxonomy import LABELS
from rasid.errors import RasidError
from rasid.intake import files
from rasid.records import Genre, Topic

TRAINING_CORPORA = ("sanad_khaleej", "ant_v2", "ant_v1_jawhara", "hespress_2020")
PASSAGE_GENRES: dict[str, Genre] = {
    "poetry.hindawi": "verse",
    "novels.hindawi": "fiction",
    "novels.webstories": "fiction",
    "religious.binbaz": "religious",
    "religious.openiti": "religious",
    "legal.saudilaws": "legal",
    "social.hindawi": "opinion",  # essays, which would otherwise be taken for fiction
    "boilerplate.linklists": "list",
}
WRITTEN = "written"
# Al Arabiya ends each signed column with its first publisher and a disclaimer. They would give the genre away.
_COLUMN_FOOTER = re.compile(r"(\*+ ?نقل[^\n]{0,80}\s*)?\*+ ?جميع المقالات المنشورة تمثل رأي كتابها فقط\W*$")
# In Al Khaleej's culture section, a column ends with its writer's e-mail address, and a report does not.
_ADDRESS = re.compile(r"[A-Za-z0-9_.]+@\w+\.\w+\W*$")


class Text(msgspec.Struct):
    """An article, a passage or a model-written text, with what is known of it.

    `sections` are the labels that its outlet's section stands for. `second` is another topic that counts as right.
    `random` says that it was drawn at random to be labelled. `work` is the book or page that a passage is from.
    """

    id: str
    text: str
    source: str = ""
    title: str | None = None
    sections: list[str] = msgspec.field(default_factory=list, name="topics")
    work: str = ""
    topic: Topic | None = None
    second: Topic | None = None
    genre: Genre | None = None
    random: bool = False


class _Labels(msgspec.Struct):
    id: str
    genre: Genre
    drawn: str
    topic: Topic | None = None
    second: Topic | None = None


def read_all(corpora: Path) -> list[Text]:
    """Everything that the model learns from."""
    return read_articles(corpora) + read_passages(corpora) + read_written()


def read_articles(corpora: Path, names: Iterable[str] = TRAINING_CORPORA) -> list[Text]:
    """The articles of `news/NAME.jsonl.xz`, with their labels from `labels.tsv`."""
    labelled = {labels.id: labels for labels in _table("labels.tsv", _Labels)}
    articles = list(_texts(corpora / "news" / f"{name}.jsonl.xz" for name in names))
    for article in articles:
        end = max(len(article.text) - 200, 0)
        signed = article.sections == ["culture"] and _ADDRESS.search(article.text, end)
        if footer := signed or _COLUMN_FOOTER.search(article.text, end):
            article.text, article.genre = article.text[: footer.start()], "opinion"
        if labels := labelled.get(article.id):
            article.topic, article.second, article.genre = labels.topic, labels.second, labels.genre
            article.random = labels.drawn == "random"
    return articles


def read_passages(corpora: Path) -> list[Text]:
    """The passages of `outliers/KIND.ORIGIN.jsonl.xz`. They teach genres alone."""
    return [
        msgspec.structs.replace(passage, source=name, genre=genre, work=passage.work or passage.id)
        for name, genre in PASSAGE_GENRES.items()
        for passage in _texts([corpora / "outliers" / f"{name}.jsonl.xz"])
    ]


def read_written() -> list[Text]:
    """The model-written texts, of kinds that the corpora lack. In the file, a bar stands for a line break."""
    texts = _table("written.tsv", Text)
    return [msgspec.structs.replace(each, source=WRITTEN, text=each.text.replace(" | ", "\n")) for each in texts]


def _texts(paths: Iterable[Path]) -> Iterator[Text]:
    for line in files.lines(paths):
        try:
            text = msgspec.json.decode(line.value, type=Text)
        except msgspec.DecodeError as error:
            raise RasidError(f"{line.place}: {error}.") from error
        if unknown := set(text.sections) - set(LABELS):
            raise RasidError(f"{line.place}: {min(unknown)!r} is not one of the labels {', '.join(LABELS)}.")
        yield text


def _table[T](name: str, kind: type[T]) -> list[T]:
    lines = (package_files(__package__) / name).read_text(encoding="utf-8").splitlines()
    rows = csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
    return [msgspec.convert({key: value for key, value in row.items() if value}, kind) for row in rows]
