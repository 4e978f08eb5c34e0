"""Policy reuse (Fernandez and Veloso 2006): explore by following the source, step by step."""

import numpy as np
from pydantic import Field

from relift.agents.fading import Fading
from relift.arrays import Floats, Ints
from relift.core.agent import Learner
from relift.core.policy import Policy
from relift.core.task import Task
from relift.knowledge.base import Knowledge
from relift.logic.states import States
from relift.settings import Settings
from relift.transfer.learners import default_learner
from relift.transfer.wrapper import Helped


class ReuseSettings(Fading):
    share: float = Field(0.8, ge=0, le=1)
    """The chance, at the start, that a step follows the knowledge."""


class StepMixture(Policy):
    """Each step follows the source with some chance. Both policies see every state."""

    def __init__(self, own: Policy, source: Policy, chance: float) -> None:
        self.own = own
        self.source = source
        self.chance = chance

    def begin(self, games: int) -> None:
        self.own.begin(games)
        self.source.begin(games)

    def act(self, states: States, games: Ints, rng: np.random.Generator) -> Floats:
        follows = rng.random((len(games), 1)) < self.chance
        return np.where(
            follows, self.source.act(states, games, rng), self.own.act(states, games, rng)
        )


class PolicyReuse(Helped):
    def __init__(self, learner: Learner, source: Policy, settings: ReuseSettings) -> None:
        super().__init__(learner)
        self.source = source
        self.settings = settings

    def explorer(self) -> Policy:
        own, chance = super().explorer(), self.settings.share * self.settings.left(self.episodes)
        return StepMixture(own, self.source, chance) if chance else own


def reuse(
    task: Task, knowledge: Knowledge, settings: Settings, rng: np.random.Generator
) -> PolicyReuse:
    learner = default_learner(task, settings, rng)
    return PolicyReuse(learner, knowledge.policy(task), settings[ReuseSettings])
