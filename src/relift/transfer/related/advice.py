"""Advice (Torrey et al. 2006): the knowledge puts soft constraints on the learner's regression."""

import numpy as np
from pydantic import Field

from relift.agents.sarsa.constraints import Constraints, ConstraintSettings
from relift.agents.sarsa.learner import Sarsa, SarsaSettings
from relift.core.play import Episodes
from relift.core.policy import Greedy, Policy
from relift.core.task import Task
from relift.knowledge.base import Knowledge
from relift.settings import Settings
from relift.transfer.related.adviser import Adviser
from relift.transfer.wrapper import Helped


class AdviceSettings(ConstraintSettings):
    """How firmly the advice constrains the regression, and for how long."""

    half_life: float = Field(25, gt=0)
    """The episodes after which its weight has halved."""


class Advice(Helped):
    learner: Sarsa

    def __init__(
        self, task: Task, knowledge: Knowledge, settings: Settings, rng: np.random.Generator
    ) -> None:
        self.constraints = Constraints(settings[AdviceSettings])
        super().__init__(Sarsa(task, settings[SarsaSettings], rng, constraints=self.constraints))
        self.adviser = Adviser(task, knowledge)

    def explorer(self) -> Policy:
        """Before there are data, nothing contradicts the advice."""
        return super().explorer() if self.episodes else Greedy(self.task, self.adviser.q)

    def absorb(self, episodes: Episodes) -> None:
        if self.constraints.weight(self.episodes):
            self.constraints.add(self.learner.task, episodes, self.rng, self.adviser)
        super().absorb(episodes)
