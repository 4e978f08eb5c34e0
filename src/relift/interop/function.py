"""Any Python function from an observation to an action, or to each action's value."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from relift.arrays import Floats, Ints
from relift.core.policy import Greedy, Policy
from relift.core.source import Teacher
from relift.core.task import Task
from relift.errors import ReliftError
from relift.interop.observing import ObservingSource
from relift.logic.states import States
from relift.logic.writer import term_text


class FunctionSource(ObservingSource):
    """`function(observation)` returns an action's number, its atom, or a value for each action.

    A function with a parameter named `action_mask` is given the legal actions too.
    """

    def __init__(self, function: Callable[..., Any], task: Task | str) -> None:
        super().__init__(function, task)
        self._takes_mask = _takes_mask(function)

    def teacher(self, progress: float = 1.0) -> Teacher:
        first = np.zeros(1, np.int64)
        answer = self.answers(self.task.start(first).states(first))[0]
        if isinstance(answer, str | tuple) or np.size(answer) == 1:
            return Teacher(self.task, _FunctionPolicy(self))
        q = self._finite_q()
        return Teacher(self.task, Greedy(self.task, q), q)

    def answers(self, states: States) -> list[Any]:
        observations = self.boundary.observations(states)
        if not self._takes_mask:
            return [self._agent(observation) for observation in observations]
        pairs = zip(observations, self.task.mask(states), strict=True)
        return [self._agent(observation, action_mask=mask) for observation, mask in pairs]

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
        chosen = np.array(list(map(self._source.boundary.index, self._source.answers(states))))
        if len(illegal := chosen[~task.mask(states)[np.arange(len(states)), chosen]]):
            cause = f"the function chose {term_text(task.actions[illegal[0]])} where it is illegal"
            raise ReliftError(f"{cause}; give it a parameter named action_mask")
        return task.action_rows[chosen]
