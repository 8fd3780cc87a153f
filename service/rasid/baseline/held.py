"""Flagged articles, kept aside in case they turn out to be normal."""

from collections.abc import Callable

import numpy as np
from msgspec import Struct

from rasid.baseline.baseline import Baseline, Sample
from rasid.baseline.neighbours import kinships
from rasid.baseline.profile import split
from rasid.baseline.window import add, new_window

HELD = 96
BORDERLINE = 0.001  # a flag with a higher p-value is more often an ordinary article than not
_SERIES, _SERIES_SPAN, _SERIES_KINSHIP = 3, 24, 0.7


class Held(Struct, gc=False):
    """The latest flagged articles, oldest first, and which of them were borderline."""

    samples: list[Sample] = []
    borderline: list[bool] = []

    def keep(self, sample: Sample, p_value: float) -> None:
        """Hold an article, in place of the oldest."""
        self.samples = [*self.samples, sample][-HELD:]
        self.borderline = [*self.borderline, p_value > BORDERLINE][-HELD:]

    def take(self, wanted: Callable[[Sample], bool]) -> list[Sample]:
        """Stop holding some articles, and return them."""
        pairs = list(zip(self.samples, self.borderline, strict=True))
        self.samples = [sample for sample, _ in pairs if not wanted(sample)]
        self.borderline = [borderline for sample, borderline in pairs if not wanted(sample)]
        return [sample for sample, _ in pairs if wanted(sample)]

    def take_series(self, baseline: Baseline) -> list[Sample]:
        """If the newest article is the third of a borderline series, stop holding the series and return it.

        A regular column that is flagged is not learned, so it would be flagged for ever. It shows itself by
        instalments that are about as near to one another as to anything in the window.
        """
        borderline = [sample for sample, kept in zip(self.samples, self.borderline, strict=True) if kept]
        if not self.borderline[-1] or len(borderline) < _SERIES:
            return []
        *earlier, newest = borderline[-_SERIES_SPAN:]
        space, window = baseline.space, new_window(len(earlier))
        for sample in earlier:
            add(window, *split(sample.profile), sample.body, space.weights, 0)
        nearest = kinships(baseline.window, baseline.window, *split(newest.profile), space).max()
        kin = kinships(window, baseline.window, *split(newest.profile), space) > _SERIES_KINSHIP * nearest
        series = {newest, *(earlier[slot] for slot in np.flatnonzero(kin))}
        return self.take(series.__contains__) if len(series) >= _SERIES else []
