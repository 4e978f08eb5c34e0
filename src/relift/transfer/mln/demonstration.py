"""Demonstration, from the MLN paper's section "Applying an MLN in a Target Task".

The knowledge plays the first episodes, and the learner learns from them as from its own. They say
nothing of the actions that were passed over, so SARSA also takes them as advice.
"""

from dataclasses import replace

import numpy as np
from pydantic import Field

from relift.agents.sarsa.constraints import Constraints, ConstraintSettings
from relift.agents.sarsa.learner import Sarsa
from relift.core.agent import Agent, Learner
from relift.core.play import Episodes
from relift.core.policy import Greedy, Policy, softened
from relift.core.task import Task
from relift.knowledge.base import Knowledge
from relift.knowledge.mln_q import MlnQ
from relift.settings import Settings
from relift.transfer.learners import default_learner
from relift.transfer.mln.distillation import MlnSettings
from relift.transfer.wrapper import Helped


class DemonstrationSettings(ConstraintSettings):
    episodes: int = Field(100, ge=0)
    """How many episodes the knowledge plays, rounded up to whole batches of 25."""
    replacement: float = Field(1.0, ge=0)
    """How many of their examples SARSA drops for each one of its own that it adds."""
    half_life: float = Field(100, gt=0)
    """The episodes after which the weight of the constraints has halved."""


class Demonstration(Helped):
    checkpointed = (*Helped.checkpointed, "_demonstrated")

    def __init__(self, learner: Learner, shown: Policy, settings: DemonstrationSettings) -> None:
        super().__init__(learner)
        self.shown = shown
        self.settings = settings
        self._demonstrated = 0

    def explorer(self) -> Policy:
        return self.shown if self.episodes < self.settings.episodes else super().explorer()

    def absorb(self, episodes: Episodes) -> None:
        if isinstance(self.learner, Sarsa) and self.learner.constraints:
            if self.episodes < self.settings.episodes:
                self.learner.constraints.add(self.learner.task, episodes, self.rng)
                self._demonstrated += len(episodes)
            else:
                replaced = round(self.settings.replacement * len(episodes.before))
                self.learner.forget(replaced, self._demonstrated)
        super().absorb(episodes)


def demonstrate(
    task: Task, knowledge: Knowledge, settings: Settings, rng: np.random.Generator
) -> Demonstration:
    own = settings[DemonstrationSettings]
    learner = default_learner(task, settings, rng, Constraints(own))
    return Demonstration(learner, knowledge.policy(task), own)


def demonstrate_optimistically(
    task: Task, knowledge: Knowledge, settings: Settings, rng: np.random.Generator
) -> Agent:
    """An action that might have a high value gets tried, so the learner sees more than one way."""
    if not isinstance(knowledge, MlnQ):
        return demonstrate(task, knowledge, settings, rng)
    own = settings[MlnSettings]
    agent = demonstrate(task, replace(knowledge, optimism=own.optimism), settings, rng)
    if own.softness and isinstance(agent.shown, Greedy):
        agent.shown = softened(agent.shown, own.softness, rng)
    return agent
