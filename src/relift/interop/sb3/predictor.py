"""Knowledge as an object with Stable-Baselines3's `predict`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector.utils import concatenate, create_empty_array
from numpy.typing import ArrayLike

from relift.arrays import Bools, Ints
from relift.core.policy import Policy
from relift.core.task import Task
from relift.errors import ReliftError
from relift.interop.batches import split_batch
from relift.interop.boundary import Boundary
from relift.knowledge.catalog import GivenKnowledge, as_knowledge
from relift.logic.states import States
from relift.tasks.own.environment import has_mask_key, read_mask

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
    ) -> tuple[Any, Any]:
        """The action for one observation, or an array of them for a batch, and `state` as it came.

        Macros and options remember each episode, so they need `episode_start`. Only `action_masks`,
        and any mask in the observation, rule out actions. The choice is always greedy. An action
        with parts comes whole, and a batch of them as a Gymnasium vector environment takes it.
        """
        several = split_batch(observation, self._boundary.observation_space)
        batch = [observation] if several is None else several
        if not batch:
            return np.empty(0, np.int64), state
        legal = self._legal(batch, action_masks, several is None)
        games = self._number_games(batch, episode_start)
        if parts := self._boundary.parts:
            states, so_far = self._boundary.partway(batch, legal), np.zeros_like(legal)
            for _ in range(parts.count):
                so_far[np.arange(len(batch)), self._choose(states(so_far), games)] = True
            wholes = [parts.whole(np.flatnonzero(row)) for row in so_far]
            room: Any = create_empty_array(parts.space, len(batch))
            return (wholes[0] if several is None else concatenate(parts.space, wholes, room)), state
        chosen = self._choose(self._boundary.states(batch, legal), games)
        actions = chosen + self._boundary.first_action
        return (actions[0] if several is None else actions), state

    def _choose(self, states: States, numbers: Ints) -> Ints:
        """The place in the task's list of each state's action."""
        owners, games = np.divmod(numbers, GAMES_PER_POLICY)
        self._policies = {
            owner: self._policies.get(owner) or self._new_policy() for owner in sorted(set(owners))
        }
        task, chosen = self._boundary.task, np.empty(len(states), np.int64)
        for owner, policy in self._policies.items():
            own = np.flatnonzero(owners == owner)
            chosen[own] = task.action_indices(policy.act(states.take(own), games[own], self._rng))
        if not task.mask(states)[np.arange(len(states)), chosen].all():
            cause = "this knowledge follows masks only in a task that has them"
            raise ReliftError(f"{cause}; give the environment of `make_env` its action_masks()")
        return chosen

    def _legal(self, batch: Sequence[Any], action_masks: Any, is_single: bool) -> Bools:
        space, size = self._boundary.observation_space, len(self._boundary.task.actions)
        parts, masks = self._boundary.parts, action_masks
        if masks is None:
            masks = np.ones((len(batch), size))
        elif not parts:
            masks = np.atleast_2d(masks)
        elif is_single or (len(batch) == 1 and len(masks) != 1):
            masks = [masks]
        if len(masks) != len(batch):
            raise ReliftError(f"there are {len(masks)} action masks for {len(batch)} observations")
        given = [masks]
        if has_mask_key(space, size, parts):
            given.append([one["action_mask"] for one in batch])
        rows = zip(*given, strict=True)
        return np.array([parts.read_mask(own) if parts else read_mask(own, size) for own in rows])

    def _new_policy(self) -> Policy:
        policy = self._knowledge.policy(self._boundary.task)
        policy.begin(GAMES_PER_POLICY)
        return policy

    def _number_games(self, batch: Sequence[Any], episode_start: ArrayLike | None) -> Ints:
        """A number for each environment's present episode, which no earlier episode had."""
        if len(self._games) != len(batch):
            self._games, episode_start = np.zeros(len(batch), np.int64), True
        if np.size(episode_start) not in (1, len(batch)):  # type: ignore[arg-type]
            raise ReliftError(f"`episode_start` needs a flag for each of {len(batch)} observations")
        starts = np.flatnonzero(np.broadcast_to(np.asarray(episode_start, np.bool_), len(batch)))
        self._games[starts] = self._started + np.arange(len(starts))
        self._started += len(starts)
        return self._games
