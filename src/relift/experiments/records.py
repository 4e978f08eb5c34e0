"""What a result folder holds, as JSON. Reading a record runs no code."""

import json
import platform
from array import array
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationError,
    model_validator,
)

from relift.errors import Location, ReliftError
from relift.experiments.measures import Curve
from relift.files import read_text, refuse_newer_format
from relift.version import VERSION

FORMAT = 2
MAX_EPISODES = 10_000_000
MAX_RUNS = 10_000
MAX_SCORES = 50_000_000
"""In all the curves of one folder."""

Files = dict[str, bytes]
"""The contents of a folder, by relative path."""

Count = Annotated[int, Field(ge=0, le=2**53)]
Score = Annotated[float, Field(ge=-1e150, le=1e150)]
Scores = Annotated[
    list[Score],
    Field(min_length=1),
    AfterValidator(lambda scores: array("d", scores)),
    PlainSerializer(list),
]
"""Held in an array, which takes a quarter of a list's memory."""


@cache
def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "scipy", "numba", "gymnasium")}
    return {"relift": VERSION, "python": platform.python_version(), **libraries}


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    format: int = FORMAT
    versions: dict[str, str] = Field(default_factory=_versions)

    @classmethod
    def read(cls, path: Path) -> Self:
        text, file = read_text(path), str(path)
        try:
            values = json.loads(text)
            match values:
                case {"format": int(number)}:
                    refuse_newer_format(number, FORMAT, Location(file))
            return cls.model_validate(values)
        except ValidationError as error:
            fault = error.errors()[0]
            cause, line = ": ".join([*map(str, fault["loc"][:1]), fault["msg"]]), None
        except (ValueError, RecursionError) as error:
            cause, line = getattr(error, "msg", str(error)), getattr(error, "lineno", None)
        raise ReliftError(f"the file is damaged ({cause})", Location(file, line))

    def encode(self) -> bytes:
        return self.model_dump_json().encode() + b"\n"


class Step(BaseModel):
    """One decision, and why it was made."""

    state: list[str]
    action: str
    rules: list[str]
    values: list[tuple[str, float | None]]
    """The best actions first. An infinite value is None."""
    reward: float


class Replay(BaseModel):
    """One episode, as far as it was followed."""

    steps: list[Step]
    score: float | None
    """None if the episode had not ended."""
    frames: list[str] = []
    """A PNG in base 64 before each step and after the last, if the task can draw."""


class SizeVerdict(BaseModel):
    """A trained agent's greedy score in one size, and random play's on the same seeds."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    task: str
    episodes: Count
    score: float
    standard_error: float
    random_score: float
    random_error: float
    beats_random: bool
    only_reward: float | None
    """If the agent never saw a reward, the total that every training episode had."""
    unended: Count
    """The episodes, of either player, that had to be cut."""


class Run(Record):
    """One agent's training."""

    task: str
    """If there were several sizes, the first."""
    sizes: list[str] = []
    """All of them, if there were several."""
    turn: int = Field(0, ge=0, le=MAX_EPISODES)
    """The episodes that each of those played before it was the next one's turn."""
    method: str = Field(min_length=1)
    agent: str
    source: Count
    """The source that the knowledge came from, counted from 1, or 0 for none."""
    run: Count
    seed: int
    stream: str
    """With the seed, this fixes every random number."""
    settings: dict[str, dict[str, Any]]
    """Every setting that was consulted, the defaults included."""
    source_episodes: Count
    """All that were played to make the knowledge."""
    played: Count
    """The episodes played in this task, without the tests."""
    planned: Count | None = None
    """If `train` was cut short, the episodes that it had been asked for, or 0 for no number."""
    verdicts: list[SizeVerdict] = []
    """One for each size, once `train` has finished."""
    notes: list[str]
    rules: list[str]
    replays: dict[str, Replay]
    every: int = Field(ge=1)
    """The episodes between two scores."""
    scores: Scores

    @model_validator(mode="after")
    def _within_limit(self) -> Self:
        if self.every * len(self.scores) > MAX_EPISODES:
            raise ValueError(f"a run has at most {MAX_EPISODES:,} episodes")
        return self

    @property
    def curve(self) -> Curve:
        return Curve(self.every * np.arange(1, len(self.scores) + 1), np.asarray(self.scores))


class Distilled(Record):
    """What it took to make one knowledge file."""

    source_episodes: Count
    settings: dict[str, dict[str, Any]]


class RandomPlay(Record):
    """The mean score of random play in the target."""

    level: Score
    standard_error: Score = 0
    """Format 1 did not record it."""


class Fixed(BaseModel):
    """What may not change once a folder has results. Settings are further keys, `section.name`."""

    model_config = ConfigDict(frozen=True, extra="allow")

    source: str
    via: list[str]
    target: str
    sources: int
    episodes: int
    source_episodes: int
    seed: int
    real_server: bool


class Manifest(Record):
    """The experiment that a folder holds. Keys that a user has added are kept."""

    model_config = ConfigDict(extra="allow")

    fixed: Fixed
    methods: list[str]
    """All that the folder has been asked for, in the order of the results."""
    runs: dict[str, Annotated[int, Field(ge=1, le=MAX_RUNS)]] = {}
    """How many runs each method was last asked for. Format 1 did not record it."""
    own_sources: dict[str, Annotated[int, Field(ge=1, le=MAX_EPISODES)] | None] = {}
    """The methods whose sources are not scratch's, each with its episodes if a number was given."""
    shift_by_source: bool
    fingerprints: dict[str, dict[str, str]] = {}
    """Of the `source`, the `target`, `via 1` and so on. Format 1 did not record them."""
