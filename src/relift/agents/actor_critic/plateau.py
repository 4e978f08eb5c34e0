"""Whether a learning curve has levelled off, and which stretch of it was the best."""

import math
from typing import NamedTuple

import numpy as np

from relift.arrays import Floats

LEAST_EFFORT, MOST_EFFORT = 110_000, 450_000
"""A training that stops itself takes between so much effort for each size."""
EPISODE_EFFORT, CHOICE_EFFORT = 15, 0.1
"""A step is an effort of 1 and each legal action adds some. An episode is at least so much."""
LEAST_ROUNDS = 9
NEGLIGIBLE = 0.01
"""The share of the whole rise that a further one must exceed."""


class Level(NamedTuple):
    """The scores of some episodes."""

    mean: float
    variance: float
    episodes: float

    def lead_over(self, other: "Level", errors: float) -> float:
        """By how much it is ahead, less so many standard errors.

        Both are given the greater variance, since a few scores may all be alike by chance.
        """
        variance = max(self.variance, other.variance) * (1 / self.episodes + 1 / other.episodes)
        return self.mean - other.mean - errors * math.sqrt(variance)


class Plateau:
    """The scores of the batches so far. Where sizes take turns, it compares only whole rounds."""

    def __init__(self) -> None:
        self.batches = np.empty((0, 4))
        """The `Level` of each, and the effort up to its end."""

    def add(self, scores: Floats, steps: int, choices: int) -> None:
        effort = max(steps + CHOICE_EFFORT * choices, EPISODE_EFFORT * len(scores))
        total = effort + self.batches[-1:, 3].sum()
        self.batches = np.vstack([self.batches, [scores.mean(), scores.var(), len(scores), total]])

    def recent(self, sizes: int) -> Level:
        """The level of the last tenth of the rounds."""
        return self._level(
            len(self.batches) - sizes * math.ceil(len(self.batches) / sizes / 10), None
        )

    def is_reached(self, sizes: int) -> bool:
        """Whether the last third of the rounds is level with the third before.

        A curve that has not clearly risen may yet, and gets the most effort.
        """
        effort, rounds = self.batches[-1:, 3].sum() / sizes, len(self.batches) // sizes
        if not LEAST_EFFORT <= effort < MOST_EFFORT or rounds < LEAST_ROUNDS:
            return bool(effort >= MOST_EFFORT)
        third = rounds // 3 * sizes
        last, before = self._level(-third, None), self._level(-2 * third, -third)
        rise = last.lead_over(self._level(0, sizes), 1)
        change = max(last.lead_over(before, 1), before.lead_over(last, 2))
        return rise > 0 and change <= NEGLIGIBLE * rise

    def _level(self, start: int, stop: int | None) -> Level:
        means, variances, counts, _ = self.batches[start:stop].T
        return Level(float(means.mean()), float(variances.mean()), float(counts.sum()))
