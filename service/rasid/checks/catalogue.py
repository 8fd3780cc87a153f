"""All the checks, found by importing each module of this package."""

import pkgutil
from importlib import import_module
from typing import Any, get_args

import rasid.checks
from rasid.checks.check import Check
from rasid.records import Cause

for _module in pkgutil.iter_modules(rasid.checks.__path__):
    if _module.name not in ("catalogue", "measurement"):
        import_module(f"rasid.checks.{_module.name}")

CHECKS: list[type[Check[Any, Any]]] = sorted(
    Check.__subclasses__(), key=lambda check: (not check.screens, check.order, check.name)
)
SCREENING = sum(check.screens for check in CHECKS)  # how many of them, from the first
PHRASES: dict[Cause, str] = {cause: phrase for check in CHECKS for cause, phrase in check.causes.items()}


def types_of(check: type[Check[Any, Any]]) -> tuple[Any, ...]:
    """The types of a check's part and of its state."""
    return get_args(check.__orig_bases__[0])  # type: ignore[attr-defined]
