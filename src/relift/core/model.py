"""A task that can be stepped from any state, which is all that search and lookahead need."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relift.arrays import Floats, Ints
from relift.core.task import Games, Outcome, Task
from relift.jit import lean_kernel
from relift.logic.states import States
from relift.logic.store import mix
from relift.logic.symbols import encode
from relift.logic.vocabulary import GOAL_PREFIX


class Transitions(NamedTuple):
    """The state that each of some actions led to, and its reward and ending."""

    states: States
    outcome: Outcome


class Model(Task):
    """A task whose next state depends only on the present one, the action and chance.

    It can step its `initial_states`, its games' `full_states`, and any state that `step` gives.
    """

    deterministic: bool = False
    """Whether an action in a state always has the same result."""

    @abstractmethod
    def step(self, states: States, actions: Floats, rng: np.random.Generator) -> Transitions:
        """Take one legal action in each of some states where no episode has ended.

        The given states stay as they are, and all chance comes from `rng`. A state does not count
        the steps that led to it, so only a clock that is part of the state truncates.
        """

    def initial_states(self, seeds: Ints) -> States:
        """Where the game of each seed starts."""
        return self.start(seeds).full_states(np.arange(len(seeds)))

    def step_limits(self, states: States) -> Ints:
        """After how many steps an episode that starts in each state is cut short."""
        return np.full(len(states), np.iinfo(np.int64).max)


class ModelGames(Games):
    """Games from given states. Without `limits` on their steps, only the model ends them."""

    def __init__(
        self, model: Model, starts: States, rng: np.random.Generator, limits: Ints | None = None
    ) -> None:
        self._model, self._rng, self._size = model, rng, len(starts)
        self._steps_left = None if limits is None else limits.copy()
        self._batches = [(np.arange(len(starts)), starts)]
        """Games and their states. A game's state is in the last batch that has it."""

    def states(self, games: Ints) -> States:
        """The games of the last step get the very same batch, so its query indexes are reused."""
        owners, batch = self._batches[-1]
        if _same(games, owners):
            return batch
        places = np.full(self._size, -1)
        places[owners] = np.arange(len(owners))
        if (places[games] < 0).any():
            all_owners, batches = zip(*self._batches, strict=True)
            owners, batch = np.concatenate(all_owners), States.concatenate(batches)
            np.maximum.at(places, owners, np.arange(len(owners)))
        return batch.take(places[games])

    def step(self, games: Ints, actions: Floats) -> Outcome:
        after, outcome = self._model.step(self.states(games), actions, self._rng)
        owners, batch = self._batches.pop()
        if not _same(games, owners):
            others = np.flatnonzero(~np.isin(owners, games, kind="table"))
            self._batches.append((owners[others], batch.take(others)))
        self._batches.append((games.copy(), after))
        if self._steps_left is None:
            return outcome
        self._steps_left[games] -= 1
        late = (self._steps_left[games] <= 0) & ~outcome.terminated
        return outcome._replace(truncated=outcome.truncated | late)


def state_hashes(states: States) -> NDArray[np.uint64]:
    """A 64-bit hash of each state's values and facts, to find repeats within one game.

    It ignores the order of the facts, and the goals, which stay the same throughout a game.
    """
    totals = np.zeros(len(states), np.uint64)
    for (name, _), rows in states.facts.items():
        if not name.startswith(GOAL_PREFIX):
            _add_hashes(rows, encode(name), totals)
    if states.values.size:
        _add_hashes(np.column_stack([np.arange(len(states)), states.values]), 0.0, totals)
    return totals


def _same(games: Ints, others: Ints) -> bool:
    """Several times as fast as `np.array_equal` on the small batches of a single run."""
    return games.tobytes() == others.tobytes()


@lean_kernel
def _add_hashes(rows: Floats, salt: float, totals: NDArray[np.uint64]) -> None:
    """Add the hash of each row, `owner, arguments...`, to its owner's total."""
    for row in range(len(rows)):
        state = mix(np.uint64(0), salt)
        for column in range(1, rows.shape[1]):
            state = mix(state, rows[row, column])
        totals[int(rows[row, 0])] += mix(mix(state, salt), salt)
