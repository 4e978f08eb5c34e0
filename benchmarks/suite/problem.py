"""A row of the suite: an environment's description, its sizes, its heuristic and its target."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import gymnasium

import relift

Description = dict[str, Any]
"""The arguments of `relift.make_task`."""
MakeEnv = Callable[[], gymnasium.Env]
Encoding = Callable[[Any, dict[str, Any]], Any]
"""From an observation and its `info` to what a network sees."""


@dataclass(frozen=True)
class Problem:
    """`describe` and `heuristic` take a size, which is None where there is only one."""

    describe: Callable[[Any], Description]
    small: int | None = None
    large: int | None = None
    heuristic: Callable[[Any], Callable[..., int]] | None = None
    least_gain: float | None = None
    """The target on the small size, as a share of what the heuristic gains over random play."""
    least_score: float | None = None
    """The target on the small size, as a score."""
    tests: int = 500
    """The episodes of an evaluation."""

    def task(self, size: int | None = None, build: Callable[[MakeEnv], Any] | None = None):
        """The task, by default at its small size. `build(make_env)` may wrap each instance."""
        description = self.describe(size or self.small)
        make_env = description.pop("make_env")
        return relift.make_task((lambda: build(make_env)) if build else make_env, **description)

    def expert(self, task, size: int | None = None):
        """The heuristic, as something that `relift.evaluate` can play."""
        return relift.FunctionSource(self.heuristic(size or self.small), task)

    def target(self, random: float, heuristic: float | None) -> float | None:
        if self.least_gain is None:
            return self.least_score
        return random + self.least_gain * (heuristic - random)


@dataclass(frozen=True)
class Peer:
    """A neural learner on the small size of a task."""

    task: str
    kind: Literal["PPO", "DeepSets"]
    encoder: Callable[[gymnasium.Env], Encoding]
    settings: str
    """A name in `peers.GRID`."""
    steps: int
