"""The steps that the actor-critic keeps and replays, with their coded features."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from relift.agents.actor_critic.linear import Coded
from relift.arrays import Bools, Floats, Ints, Singles
from relift.logic.states import States

STRETCH = 100
"""Steps are forgotten in stretches of this many from one episode."""


class Steps(NamedTuple):
    """A row for each visit to a state, in order of play. An episode may still be under way."""

    states: States
    coded: Coded
    episodes: Ints
    times: Ints
    """How many decisions came before in the episode."""
    taken: Ints
    """The place of the action among the state's choices."""
    chances: Singles
    """The probability that it had."""
    rewards: Floats
    durations: Ints
    terminated: Bools

    @classmethod
    def ending(cls, states: States, coded: Coded, episodes: Ints, time: int) -> "Steps":
        """The last states of episodes that were cut short. No action was taken in them."""
        none, ones = np.zeros(len(states), np.int64), np.ones(len(states), np.float32)
        return cls(
            states, coded, episodes, none + time, none, ones, np.zeros(len(none)), none, none > 0
        )

    @classmethod
    def concatenate(cls, parts: Sequence["Steps"]) -> "Steps":
        return _joined(parts) if len(parts) > 1 else parts[0]

    @property
    def nbytes(self) -> int:
        coded = self.coded
        return self.states.nbytes + sum(x.nbytes for x in (*coded.states, *coded.choices))

    @property
    def has_fixed_length(self) -> bool:
        """Whether the agent has no say in how long an episode lasts, as far as these steps show."""
        ends, timed = self.times[self.terminated], self.times[self.durations > 0]
        return bool((ends >= timed.max(initial=0)).all() and self.durations.max() <= 1)

    def clock(self) -> Floats:
        """The share of its episode that each step comes after, if all terminate at one time.

        Otherwise it is 0: the time would then take the blame that belongs to the state.
        """
        matters = self.terminated.any() and self.has_fixed_length
        return self.times * (matters / (self.times.max() + 1))

    def take(self, kept: Bools) -> "Steps":
        coded, rows = self.coded, np.repeat(kept, self.coded.counts)
        coded = Coded(
            coded.states.take(kept), coded.counts[kept], coded.cases[rows], coded.choices.take(rows)
        )
        columns: list[Any] = [column[kept] for column in self[2:]]
        return Steps(self.states.take(np.flatnonzero(kept)), coded, *columns)

    def thinned(self, share: float, rng: np.random.Generator) -> "Steps":
        """A random share of the stretches.

        If the oldest went first, a good policy would forget the mistakes that it no longer makes.
        """
        stretches = self.episodes * (self.times.max() // STRETCH + 1) + self.times // STRETCH
        _, stretches, sizes = np.unique(stretches, return_inverse=True, return_counts=True)
        order = rng.permutation(len(sizes))
        kept = order[np.cumsum(sizes[order]) - sizes[order] < share * len(stretches)]
        return self.take(np.isin(stretches, kept))

    def successors(self) -> Ints:
        """The row of each episode's next state, or the row itself where that is not known."""
        order, after = np.argsort(self.episodes, kind="stable"), np.arange(len(self.episodes))
        follows = (np.diff(self.episodes[order]) == 0) & (np.diff(self.times[order]) == 1)
        after[order[:-1][follows]] = order[1:][follows]
        return after


def _joined(parts: Sequence[Any]) -> Any:
    first = parts[0]
    if isinstance(first, tuple):
        return type(first)(*map(_joined, zip(*parts, strict=True)))
    return States.concatenate(parts) if isinstance(first, States) else np.concatenate(parts)
