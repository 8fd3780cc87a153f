"""Measure and judge. There is no I/O and no clock here, and no verdict depends on how records are batched."""

from collections.abc import Collection, Sequence
from random import Random
from typing import NamedTuple

from rasid.arabic.scan import batches, scan
from rasid.arabic.wordlists import FREQUENT, OFFICIAL, REPORTING
from rasid.baseline.profile import profiles
from rasid.baseline.workspace import new_workspace
from rasid.categories.model import Model, load_model
from rasid.checks.duplicates import fingerprints
from rasid.checks.junk import junk_codes
from rasid.checks.measurement import EXCERPT
from rasid.checks.measurement import Measurement as Measurement
from rasid.policy import RATE_RANGE, WARM_UP, Policy
from rasid.records import Article, Correction, Incident, SourceHealth, Verdict
from rasid.sources import storage
from rasid.sources.registry import Roster
from rasid.sources.source import Source


class Judgement(NamedTuple):
    """A verdict for each article, in order, and the incidents that opened or closed among them."""

    verdicts: list[Verdict]
    incidents: list[Incident]


class Measurer:
    """The stateless half: scans and labels articles."""

    def __init__(self, model: Model) -> None:
        self.model = model

    def measure(self, articles: Sequence[Article]) -> list[Measurement]:
        """One measurement for each article."""
        texts = [article.text for article in articles]
        return [measured for part in batches(texts) for measured in self._measure(articles[part], texts[part])]

    def _measure(self, articles: Sequence[Article], texts: list[str]) -> list[Measurement]:
        scanned = scan(texts, [article.title for article in articles])
        labels, confidences = self.model.predict(scanned)
        names, model = self.model.labels, self.model.name
        columns = zip(
            articles,
            junk_codes(scanned),
            labels.tolist(),
            confidences.astype(float).round(3).tolist(),
            *profiles(scanned),
            *fingerprints(scanned, [article.id for article in articles]),
            strict=True,
        )
        return [
            Measurement(
                article.id,
                article.source,
                article.url,
                article.title,
                article.published,
                article.input,
                article.timestamp,
                junk,
                names[label],
                confidence,
                model,
                article.text.lstrip()[:EXCERPT],
                profile,
                spellings,
                id_hash,
                text_hash,
                body_hash,
            )
            for article, junk, label, confidence, profile, spellings, id_hash, text_hash, body_hash in columns
        ]


class Judge:
    """The stateful half. Its state is that of its sources, and nothing else. Use it from one thread at a time."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.evictions = 0
        self._roster = Roster(policy.max_sources)
        self._space = new_workspace()
        self._changed: set[str] = set()
        self._unsaved: set[str] = set()

    def judge(self, items: Sequence[Measurement | Correction]) -> Judgement:
        """Judge measurements and apply corrections, in order."""
        verdicts: list[Verdict] = []
        incidents: list[Incident] = []
        roster, changed = self._roster, self._changed
        for item in items:
            source = roster.get(item.source)
            if isinstance(item, Measurement):
                source = source or self._admit(item.source, incidents)
                verdicts.append(source.judge(item, incidents))
                roster.touch(source)
                changed.add(item.source)
            elif source and item.action == "accept":
                incidents += source.accept(item.id)
                changed.add(item.source)
            elif source:
                roster.remove(item.source)
                self._forget(source, incidents)
        return Judgement(verdicts, incidents)

    def sources(self) -> Collection[str]:
        """The names of the sources that are kept."""
        return self._roster

    def health(self, source: str) -> SourceHealth:
        """The present condition of a source; a KeyError if it is not kept."""
        kept = self._roster.get(source)
        if kept is None:
            raise KeyError(source)
        return kept.health()

    def take_changed(self) -> set[str]:
        """The sources that changed, came or went since the last call, but for those that both came and went."""
        changed, self._changed, self._unsaved = self._changed, set(), set()
        return changed

    def dump(self, source: str) -> bytes | None:
        """A source's state, or None if it is gone."""
        kept = self._roster.get(source)
        return storage.dump(kept) if kept else None

    def load(self, data: bytes) -> str:
        """Restore a source from `dump`, and return its name."""
        source = storage.load(data, self.policy, self._space)
        self._roster.restore(source)
        return source.name

    def _admit(self, name: str, incidents: list[Incident]) -> Source:
        for evicted in self._roster.make_room():
            self.evictions += 1
            self._forget(evicted, incidents)
        if name not in self._changed:
            self._unsaved.add(name)
        return Source(name, self.policy, self._space)

    def _forget(self, source: Source, incidents: list[Incident]) -> None:
        incidents += source.close("reset")
        if source.name in self._unsaved:
            self._unsaved.remove(source.name)
            self._changed.discard(source.name)
        else:
            self._changed.add(source.name)


class Engine:
    """Both halves in one process.

    >>> verdicts, incidents = Engine().process([Article("a1", "example.com", "ارتفعت أسعار النفط اليوم.")])
    >>> verdicts[0].status
    'warming'
    """

    def __init__(self, policy: Policy | None = None, model: Model | None = None) -> None:
        self.measurer = Measurer(model or load_model())
        self.judge = Judge(policy or Policy())

    def process(self, articles: Sequence[Article]) -> Judgement:
        """Measure and judge the next articles."""
        return self.judge.judge(self.measurer.measure(articles))

    def correct(self, correction: Correction) -> list[Incident]:
        """Accept or reset; returns the incidents that this closes."""
        return self.judge.judge([correction]).incidents


def warm_up(model: Model) -> None:
    """Compile or load every kernel, by taking a made-up source through each path, so that none stalls real work."""
    engine, rng = Engine(Policy(false_alarm_rate=RATE_RANGE[1]), model), Random(0)
    texts = [" ".join(rng.choices(FREQUENT + OFFICIAL + REPORTING, k=30)) + "." for _ in range(3 * WARM_UP)]
    articles = [Article(str(n), "warm-up", text) for n, text in enumerate(texts + texts[-1:] * 2)]
    engine.process(articles[:-10])
    engine.correct(Correction("accept", "warm-up"))
    engine.process(articles[-10:])
    engine.judge.load(engine.judge.dump("warm-up") or b"")
