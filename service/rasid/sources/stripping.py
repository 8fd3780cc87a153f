"""Measuring articles again without their boilerplate."""

from collections.abc import Sequence

from msgspec.structs import replace

from rasid.checks.catalogue import CHECKS, SCREENING
from rasid.checks.check import Spans
from rasid.checks.measurement import Measurement
from rasid.measurer import Measurer


class Stripper:
    """Measuring is far quicker in batches, so `prepare` does it ahead for what is expected to be left out.

    If a source's boilerplate has changed by the time an article is judged, that article is measured alone. So the
    expectation changes only the speed, never a result.
    """

    def __init__(self, measurer: Measurer) -> None:
        self._measurer = measurer
        self._ready: dict[tuple[int, Spans], Measurement] = {}
        #: The articles that were measured alone.
        self.unexpected = 0

    def prepare(self, expected: Sequence[tuple[Measurement, Spans]]) -> None:
        """Measure those of these that are not ready. They must be kept alive for as long as this stripper is used."""
        new = [(measured, spans) for measured, spans in expected if (id(measured), spans) not in self._ready]
        self._ready.update(zip([(id(measured), spans) for measured, spans in new], self._measure(new), strict=True))

    def strip(self, measured: Measurement, spans: Spans) -> Measurement:
        """The measurement of an article without these stretches of its text."""
        ready = self._ready.get((id(measured), spans))
        self.unexpected += ready is None
        return ready or self._measure([(measured, spans)])[0]

    def _measure(self, wanted: Sequence[tuple[Measurement, Spans]]) -> list[Measurement]:
        articles = [replace(measured, text=_without(measured, spans)) for measured, spans in wanted]
        stripped = self._measurer.measure(articles, CHECKS[SCREENING:])
        for before, after in zip(articles, stripped, strict=True):
            after.tail, after.cut = after.tail + before.tail, before.cut
        return stripped


def _without(measured: Measurement, spans: Spans) -> str:
    """Spans count characters as they were scanned. A line break at the end of a span stays, if a line needs it."""
    if not spans:
        return measured.text
    text: str = measured.parts.boilerplate.scanned_text(measured)
    kept, at = "", 0
    for start, end in spans:
        kept += text[at:start]
        gap = text[start:end]
        gap = gap[len(gap.rstrip()) :]
        if "\n" in gap and not kept.endswith("\n"):
            kept = kept.rstrip() + gap
        at = end
    kept = (kept + text[at:]).lstrip()
    return kept if measured.tail else kept.rstrip()
