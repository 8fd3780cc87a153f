"""The page that `rasid score --report` writes. Memory and page size are bounded however long the input is."""

from collections import Counter
from collections.abc import Sequence

from rasid.policy import Policy
from rasid.records import Incident, Verdict
from rasid.reports.charts import Timeline, mixes
from rasid.reports.history import History
from rasid.reports.page import render

MAX_FOLLOWED = 4000
MAX_LISTED = 200
MAX_DETAILED = 30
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
        totals, overall = Counter(self._dropped), History("", 0)
        for history in sources:
            totals.update(history.counts)
            overall.labels.update(history.labels)
            overall.topics.update(history.topics)
            overall.genres.update(history.genres)
        return render(
            "backtest.html",
            styles=["parts.css"],
            files=[*files[:_FILES_NAMED], *([f"{len(files) - _FILES_NAMED:,} more"] if files[_FILES_NAMED:] else [])],
            complete=complete,
            unread=unread,
            policy=self._policy,
            model=self._model,
            totals=totals,
            followed=len(sources),
            any_dropped=bool(self._dropped),
            listed=sources[:MAX_LISTED],
            detailed=[(each, Timeline(each), mixes(each, overall)) for each in sources[:MAX_DETAILED]],
        )

    def _follow(self, source: str) -> History:
        if len(self._sources) == MAX_FOLLOWED:
            by_size = sorted(self._sources.values(), key=lambda each: (each.incidents > 0, each.records))
            for history in by_size[: MAX_FOLLOWED // 2]:
                self._dropped.update(self._sources.pop(history.name).counts)
        history = self._sources[source] = History(source, self._policy.rate_for(source))
        return history


def _concern(history: History) -> tuple[int, int, int]:
    """The order of the page: sources with incidents first, then those with the most flags."""
    counts = history.counts
    return history.incidents, counts["out_of_context"] + counts["damaged"] + counts["unusable"], history.records
