"""The stateful half of the engine. It has no I/O and no clock, and no result depends on how records are batched."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import Any
from weakref import proxy

from msgspec import UNSET, Struct
from msgspec.structs import replace

from rasid.categories.model import load_model
from rasid.checks.measurement import CHECKS_DIGEST, Measurement
from rasid.measurer import Measurer
from rasid.policy import Policy
from rasid.records import CleanArticle, Correction, Incident, Receipt, SourceHealth, Verdict
from rasid.sources import corrections, storage
from rasid.sources.registry import Registry
from rasid.sources.source import Source
from rasid.sources.stripping import Stripper

_AHEAD = 1024  # records whose boilerplate is left out in one batch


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
        self._stripper = Stripper(self._measurer)
        self._registry = Registry(policy.max_sources)
        self._shared: dict[str, Any] = {}
        self._changed: set[str] = set()
        self._unsaved: set[str] = set()

    def judge(self, items: Sequence[Measurement | Correction]) -> Outputs:
        """Judge measurements and apply corrections, in order."""
        outputs = Outputs()
        for start in range(0, len(items), _AHEAD):
            for item in self._prepared(items[start : start + _AHEAD]):
                if isinstance(item, Correction):
                    self._correct(item, outputs)
                else:
                    self._judge(item, outputs)
        self._stripper.prepare(())
        return outputs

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

    def _prepared(self, items: Sequence[Measurement | Correction]) -> list[Measurement | Correction]:
        """Measure again what another version measured, and what is expected to have boilerplate."""
        prepared, expected = [], []
        for item in items:
            if isinstance(item, Measurement):
                if item.checks != CHECKS_DIGEST and not item.cut:
                    (item,) = self._measurer.measure([replace(item, text=item.text + item.tail)])
                if (source := self._registry.get(item.source)) and (spans := source.boilerplate_in(item)):
                    expected.append((item, spans))
            prepared.append(item)
        self._stripper.prepare(expected)
        return prepared

    def _judge(self, measured: Measurement, outputs: Outputs) -> None:
        source = self._registry.get(measured.source) or self._admit(measured.source, outputs)
        verdict, stripped = source.judge(measured, self._stripper.strip)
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
