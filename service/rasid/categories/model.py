"""Loading, using and saving a category model."""

from dataclasses import dataclass
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from rasid.arabic.scan import Scan
from rasid.categories import storage
from rasid.categories.classifier import Classifier
from rasid.categories.news import NewsClassifier
from rasid.errors import RasidError
from rasid.records import Category

BUNDLED = Path(__file__).with_name("news.model")


@dataclass(frozen=True, eq=False)
class Model:
    """A classifier from a file. `name` goes into every verdict, and changes whenever the file's content does."""

    name: str
    classifier: Classifier | NewsClassifier

    @property
    def labels(self) -> tuple[str, ...]:
        return self.classifier.labels

    def categorise(self, scanned: Scan) -> list[Category]:
        """Each text's category. A user's own model gives the label, and the bundled one the topic and the genre."""
        if isinstance(self.classifier, NewsClassifier):
            return self.classifier.categorise(scanned)
        categories = _bundled().categorise(scanned)
        labels, confidences = self.classifier.predict(scanned)
        for category, label, confidence in zip(categories, labels.tolist(), confidences.round(3).tolist(), strict=True):
            category.label, category.confidence = self.labels[label], confidence
        return categories


def load_model(path: Path | None = None) -> Model:
    """The model in `path`, or the bundled one. Raises `RasidError` if the file is missing, damaged or too new."""
    path = Path(path or BUNDLED)
    try:
        with path.open("rb") as file:
            return _read(file)
    except OSError as error:
        raise RasidError(f"Cannot read the model {path}: {error.strerror}.") from error
    except storage.BadModel as error:
        raise RasidError(f"{path} {error}.") from error


def save_model(classifier: Classifier | NewsClassifier, family: str, path: Path) -> Model:
    """Write a model whose name starts with `family`. An older file is replaced whole or not at all."""
    data, target = storage.encode(classifier, family), path.resolve()
    # What is no regular file, such as /dev/null, must be written to and not replaced.
    draft = target if target.exists() and not target.is_file() else target.with_name(f".{uuid4().hex}.partial")
    try:
        draft.write_bytes(data)
        draft.replace(target)
    except OSError as error:
        if draft != target:
            draft.unlink(missing_ok=True)
        raise RasidError(f"Cannot write the model {path}: {error.strerror}.") from error
    return _read(BytesIO(data))


@cache
def _bundled() -> Model:
    return load_model()


def _read(file: BinaryIO) -> Model:
    version, checksum = storage.read_header(file.read(storage.HEADER.size))
    return Model(*storage.decode(file.read(storage.MAX_BYTES + 1), version, checksum))
