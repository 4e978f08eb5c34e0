"""Reward centring (Naik, Wan, Tomar and Sutton 2024), in a way that keeps the best policy.

A constant in every reward adds to each value an amount that depends on the steps that are left. A
learner that does not see the time takes that for noise, which can drown the differences between
actions. While the agent has no say in how long an episode lasts, the mean reward is subtracted.
Once it has, a constant is a real gain or cost of going on, so an ending is charged with all the
means that it forgoes. That shifts every value alike, and what has been learned still holds.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from relift.agents.replay import ReplayBuffer
from relift.core.play import Episodes


@dataclass
class RewardCentre:
    discount: float
    mean: float = 0.0
    """Of the rewards in the batches before any episode ended early."""
    steps: int = 0
    longest: int = 0
    earliest_end: float = math.inf
    """The steps of the shortest episode that terminated, or 0 if actions can last longer."""

    @property
    def has_fixed_length(self) -> bool:
        return self.earliest_end >= self.longest

    def update(self, episodes: Episodes) -> None:
        lengths = np.bincount(episodes.episode)
        ended = lengths[episodes.episode[episodes.terminated]].tolist()
        self.longest = max(self.longest, int(lengths.max()))
        self.earliest_end = min([self.earliest_end, *ended])
        if (episodes.durations > 1).any():
            self.earliest_end = 0
        if self.has_fixed_length:
            rewards = episodes.rewards[episodes.durations > 0]
            if not self.steps:  # Rewards that are all equal are then centred to exactly 0.
                self.mean = float(rewards[0])
            self.steps += len(rewards)
            self.mean += float((rewards - self.mean).sum()) / self.steps

    def __call__(self, kept: ReplayBuffer) -> ReplayBuffer:
        """The transitions as the learner should value them."""
        if self.has_fixed_length:
            return replace(kept, rewards=kept.rewards - self.mean * kept.steps)
        level = self.mean / (1 - self.discount) if self.discount < 1 else 0.0
        return replace(kept, rewards=kept.rewards - level * (1 - kept.discounts))
