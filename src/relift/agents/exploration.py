"""Epsilon-greedy choice among a task's listed actions."""

import numpy as np

from relift.arrays import Bools, Floats, Ints
from relift.core.listed import ActionValues, ListedTask
from relift.core.policy import Greedy
from relift.jit import lean_kernel
from relift.logic.states import States
from relift.segments import pick_greatest


def best_values(values: Floats, mask: Bools) -> Floats:
    """Each state's highest value of a legal action, or 0 if it has none."""
    best = np.zeros(len(values))
    _legal_maxima(values, mask, best)
    return best


class EpsilonGreedy(Greedy):
    """A legal action at random with probability `rate`, and otherwise one of the highest value."""

    task: ListedTask

    def __init__(self, task: ListedTask, values: ActionValues, rate: float = 0.0) -> None:
        super().__init__(task, task.as_q(values))
        self.values = values
        self.rate = rate

    def act(self, states: States, games: Ints, rng: np.random.Generator) -> Floats:
        chosen = np.empty(len(states), np.int64)
        luck, room = rng.random((len(states), 2)), np.empty(len(self.task.actions))
        _choose(self.values(states), self.task.mask(states), self.rate, luck, room, chosen)
        return self.task.action_rows.take(chosen, axis=0)


@lean_kernel
def _legal_maxima(values: Floats, mask: Bools, best: Floats) -> None:
    for state in range(len(values)):
        top = -np.inf
        for action in range(values.shape[1]):
            top = max(top, values[state, action] if mask[state, action] else -np.inf)
        if top > -np.inf:
            best[state] = top


@lean_kernel
def _choose(
    values: Floats, mask: Bools, rate: float, luck: Floats, room: Floats, chosen: Ints
) -> None:
    for state in range(len(values)):
        for action in range(len(room)):
            value = 0.0 if luck[state, 0] < rate else values[state, action]
            room[action] = value if mask[state, action] else np.nan  # It is never the greatest.
        chosen[state] = pick_greatest(room, luck[state, 1])
