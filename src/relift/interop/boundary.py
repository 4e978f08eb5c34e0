"""Converts between a task's states and actions, and those of its Gymnasium environment."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from relift.arrays import Bools
from relift.core.listed import ListedTask
from relift.core.task import Task
from relift.errors import ReliftError
from relift.logic.states import States
from relift.logic.terms import Term
from relift.logic.writer import term_text
from relift.tasks.catalog import open_task
from relift.tasks.own.atoms import parse_atom
from relift.tasks.own.parts import ActionParts
from relift.tasks.own.task import OwnTask


class Boundary:
    """A task as its environment shows it. A built-in task's observation is its row of entries."""

    parts: ActionParts | None = None
    """The parts of the environment's action, if the task chooses them one by one."""

    def __init__(self, task: Task | str, keep_observations: bool = False) -> None:
        """With `keep_observations`, `self.task` is a copy whose states hold their observations."""
        task = open_task(task)
        if not isinstance(task, ListedTask):
            cause = f"{task.name} has no fixed list of actions"
            raise ReliftError(f"{cause}; use a soccer task, or one from relift.make_task")
        if isinstance(task, OwnTask):
            self.observation_space, self.first_action = task.observation_space, task.pool.numbers[0]
            self.parts = task.pool.parts
            task = task.keeping_observations() if keep_observations else task
        else:
            with task.make_env() as env:
                self.observation_space, self.first_action = env.observation_space, 0
        self.task: ListedTask = task

    def states(self, observations: Sequence[Any], masks: Bools) -> States:
        if isinstance(task := self.task, OwnTask):
            return task.states_of(list(map(task.read, observations)), masks)
        return task.observe(np.array(observations, np.float64), masks)

    def partway(self, observations: Sequence[Any], masks: Bools) -> Callable[[Bools], States]:
        """With `parts`, the states as a function of the actions that each has chosen so far."""
        task = self.task
        assert isinstance(task, OwnTask)
        return task.partway(list(map(task.read, observations)), masks)

    def refuse_parts(self, reason: str) -> None:
        if self.parts:
            raise ReliftError(f"{self.task.name} chooses its actions part by part, but {reason}")

    def observations(self, states: States) -> list[Any]:
        if states.observations is not None:
            return [seen.observation if self.parts else seen for seen in states.observations]
        return list(states.values.astype(self.observation_space.dtype))

    def index(self, action: Any) -> int:
        """The place in the task's list of an action, given as its number or its atom."""
        actions: Sequence[Term] = self.task.actions
        numbers = range(self.first_action, self.first_action + len(actions))
        if isinstance(action, str | tuple):
            if (term := parse_atom(action)) in actions:
                return actions.index(term)
        elif np.size(action) == 1 and (number := np.asarray(action).item()) in numbers:
            return numbers.index(number)
        known = f"give {numbers[0]} to {numbers[-1]}, or an atom such as {term_text(actions[0])}"
        raise ReliftError(f"{action!r} is not an action of {self.task.name}; {known}")
