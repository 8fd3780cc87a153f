"""What a source's latest articles were like: whether unusual ones are coming, and in which way."""

from collections.abc import Callable

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from rasid.baseline.drift import SHIFT
from rasid.baseline.groups import Group, weight_of
from rasid.records import Anomaly, Category

ORDINARY = 0.3  # an article with a higher p-value is plainly ordinary, and nothing more is asked about it
DOUBTFUL = 0.05  # one with a lower p-value joins a group

_MIXED_FOREIGN, _MIXED_MOST = 5.0, 12.0  # evidence: about three clear outliers close together, and its ceiling
_MIXED_GAP = 0.55  # new subjects gave gaps of 0.3 to 0.5, and foreign kinds 0.6 to 1.1
_RUN_CLIP, _RUN_SLACK = 2.0, 1.1  # a run's evidence rises only if more than half of the articles are doubtful
_RUN_LEARNED, _RUN_FOREIGN, _RUN_SHIFT = 3.0, 10.0, 24.0  # evidence: runs of about 4, 12 and 27 articles
_RUN_GAP = 0.75  # higher than for a mixture, because a newspaper's columns come in runs, with gaps up to 0.7
_COLUMN_GENRES, _COLUMNS_GAP = ("opinion", "interview"), 0.35  # a run of these may lie so much further
_CALM = 3.0  # evidence that ordinary streams stay under most of the time

# How far a group's manner is from all that the source is known to write.
Gap = Callable[[Group], float]


class Assessment(Struct, gc=False):
    """`rarity` is the p-value of the distance alone, before any correction. `closest` is the highest cosine.

    `in_mixture` and `in_run` say that the article is like that foreign group, and `is_case` that it is surely one
    of the mixture.
    """

    anomaly: Anomaly
    distance: float
    rarity: float
    closest: float
    category: Category
    suspect: bool = False
    template: bool = False
    accepted: bool = False
    in_mixture: bool = False
    in_run: bool = False
    is_case: bool = False


class Trend(Struct):
    """What the latest articles were like. Unusual articles come in two ways, each with its evidence and its group.

    In a `mixture` they stand between ordinary ones, as foreign text that leaks into a crawl does. In a `run` they
    follow one another, as a section does. `relearning` counts down the pages that are still taken as normal after an
    upgrade from format 1, whose extractor split sentences in another way.
    """

    score: float = 0.0
    usual_cosine: float = 0.0
    after_ordinary: bool = True
    drift: float = 0.0
    mixture_evidence: float = 0.0
    run_evidence: float = 0.0
    mixture: Group | None = None
    run: Group | None = None
    in_own_run: bool = False
    mixture_open: bool = False
    shift_open: bool = False
    relearning: int = 0

    @property
    def shift(self) -> float:
        """How sure it is that the whole source has changed, from 0 to 1."""
        return max(self.drift / SHIFT, self.run_evidence / _RUN_SHIFT if self.run and self.run.foreign else 0.0)

    @property
    def guarded(self) -> bool:
        """Whether a group is foreign. Its likes are then not learned, and the calibration stands still."""
        return (self.mixture is not None and self.mixture.foreign) or (self.run is not None and self.run.foreign)

    @property
    def is_mixing(self) -> bool:
        """Whether a mixture may be starting."""
        return self.mixture_evidence >= _CALM

    @property
    def is_calm(self) -> bool:
        """Whether neither a mixture nor a run may be."""
        return self.mixture_evidence < _CALM and self.run_evidence < _CALM

    def weigh(self, assessed: Assessment) -> bool:
        """Count an article as evidence, and return whether it followed an ordinary one.

        Only such an article says anything about a mixture, so a run is never taken for one.
        """
        rarity, score = assessed.rarity, assessed.anomaly.score
        counted, self.after_ordinary = self.after_ordinary, rarity > ORDINARY
        if counted and (self.mixture_evidence or rarity <= ORDINARY):
            self.mixture_evidence = min(max(self.mixture_evidence + weight_of(rarity), 0.0), _MIXED_MOST)
            if not self.mixture_evidence and self.mixture and not self.mixture.foreign:
                self.mixture = None
        if not assessed.in_mixture and (self.run_evidence or score > _RUN_SLACK):
            step = min(max(score, -_RUN_CLIP), _RUN_CLIP) - _RUN_SLACK
            self.run_evidence = min(max(self.run_evidence + step, 0.0), _RUN_SHIFT)
            if not self.run_evidence:
                self.run = None
        return counted

    def join(self, assessed: Assessment, z: NDArray[np.float64], counted: bool, arrived: int, gap: Gap) -> list[Group]:
        """Add a doubtful article's manner to the groups. Returns those that have now proved foreign."""
        weight, is_column = weight_of(assessed.rarity), assessed.category.genre in _COLUMN_GENRES
        proved = []
        if counted:
            mixture = self.mixture = self.mixture or Group(arrived)
            mixture.add(z, weight, is_column)
            if self.mixture_evidence >= _MIXED_FOREIGN and not mixture.foreign and gap(mixture) >= _MIXED_GAP:
                proved.append(mixture)
        if self.run_evidence and not assessed.in_mixture:
            run = self.run = self.run or Group(arrived)
            run.add(z, weight, is_column)
            if self.run_evidence >= _RUN_FOREIGN and not run.foreign and not _is_section(run, gap):
                proved.append(run)
        for group in proved:
            group.foreign = True
        return proved

    def is_in_section(self, gap: Gap) -> bool:
        """Whether the run is long enough, and near enough, to be the source's own. Amid a mixture it must be longer."""
        needed = _RUN_FOREIGN if self.is_mixing else _RUN_LEARNED
        return self.run_evidence >= needed and self.run is not None and _is_section(self.run, gap)

    def end_mixture(self) -> None:
        """The foreign articles have stopped, or are accepted."""
        self.mixture, self.mixture_evidence, self.mixture_open = None, 0.0, False


def _is_section(run: Group, gap: Gap) -> bool:
    return not run.foreign and gap(run) < _RUN_GAP + _COLUMNS_GAP * run.columns / run.weight
