"""The geometry of the charts, which `parts.html` draws as SVG. Across, it is in percent; down, in pixels."""

import math
import re
from collections import Counter
from typing import NamedTuple

from rasid.policy import SCORE_SHARE_WITH_TITLE
from rasid.reports.history import RAREST, History, Outcome, rarity

TOP, BOTTOM = 20, 180
_COLOURS = 9  # in base.css, with one more for all the rest
_STEADY_MEAN = 8  # records in a span; the mean of fewer is noise
_DATE = re.compile(r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d))?")


class Tick(NamedTuple):
    at: float
    label: str
    note: str = ""


class Band(NamedTuple):
    x: float
    width: float
    label: str


class Timeline:
    """A source's scores in order of arrival, on the scale of rarity, where its threshold is a straight line.

    The line is that of articles with a title. Without one, an article is flagged a little below it.
    """

    top, bottom = TOP, BOTTOM

    def __init__(self, history: History) -> None:
        self._history = history
        self.threshold = self._y(rarity(history.budget * SCORE_SHARE_WITH_TITLE))
        self.rows = [Tick(self._y(power), f"{10**power:,}") for power in range(1, RAREST + 1)]
        self.ordinary: list[tuple[float, float]] = []
        self.flagged: list[tuple[float, float]] = []
        self.damaged: list[Band] = []
        self.unusable: list[Band] = []
        self.mean = ""
        drawing = False
        for index, span in enumerate(history.spans):
            band = self._band(index * history.stride, (index + 1) * history.stride, "")
            middle = round(band.x + band.width / 2, 2)
            if span.scored:
                (self.flagged if span.flagged else self.ordinary).append((middle, self._y(span.peak)))
            if span.scored and history.stride >= _STEADY_MEAN:
                self.mean += f"{'L' if drawing else 'M'}{middle} {self._y(span.total / span.scored)}"
            if span.damaged:
                self.damaged.append(band)
            if span.unusable:
                self.unusable.append(band)
            drawing = span.scored > 0

    @property
    def warming(self) -> Band:
        """The first run of records that were learned but not yet scored."""
        history = self._history
        spans = next((index for index, span in enumerate(history.spans) if span.scored), len(history.spans))
        return self._band(0, spans * history.stride if history.outcomes[Outcome.WARMING] else 0, "")

    @property
    def incidents(self) -> list[Band]:
        """Each incident, from its first record, under its number in the table."""
        spans = enumerate(self._history.incident_spans.values(), 1)
        return [self._band(each.began - 1, each.closed or self._history.records, str(n)) for n, each in spans]

    @property
    def columns(self) -> list[Tick]:
        """Round record numbers, each with the date of the article there, or with its time if all are of one day."""
        history = self._history
        power = 10 ** math.floor(math.log10(max(1, history.records / 8)))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * 8 >= history.records)
        numbers = range(0, history.records, step)
        dates = [_DATE.match(str(history.spans[number // history.stride].published)) for number in numbers]
        one_day = len({date[1] for date in dates if date}) == 1
        notes = [(one_day and date[2]) or date[1] if date else "" for date in dates]
        return [Tick(self._x(number), f"{number:,}", note) for number, note in zip(numbers, notes, strict=True)]

    def _band(self, start: int, end: int, label: str) -> Band:
        return Band(self._x(start), round(self._x(min(end, self._history.records)) - self._x(start), 2), label)

    def _x(self, records: int) -> float:
        return round(100 * records / self._history.records, 2)

    @staticmethod
    def _y(height: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * height / RAREST, 1)


class Slice(NamedTuple):
    """`label` is None for all that have no colour of their own."""

    label: str | None
    start: float
    share: float
    colour: int


def mix(counts: Counter[str], overall: Counter[str]) -> list[Slice]:
    """The slices of a bar, largest first. The commonest labels of `overall` have the same colour in every bar."""
    colours = {label: colour for colour, (label, _) in enumerate(overall.most_common(_COLOURS))}
    shown = [(label, count) for label, count in counts.most_common() if label in colours]
    others = counts.total() - sum(count for _, count in shown)
    slices, start = [], 0.0
    for label, count in [*shown, *([(None, others)] if others else [])]:
        slices.append(Slice(label, start, count / counts.total(), colours.get(label or "", _COLOURS)))
        start += slices[-1].share
    return slices


def mixes(history: History, overall: History | None = None) -> dict[str, list[Slice]]:
    """A source's bars of topics, genres and labels."""
    overall = overall or history
    return {
        "topic": mix(history.topics, overall.topics),
        "genre": mix(history.genres, overall.genres),
        "label": mix(history.labels, overall.labels),
    }
