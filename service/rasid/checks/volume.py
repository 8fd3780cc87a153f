"""How many articles a source sent lately, against the same hours of the week in the weeks before.

Comparing like hours with like keeps nights and weekends ordinary. The span is the shortest that usually holds enough
articles to tell a halving from chance: three hours for a busy source, a week for a small one.
"""

from collections.abc import Sequence
from itertools import accumulate
from statistics import median

from rasid.records import Volume

_WEEK = 168  # hours
_PAST_WEEKS = 4
# A new crawl starts with the site's archive, so its first day is no guide.
_FIRST_HOURS = 24
# Each span in hours, and the articles that it must usually hold. With 120, chance alone brings a drop to 65% about
# once in 10,000 spans. Short spans come more often, so they need more. A week is the last resort, and needs fewer.
_SPANS = ((3, 300), (6, 300), (12, 200), (24, 120), (48, 120), (72, 120), (96, 120), (_WEEK, 70))
# A crawler that runs in batches fills the hours of a day unevenly. So a span of less than a day is used only if the
# lowest of at least three past weeks is this share of the highest.
_AGREEMENT = 0.75
HOURS_KEPT = _FIRST_HOURS + (_PAST_WEEKS + 1) * _WEEK + 1


def volume(hourly: Sequence[int]) -> Volume | None:
    """The volume up to the last hour of `hourly`, which is unfinished. None if the history is too short or thin."""
    totals, end = [0, *accumulate(hourly)], len(hourly) - 1
    for span, enough in _SPANS:
        ends = range(end - _WEEK, _FIRST_HOURS + span - 1, -_WEEK)[:_PAST_WEEKS]
        past = [totals[each] - totals[each - span] for each in ends]
        if not past:
            return None
        # The median of two would be moved by one week of big news.
        usual = median(past) if len(past) > 2 else min(past)
        if usual >= enough and (span >= 24 or (len(past) > 2 and min(past) >= _AGREEMENT * max(past))):
            return Volume(span, totals[end] - totals[end - span], float(usual))
    return None
