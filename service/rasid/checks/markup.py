"""Tags, script, style, shortcodes or entities in an article's text or title.

Markup is never learned as normal, however long a source has sent it: only an operator can accept it.
"""

import numpy as np
from msgspec import Struct

from rasid.arabic.letters import Char
from rasid.checks.check import Batch, Check, Finding
from rasid.prose.residue import find_residue
from rasid.records import Article, Reason


class Quotes(Struct, array_like=True, gc=False):
    """The first markup in the text, and in the title."""

    text: str | None
    title: str | None


class Markup(Check[Quotes | None, None]):
    """It screens, since residue that recurs would otherwise be left out as boilerplate and never flagged."""

    name, order, screens = "markup", 40, True
    causes = {"markup": "have tags, code or entities in them"}

    @staticmethod
    def measure(batch: Batch) -> list[Quotes | None]:
        counts = batch.scanned.char_counts
        may_have = (counts[:, Char.CODE] > 0) | (np.minimum(counts[:, Char.BRACKET], counts[:, Char.LATIN]) > 1)
        parts: list[Quotes | None] = []
        for article, suspect in zip(batch.articles, may_have.tolist(), strict=True):
            title = article.title
            in_text = find_residue(article.text) if suspect else None
            in_title = find_residue(title) if title and ("&" in title or "<" in title) else None
            parts.append(Quotes(in_text, in_title) if in_text or in_title else None)
        return parts

    def score(self, article: Article, part: Quotes | None) -> Finding | None:
        if part is None:
            return None
        reasons = [Reason("markup", quote=part.text), Reason("markup", quote=part.title, field="title")]
        return Finding([reason for reason in reasons if reason.quote])
