"""Any Python function from an observation to an action, or to each action's value."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from relift.arrays import Bools, Floats, Ints
from relift.core.policy import Greedy, Policy
from relift.core.source import Teacher
from relift.core.task import Task
from relift.errors import ReliftError
from relift.interop.observing import ObservingSource
from relift.logic.states import States
from relift.logic.writer import term_text
from relift.tasks.own.games import WholeStep


class FunctionSource(ObservingSource):
    """`function(observation)` returns an action's number, its atom, or a value for each action.

    A function with a parameter named `action_mask` is given the legal actions too. Where actions
    have parts, it returns the environment's whole action, or a value for each value of each part.
    """

    def __init__(self, function: Callable[..., Any], task: Task | str) -> None:
        super().__init__(function, task)
        self._takes_mask = _takes_mask(function)
        self._answered: WeakKeyDictionary[WholeStep, Any] = WeakKeyDictionary()

    def teacher(self, progress: float = 1.0) -> Teacher:
        first = np.zeros(1, np.int64)
        answer = self.answers(self.task.start(first).states(first))[0]
        if not self._is_values(answer):
            return Teacher(self.task, _FunctionPolicy(self))
        q = self._finite_q()
        return Teacher(self.task, Greedy(self.task, q), q)

    def answers(self, states: States) -> list[Any]:
        """The function is asked once for all the parts of an action, so that they agree."""
        if not self.boundary.parts or states.observations is None:
            return list(map(self._ask, self.boundary.observations(states), self.task.mask(states)))
        for step in states.observations:
            if step not in self._answered:
                self._answered[step] = deepcopy(self._ask(step.observation, step.mask))
        return [self._answered[step] for step in states.observations]

    def choices(self, states: States) -> Ints:
        """The place in the task's list of the function's action in each state."""
        if not (parts := self.boundary.parts):
            return np.array(list(map(self.boundary.index, self.answers(states))))
        wholes = np.array(list(map(parts.places, self.answers(states))))
        return wholes[np.arange(len(states)), parts.owners[self.task.mask(states).argmax(axis=1)]]

    def _ask(self, observation: Any, mask: Bools) -> Any:
        return self._agent(observation, **({"action_mask": mask} if self._takes_mask else {}))

    def _is_values(self, answer: Any) -> bool:
        if not (parts := self.boundary.parts):
            return not isinstance(answer, str | tuple) and np.size(answer) != 1
        with suppress(ValueError):  # An action of a Tuple space may be ragged.
            return parts.count < np.size(answer) == len(self.task.actions)
        return False

    def _values(self, states: States) -> Floats:
        rows, size = [np.ravel(answer) for answer in self.answers(states)], len(self.task.actions)
        if wrong := [len(row) for row in rows if len(row) != size]:
            raise ReliftError(f"the function returned {wrong[0]} values for {size} actions")
        try:
            return np.array(rows, np.float64)
        except (TypeError, ValueError):
            raise ReliftError("the function returned values that are not numbers") from None


def _takes_mask(function: Callable[..., Any]) -> bool:
    """Whether it has a parameter `action_mask`. One that takes no observation is refused."""
    if not callable(function):
        raise ReliftError(f"FunctionSource needs a function of an observation, not {function!r}")
    try:
        signature = inspect.signature(function)
    except ValueError:  # Some built-in functions, such as max, do not publish one.
        return False
    mask = {"action_mask": None} if "action_mask" in signature.parameters else {}
    try:
        signature.bind(None, **mask)
    except TypeError:
        cause = "the function must take an observation, and may take action_mask after it"
        raise ReliftError(f"{cause}, but its parameters are {signature}") from None
    return bool(mask)


class _FunctionPolicy(Policy):
    def __init__(self, source: FunctionSource) -> None:
        self._source = source

    def act(self, states: States, games: Ints, rng: np.random.Generator) -> Floats:
        task = self._source.task
        chosen = self._source.choices(states)
        if len(illegal := chosen[~task.mask(states)[np.arange(len(states)), chosen]]):
            cause = f"the function chose {term_text(task.actions[illegal[0]])} where it is illegal"
            raise ReliftError(f"{cause}; give it a parameter named action_mask")
        return task.action_rows[chosen]
