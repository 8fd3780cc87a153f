"""The stateful half of the engine. It has no I/O and no clock, and no result depends on how records are batched."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import Any
from weakref import proxy

from msgspec import UNSET, Struct
from msgspec.structs import replace

from rasid.categories.model import load_model
from rasid.checks.catalogue import CHECKS
from rasid.checks.check import Spans
from rasid.checks.measurement import CHECKS_DIGEST, Measurement
from rasid.measurer import Measurer
from rasid.policy import Policy
from rasid.records import CleanArticle, Correction, Incident, Receipt, SourceHealth, Verdict
from rasid.sources import corrections, storage
from rasid.sources.registry import Registry
from rasid.sources.source import Source
from rasid.sources.stripping import Stripper

_AHEAD = 1024  # records whose boilerplate is left out in one batch
_PATIENCE = 3  # articles that are stripped one by one, before the rest of the batch is prepared again
_FRAMED = 4  # records in a row with boilerplate, after which the next is expected to have some
_LAST_CHECK = CHECKS[-1].name


class Outputs(Struct, gc=False):
    """A verdict for each article and a receipt for each correction, in order, and what else they led to.

    `places` has, for each incident event, the number of verdicts before the record that led to it.
    """

    verdicts: list[Verdict] = []
    incidents: list[Incident] = []
    places: list[int] = []
    clean: list[CleanArticle] = []
    receipts: list[Receipt] = []


class Judge:
    """Its state is that of its sources, and nothing else. Use it from one thread at a time.

    `measurer` measures an article again when its boilerplate is left out. By default it has the bundled model.
    """

    def __init__(self, policy: Policy, measurer: Measurer | None = None) -> None:
        self.policy = policy
        self.evictions = 0
        self._measurer = measurer or Measurer(load_model())
        self._registry = Registry(policy.max_sources)
        self._shared: dict[str, Any] = {}
        self._changed: set[str] = set()
        self._unsaved: set[str] = set()

    def judge(self, items: Sequence[Measurement | Correction]) -> Outputs:
        """Judge measurements and apply corrections, in order."""
        outputs = Outputs()
        for start in range(0, len(items), _AHEAD):
            self._take(items[start : start + _AHEAD], outputs)
        return outputs

    def framed(self, sources: Iterable[str]) -> set[str]:
        """Those of these sources whose next articles will probably be measured again, without their boilerplate."""
        return {name for name in sources if (kept := self._registry.get(name)) and kept.framed >= _FRAMED}

    def sources(self) -> Collection[str]:
        """The names of the sources that are kept."""
        return self._registry

    def health(self, source: str) -> SourceHealth:
        """The present condition of a source; a KeyError if it is not kept."""
        kept = self._registry.get(source)
        if kept is None:
            raise KeyError(source)
        return kept.health()

    def take_changed(self) -> set[str]:
        """The sources that changed, came or went since the last call, but for those that both came and went."""
        changed, self._changed, self._unsaved = self._changed, set(), set()
        return changed

    def dump(self, source: str) -> bytes | None:
        """A source's state, or None if it is gone."""
        kept = self._registry.get(source)
        return storage.dump(kept) if kept else None

    def load(self, data: bytes) -> str:
        """Restore a source from `dump`, and return its name."""
        source = storage.load(data, self.policy, self._shared)
        self._registry.restore(_with_undo(source))
        return source.name

    def _take(self, items: Sequence[Measurement | Correction], outputs: Outputs) -> None:
        """Where boilerplate is just changing, the rest is prepared again. That gets rarer, so the time stays linear."""
        items = [
            self._up_to_date(item) if isinstance(item, Measurement) and item.checks != CHECKS_DIGEST else item
            for item in items
        ]
        stripper, patience = Stripper(self._measurer), _PATIENCE
        stripper.prepare(self._to_strip(items))
        for place, item in enumerate(items):
            if stripper.unexpected == patience:
                stripper.prepare(self._to_strip(items[place:]))
                patience *= _PATIENCE
            if isinstance(item, Measurement):
                self._judge(item, stripper, outputs)
            else:
                self._correct(item, outputs)

    def _up_to_date(self, measured: Measurement) -> Measurement:
        """Measure again what another version measured, if its text has come whole."""
        if measured.cut:
            return measured
        return self._measurer.measure([replace(measured, text=measured.text + measured.tail)])[0]

    def _to_strip(self, items: Sequence[Measurement | Correction]) -> list[tuple[Measurement, Spans]]:
        """The articles that are expected to have boilerplate, and those that were only screened."""
        expected = []
        for item in items:
            if isinstance(item, Measurement):
                source = self._registry.get(item.source)
                spans = source.boilerplate_in(item) if source else ()
                if spans or (getattr(item.parts, _LAST_CHECK) is UNSET and not item.cut):
                    expected.append((item, spans))
        return expected

    def _judge(self, measured: Measurement, stripper: Stripper, outputs: Outputs) -> None:
        source = self._registry.get(measured.source) or self._admit(measured.source, outputs)
        verdict, stripped = source.judge(measured, stripper.strip)
        if source.incidents.events:
            _take_events(source, outputs)
        outputs.verdicts.append(verdict)
        if self.policy.clean and not verdict.flagged and verdict.status != "duplicate":
            fields = verdict.id, verdict.source, verdict.url, verdict.title, verdict.published
            text = stripped.text + stripped.tail
            outputs.clean.append(CleanArticle(*fields, text, verdict.category, stripped.cut or UNSET))
        self._registry.touch(source)
        self._changed.add(source.name)

    def _correct(self, correction: Correction, outputs: Outputs) -> None:
        source = self._registry.get(correction.source)
        if source is None:
            outputs.receipts.append(Receipt(correction, False, 0, 0))
            return
        source, receipt = corrections.apply(source, correction)
        outputs.receipts.append(receipt)
        if not correction.dry_run:
            _take_events(source, outputs)
            self._registry.remove(source.name)
            self._registry.touch(_with_undo(source))
            self._changed.add(source.name)

    def _admit(self, name: str, outputs: Outputs) -> Source:
        for evicted in self._registry.make_room():
            self.evictions += 1
            self._forget(evicted, outputs)
        if name not in self._changed:
            self._unsaved.add(name)
        return _with_undo(Source(name, self.policy, self._shared))

    def _forget(self, source: Source, outputs: Outputs) -> None:
        for state in source.incidents.opened():
            source.incidents.close(state, "reset")
        _take_events(source, outputs)
        if source.name in self._unsaved:
            self._unsaved.remove(source.name)
            self._changed.discard(source.name)
        else:
            self._changed.add(source.name)


def _take_events(source: Source, outputs: Outputs) -> None:
    events, source.incidents.events = source.incidents.events, []
    outputs.incidents += events
    outputs.places += [len(outputs.verdicts)] * len(events)


def _with_undo(source: Source) -> Source:
    """The reference is weak, so that an evicted source's memory is free at once."""
    source.incidents.before_adoption = partial(corrections.before_adoption, proxy(source))
    return source
