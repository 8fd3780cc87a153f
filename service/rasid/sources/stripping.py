"""Measuring articles again without their boilerplate."""

from collections.abc import Sequence

from msgspec.structs import replace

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

    def prepare(self, expected: Sequence[tuple[Measurement, Spans]]) -> None:
        """Forget what was prepared before, and measure these."""
        keys = [(id(measured), spans) for measured, spans in expected]
        self._ready = dict(zip(keys, self._measure(expected), strict=True))

    def strip(self, measured: Measurement, spans: Spans) -> Measurement:
        """The measurement of an article without these stretches of its text."""
        return self._ready.get((id(measured), spans)) or self._measure([(measured, spans)])[0]

    def _measure(self, wanted: Sequence[tuple[Measurement, Spans]]) -> list[Measurement]:
        articles = [replace(measured, text=_without(measured, spans)) for measured, spans in wanted]
        stripped = self._measurer.measure(articles, screening=False)
        for before, after in zip(articles, stripped, strict=True):
            after.tail, after.cut = after.tail + before.tail, before.cut
        return stripped


def _without(measured: Measurement, spans: Spans) -> str:
    """Spans count characters as they were scanned. A line break at the end of a span stays, if a line needs it."""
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
