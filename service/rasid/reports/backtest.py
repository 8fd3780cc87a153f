"""The page that `rasid score --report` writes. Memory and page size are bounded however long the input is."""

from collections import Counter
from collections.abc import Sequence

from rasid.arabic.features import FEATURES
from rasid.policy import Policy
from rasid.records import Incident, Verdict
from rasid.reports.charts import Timeline, label_mix
from rasid.reports.history import History
from rasid.reports.page import render

MAX_FOLLOWED = 4000
MAX_LISTED = 200
MAX_DETAILED = 30
_COLOURS = 9
_FILES_NAMED = 5


class Backtest:
    """Follows each source's verdicts. Past `MAX_FOLLOWED` sources, it drops the half that matter least."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._sources: dict[str, History] = {}
        self._dropped = Counter[str]()
        self._model = ""

    def add(self, verdict: Verdict, incidents: Sequence[Incident] = ()) -> None:
        """Note one verdict, and the incidents that opened or closed with it."""
        history = self._sources.get(verdict.source) or self._follow(verdict.source)
        history.add(verdict)
        self._model = verdict.model
        for incident in incidents:
            if concerned := self._sources.get(incident.source):
                concerned.note(incident)

    def page(self, files: Sequence[str], unread: int = 0, complete: bool = True) -> str:
        """The report as HTML. `unread` counts the records that got no verdict."""
        sources = sorted(self._sources.values(), key=_concern, reverse=True)
        totals, labels = Counter(self._dropped), Counter[str]()
        for history in sources:
            totals.update(_counts(history))
            labels.update(history.labels)
        colours = [label for label, _ in labels.most_common(_COLOURS)]
        return render(
            "backtest.html",
            styles=["backtest.css"],
            files=[*files[:_FILES_NAMED], *([f"{len(files) - _FILES_NAMED:,} more"] if files[_FILES_NAMED:] else [])],
            complete=complete,
            unread=unread,
            policy=self._policy,
            model=self._model,
            totals=totals,
            followed=len(sources),
            any_dropped=bool(self._dropped),
            listed=sources[:MAX_LISTED],
            detailed=[(each, Timeline(each), label_mix(each.labels, colours)) for each in sources[:MAX_DETAILED]],
            features={feature.name: feature.description for feature in FEATURES},
        )

    def _follow(self, source: str) -> History:
        if len(self._sources) == MAX_FOLLOWED:
            by_size = sorted(self._sources.values(), key=lambda each: (each.incidents > 0, each.records))
            for history in by_size[: MAX_FOLLOWED // 2]:
                self._dropped.update(_counts(self._sources.pop(history.name)))
        history = self._sources[source] = History(source, self._policy.rate_for(source))
        return history


def _counts(history: History) -> dict[str, int]:
    return {"records": history.records, "flagged": history.flagged, "incidents": history.incidents, **history.statuses}


def _concern(history: History) -> tuple[int, int, int]:
    """The order of the page: sources with incidents first, then those with the most flags."""
    return history.incidents, history.flagged + history.statuses["unusable"], history.records
