"""Advice as soft constraints on SARSA's regression, which data can overrule.

Where an action is advised, every other should be worth less by a margin. Each action has its own
regression, so the advised action's value is taken from the last fit.
"""

from collections.abc import Callable

import numpy as np
from pydantic import Field

from relift.agents.exploration import best_values
from relift.agents.fading import Fading
from relift.agents.sarsa.regression import Rows
from relift.agents.sarsa.tiles import TiledModels
from relift.arrays import Bools, Floats, Ints
from relift.core.actions import Choices
from relift.core.listed import ListedTask
from relift.core.play import Episodes
from relift.core.resumable import Resumable
from relift.logic.states import States

BATCHES = 4
"""The constraints are on a sample of the states in the last few batches that had advice."""


class ConstraintSettings(Fading):
    weight: float = Field(50, ge=0)
    """How many episodes' examples the constraints count as together, at the start."""
    margin: float = Field(0.3, ge=0)
    """How much better an advised action should be, in standard deviations of the targets."""


class Constraints(Resumable):
    checkpointed = ("_advice", "_episode_length")

    def __init__(self, settings: ConstraintSettings, per_batch: int = 100) -> None:
        """Up to `per_batch` states of each batch are constrained."""
        self._settings = settings
        self._per_batch = per_batch
        self._advice: list[tuple[Floats, Bools, Bools]] = []
        """For some states: the features, the advised actions, and those that are passed over."""
        self._episode_length = 0.0

    def weight(self, episodes: int) -> float:
        """How many episodes' examples they count as, once so many have been played."""
        return self._settings.weight * self._settings.left(episodes)

    def are_in_force(self, episodes: int) -> bool:
        return bool(self._advice and self.weight(episodes))

    def add(
        self,
        task: ListedTask,
        episodes: Episodes,
        rng: np.random.Generator,
        adviser: Callable[[States, Choices], Bools] | None = None,
    ) -> None:
        """Constrain some states of these episodes. With no adviser, what was done is advised."""
        steps = rng.permutation(len(episodes.before))[: self._per_batch]
        states = episodes.acted_in(steps)
        choices, legal = task.legal(states), task.mask(states)
        advised = np.zeros_like(legal)
        advised[legal] = (
            adviser(states, choices) if adviser else choices.are(episodes.actions[steps])
        )
        passed_over = legal & ~advised & advised.any(axis=1, keepdims=True)
        self._episode_length = len(episodes.before) / len(episodes)
        self._advice.append((task.feature_values(states), advised, passed_over))
        del self._advice[:-BATCHES]

    def rows(self, last: TiledModels, spread: float, episodes: int) -> tuple[Rows, Ints]:
        """An upper bound for each action that the advice passes over, and those actions."""
        features, advised, passed_over = map(np.concatenate, zip(*self._advice, strict=True))
        codes = last.tiles.codes(features)
        ceilings = best_values(last.predict(codes), advised) - self._settings.margin * spread
        owners, actions = np.nonzero(passed_over)
        cost = self.weight(episodes) * self._episode_length / max(len(owners), 1)
        return Rows.between(codes[owners], -np.inf, ceilings[owners], cost), actions
