"""The interface of a reinforcement learner."""

from abc import abstractmethod
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from relift.arrays import Floats
from relift.core.play import Episodes, play
from relift.core.policy import Policy
from relift.core.resumable import Resumable
from relift.core.source import Source, Teacher
from relift.core.task import Task
from relift.errors import ReliftError

BATCH = 25
"""The episodes that an agent is asked to learn from at a time."""


class Agent(Source, Resumable):
    stops_itself: ClassVar[bool] = False
    """Whether, given no number of episodes, it is trained until it `has_levelled_off`."""

    @abstractmethod
    def learn(self, episodes: int) -> Floats:
        """Play and learn from some more episodes, and give the total reward of each.

        Callers ask for BATCH at a time, and for fewer only at the end of a run.
        """

    @property
    def has_levelled_off(self) -> bool:
        """Whether more episodes would gain little. If it `stops_itself`, that comes in the end."""
        return False

    def switch(self, task: Task) -> None:
        """Go on learning in another size of the same task, which becomes its `task`."""
        raise ReliftError("only auto-scratch and auto learn several sizes together; name one task")

    @property
    @abstractmethod
    def standalone(self) -> "Standalone":
        """The part that is tested, saved and distilled: what remains once training is over."""

    def policy(self) -> Policy:
        """The present greedy policy."""
        return self.standalone.policy()

    def teacher(self, progress: float = 1.0) -> Teacher:
        return self.standalone.teacher(progress)

    def notes(self) -> list[str]:
        """Sentences for the report about what the agent decided while it learned."""
        return []


class Learner(Agent):
    """An agent that can also learn from episodes that another policy played."""

    rng: np.random.Generator

    @abstractmethod
    def explorer(self) -> Policy:
        """The policy that it would play its next episodes with."""

    @abstractmethod
    def absorb(self, episodes: Episodes) -> None:
        """Learn from one batch of episodes."""

    def learn(self, episodes: int) -> Floats:
        played = play(self.task, self.explorer(), episodes, self.rng)
        self.absorb(played)
        return played.scores


class Standalone(Agent):
    """An agent with a policy of its own, which can be saved."""

    kind: ClassVar[str]
    """The name under which the catalog finds the class that loads it."""

    @property
    def standalone(self) -> Self:
        return self

    @abstractmethod
    def policy(self) -> Policy: ...

    @abstractmethod
    def teacher(self, progress: float = 1.0) -> Teacher: ...

    @abstractmethod
    def on(self, task: Task) -> Self:
        """A copy that acts in another task. It is an error if what it has learned does not fit."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write what `policy` and `teacher` need, as text, JSON and plain arrays."""

    @classmethod
    @abstractmethod
    def load(cls, folder: Path, task: Task) -> Self:
        """A saved learner that can act and teach. Loading runs no code."""
