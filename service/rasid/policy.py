"""The choices that shape a verdict."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from rasid.errors import RasidError

Metric = Literal["combined", "cityblock", "cosine", "chebyshev"]
METRICS: tuple[Metric, ...] = get_args(Metric)
WARM_UP = 50
WINDOW_RANGE = (64, 4096)
RATE_RANGE = (1e-6, 0.2)
# The context score's share of the budget. The check for foreign passages takes 0.25, and so does that for titles.
SCORE_SHARE, SCORE_SHARE_WITH_TITLE = 0.75, 0.5


@dataclass(frozen=True)
class Policy:
    """How sources are judged. `max_sources` caps one judge, which in the worker is one internal partition.

    With `clean`, the judge also gives each article that is neither flagged nor a duplicate, without boilerplate.
    """

    false_alarm_rate: float = 0.005
    false_alarm_rates: dict[str, float] = field(default_factory=dict)
    metric: Metric = "combined"
    window: int = 512
    max_sources: int = 2500
    clean: bool = False

    def __post_init__(self) -> None:
        overrides = {f"the false-alarm rate of {source!r}": rate for source, rate in self.false_alarm_rates.items()}
        for name, rate in {"false_alarm_rate": self.false_alarm_rate, **overrides}.items():
            _check_range(name, rate, *RATE_RANGE)
        _check_range("window", self.window, *WINDOW_RANGE)
        _check_range("max_sources", self.max_sources, 1, 1_000_000)
        if self.metric not in METRICS:
            raise RasidError(f"metric is {self.metric!r}; it must be one of {', '.join(METRICS)}")

    def rate_for(self, source: str) -> float:
        """The false-alarm budget of one source."""
        return self.false_alarm_rates.get(source, self.false_alarm_rate)


def _check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise RasidError(f"{name} is {value}; it must be between {low:g} and {high:g}")
