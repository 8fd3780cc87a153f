"""Boilerplate: lines and sentences that recur across a source's articles. It is left out, and quoted when new."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from rasid.arabic.letters import normalise
from rasid.checks.check import Batch, Check, Finding, Setup, require_same_shapes
from rasid.checks.memory import recurrence
from rasid.checks.memory.recurrence import MOST_BUCKETS, RELEVANT, SENT_COLUMNS, UNUSABLE, count_in, find, new_table
from rasid.checks.memory.relevance import relevant
from rasid.incidents.case import Case
from rasid.incidents.state import IncidentState
from rasid.records import Article, Reason, SourceHealth

_MOST_SENTENCES = 256  # of a longer text, the first and the last half of this are looked at
_MOST_QUOTES, _QUOTE_CHARS = 48, 300
_MOST_INCIDENTS = 8  # tracked at once
# New boilerplate of so many words opens an incident when so many more articles have had it, at 1 in 100 or more.
_LEAST_WORDS, _OPEN_AT, _WITHOUT = 5, 4, -1 / 100
_ADOPT_AFTER = 256  # articles
_ROW_BYTES = 4 * SENT_COLUMNS


class Lines(Struct, array_like=True, gc=False):
    """A text's sentences, and its length as it was scanned."""

    rows: bytes
    chars: int

    def scanned_text(self, article: Article) -> str:
        """The text in which the sentences' places count."""
        return article.text if len(article.text) == self.chars else normalise(article.text)


class Quote(Struct, array_like=True, gc=False):
    """A sentence of boilerplate. While it is new, `incident` is the key under which it is tracked."""

    text: str
    last_seen: int
    incident: str | None = None


class Learned(Struct, gc=False):
    """Time is counted in `articles`, of which duplicates are none. `taken` counts the entries ever used."""

    table: NDArray[np.uint32]
    quotes: dict[int, Quote] = {}
    tracked: list[str] = []
    articles: int = 0
    taken: int = 0


class Recurring(Finding, kw_only=True, gc=False):
    """The rows that `recurrence.find` wrote."""

    found: list[list[int]]


class Boilerplate(Check[Lines, Learned]):
    """An article that is little else is unusable, unless it is a bulletin whose figures change."""

    __slots__ = ("_found",)
    name, order, screens = "boilerplate", 30, True
    causes = {"boilerplate": "have a new recurring line"}

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        if self.name not in setup.shared:
            setup.shared[self.name] = np.zeros((_MOST_SENTENCES, 5), np.int64)
        self._found = setup.shared[self.name]

    @staticmethod
    def measure(batch: Batch) -> list[Lines]:
        table = batch.sentences.table[:, :SENT_COLUMNS].copy()
        table[:, RELEVANT] = relevant(batch.scanned, batch.sentences)
        data, half = table.tobytes(), _MOST_SENTENCES // 2 * _ROW_BYTES
        texts = [data[start:end] for start, end in pairwise((batch.sentences.bounds * _ROW_BYTES).tolist())]
        for long in np.flatnonzero(np.diff(batch.sentences.bounds) > _MOST_SENTENCES).tolist():
            texts[long] = texts[long][:half] + texts[long][-half:]
        return list(map(Lines, texts, (np.diff(batch.scanned.edges)[1::2] - 1).tolist(), strict=True))

    def new_state(self) -> Learned:
        return Learned(new_table())

    def score(self, article: Article, part: Lines) -> Finding | None:
        count = find(self.state.table, part.rows, self.state.articles + 1, self._found)
        if count == 0:
            return None
        if count == UNUSABLE:
            return Finding([Reason("repeated_body", quote=article.excerpt)])
        found = self._found[:count].tolist()
        return Recurring(boilerplate=tuple((row[1], row[2]) for row in found), found=found)

    def learn(self, case: Case, part: Lines, finding: Finding | None) -> None:
        state, unusable = self.state, case.status == "unusable"
        if case.status == "duplicate" or case.edited or (unusable and case.reasons[0].code != "repeated_body"):
            return
        state.articles += 1
        state.taken += count_in(state.table, part.rows, state.articles, unusable)
        if 4 * state.taken > len(state.table) and len(state.table) < 4 * MOST_BUCKETS:
            state.table = recurrence.grown(state.table)
        if (finding or state.tracked) and not unusable:
            self._follow(case, self._quote(case, part, finding.found if isinstance(finding, Recurring) else ()))

    def resume(self) -> None:
        state = self.state
        state.tracked = [key for key in self.setup.incidents.tracked.changes if key.split()[0] == self.name]
        for sentence, quote in state.quotes.items():
            keys = quote.incident, f"{self.name} {sentence}"
            quote.incident = next((key for key in keys if key in state.tracked), None)

    def report(self, health: SourceHealth) -> None:
        state = self.state
        counts = recurrence.last_counts(state.table, list(state.quotes), state.articles) if state.quotes else []
        ranked = sorted(zip(counts, state.quotes.values(), strict=True), key=lambda pair: -pair[0])
        health.boilerplate = [quote.text for count, quote in ranked if count]

    def load(self, stored: Learned) -> None:
        require_same_shapes(new_table(len(stored.table) // 4), stored.table)
        self.state = stored

    def _quote(self, case: Case, part: Lines, found: Sequence[list[int]]) -> dict[str, list[Quote]]:
        """Keep a quote of each sentence, and return those that are new by the key of their incident.

        New sentences that stand together, such as those of one advert, share an incident until it opens.
        """
        state, new, run_key, run_end = self.state, dict[str, list[Quote]](), None, -1
        for key, start, end, words, is_new in found:
            run_key, run_end = run_key if start == run_end else None, end
            quote = state.quotes.get(key)
            if quote is None:
                if len(state.quotes) >= _MOST_QUOTES:
                    oldest = min(state.quotes, key=lambda each: state.quotes[each].last_seen)
                    if state.quotes[oldest].last_seen == state.articles:
                        continue
                    del state.quotes[oldest]
                text = " ".join(part.scanned_text(case.original)[start:end].split())[:_QUOTE_CHARS]
                quote = state.quotes[key] = Quote(text, state.articles)
                if is_new and (run_key or (words >= _LEAST_WORDS and len(state.tracked) < _MOST_INCIDENTS)):
                    quote.incident = run_key or f"{self.name} {key}"
                    if not run_key and quote.incident not in state.tracked:
                        state.tracked.append(quote.incident)
                        self.setup.incidents.start(quote.incident, case)
            quote.last_seen = state.articles
            if quote.incident:
                new.setdefault(quote.incident, []).append(quote)
                incident = self.setup.incidents.get(quote.incident)
                run_key = quote.incident if incident and incident.cause is None else None
        return new

    def _follow(self, case: Case, new: dict[str, list[Quote]]) -> None:
        for key in tuple(self.state.tracked):
            incident = self.setup.incidents.get(key)
            if incident is None or not self._goes_on(incident, case, new.get(key, ())):
                self.state.tracked.remove(key)
                for quote in self.state.quotes.values():
                    quote.incident = None if quote.incident == key else quote.incident

    def _goes_on(self, incident: IncidentState, case: Case, quotes: Sequence[Quote]) -> bool:
        incidents = self.setup.incidents
        incident.count(case, 1.0 if quotes else _WITHOUT, bool(quotes), False)
        if quotes:
            incident.cite(case, None)
            if incident.cause is None and incident.bad >= _OPEN_AT:
                text = " ".join(quote.text for quote in quotes)[: 2 * _QUOTE_CHARS]
                incidents.open(incident, "boilerplate", [Reason("boilerplate", quote=text)])
            if incident.cause:
                case.incident = case.incident or incident.id
        adopted = quotes and incident.cause and incident.articles >= _ADOPT_AFTER
        if adopted or incident.is_over:
            incidents.close(incident, "adopted" if adopted else "recovered")
            return False
        return True
