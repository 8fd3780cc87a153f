"""The stateless half of the engine: it scans and labels articles, and lets each check measure them."""

from collections.abc import Collection, Sequence
from itertools import repeat
from typing import Any

from msgspec import UNSET

from rasid.arabic.scan import batches, scan
from rasid.categories.model import Model
from rasid.checks.catalogue import CHECKS
from rasid.checks.check import Batch, Check
from rasid.checks.fingerprints import fingerprints
from rasid.checks.measurement import CHECKED_CHARS, CHECKS_DIGEST, Measurement, Parts
from rasid.incidents.case import Fingerprints
from rasid.records import Article

Checks = Collection[type[Check[Any, Any]]]


class Measurer:
    """An article's measurement does not depend on the others in its batch."""

    def __init__(self, model: Model) -> None:
        self.model = model

    def measure(self, articles: Sequence[Article], checks: Checks = CHECKS) -> list[Measurement]:
        """One measurement for each article, with the parts of these checks."""
        texts = [article.text[:CHECKED_CHARS] for article in articles]
        measured = []
        for run in batches(texts):
            measured += self._measure(articles[run], texts[run], checks)
        return measured

    def _measure(self, articles: Sequence[Article], texts: list[str], checks: Checks) -> list[Measurement]:
        scanned = scan(texts, [article.title for article in articles])
        batch = Batch(articles, scanned, fingerprints(scanned, [article.id for article in articles]))
        model = self.model.name
        columns = [check.measure(batch) if check in checks else repeat(UNSET) for check in CHECKS]
        rows = zip(
            articles,
            texts,
            map(Fingerprints, *batch.fingerprints.tolist(), strict=True),
            self.model.categorise(scanned),
            map(Parts, *columns, strict=False),
            strict=True,
        )
        return [
            Measurement(
                article.id,
                article.source,
                text,
                article.title,
                article.url,
                article.published,
                article.input,
                article.timestamp,
                article.extracted,
                tail=article.text[CHECKED_CHARS:],
                fingerprints=hashes,
                category=category,
                model=model,
                parts=parts,
                checks=CHECKS_DIGEST,
            )
            for article, text, hashes, category, parts in rows
        ]
