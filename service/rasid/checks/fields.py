"""A title, date or URL that a source used to give and now lacks, or that stays at one value.

One record proves nothing, so these reasons flag only while their incident is open.
"""

from typing import Any, NamedTuple, get_args

from msgspec import Struct

from rasid.checks.check import Check, Finding
from rasid.incidents.case import Case
from rasid.records import Article, Field, Reason, ReasonCode

_ENOUGH = 20  # articles before a field is judged
_SPAN = 500  # articles over which a symptom's share is averaged
_RARE = 0.03  # where a symptom has a smaller share, each case of it is evidence
_SUSPECT_WEIGHT = 0.1  # of such a case in the share, so that the start of a fault does not make the fault usual
_RECENT, _REPEATS = 24, 2  # a title or URL is repeated if so many of the recent articles had it
# Where a symptom is common, as with a daily date, only a run of it is evidence. The run must be so many times the
# longest so far, and at least so long, after enough articles without the symptom to show what is usual.
_RUN_FACTOR, _LEAST_RUN, _ENOUGH_BREAKS = 3, 30, 8
_QUOTE_CHARS = 200


class Sign(NamedTuple):
    """One field being missing, or being repeated. With `singly`, a single case of it can be evidence."""

    key: str
    code: ReasonCode
    field: Field
    singly: bool = True


_NO_TITLE, _NO_DATE, _NO_URL = (Sign(f"no {field}", "missing_field", field) for field in get_args(Field))
_SAME_TITLE, _SAME_DATE, _SAME_URL = (
    Sign(f"same {field}", "stuck_field", field, field != "published") for field in get_args(Field)
)


class Symptom(Struct, array_like=True, gc=False):
    """The history of one field being missing, or being repeated, up to its `last` case.

    `recent` is a decaying count of the cases, and `total` a plain one. `longest` is the longest run that has ended
    without being flagged.
    """

    last: int = -1
    total: int = 0
    recent: float = 0.0
    run: int = 0
    longest: int = 0
    flagged: bool = False

    def is_evidence(self, articles: int, singly: bool) -> bool:
        """Whether it is unusual for the next article to be a case."""
        if self.total == articles:
            return False
        if singly and articles >= _ENOUGH and self._recent_at(articles) < _RARE * min(articles, _SPAN):
            return True
        long = self.last == articles - 1 and self.run >= max(_RUN_FACTOR * self.longest, _LEAST_RUN)
        return long and articles - self.total >= _ENOUGH_BREAKS

    def add(self, articles: int, suspect: bool, flagged: bool) -> None:
        """The next article is a case."""
        if self.last != articles - 1:
            self.longest, self.run = max(self.longest, self.run * (not self.flagged)), 0
        if not flagged:
            self.recent = self._recent_at(articles) + (_SUSPECT_WEIGHT if suspect else 1)
        self.last, self.total, self.run, self.flagged = articles, self.total + 1, self.run + 1, flagged

    def _recent_at(self, articles: int) -> float:
        return self.recent * (1 - 1 / _SPAN) ** (articles - self.last)


_NEVER = Symptom()


class History(Struct, gc=False):
    """The recent titles and URLs are rings. `symptoms` has the key of each sign that was ever seen."""

    titles: list[str | None]
    urls: list[str | None]
    date: Any = None
    articles: int = 0
    symptoms: dict[str, Symptom] = {}


class Symptoms(Finding, kw_only=True, gc=False):
    """All the signs that an article shows. Its reasons are those that are unusual."""

    shown: list[Sign]


class Fields(Check[None, History]):
    """Dates are often shared, so only a long run of one date is stuck."""

    name, order = "fields", 30
    causes = {"missing_field": "have no {field}", "stuck_field": "have the same {field}"}

    def new_state(self) -> History:
        return History([None] * _RECENT, [None] * _RECENT)

    def score(self, article: Article, part: None) -> Symptoms | None:
        state, title, url, date = self.state, article.title, article.url, article.published
        shown: list[Sign] = []
        if not title or state.titles.count(title) >= _REPEATS:
            shown.append(_SAME_TITLE if title else _NO_TITLE)
        if not date or str(date) == state.date:
            shown.append(_SAME_DATE if date else _NO_DATE)
        if not url or state.urls.count(url) >= _REPEATS:
            shown.append(_SAME_URL if url else _NO_URL)
        if not shown:
            return None
        reasons = []
        for sign in shown:
            if state.symptoms.get(sign.key, _NEVER).is_evidence(state.articles, sign.singly):
                value = getattr(article, sign.field)
                reasons.append(Reason(sign.code, field=sign.field, quote=str(value)[:_QUOTE_CHARS] if value else None))
        return Symptoms(reasons, provisional=True, shown=shown)

    def learn(self, case: Case, part: None, finding: Symptoms | None) -> None:
        if case.edited:
            return
        state, article = self.state, case.article
        if finding:
            suspects = {reason.field: reason for reason in finding.reasons} if finding.reasons else {}
            for sign in finding.shown:
                symptom = state.symptoms.get(sign.key) or state.symptoms.setdefault(sign.key, Symptom())
                symptom.add(state.articles, sign.field in suspects, suspects.get(sign.field) in case.reasons)
        place = state.articles % _RECENT
        state.titles[place], state.urls[place] = article.title, article.url
        state.date = str(article.published) if article.published else None
        state.articles += 1
