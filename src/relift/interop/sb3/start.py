"""Start a Stable-Baselines3 agent from knowledge, by cloning its behaviour."""

import weakref
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from relift.arrays import Floats
from relift.core.agent import BATCH
from relift.core.play import play
from relift.core.policy import Policy, QFunction
from relift.core.task import Task
from relift.errors import ReliftError, check_range
from relift.interop.boundary import Boundary
from relift.interop.sb3.demonstrations import demonstrations
from relift.interop.sb3.models import (
    check_model,
    check_observations,
    is_recurrent,
    q_network,
    stable_baselines3,
)
from relift.knowledge.base import Knowledge
from relift.knowledge.catalog import GivenKnowledge, as_knowledge
from relift.settings import Settings
from relift.transfer.auto.method import start_with

MAX_EPISODES = 100_000
"""A limit on memory, since every observation is kept."""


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

    `model` is a DQN, QR-DQN or actor-critic model for the task's environment, and is changed in
    place. It may also be `"dqn"` or `"ppo"`, for a new one with the library's defaults.

    With `practice`, `auto` first improves on the knowledge for so many episodes of the task, and
    the model is taught what it has learned by then.
    """
    library = stable_baselines3()
    from relift.interop.sb3.cloning import clone

    check_range("episodes", episodes, 1, MAX_EPISODES)
    check_range("practice", practice, 0, MAX_EPISODES)
    check_range("seed", seed, 0, 2**32 - 1)
    knowledge = as_knowledge(knowledge)
    boundary = Boundary(task, keep_observations=True)
    boundary.refuse_parts("warm_start teaches one Discrete action; use a Predictor")
    if isinstance(model, str) and model.upper() in ("DQN", "PPO"):
        model = _new_model(getattr(library, model.upper()), boundary, seed)
    check_model(model, boundary)
    if is_recurrent(model) or not (q_network(model) or hasattr(model.policy, "value_net")):
        cause = "warm_start teaches single steps to a policy and its values"
        raise ReliftError(f"{cause}, which does not suit {type(model).__name__}; use PPO or DQN")
    rng = np.random.default_rng(seed)
    policy, q, scores = _practise(knowledge, boundary.task, practice, rng)
    played = play(boundary.task, policy, episodes, rng)
    clone(model, boundary, played, demonstrations(q, boundary, played, rng), rng)
    return WarmStart(model, np.concatenate([*scores, played.scores]))


def _new_model(algorithm: Any, boundary: Boundary, seed: int) -> Any:
    """A model whose actions count from 0, and whose environment is closed when it is collected."""
    check_observations(space := boundary.observation_space)
    kind = "MultiInputPolicy" if isinstance(space, gymnasium.spaces.Dict) else "MlpPolicy"
    task, first = boundary.task, boundary.first_action
    actions, env = gymnasium.spaces.Discrete(len(task.actions)), task.make_env()
    shifted = gymnasium.wrappers.TransformAction(env, lambda index: index + first, actions)
    weakref.finalize(shifted, env.close)
    return algorithm(kind, shifted, gamma=task.discount, seed=seed)


def _practise(
    knowledge: Knowledge, task: Task, episodes: int, rng: np.random.Generator
) -> tuple[Policy, QFunction | None, list[Floats]]:
    if not episodes:
        return knowledge.policy(task), knowledge.q(task), []
    agent = start_with(task, knowledge, Settings(), rng)
    scores = [agent.learn(min(BATCH, episodes - done)) for done in range(0, episodes, BATCH)]
    return agent.policy(), agent.teacher().q, scores
