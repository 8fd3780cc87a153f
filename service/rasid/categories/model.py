"""Loading a category model, of either kind."""

from dataclasses import dataclass
from pathlib import Path

from rasid.categories import storage
from rasid.categories.classifier import Classifier
from rasid.errors import RasidError

BUNDLED = Path(__file__).with_name("news.model")


@dataclass(frozen=True, eq=False)
class Model(Classifier):
    """A classifier from a file. `name` goes into every verdict, and changes whenever the file's content does."""

    name: str


def load_model(path: Path | None = None) -> Model:
    """The model in `path`, or the bundled one. Raises `RasidError` if the file is missing, damaged or too new."""
    path = Path(path or BUNDLED)
    try:
        with path.open("rb") as file:
            checksum = storage.checksum_in(file.read(storage.HEADER.size))
            name, classifier = storage.decode(file.read(), checksum)
    except OSError as error:
        raise RasidError(f"Cannot read the model {path}: {error.strerror}.") from error
    except storage.BadModel as error:
        raise RasidError(f"{path} {error}.") from error
    return Model(name=name, **vars(classifier))
