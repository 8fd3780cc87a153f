"""How often a source sends each genre. A sermon is more out of place in a source that has never sent one.

Only a genre that is rare in the source adds to the score. So the threshold of all other articles stays where it was,
and a foreign text whose genre the model misses is found as well as if there were no model.
"""

from msgspec import Struct

from rasid.records import Genre

_USUAL_SHARE = 0.01  # a genre of one article in a hundred is the source's own
_SPILL = 0.04  # of the articles outside the main genre count for every genre: columns are often taken for stories
_MINOR_SHARE, _LEAST_DISCOUNT = 0.1, 0.2  # enough to notice stories in a newspaper that prints a few itself
_LEAST_HISTORY = 500  # articles; a shorter history often lacks a section that the source has
_SPAN = 4000  # articles at which the counts are halved, so that they follow the source


class GenreCounts(Struct, gc=False):
    """Articles of each genre, and of all."""

    counts: dict[Genre, float] = {}
    total: float = 0.0

    def add(self, genre: Genre | None) -> None:
        """Count an article."""
        if genre:
            self.counts[genre] = self.counts.get(genre, 0.0) + 1
            self.total += 1
            if self.total >= _SPAN:
                self.counts, self.total = {each: count / 2 for each, count in self.counts.items()}, self.total / 2

    def discount(self, genre: Genre | None) -> float:
        """The factor on a p-value as evidence of a mixture: many articles of a minor genre are a sign in themselves."""
        count = self.counts.get(genre, 0.0) + 1 if genre else self.total
        return min(max(count / (_MINOR_SHARE * self.total + 1), _LEAST_DISCOUNT), 1.0)

    def rareness(self, genre: Genre | None) -> float:
        """From 0 for a usual genre, to 1 for one that a long history lacks. The article itself counts as one."""
        if genre is None:
            return 0.0
        count = self.counts.get(genre, 0.0) + 1
        if self.total < _LEAST_HISTORY or count >= _USUAL_SHARE * self.total:
            return 0.0
        count += _SPILL * (self.total - max(self.counts.values()))
        return max(1 - count / (_USUAL_SHARE * self.total), 0.0)
