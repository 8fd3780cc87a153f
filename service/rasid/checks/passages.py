"""Stretches that do not belong in their article: spam, comments, or a piece of another text."""

from rasid.arabic.scan import Scan
from rasid.checks.check import Batch, Check, Finding
from rasid.checks.coherence.limit import LOWEST, Limit, Tail
from rasid.checks.coherence.model import model
from rasid.checks.coherence.stretches import TOO_SHORT, worst_stretches
from rasid.incidents.case import Case
from rasid.records import Article

QUOTE_CHARS = 400
_TAIL = Tail("foreign_passage", slope=2.2, floor=3.0)


# The log odds that the article's most doubtful stretch is foreign and, if it might be flagged, the start of it.
Passage = tuple[float, str | None]


class Passages(Check[Passage, Limit]):
    """A stretch is compared with the rest of its own article. The source only sets the limit."""

    name, order = "passages", 50
    causes = {"foreign_passage": "have a passage that does not belong in them"}

    @staticmethod
    def measure(batch: Batch) -> list[Passage]:
        scores, spans = worst_stretches(batch.scanned, batch.sentences, model())
        return [
            (score, _quote(batch.scanned, *spans[text].tolist()) if score > LOWEST else None)
            for text, score in enumerate(scores.tolist())
        ]

    def new_state(self) -> Limit:
        return Limit()

    def score(self, article: Article, part: Passage) -> Finding | None:
        return self.state.judge(part[0], _TAIL, self.setup, part[1])

    def learn(self, case: Case, part: Passage, finding: Finding | None) -> None:
        if part[0] > TOO_SHORT:
            self.state.learn(part[0], _TAIL, self.setup, case, finding)


def _quote(scanned: Scan, start: int, end: int) -> str:
    """The stretch as the text has it, so that a search finds it. A long one is cut after a word."""
    text = scanned.chars[start : min(end, start + QUOTE_CHARS)].tobytes().decode("utf-32-le", "replace").strip()
    return text.rsplit(None, 1)[0] if end > start + QUOTE_CHARS and text else text
