"""Reward centring (Naik, Wan, Tomar and Sutton 2024), where it cannot change the best policy.

A constant in every reward adds to each value an amount that depends on the steps that are left. A
learner that does not see the time takes that for noise, which can drown the differences between
actions. The constant may be taken out only if the agent has no say in how long an episode lasts:
otherwise it is a real gain or cost of going on.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from relift.agents.replay import ReplayBuffer
from relift.core.play import Episodes


@dataclass
class RewardCentre:
    """The mean reward of a step, for as long as no episode has ended early."""

    mean: float = 0.0
    steps: int = 0
    longest: int = 0
    earliest_end: float = math.inf
    """The steps of the shortest episode that terminated, or 0 if actions can last longer."""

    def update(self, episodes: Episodes) -> None:
        lengths = np.bincount(episodes.episode)
        ended = lengths[episodes.episode[episodes.terminated]].tolist()
        self.longest = max(self.longest, int(lengths.max()))
        self.earliest_end = min([self.earliest_end, *ended])
        if (episodes.durations != 1).any():
            self.earliest_end = 0
        if not self.steps:  # Rewards that are all equal are then centred to exactly 0.
            self.mean = float(episodes.rewards[0])
        self.steps += len(episodes.rewards)
        self.mean += float((episodes.rewards - self.mean).sum()) / self.steps

    def __call__(self, kept: ReplayBuffer) -> ReplayBuffer:
        """The transitions as the learner should value them."""
        if self.earliest_end < self.longest:
            return kept
        return replace(kept, rewards=kept.rewards - self.mean * kept.steps)
