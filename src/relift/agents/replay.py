"""The replay buffer: the transitions that a batch learner keeps and fits its values to."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from relift.arrays import Bools, Floats, Ints
from relift.core.actions import Choices
from relift.core.play import Episodes
from relift.core.source import Examples
from relift.jit import lean_kernel
from relift.logic.states import States


@dataclass(frozen=True)
class ReplayBuffer:
    """Transitions in order of play. Any of them can be dropped, which cuts the traces there."""

    states: States
    """Those that the transitions start or end in."""
    offered: Choices
    """All that could be chosen in each of the states, if the learner has listed that."""
    taken: Choices
    """Each transition's first state and its action."""
    after: Ints
    rewards: Floats
    steps: Floats
    """How many steps' rewards each is the sum of, discounted. Only an option has more than 1."""
    discounts: Floats
    """What the next state's value is multiplied by: 0 where the episode terminated."""
    continued: Bools
    """Whether the next row is the next step of the same episode."""
    born: Ints
    """How many episodes had been played by the end of this one's batch."""

    @classmethod
    def of(cls, episodes: Episodes, discount: float, born: int = 0) -> "ReplayBuffer":
        taken = Choices(episodes.before, episodes.actions)
        return cls(
            episodes.states,
            taken.rows(episodes.before[:0]),
            taken,
            episodes.after,
            episodes.rewards.astype(np.float64),
            (episodes.durations > 0).astype(np.float64),
            np.where(episodes.terminated, 0.0, float(discount) ** episodes.durations),
            ~(episodes.terminated | episodes.truncated),
            np.full(len(episodes.before), born),
        )

    @classmethod
    def concatenate(cls, parts: Sequence["ReplayBuffer"]) -> "ReplayBuffer":
        firsts = np.cumsum([0, *(len(part.states) for part in parts)])

        def shifted(places: list[Ints]) -> Ints:
            return np.concatenate([own + first for own, first in zip(places, firsts, strict=False)])

        def joined(choices: list[Choices]) -> Choices:
            actions = np.concatenate([own.actions for own in choices])
            return Choices(shifted([own.states for own in choices]), actions)

        return cls(
            States.concatenate([part.states for part in parts]),
            joined([part.offered for part in parts]),
            joined([part.taken for part in parts]),
            shifted([part.after for part in parts]),
            np.concatenate([part.rewards for part in parts]),
            np.concatenate([part.steps for part in parts]),
            np.concatenate([part.discounts for part in parts]),
            np.concatenate([part.continued for part in parts]),
            np.concatenate([part.born for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.rewards)

    def take(self, which: Ints) -> "ReplayBuffer":
        """Some of the transitions, with only the states that they need."""
        before, after = self.taken.states.take(which), self.after.take(which)
        needed = np.zeros(len(self.states), np.bool_)
        needed[before] = needed[after] = True
        places, offered = np.cumsum(needed) - 1, self.offered.rows(needed[self.offered.states])
        return ReplayBuffer(
            self.states.take(np.flatnonzero(needed)),
            Choices(places[offered.states], offered.actions),
            Choices(places.take(before), self.taken.actions.take(which, axis=0)),
            places.take(after),
            self.rewards.take(which),
            self.steps.take(which),
            self.discounts.take(which),
            self.continued.take(which) & (np.diff(which, append=-1) == 1),
            self.born.take(which),
        )

    def examples(self, targets: Floats) -> Examples:
        """Each transition's first state and action, with its target."""
        choices = Choices(np.arange(len(self)), self.taken.actions)
        return Examples(self.states.take(self.taken.states), choices, targets)

    def lambda_returns(self, next_values: Floats, traces: Floats | float) -> Floats:
        """The targets, given the value of each next state and each transition's lambda."""
        returns = np.empty(len(self))
        traces = np.where(self.continued, traces, 0.0)
        _trace_back(self.rewards, self.discounts, traces, next_values, returns)
        return returns


def thinned(actions: Ints, per_action: int, rng: np.random.Generator) -> Ints:
    """The places that are left when each action's surplus is dropped at random.

    If the oldest went first, a good policy would forget the mistakes that it no longer makes.
    """
    kept = np.ones(len(actions), np.bool_)
    for action, count in enumerate(np.bincount(actions).tolist()):
        if count > per_action:
            places = np.flatnonzero(actions == action)
            kept[rng.choice(places, count - per_action, replace=False)] = False
    return np.flatnonzero(kept)


@lean_kernel
def _trace_back(
    rewards: Floats, discounts: Floats, traces: Floats, next_values: Floats, returns: Floats
) -> None:
    following = 0.0
    for step in range(len(rewards) - 1, -1, -1):
        future = traces[step] * following + (1 - traces[step]) * next_values[step]
        following = rewards[step] + discounts[step] * future
        returns[step] = following
