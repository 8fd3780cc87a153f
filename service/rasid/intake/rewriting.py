"""A file's records as JSON in the format of a topic, for `rasid feed` and the demo."""

from contextlib import suppress
from typing import Any

from rasid.errors import RasidError
from rasid.intake.decoding import Value, decode_object, encode_object
from rasid.intake.limits import BadRecord
from rasid.intake.mapping import PARTS
from rasid.intake.names import Route, leaves
from rasid.intake.reader import Reader
lazy from rasid.intake import html


class Rewriter:
    """Moves each part from where the reader of a `file` finds it to where the reader of a `topic` looks for it."""

    def __init__(self, file: Reader, topic: Reader) -> None:
        self._file, self._topic = file, topic
        self._moved = [part for part in PARTS if part != "charset" and file.routes[part] != topic.routes[part]]
        self._default_source = file.default_source if topic.mapping.source else None
        if file.source and not topic.mapping.source:
            raise RasidError("the topic's format has no field for a source's name, so --source cannot be used")

    def encode(self, value: Value | BadRecord) -> bytes:
        """JSON that needs no change stays as it stands, and so does a broken line, which becomes a dead letter."""
        if isinstance(value, BadRecord):
            raise value
        if not isinstance(value, bytes):
            return encode_object(self._rewritten(value, keep=False))
        if self._moved or self._file.source or self._default_source:
            with suppress(BadRecord):
                # The workers may have a format that these settings lack, so a field that was not named stays too.
                keep = self._file.mapping == self._topic.mapping
                return encode_object(self._rewritten(decode_object(value), keep))
        return value

    def _rewritten(self, record: dict[str, Any], keep: bool) -> dict[str, Any]:
        found = {part: _first(record, self._file.routes[part]) for part in self._moved}
        result = dict(record)
        for part in () if keep else self._moved:
            for route in (*self._file.routes[part], *self._topic.routes[part]):
                if not route.steps:
                    result.pop(route.field, None)
        if isinstance(page := found.get("html", record.get("html")), bytes):
            found["html"] = html.decode(page, record.get("charset"))
        if source := self._file.source or (not self._file.has_source(record) and self._default_source):
            found["source"] = source
        for part, value in found.items():
            if value is not None:
                self._put(result, part, value)
        return result

    def _put(self, record: dict[str, Any], part: str, value: Any) -> None:
        routes = self._topic.routes[part] or (self._topic.routes["markup"] if part == "text" else [])
        if not routes:
            if part in ("text", "html"):
                raise RasidError(f"the topic's format has no field for the {part} that this file has")
            return
        *outer, last = (routes[0].field, *(step for step in routes[0].steps if not step.isdecimal()))
        for step in outer:
            inner = record.get(step)
            record[step] = record = dict(inner) if isinstance(inner, dict) else {}
        record[last] = [value] if routes[0].path.rpartition(".")[2].isdecimal() else value


def _first(record: dict[str, Any], routes: list[Route]) -> Any:
    for field, steps, _ in routes:
        if found := leaves(record.get(field), steps):
            return found[0] if len(found) == 1 else found
    return None
