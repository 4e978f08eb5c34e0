"""The learner that a task gets, unless a method brings its own."""

import numpy as np

from relift.agents.sarsa.constraints import Constraints
from relift.agents.sarsa.learner import Sarsa, SarsaSettings
from relift.core.agent import Learner
from relift.core.listed import has_features
from relift.core.task import Task
from relift.settings import Settings


def default_learner(
    task: Task, settings: Settings, rng: np.random.Generator, constraints: Constraints | None = None
) -> Learner:
    """SARSA where the task lists its features, and otherwise relational Q-learning.

    Trees take no constraints.
    """
    if has_features(task):
        return Sarsa(task, settings[SarsaSettings], rng, constraints=constraints)
    from relift.agents.rrl.learner import RrlSettings, RrlTg

    return RrlTg(task, settings[RrlSettings], rng)
