"""Ways of choosing actions for a batch of states."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from relift.arrays import Bools, Floats, Ints
from relift.core.actions import Choices
from relift.core.task import Task
from relift.logic.states import States
from relift.logic.terms import Term
from relift.segments import Segments

QFunction = Callable[[States, Choices], Floats]
"""The value of each pair of a state and an action."""


class Reasons(NamedTuple):
    """Why an action was chosen."""

    rules: tuple[str, ...] = ()
    """The rules that fired, as text."""
    values: tuple[tuple[Term, float], ...] = ()
    """Each action's value, where the policy has values."""


class Calls(NamedTuple):
    """What was in charge at each of some steps."""

    choices: Floats
    """The call of an option, or else the primitive action itself, as a row of codes."""
    continued: Bools
    """Whether it was already in charge at the step before."""


class Policy(ABC):
    def begin(self, games: int) -> None:  # noqa: B027
        """Prepare for a new batch of games. Only a policy with a memory needs to."""

    @abstractmethod
    def act(self, states: States, games: Ints, rng: np.random.Generator) -> Floats:
        """A legal action for each state, as rows of codes. `games` says whose states they are."""

    def reasons(self, state: States, action: Floats) -> Reasons:
        """Why `act` has just chosen this action, in a batch of one game."""
        return Reasons()

    def calls(self) -> Calls | None:
        """If it chooses among options, its calls in the last batch, game by game."""
        return None


class Greedy(Policy):
    """The legal action of the highest value."""

    def __init__(self, task: Task, q: QFunction) -> None:
        self.task = task
        self.q = q

    def act(self, states: States, games: Ints, rng: np.random.Generator) -> Floats:
        choices = self.task.legal(states)
        return choices.actions[choices.best(self.q(states, choices), rng)]

    def reasons(self, state: States, action: Floats) -> Reasons:
        choices = self.task.legal(state)
        names = map(self.task.codec.decode, choices.actions)
        return Reasons(values=tuple(zip(names, self.q(state, choices).tolist(), strict=True)))


def boltzmann(
    values: Floats, by_state: Segments, temperature: float, rng: np.random.Generator
) -> Floats:
    """The values with Gumbel noise. Each state's greatest is then a draw from their softmax.

    The temperature is a share of the spread of a state's values, so that their scale is no matter.
    """
    spread = by_state.greatest(values) - by_state.least(values)
    return values + np.where(spread > 0, temperature * spread, 1) * rng.gumbel(size=len(values))


def softened(policy: Greedy, temperature: float, rng: np.random.Generator) -> Greedy:
    """Boltzmann exploration of a greedy policy's values."""

    def noisy(states: States, choices: Choices) -> Floats:
        return boltzmann(policy.q(states, choices), choices.by_state(), temperature, rng)

    return Greedy(policy.task, noisy)


def random_policy(task: Task) -> Policy:
    return Greedy(task, lambda _, choices: np.zeros(len(choices.states)))


def ratings_of(policy: Policy, rng: np.random.Generator) -> QFunction:
    """1 for the action that a policy would start with in each state, and 0 for the others."""

    def ratings(states: States, choices: Choices) -> Floats:
        live, owners = np.unique(choices.states, return_inverse=True)
        if not len(live):
            return np.empty(0)
        policy.begin(len(live))
        taken = policy.act(states.take(live), np.arange(len(live)), rng)
        return (choices.actions == taken[owners]).all(axis=1).astype(np.float64)

    return ratings
