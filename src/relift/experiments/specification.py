"""Experiments and settings as people write them: in a TOML file, or as a mapping in Python."""

import re
import reprlib
import tomllib
from collections.abc import Mapping
from numbers import Integral
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from relift.core.task import Task
from relift.errors import Location, ReliftError, did_you_mean, located
from relift.experiments.builtin import BUILT_IN
from relift.experiments.catalog import SECTIONS
from relift.experiments.records import MAX_EPISODES, MAX_RUNS
from relift.files import read_text
from relift.transfer.methods import METHODS

MAX_CHARACTERS = 250_000
MAX_STAGES = 100
MAX_SEED = 2**128 - 1

# tomllib needs time and memory in the square of a key's parts.
_KEY_PART = r"""[\w-]++|"(?:\\.|[^"\\\n])*+"|'[^'\n]*+'"""
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+(?:{_KEY_PART})[ \t]*+){{20}}")

Sections = dict[str, dict[str, Any]]
"""For each section of settings, the values that differ from its defaults."""
GivenSettings = Mapping[str, Any] | Path | str | None
"""A TOML file of sections, or a mapping such as `{"sarsa": {"tiles": 16}}`."""

Model = TypeVar("Model", bound=BaseModel)
EpisodeCount = Annotated[int, Field(ge=1, le=MAX_EPISODES)]


class Experiment(BaseModel):
    """The top of an experiment file. Every table below it is a section of settings."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", strict=True, arbitrary_types_allowed=True
    )

    source: str | Task
    target: str | Task
    via: list[str | Task] = Field([], max_length=MAX_STAGES, strict=False)
    """Tasks between the two. Each is learned from the last one's knowledge, and distilled again."""
    methods: list[str] = Field(["scratch", "auto-scratch", "auto"], min_length=1, strict=False)
    runs: int = Field(10, ge=1, le=MAX_RUNS)
    """For each method, in all. They take the sources in turn."""
    sources: int = Field(5, ge=1, le=MAX_RUNS)
    episodes: EpisodeCount | None = None
    source_episodes: EpisodeCount | None = None
    seed: int = Field(0, ge=0, le=MAX_SEED)
    shift_by_source: bool = False
    """Whether the main plot moves each curve to the right by the episodes of its source."""


class Specification:
    """What a user wrote, and the line of each key if it was in a file."""

    def __init__(self, given: Mapping[str, Any] | Path | str) -> None:
        self._file = None if isinstance(given, Mapping) else str(given)
        self._text = "" if self._file is None else read_text(self._file)
        self.values = dict(given) if isinstance(given, Mapping) else self._parse()
        self._overridden: set[str] = set()

    def override(self, **options: object) -> None:
        given = {
            key: int(value) if isinstance(value, Integral) else value
            for key, value in options.items()
            if value is not None
        }
        self.values |= given
        self._overridden |= given.keys()

    def where(self, *keys: str) -> Location | None:
        """The line of a key at the top, or of a section and then a key in it."""
        if self._file is None or keys[0] in self._overridden:
            return None
        line, position = None, 0
        for key in keys:
            pattern = re.compile(rf"^[^#\n]*?(?<![\w-]){re.escape(key)}[\"']?[ \t]*[=.\]]", re.M)
            if found := pattern.search(self._text, position):
                position = found.start()
                line = self._text.count("\n", 0, position) + 1
        return Location(self._file, line)

    def experiment(self) -> Experiment:
        top = {key: value for key, value in self.values.items() if not isinstance(value, Mapping)}
        experiment = self._validate(Experiment, top)
        with located(self.where("methods")):
            for method in experiment.methods:
                METHODS[method]
        return experiment

    def sections(self, alone: bool = False) -> Sections:
        """The tables of settings. With `alone`, refuse a setting that is outside any table."""
        sections = {}
        for name, table in self.values.items():
            if isinstance(table, Mapping):
                if name not in list(SECTIONS) and {"source", "target"} & table.keys():
                    cause = f"an experiment's own keys need no section; remove [{name}]"
                    raise ReliftError(cause, self.where(name))
                with located(self.where(name)):
                    section = self._validate(SECTIONS[name], table, name)
                sections[name] = section.model_dump(mode="json", exclude_defaults=True)
            elif alone and name not in Experiment.model_fields:
                cause = f"{name} must be in a section, one of: {', '.join(SECTIONS)}"
                raise ReliftError(cause, self.where(name))
        return {name: changes for name, changes in sections.items() if changes}

    def _validate(self, model: type[Model], values: Mapping[str, Any], *section: str) -> Model:
        try:
            return model.model_validate(values)
        except ValidationError as error:
            # A misspelt key also makes the right one missing, and is the better thing to say.
            fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        keys = [*section, *map(str, fault["loc"][:1])]
        name = ".".join(keys)
        if fault["type"] == "extra_forbidden":
            hint = did_you_mean(keys[-1], model.model_fields, "the choices are")
            if keys[-1] in Experiment.model_fields:
                hint = "; it belongs above the first section"
            cause = f"unknown setting {name!r}{hint}"
        elif fault["type"] == "missing":
            cause = f"the setting {name} is missing"
        else:
            reason = re.sub(r"^(Input|List|Value error,) | after validation", "", fault["msg"])
            cause = f"{name} = {reprlib.repr(fault['input'])}: {reason}"
        raise ReliftError(cause, self.where(*keys))

    def _parse(self) -> dict[str, Any]:
        file = str(self._file)
        if len(self._text) > MAX_CHARACTERS:
            cause = f"the file is longer than the limit of {MAX_CHARACTERS:,} characters"
            raise ReliftError(cause, Location(file))
        if deep := _DEEP_KEY.search(self._text):
            where = Location(file, self._text.count("\n", 0, deep.start()) + 1)
            raise ReliftError("a key has more than the limit of 20 parts", where)
        try:
            return tomllib.loads(self._text)
        except RecursionError:
            raise ReliftError(
                "this is not valid TOML: it nests too deeply", Location(file)
            ) from None
        except ValueError as error:
            cause, _, place = str(error).partition(" (at ")
            where = Location(file, *map(int, re.findall(r"\d+", place)[-2:]))
            cause += "; is it text that lacks its quotes?" * (cause == "Invalid value")
            raise ReliftError(f"this is not valid TOML: {cause}", where) from None


def read_settings(given: GivenSettings) -> Sections:
    return Specification(given or {}).sections(alone=True)


def find_experiment(given: Mapping[str, Any] | Path | str) -> Specification:
    """A built-in experiment by its name, or the user's own."""
    if isinstance(given, str) and given in BUILT_IN:
        return Specification(BUILT_IN[given])
    if isinstance(given, str) and not Path(given).exists():
        hint = did_you_mean(given, BUILT_IN) or f"; those are {' and '.join(BUILT_IN)}"
        raise ReliftError(f"{given} is neither a file nor a built-in experiment{hint}")
    return Specification(given)
