"""SARSA with soft constraints on its regression, which data can overrule.

Where an action is advised, every other should be worth less by a margin. Each action has its own
regression, so the advised action's value is taken from the last fit.
"""

from collections import deque

import numpy as np
from pydantic import Field

from relift.agents.experience import Experience
from relift.agents.exploration import best_values
from relift.agents.sarsa.learner import Sarsa, SarsaSettings
from relift.agents.sarsa.regression import Rows, fit_each
from relift.agents.sarsa.tiles import TiledModels, Tiles
from relift.arrays import Bools, Floats, Ints
from relift.core.play import Episodes
from relift.core.task import Task
from relift.transfer.adviser import Adviser
from relift.transfer.fading import Fading

BATCHES = 4
"""The constraints are on a sample of the states in the last few batches that had advice."""


class ConstraintSettings(Fading):
    weight: float = Field(50, ge=0)
    """How many episodes' examples the constraints count as together, at the start."""
    margin: float = Field(0.3, ge=0)
    """How much better an advised action should be, in standard deviations of the targets."""


class ConstrainedSarsa(Sarsa):
    def __init__(
        self,
        task: Task,
        settings: SarsaSettings,
        constraints: ConstraintSettings,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(task, settings, rng)
        self.constraints = constraints
        self._advice: deque[tuple[Floats, Bools, Bools]] = deque(maxlen=BATCHES)
        self._episode_length = 0.0

    @property
    def weight(self) -> float:
        return self.constraints.weight * self.constraints.left(self.episodes)

    def advise(self, episodes: Episodes, adviser: Adviser | None = None, limit: int = 100) -> None:
        """Constrain some states of these episodes. With no adviser, what was done is advised."""
        steps = self.rng.permutation(len(episodes.before))[:limit]
        states = episodes.acted_in(steps)
        choices, legal = self.task.legal(states), self.task.mask(states)
        advised = np.zeros_like(legal)
        advised[legal] = (
            adviser(states, choices) if adviser else choices.are(episodes.actions[steps])
        )
        passed_over = legal & ~advised & advised.any(axis=1, keepdims=True)
        self._episode_length = len(episodes.before) / len(episodes)
        self._advice.append((self.task.feature_values(states), advised, passed_over))

    def refit(self, tiles: Tiles, kept: Experience, targets: Floats) -> TiledModels:
        if not (self.weight and self._advice):
            return super().refit(tiles, kept, targets)
        last = self.model if tiles is self.model.tiles else super().refit(tiles, kept, targets)
        ceilings, actions = self._ceilings(last, float(targets.std() or abs(targets[0])))
        offset = float(targets.mean())
        rows = Rows.concatenate([self.example_rows(tiles, kept, targets), ceilings]).less(offset)
        weights = fit_each(rows, np.append(kept.actions, actions), self.penalty, last.weights)
        return TiledModels(tiles, weights, offset)

    def _ceilings(self, last: TiledModels, spread: float) -> tuple[Rows, Ints]:
        """An upper bound for each action that the advice passes over, and those actions."""
        features, advised, passed_over = map(np.concatenate, zip(*self._advice, strict=True))
        codes = last.tiles.codes(features)
        ceilings = best_values(last.predict(codes), advised) - self.constraints.margin * spread
        owners, actions = np.nonzero(passed_over)
        cost = self.weight * self._episode_length / max(len(owners), 1)
        return Rows.between(codes[owners], -np.inf, ceilings[owners], cost), actions
