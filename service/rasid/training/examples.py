"""Checks labelled records, whatever file they came from, and turns them into examples."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator

from rasid.errors import RasidError
from rasid.intake.decoding import kind_of
from rasid.training.corpus import LabelledText
from rasid.training.inputs import Fields, Record, read_records

MAX_LABELS = 200
MAX_LABEL_CHARS = 100
_INVISIBLE = re.compile("[\u061c\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")


class Examples:
    """The examples in some files and folders. Records with a blank label or text are counted in `skipped`."""

    def __init__(self, paths: Iterable[str], fields: Fields) -> None:
        self.skipped: Counter[str] = Counter()
        self._inputs = [read_records(path, fields) for path in paths]
        self._labels: dict[str, tuple[str, str]] = {}

    def __iter__(self) -> Iterator[LabelledText]:
        for records in self._inputs:
            for record in records:
                label = self._label(record)
                if label and record.text.strip():
                    yield LabelledText(label, record.text, record.title)
                else:
                    self.skipped["text" if label else "label"] += 1

    def _label(self, record: Record) -> str:
        """A label without stray spaces. Of a list, the first counts."""
        value = next(iter(record.label), None) if isinstance(record.label, list) else record.label
        if isinstance(value, list | dict):
            raise RasidError(f"{record.place}: the label is {kind_of(value)}, not a string or a number.")
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        label = " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", "" if value is None else str(value))).split())
        if len(label) > MAX_LABEL_CHARS:
            raise RasidError(
                f"{record.place}: the label is longer than the limit of {MAX_LABEL_CHARS} characters. "
                "Is --label-field right?"
            )
        if any(unicodedata.category(char) in ("Cc", "Cs") for char in label):
            raise RasidError(f"{record.place}: the label {label!r} has a control character, or is not UTF-8.")
        if label:
            self._remember(label, record.place)
        return label

    def _remember(self, label: str, place: str) -> None:
        first, first_place = self._labels.setdefault(label.casefold(), (label, place))
        if first != label:
            raise RasidError(f"{place} has the label {label!r}, but {first_place} has {first!r}. Spell them alike.")
        if len(self._labels) > MAX_LABELS:
            raise RasidError(f"{place}: there are more than the limit of {MAX_LABELS} labels. Is --label-field right?")
