"""Knowledge as an object with Stable-Baselines3's `predict`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space, iterate
from numpy.typing import ArrayLike

from relift.arrays import Ints
from relift.core.policy import Policy
from relift.core.task import Task
from relift.errors import ReliftError
from relift.interop.boundary import Boundary
from relift.knowledge.catalog import GivenKnowledge, as_knowledge
from relift.tasks.own.games import read_mask

GAMES_PER_POLICY = 1024
"""A policy with a memory is prepared for a fixed number of games, and then replaced."""


class Predictor:
    """Acts on the observations of a task's environment. It needs no Stable-Baselines3 itself."""

    def __init__(self, knowledge: GivenKnowledge, task: Task | str, seed: int = 0) -> None:
        self._knowledge = as_knowledge(knowledge)
        self._boundary = Boundary(task)
        self._rng = np.random.default_rng(seed)
        self._policies = {0: self._new_policy()}
        self._games = np.empty(0, np.int64)
        self._started = 0

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: ArrayLike | None = None,
        deterministic: bool = True,
        action_masks: ArrayLike | None = None,
    ) -> tuple[Ints, Any]:
        """The action for one observation, or an array of them for a batch, and `state` as it came.

        Macros and options remember each episode, so they need `episode_start`. Without
        `action_masks` every action counts as legal. The choice is always greedy.
        """
        space, size = self._boundary.observation_space, len(self._boundary.task.actions)
        count = _batch_size(observation, space)
        batch = (
            [observation]
            if count is None
            else list(iterate(batch_space(space, count), observation))
        )
        masks = np.ones((len(batch), size)) if action_masks is None else np.atleast_2d(action_masks)
        if len(masks) != len(batch):
            raise ReliftError(f"there are {len(masks)} action masks for {len(batch)} observations")
        legal = np.array([read_mask({"action_mask": mask}, size) for mask in masks])
        states = self._boundary.states(batch, legal)
        owners, games = np.divmod(self._number_games(batch, episode_start), GAMES_PER_POLICY)
        self._policies = {
            owner: self._policies.get(owner) or self._new_policy() for owner in sorted(set(owners))
        }
        actions = np.empty(len(batch), np.int64)
        for owner, policy in self._policies.items():
            own = np.flatnonzero(owners == owner)
            actions[own] = self._boundary.numbers(
                policy.act(states.take(own), games[own], self._rng)
            )
        return (actions[0] if count is None else actions), state

    def _new_policy(self) -> Policy:
        policy = self._knowledge.policy(self._boundary.task)
        policy.begin(GAMES_PER_POLICY)
        return policy

    def _number_games(self, batch: Sequence[Any], episode_start: ArrayLike | None) -> Ints:
        """Each environment's episode, counted over all that this object has seen."""
        if len(self._games) != len(batch):
            self._games, episode_start = np.zeros(len(batch), np.int64), True
        starts = np.flatnonzero(np.broadcast_to(np.asarray(episode_start, np.bool_), len(batch)))
        self._games[starts] = self._started + np.arange(len(starts))
        self._started += len(starts)
        return self._games


def _batch_size(observation: Any, space: spaces.Space) -> int | None:
    """How many observations are stacked in this one, or None if it is a single one."""
    if isinstance(space, spaces.Dict) and isinstance(observation, dict):
        sizes = (_batch_size(observation[key], part) for key, part in space.items())
        return next((size for size in sizes if size is not None), None)
    if space.shape is None:
        return None
    if isinstance(observation, tuple) and isinstance(observation[-1], dict):
        raise ReliftError("`predict` takes the observation alone, without the info of `reset`")
    if (shape := np.shape(observation)) == space.shape:
        return None
    if shape[1:] != space.shape:
        raise ReliftError(
            f"an observation has the shape {shape}, but the task's have {space.shape}"
        )
    return shape[0]
