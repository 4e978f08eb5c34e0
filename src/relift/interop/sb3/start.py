"""Start a Stable-Baselines3 agent from knowledge, by cloning its behaviour."""

from typing import Any, NamedTuple

import numpy as np

from relift.arrays import Floats
from relift.core.agent import BATCH
from relift.core.play import play
from relift.core.policy import Policy, QFunction
from relift.core.task import Task
from relift.errors import check_range
from relift.interop.boundary import Boundary
from relift.interop.sb3.lessons import lessons
from relift.interop.sb3.models import check_model, stable_baselines3
from relift.knowledge.base import Knowledge
from relift.knowledge.catalog import GivenKnowledge, as_knowledge
from relift.settings import Settings
from relift.transfer.auto.method import start_with

MAX_EPISODES = 100_000
"""Every observation of them is kept."""


class WarmStart(NamedTuple):
    model: Any
    """Ready for `learn`."""
    scores: Floats
    """The total reward of each episode that was played. They begin the agent's curve."""


def warm_start(
    model: Any,
    knowledge: GivenKnowledge,
    task: Task | str,
    episodes: int = 50,
    *,
    practice: int = 0,
    seed: int = 0,
) -> WarmStart:
    """Let knowledge play some episodes of a task, and train a model to act and value as it does.

    `model` is a DQN, PPO or A2C model for the task's environment, and is changed in place. It may
    also be `"dqn"` or `"ppo"`, for a new one with the library's defaults.

    With `practice`, `auto` first improves on the knowledge for so many episodes of the task, and
    the model is taught what it has learned by then.
    """
    library = stable_baselines3()
    from relift.interop.sb3.cloning import clone

    check_range("episodes", episodes, 1, MAX_EPISODES)
    check_range("practice", practice, 0, MAX_EPISODES)
    check_range("seed", seed, 0, 2**32 - 1)
    knowledge = as_knowledge(knowledge)
    boundary = Boundary(task, remember=True)
    if isinstance(model, str) and model.upper() in ("DQN", "PPO"):
        kind = "MlpPolicy" if boundary.observation_space.shape is not None else "MultiInputPolicy"
        algorithm = getattr(library, model.upper())
        model = algorithm(kind, boundary.task.make_env(), gamma=boundary.task.discount, seed=seed)
    check_model(model, boundary)
    rng = np.random.default_rng(seed)
    policy, q, scores = _practise(knowledge, boundary.task, practice, rng)
    played = play(boundary.task, policy, episodes, rng)
    clone(model, boundary, played, lessons(q, boundary, played, rng), rng)
    return WarmStart(model, np.concatenate([*scores, played.scores]))


def _practise(
    knowledge: Knowledge, task: Task, episodes: int, rng: np.random.Generator
) -> tuple[Policy, QFunction | None, list[Floats]]:
    if not episodes:
        return knowledge.policy(task), knowledge.q(task), []
    agent = start_with(task, knowledge, Settings(), rng)
    scores = [agent.learn(min(BATCH, episodes - done)) for done in range(0, episodes, BATCH)]
    return agent.policy(), agent.teacher().q, scores
