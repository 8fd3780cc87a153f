"""Logs on standard error: one line an event, quiet when all is well, free of article text and secrets."""

import json
import logging
import time
import traceback
from datetime import UTC, datetime
from typing import Any

from aiokafka.errors import KafkaError

from rasid.errors import RasidError

REPEAT_SECONDS = 60
_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime"}
# What the libraries say in the ordinary course of a start or a rebalance.
_ROUTINE = (
    "because it is rebalancing",
    "Topic creation disabled",
    "Missing sensor state",
    "Timer %s",
    "due to group error",
    "Group Coordinator Request failed",
    # Rasid reports these itself, with the remedy.
    "Attempt to join group failed due to fatal error",
    "Ignoring missing topic",
    "not found in cluster metadata",
)


def set_up(level: str, style: str) -> None:
    """The libraries stay at `warning` or above: below it they print whole records and SASL exchanges."""
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(style))
    handler.addFilter(Quiet())
    number = logging.getLevelNamesMapping()[level.upper()]
    logging.basicConfig(handlers=[handler], level=max(number, logging.WARNING), force=True)
    logging.getLogger("rasid").setLevel(number)
    # Faust's services log under the module of their class.
    logging.getLogger("rasid.worker.pipeline.faust_overrides").setLevel(logging.getLogger().level)
    logging.captureWarnings(True)


def describe(error: BaseException) -> str:
    """An error in words. Only a kind known to quote no article shows its message."""
    if isinstance(error, RasidError):
        return str(error)
    return repr(error) if isinstance(error, KafkaError | OSError) else type(error).__name__


class Quiet(logging.Filter):
    """Lets a warning of one kind through once a minute, with the number left out since the last."""

    def __init__(self) -> None:
        super().__init__()
        self._kinds: dict[tuple[object, ...], tuple[float, int]] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if any(words in str(record.msg) for words in _ROUTINE):
            return False
        if not logging.WARNING <= record.levelno < logging.CRITICAL:
            return True
        kind = (record.pathname, record.lineno, getattr(record, "topic", None), getattr(record, "reason", None))
        shown, left_out = self._kinds.get(kind, (-REPEAT_SECONDS, 0))
        if time.monotonic() - shown < REPEAT_SECONDS:
            self._kinds[kind] = (shown, left_out + 1)
            return False
        self._kinds[kind] = (time.monotonic(), 0)
        if left_out:
            record.left_out = left_out
        return True


class Formatter(logging.Formatter):
    """JSON, or the same fields as text. Either way a value is escaped, so a source's name cannot drive a terminal."""

    def __init__(self, style: str) -> None:
        super().__init__()
        self._as_json = style == "json"

    def format(self, record: logging.LogRecord) -> str:
        moment = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        level, event = record.levelname.lower(), record.getMessage()
        fields: dict[str, Any] = {key: value for key, value in vars(record).items() if key not in _STANDARD}
        if not record.name.startswith("rasid."):
            fields = {"logger": record.name} | ({"left_out": fields["left_out"]} if "left_out" in fields else {})
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb((error.__cause__ or error).__traceback__)
            fields |= {"error": describe(error), "stack": [f"{f.filename}:{f.lineno} {f.name}" for f in frames]}
        if self._as_json:
            return json.dumps({"time": moment, "level": level, "event": event} | fields, default=str)
        pairs = (f"{key}={json.dumps(value, default=str)}" for key, value in fields.items())
        return " ".join((moment, level.upper(), json.dumps(event)[1:-1], *pairs))
