"""The geometry of a backtest's charts. The template draws them as SVG."""

import math
from collections import Counter
from typing import NamedTuple

from rasid.reports.history import RAREST, History, rarity

LEFT, RIGHT = 96, 1066
TOP, BOTTOM = 26, 186
_DATE_CHARS = 10
_STEADY_MEAN = 8  # records in a span; the mean of fewer is noise


class Tick(NamedTuple):
    at: float
    label: str
    note: str = ""


class Band(NamedTuple):
    x: float
    width: float
    label: str


class Timeline:
    """A source's scores in order of arrival, on the scale of rarity, where its threshold is a straight line."""

    left, right, top, bottom = LEFT, RIGHT, TOP, BOTTOM

    def __init__(self, history: History) -> None:
        self._history = history
        self.threshold = self._y(rarity(history.budget))
        self.rows = [Tick(self._y(power), f"1 in {10**power:,}") for power in range(1, RAREST + 1)]
        self.ordinary: list[tuple[float, float]] = []
        self.flagged: list[tuple[float, float]] = []
        self.unusable: list[Band] = []
        self.mean = ""
        drawing = False
        for index, span in enumerate(history.spans):
            band = self._band(index * history.stride, (index + 1) * history.stride, "")
            middle = round(band.x + band.width / 2, 1)
            if span.scored:
                (self.flagged if span.flagged else self.ordinary).append((middle, self._y(span.peak)))
            if span.scored and history.stride >= _STEADY_MEAN:
                self.mean += f"{'L' if drawing else 'M'}{middle} {self._y(span.total / span.scored)}"
            if span.unusable:
                self.unusable.append(band)
            drawing = span.scored > 0

    @property
    def warming(self) -> Band:
        """The first run of records that were learned but not yet scored."""
        history = self._history
        spans = next((index for index, span in enumerate(history.spans) if span.scored), len(history.spans))
        return self._band(0, spans * history.stride if history.statuses["warming"] else 0, "")

    @property
    def incidents(self) -> list[Band]:
        """Each incident, from its first record, under its number in the table."""
        episodes = enumerate(self._history.episodes.values(), 1)
        return [self._band(each.began - 1, each.closed or self._history.records, str(n)) for n, each in episodes]

    @property
    def columns(self) -> list[Tick]:
        """Round record numbers, each with the date of the article there if it starts with one."""
        history = self._history
        power = 10 ** math.floor(math.log10(max(1, history.records / 8)))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * 8 >= history.records)
        ticks = []
        for number in range(0, history.records, step):
            published = history.spans[number // history.stride].published
            date = published[:_DATE_CHARS] if isinstance(published, str) and published[:4].isdecimal() else ""
            ticks.append(Tick(self._x(number), f"{number:,}", date))
        return ticks

    def _band(self, start: int, end: int, label: str) -> Band:
        return Band(self._x(start), round(self._x(min(end, self._history.records)) - self._x(start), 1), label)

    def _x(self, records: int) -> float:
        return round(LEFT + (RIGHT - LEFT) * records / self._history.records, 1)

    @staticmethod
    def _y(height: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * height / RAREST, 1)


class Slice(NamedTuple):
    label: str
    start: float
    share: float
    colour: int


def label_mix(counts: Counter[str], colours: list[str]) -> list[Slice]:
    """The slices of a bar, largest first. Labels that are not in `colours` share the last one."""
    slices = [(label, count, colours.index(label)) for label, count in counts.most_common() if label in colours]
    if others := counts.total() - sum(count for _, count, _ in slices):
        slices.append(("others", others, len(colours)))
    mix, start = [], 0.0
    for label, count, colour in slices:
        mix.append(Slice(label, start, count / counts.total(), colour))
        start += mix[-1].share
    return mix
