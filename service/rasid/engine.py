"""Both halves of the engine in one process: measure, then judge."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from rasid.arabic.wordlists import FREQUENT, OFFICIAL, REPORTING
from rasid.categories.model import Model, load_model
from rasid.checks.catalogue import CHECKS, SCREENING
from rasid.checks.measurement import Measurement as Measurement
from rasid.intake.escapes import unescaped
from rasid.measurer import Measurer as Measurer
from rasid.policy import RATE_RANGE, WARM_UP, Policy
from rasid.records import Article, Correction, Incident, Verdict
from rasid.sources.judge import Judge as Judge
from rasid.sources.judge import Outputs as Outputs


class Judgement(NamedTuple):
    """A verdict for each article, in order, and the incidents that opened or closed among them."""

    verdicts: list[Verdict]
    incidents: list[Incident]


class Engine:
    """Keeps every source's state. Use it from one thread at a time.

    >>> verdicts, incidents = Engine().process([Article("a1", "example.com", "ارتفعت أسعار النفط اليوم.")])
    >>> verdicts[0].status
    'warming'
    """

    def __init__(self, policy: Policy | None = None, model: Model | None = None) -> None:
        self.measurer = Measurer(model or load_model())
        self.judge = Judge(policy or Policy(), self.measurer)

    def run(self, articles: Sequence[Article]) -> Outputs:
        """Measure and judge the next articles, and return all that they lead to."""
        return self.judge.judge(self._measure(articles))

    def _measure(self, articles: Sequence[Article]) -> list[Measurement]:
        """Where the judge will measure an article again without its boilerplate, it is only screened here."""
        framed = self.judge.framed({article.source for article in articles})
        screened = self.measurer.measure([each for each in articles if each.source in framed], CHECKS[:SCREENING])
        whole = self.measurer.measure([each for each in articles if each.source not in framed])
        groups = iter(whole), iter(screened)
        return [next(groups[article.source in framed]) for article in articles]

    def process(self, articles: Sequence[Article]) -> Judgement:
        """The same, for just the verdicts and the incidents."""
        outputs = self.run(articles)
        return Judgement(outputs.verdicts, outputs.incidents)

    def correct(self, correction: Correction) -> list[Incident]:
        """Accept, reset or undo. Returns the incident events that this leads to."""
        return self.judge.judge([correction]).incidents


def warm_up(model: Model) -> None:
    """Compile or load every kernel, by taking a made-up source through each path, so that none stalls real work."""
    unescaped(b"{}")
    engine, rng = Engine(Policy(false_alarm_rate=RATE_RANGE[1]), model), Random(0)
    texts = [" ".join(rng.choices(FREQUENT + OFFICIAL + REPORTING, k=30)) + "." for _ in range(3 * WARM_UP)]
    articles = [Article(str(n), "warm-up", text) for n, text in enumerate(texts + texts[-1:] * 2)]
    engine.process(articles[:-10])
    engine.correct(Correction("accept", "warm-up"))
    engine.process(articles[-10:])
    engine.judge.load(engine.judge.dump("warm-up") or b"")
