"""A user's own agent, which acts on the environment's observations and not on relational states."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np

from relift.arrays import Floats
from relift.core.actions import Choices
from relift.core.listed import ListedTask
from relift.core.policy import QFunction
from relift.core.source import Source
from relift.core.task import Task
from relift.errors import ReliftError
from relift.interop.boundary import Boundary
from relift.logic.states import States


class ObservingSource(Source):
    task: ListedTask

    def __init__(self, agent: Any, task: Task | str) -> None:
        self._agent = agent
        self.boundary = Boundary(task, keep_observations=True)
        self.task = self.boundary.task

    def on(self, task: Task) -> Self:
        """The same agent in another task."""
        return self if task is self.task else type(self)(self._agent, task)

    @abstractmethod
    def _values(self, states: States) -> Floats:
        """How the agent rates each listed action in each state."""

    def _finite_q(self) -> QFunction:
        unchecked = self.task.as_q(self._values)

        def q(states: States, choices: Choices) -> Floats:
            if not np.isfinite(values := unchecked(states, choices)).all():
                raise ReliftError("the source gave a legal action a value that is NaN or infinite")
            return values

        return q
