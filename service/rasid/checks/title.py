"""Titles that belong to something else: another article, the page's heading or the author's name."""

from rasid.checks.check import Batch, Check, Finding
from rasid.checks.coherence.limit import Limit, Tail
from rasid.checks.coherence.model import log_odds, model
from rasid.checks.coherence.titles import agreements
from rasid.incidents.case import Case
from rasid.records import Article

_TAIL = Tail("title_mismatch", slope=1.5, floor=1.0)


class Title(Check[float | None, Limit]):
    """The part is the log odds that the title is wrong, or None if there is no title to judge."""

    name, order = "title", 40
    causes = {"title_mismatch": "have a title that does not match their text"}

    @staticmethod
    def measure(batch: Batch) -> list[float | None]:
        features = agreements(batch.scanned, model().words)
        scores, judged = log_odds(model().title, features).tolist(), features[:, 0].tolist()
        return [score if words else None for score, words in zip(scores, judged, strict=True)]

    def new_state(self) -> Limit:
        return Limit()

    def score(self, article: Article, part: float | None) -> Finding | None:
        return None if part is None else self.state.judge(part, _TAIL, self.setup)

    def learn(self, case: Case, part: float | None, finding: Finding | None) -> None:
        if part is not None:
            self.state.learn(part, _TAIL, self.setup, case, finding)
