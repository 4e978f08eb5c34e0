"""Value-function transfer (Taylor, Stone and Liu 2005), for a learner that refits in batches.

A refit would wipe out weights that were only a starting point. So the penalty is centred on the
source's weights: the regression learns how the target's values differ from them.
"""

import numpy as np

from relift.agents.experience import Experience
from relift.agents.exploration import EpsilonGreedy
from relift.agents.sarsa.learner import Sarsa, SarsaSettings
from relift.agents.sarsa.regression import fit_each
from relift.agents.sarsa.tiles import TiledModels, Tiles
from relift.arrays import Floats
from relift.core.policy import Greedy
from relift.core.task import Task
from relift.errors import ReliftError
from relift.knowledge.base import Knowledge
from relift.knowledge.value_function import ValueFunction
from relift.settings import Settings


class PrimedSarsa(Sarsa):
    def __init__(
        self, task: Task, knowledge: Knowledge, settings: Settings, rng: np.random.Generator
    ) -> None:
        if not isinstance(knowledge, ValueFunction):
            cause = f"knowledge of the kind {knowledge.kind} has no weights to start from"
            raise ReliftError(f"{cause}; value-function needs the kind {ValueFunction.kind}")
        self.source = knowledge.mapped(task)
        super().__init__(task, settings[SarsaSettings], rng)
        self._prior = self.model

    def explorer(self) -> Greedy:
        """There are no tiles until some states have been seen."""
        if self.episodes:
            return super().explorer()
        return EpsilonGreedy(self.task, self.source.values, self.exploration_rate)

    def refit(self, tiles: Tiles, kept: Experience, targets: Floats) -> TiledModels:
        residual = self.model.weights - self._prior.weights
        if tiles is not self._prior.tiles:
            self._prior = self.source.on(tiles)
        prior, rows = self._prior, self.example_rows(tiles, kept, targets)
        expected = prior.predict(rows.codes)[np.arange(len(kept)), kept.actions]
        shift = float(np.mean(targets - expected))
        residual = fit_each(rows.less(expected + shift), kept.actions, self.penalty, residual)
        return TiledModels(tiles, prior.weights + residual, prior.offset + shift)
