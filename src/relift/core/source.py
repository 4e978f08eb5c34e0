"""What knowledge is distilled from: one of our agents, a user's agent, or recorded episodes."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

from relift.arrays import Floats
from relift.core.actions import Choices
from relift.core.play import Episodes
from relift.core.policy import Policy, QFunction
from relift.core.task import Task
from relift.errors import ReliftError
from relift.logic.feature import Feature
from relift.logic.states import States


class Examples(NamedTuple):
    """Pairs of a state and an action, each with an estimate of its Q-value."""

    states: States
    choices: Choices
    values: Floats


@dataclass(frozen=True)
class Teacher:
    """A source as it stood at one point of its training. It has a policy, episodes, or both."""

    task: Task
    policy: Policy | None = None
    q: QFunction | None = None
    episodes: Episodes | None = None
    """The latest episodes that it had played by then."""
    examples: Examples | None = None
    """The data that `q` was fitted to."""
    features: tuple[Feature, ...] = ()
    """Those that its policy looks at, if it has chosen some."""


class Source(ABC):
    task: Task

    @abstractmethod
    def teacher(self, progress: float = 1.0) -> Teacher:
        """The source after this share of its episodes. One with no history gives its last state."""


def not_a_source(given: object) -> ReliftError:
    advice = "put a function in relift.FunctionSource, and a model in relift.Sb3Source"
    return ReliftError(f"Relift knows no agent of type {type(given).__name__}; {advice}")
