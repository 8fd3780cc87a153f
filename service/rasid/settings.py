"""The settings that `rasid score` and the worker share. Flags beat `RASID_*` variables, which beat the TOML file."""

import difflib
import logging
import os
import re
import tomllib
from collections.abc import Callable, Collection, Iterable
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Annotated, Any, Self, get_args

import msgspec
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    StringConstraints,
    ValidationError,
    WrapValidator,
    model_validator,
)
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, SettingsConfigDict, SettingsError

from rasid.errors import RasidError
from rasid.intake.formats import FORMATS
from rasid.intake.limits import MAX_SOURCE_CHARS
from rasid.intake.mapping import PARTS, Mapping
from rasid.intake.reader import Reader
from rasid.policy import Metric, Policy

PREFIX = "RASID_"
_DEFAULT = Policy()
_TOPIC = re.compile(r"[A-Za-z0-9._-]{1,249}")
log = logging.getLogger(__name__)


class Input(BaseModel):
    """A topic of articles, its format (by default the setting `format`), and a suffix for its sources' names.

    The short form is the string `TOPIC[:FORMAT[:SUFFIX]]`.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    topic: str
    format: str | None = None
    suffix: Annotated[str, StringConstraints(max_length=64)] = ""

    @model_validator(mode="before")
    @classmethod
    def _from_short_form(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        parts = zip(("topic", "format", "suffix"), value.strip().split(":", 2), strict=False)
        return {key: part for key, part in parts if part}

    @model_validator(mode="after")
    def _check_topic(self) -> Self:
        if not _TOPIC.fullmatch(self.topic):
            raise ValueError("a topic's name has only letters, digits, '.', '_' and '-'; patterns are not supported")
        return self


def _split_inputs(value: Any) -> Any:
    """A variable holds either JSON or short forms with commas between them."""
    if not isinstance(value, str):
        return value
    return msgspec.json.decode(value) if value.lstrip().startswith("[") else value.split(",")


def _name_the_format(table: Any, validate: Callable[[Any], Mapping]) -> Mapping:
    """Hand a format's own faults to pydantic, which adds where they are."""
    try:
        return validate(_list_paths(table))
    except RasidError as error:
        raise ValueError(str(error)) from None


def _list_paths(table: Any) -> Any:
    """In a format's table, a string stands for a list of one."""
    if not isinstance(table, dict):
        return table
    lists = (*PARTS, "missing")
    return {key: [value] if key in lists and isinstance(value, str) else value for key, value in table.items()}


class Settings(BaseSettings):
    """What is read and how it is judged. Build it with `load`, which turns every fault into a `RasidError`."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_nested_delimiter="__", env_ignore_empty=True, extra="forbid", hide_input_in_errors=True
    )

    inputs: Annotated[list[Input], NoDecode, BeforeValidator(_split_inputs)] = [Input(topic="articles")]
    format: str = "rasid"
    formats: dict[str, Annotated[Mapping, WrapValidator(_name_the_format)]] = {}
    aliases: dict[str, Annotated[str, StringConstraints(min_length=1, max_length=MAX_SOURCE_CHARS)]] = {}
    model: Path | None = None
    false_alarm_rate: float = _DEFAULT.false_alarm_rate
    false_alarm_rates: dict[str, float] = {}
    metric: Metric = _DEFAULT.metric
    window: int = _DEFAULT.window
    max_sources: int = _DEFAULT.max_sources
    clean: bool = False

    @classmethod
    def load(cls, config: Path | None = None, *, ignore: Collection[str] = (), **flags: Any) -> Self:
        """Read the file `config`, the environment and `flags`, of which those that are None or () were not given.

        `ignore` names the keys in the file that belong to another command. No message repeats a value.
        """
        table = _read_toml(config) if config else {}
        table = {key: value for key, value in table.items() if key in cls.model_fields or key not in ignore}
        if unknown := [key for key in table if key not in cls.model_fields]:
            known = [*cls.model_fields, *ignore]
            raise RasidError("; ".join(f"{config}: {key}: {_unknown(key, known)}" for key in unknown))
        _warn_of_misspelt_variables([*cls.model_fields, *ignore])
        given = {key: value for key, value in flags.items() if value is not None and value != ()}
        try:
            environment = EnvSettingsSource(cls)()
            return cls(**_merge(_merge(table, environment), given))
        except SettingsError as error:
            raise RasidError(f"{error}: a {PREFIX}* variable for a list or a table must hold JSON") from None
        except ValidationError as error:
            origins = dict.fromkeys(table, f"{config}: ") | {key: f"{PREFIX}{key.upper()}: " for key in environment}
            origins |= dict.fromkeys(given, "")
            raise RasidError("; ".join(_describe(cls, fault, origins) for fault in error.errors())) from None

    @model_validator(mode="after")
    def _check_shared(self) -> Self:
        topics = [each.topic for each in self.inputs]
        if not topics or len(set(topics)) < len(topics):
            raise RasidError("inputs must name at least one topic, and each topic once")
        if taken := FORMATS.keys() & self.formats.keys():
            raise RasidError(f"formats.{min(taken)}: a built-in format has that name; choose another")
        for name in (self.format, *(each.format for each in self.inputs)):
            self.mapping(name)
        self.policy()
        return self

    def policy(self) -> Policy:
        """How sources are judged."""
        return Policy(
            **{field.name: getattr(self, field.name) for field in fields(Policy) if hasattr(self, field.name)}
        )

    def mapping(self, name: str | None = None) -> Mapping:
        """A built-in or user's format; by default, that of the setting `format`."""
        known = FORMATS | self.formats
        name = name or self.format
        if name not in known:
            raise RasidError(f"there is no format {name!r}; the formats are {', '.join(known)}")
        return known[name]

    def reader(self, topic: str | None = None, format: str | None = None) -> Reader:
        """The reader for one input; without `topic`, for the only input if there is but one. `format` overrides."""
        inputs = [each for each in self.inputs if topic in (None, each.topic)]
        if not inputs:
            raise RasidError(f"{topic!r} is not an input; the inputs are {', '.join(e.topic for e in self.inputs)}")
        if len(inputs) > 1:
            return Reader(self.mapping(format), self.aliases)
        return Reader(self.mapping(format or inputs[0].format), self.aliases, inputs[0].suffix)


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise RasidError(f"cannot read the settings in {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise RasidError(f"{path} is not UTF-8; save it as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise RasidError(f"{path} is not valid TOML: {error}") from None


def _merge(base: Any, over: Any) -> Any:
    if isinstance(base, dict) and isinstance(over, dict):
        return base | {key: _merge(base.get(key), value) for key, value in over.items()}
    return over


def _warn_of_misspelt_variables(known: list[str]) -> None:
    """Only a near miss is reported, since Kubernetes and others set variables with the same prefix."""
    for variable in os.environ:
        key = variable.removeprefix(PREFIX).lower().partition("__")[0]
        if variable.startswith(PREFIX) and key not in known:
            for meant in difflib.get_close_matches(key, known, 1, cutoff=0.85):
                log.warning("%s is not a setting; did you mean %s?", variable, PREFIX + meant.upper())


def _unknown(key: str, known: Iterable[str]) -> str:
    return "no such setting" + "".join(
        f" (did you mean {meant}?)" for meant in difflib.get_close_matches(key, known, 1)
    )


def _describe(model: type[BaseModel], fault: ErrorDetails, origins: dict[str, str]) -> str:
    """Where a fault is and what was expected, but not the value, which may be a secret."""
    where = [str(step) for step in fault["loc"]]
    message = fault["msg"].removeprefix("Value error, ").replace("Input should", "should")
    if not where:
        return message
    if fault["type"] in ("extra_forbidden", "unexpected_keyword_argument") and where[0] in model.model_fields:
        message = _unknown(where[-1], _keys(model.model_fields[where[0]].annotation))
    elif where[0] in ("aliases", "false_alarm_rates") and isinstance(fault["input"], dict):
        message = 'put a name with dots in quotes, as in "example.com" = ...'
    return f"{origins.get(where[0], '')}{'.'.join(where)}: {message}"


def _keys(annotation: Any) -> list[str]:
    """The keys of the tables within a setting."""
    if is_dataclass(annotation):
        return [field.name for field in fields(annotation)]
    own = list(getattr(annotation, "model_fields", ()))
    return own + [key for inner in get_args(annotation) for key in _keys(inner)]
