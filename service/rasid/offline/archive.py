"""Scores a source's first articles too, by comparing them with those that follow."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from tempfile import TemporaryFile

from msgspec.structs import replace

from rasid.engine import Engine, Judge, Outputs
from rasid.errors import RasidError
from rasid.policy import WARM_UP
from rasid.records import Article, CleanArticle, Verdict

# So many later articles make a steady baseline, and take no more memory than the source's own state.
_FOLLOWING = 200

Result = tuple[Verdict, CleanArticle | None]


@dataclass
class _Start:
    """A source's warming articles by their number in the stream, and the ordinary articles that follow them."""

    warming: dict[int, Article] = field(default_factory=dict)
    following: list[Article] = field(default_factory=list)


def judge_archive(engine: Engine, batches: Iterable[Sequence[Article]]) -> Iterator[Outputs]:
    """What `engine.run` gives for each batch, with `warming` verdicts replaced. Nothing else changes.

    The outputs wait in a temporary file until the input ends. If it ends with an error, they come out first.
    """
    starts: dict[str, _Start] = {}
    replacements: dict[int, Result] = {}
    failure = None
    with TemporaryFile() as waiting:
        count = number = 0
        try:
            for articles in batches:
                outputs = engine.run(articles)
                pickle.dump(outputs, waiting)
                count += 1
                for article, verdict in zip(articles, outputs.verdicts, strict=True):
                    if complete := _note(starts, number, article, verdict, engine.judge.policy.max_sources):
                        replacements |= _judge_again(engine, complete)
                    number += 1
        except RasidError as error:
            failure = error
        for start in starts.values():
            replacements |= _judge_again(engine, start)
        waiting.seek(0)
        number = 0
        for _ in range(count):
            outputs = pickle.load(waiting)
            yield _replaced(outputs, number, replacements)
            number += len(outputs.verdicts)
    if failure:
        raise failure


def _note(starts: dict[str, _Start], number: int, article: Article, verdict: Verdict, most: int) -> _Start | None:
    """Keep an article if it is needed. Returns a start that is complete, or the oldest if there are too many."""
    if verdict.status == "warming":
        starts.setdefault(article.source, _Start()).warming[number] = article
        return starts.pop(next(iter(starts))) if len(starts) > most else None
    if verdict.status == "scored" and not verdict.flagged and (start := starts.get(article.source)):
        start.following.append(article)
        if len(start.following) == _FOLLOWING:
            return starts.pop(article.source)
    return None


def _judge_again(engine: Engine, start: _Start) -> dict[int, Result]:
    """A new judge meets the warming articles last. In a short source some still warm it up, and get another turn."""
    results: dict[int, Result] = {}
    if len(start.warming) + len(start.following) <= WARM_UP:
        return results
    known = engine.measurer.measure(start.following)
    pending = dict(zip(start.warming, engine.measurer.measure(list(start.warming.values())), strict=True))
    while pending:
        judge = Judge(engine.judge.policy, engine.measurer)
        judge.judge(known)
        turn = zip(pending, _paired(judge.judge(list(pending.values()))), strict=True)
        scored = {number: result for number, result in turn if result[0].status == "scored"}
        if not scored:
            break
        results |= scored
        known += [pending.pop(number) for number in scored]
    return results


def _paired(outputs: Outputs) -> Iterator[Result]:
    """Each verdict with its clean article, if it has one."""
    clean = iter(outputs.clean)
    for verdict in outputs.verdicts:
        yield verdict, None if verdict.flagged or verdict.status == "duplicate" else next(clean, None)


def _replaced(outputs: Outputs, first: int, replacements: dict[int, Result]) -> Outputs:
    """The second judge's incidents are never published, so a verdict cites only its own. No flag is taken back."""
    verdicts, clean = [], []
    for number, (verdict, article) in enumerate(_paired(outputs), first):
        if (again := replacements.pop(number, None)) and again[0].flagged >= verdict.flagged:
            verdict, article = replace(again[0], incident=verdict.incident), again[1]
        verdicts.append(verdict)
        if article:
            clean.append(article)
    return replace(outputs, verdicts=verdicts, clean=clean)
