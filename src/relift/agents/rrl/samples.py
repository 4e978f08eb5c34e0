"""The examples that relational Q-learning learns from, and their targets."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from relift.agents.rrl.menu import BASELINE, Menu
from relift.agents.rrl.values import TreeQ
from relift.arrays import Floats, Ints
from relift.core.actions import Choices, choices_per_state
from relift.core.play import Episodes
from relift.logic.states import States

BACKUPS = 30
"""The sweeps of value iteration that follow the growth of a tree."""
_USUAL_CHOICES, _USUAL_FACTS = 50, 12


@dataclass(frozen=True)
class Samples:
    """Choices that were taken. The target of each is `reward + discount * max Q(after, .)`."""

    states: States
    offered: Choices
    """All that could be chosen in each of the states."""
    taken: Choices
    rewards: Floats
    discounts: Floats
    after: Ints

    @classmethod
    def of(cls, episodes: Episodes, menu: Menu, deliberation: int, room: int) -> "Samples":
        """A sample for each primitive step, and for each state that an option passed through.

        An option's reward and discount run to its end, as in section 2.2 of the options paper.
        If the batch has more bulk than there is `room` for, evenly spaced samples are kept.
        """
        discounts = menu.task.discount**episodes.durations * ~episodes.terminated
        per_decision = menu.task.discount**deliberation if menu.calls else 1.0
        actions = menu.widened(episodes.actions)
        before, rewards, after = episodes.before, episodes.rewards, episodes.after
        if calls := episodes.calls:
            earned, remaining, end = rewards.copy(), discounts.copy(), after.copy()
            for step in np.flatnonzero(calls.continued)[::-1].tolist():
                earned[step - 1] += discounts[step - 1] * earned[step]
                remaining[step - 1] *= remaining[step]
                end[step - 1] = end[step]
            inside = calls.choices[:, 0] != actions[:, 0]
            actions = np.concatenate([actions, calls.choices[inside]])
            before, after = np.append(before, before[inside]), np.append(after, end[inside])
            rewards = np.append(rewards, earned[inside])
            discounts = np.append(discounts, remaining[inside])
        states, taken = episodes.states, Choices(before, actions)
        samples = cls(
            states, taken.rows(before[:0]), taken, rewards, discounts * per_decision, after
        )
        if (bulk := _bulk(states, len(states) * choices_per_state(menu, states))) > room:
            # A sample that has lost its neighbours has two states to itself.
            samples = samples.take(np.arange(0, len(before), math.ceil(2 * bulk / room)))
        return replace(samples, offered=menu(samples.states))

    def take(self, which: Ints) -> "Samples":
        """Some of the samples, with only the states that they need."""
        needed = np.union1d(self.taken.states[which], self.after[which])

        def renumbered(choices: Choices) -> Choices:
            return Choices(np.searchsorted(needed, choices.states), choices.actions)

        return Samples(
            self.states.take(needed),
            renumbered(self.offered.rows(np.isin(self.offered.states, needed))),
            renumbered(self.taken.rows(which)),
            self.rewards[which],
            self.discounts[which],
            np.searchsorted(needed, self.after[which]),
        )

    @classmethod
    def concatenate(cls, parts: list["Samples"]) -> "Samples":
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
            np.concatenate([part.rewards for part in parts]),
            np.concatenate([part.discounts for part in parts]),
            shifted([part.after for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.rewards)

    @cached_property
    def bulk(self) -> float:
        """The number of samples, or of ordinary samples that would take up as much room."""
        return max(len(self), _bulk(self.states, len(self.offered.states)))

    @property
    def have_varied_rewards(self) -> bool:
        """Whether no one reward is that of half the samples. Values then differ mostly by state."""
        return bool(np.unique(self.rewards, return_counts=True)[1].max() < len(self) / 2)

    def targets(self, q: TreeQ) -> Floats:
        return self._backup(self.offered.states, q(self.states, self.offered))

    def settle(self, q: TreeQ) -> Floats:
        """Value iteration on `q`'s leaves, with its tests held fixed. Gives the last targets."""
        count, values = len(q.leaves), q.leaf_values.copy()
        pairs = np.sort(self.offered.states * count + q.leaf_numbers(self.states, self.offered))
        owners, reachable = np.divmod(pairs[np.diff(pairs, prepend=-1) != 0], count)
        levels = q.baseline_numbers(self.states)
        own, level = q.leaf_numbers(self.states, self.taken), levels[self.taken.states]
        refits = [(level, own), (own, level)] if BASELINE in q.trees else [(own, level)]
        for _ in range(BACKUPS):
            targets = self._backup(owners, values[reachable] + values[levels[owners]])
            for leaves, others in refits:
                errors = np.bincount(leaves, targets - values[leaves] - values[others], count)
                values += errors / np.maximum(np.bincount(leaves, minlength=count), 1)
        q.set_leaf_values(values)
        return targets

    def _backup(self, owners: Ints, values: Floats) -> Floats:
        best = np.full(len(self.states), -np.inf)
        np.maximum.at(best, owners, values)
        best[best == -np.inf] = 0
        return self.rewards + self.discounts * best[self.after].clip(*self._possible_values)

    @cached_property
    def _possible_values(self) -> tuple[float, float]:
        """What these rewards can add up to. A sum of two trees could otherwise run away."""
        steps = 1 / max(1 - self.discounts.max(), 1 / len(self))
        return steps * min(self.rewards.min(), 0), steps * max(self.rewards.max(), 0)


def _bulk(states: States, choices: float) -> float:
    facts = sum(map(len, states.facts.values()))
    return max(choices / _USUAL_CHOICES, facts / _USUAL_FACTS)
