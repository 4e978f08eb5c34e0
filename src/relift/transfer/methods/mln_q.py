"""The MLN paper's method: an MLN of the source's Q-function plays the first episodes."""

from dataclasses import replace

import numpy as np

from relift.core.agent import Agent
from relift.core.policy import Greedy, softened
from relift.core.task import Task
from relift.settings import Settings
from relift.transfer.distil.mln import MlnSettings, distill_q
from relift.transfer.kinds.mln_q import MlnQ
from relift.transfer.knowledge import Knowledge
from relift.transfer.method import Transfer
from relift.transfer.uses.demonstration import demonstrate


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


METHOD = Transfer(distill_q, demonstrate_optimistically)
