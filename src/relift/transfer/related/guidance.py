"""Guidance (Driessens and Dzeroski 2004): the source plays some of the learner's episodes."""

import numpy as np
from pydantic import Field

from relift.agents.fading import Fading
from relift.arrays import Floats
from relift.core.agent import Learner
from relift.core.play import Episodes, play
from relift.core.policy import Policy
from relift.core.task import Task
from relift.knowledge.base import Knowledge
from relift.settings import Settings
from relift.transfer.learners import default_learner
from relift.transfer.wrapper import Helped


class GuidanceSettings(Fading):
    share: float = Field(1.0, ge=0, le=1)
    """The chance, at the start, that the knowledge plays an episode."""


class Guidance(Helped):
    def __init__(self, learner: Learner, source: Policy, settings: GuidanceSettings) -> None:
        super().__init__(learner)
        self.source = source
        self.settings = settings

    def learn(self, episodes: int) -> Floats:
        guided = self.rng.binomial(
            episodes, self.settings.share * self.settings.left(self.episodes)
        )
        turns = (self.source, guided), (self.explorer(), episodes - guided)
        played = [play(self.task, policy, count, self.rng) for policy, count in turns if count]
        self.absorb(batch := Episodes.concatenate(played))
        return batch.scores


def guide(
    task: Task, knowledge: Knowledge, settings: Settings, rng: np.random.Generator
) -> Guidance:
    learner = default_learner(task, settings, rng)
    return Guidance(learner, knowledge.policy(task), settings[GuidanceSettings])
