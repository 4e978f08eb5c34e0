"""What the built-in vector environments share: seeds, options, spaces and a time limit."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from relift.arrays import Bools, Floats, Ints
from relift.errors import ReliftError, check_range

MAX_ENVS = 100_000

Info = dict[str, Any]


class ArrayVectorEnv(VectorEnv):
    """All its games are in one set of arrays. A finished game restarts on the next step.

    One seed serves all the games. With a list of seeds, each plays as a single environment would.
    """

    def __init__(
        self,
        num_envs: int,
        observation_space: spaces.Space,
        action_space: spaces.Space,
        max_episode_steps: int | None = None,
        disable_env_checker: bool | None = None,
    ) -> None:
        check_range("num_envs", num_envs, 1, MAX_ENVS)
        self._limit = None if max_episode_steps == -1 else max_episode_steps
        if self._limit is not None:
            check_range("max_episode_steps", self._limit, 1)
        self.num_envs = num_envs
        self.single_observation_space, self.single_action_space = observation_space, action_space
        self.observation_space = batch_space(observation_space, num_envs)
        self.action_space = batch_space(action_space, num_envs)
        self._games = np.arange(num_envs)
        self._steps = np.zeros(num_envs, np.int64)
        self._finished = np.zeros(num_envs, np.bool_)
        self._started = False
        self._generators: list[np.random.Generator] = []

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[NDArray[Any], Info]:
        options, games = dict(options or {}), self._games
        if (chosen := options.pop("reset_mask", None)) is not None:
            self._check_started()
            if np.shape(chosen) != games.shape:
                raise ReliftError(f"reset_mask needs a flag for each of the {len(games)} games")
            games = np.flatnonzero(chosen)
        if isinstance(seed, Sequence | np.ndarray):
            if len(seed) != self.num_envs:
                raise ReliftError(f"there are {len(seed)} seeds for {self.num_envs} games")
            self._generators = self._generators or self.np_random.spawn(self.num_envs)
            for game in (game for game in games.tolist() if seed[game] is not None):
                self._generators[game] = np.random.default_rng(seed[game])
        elif seed is not None:
            super().reset(seed=seed)
            self._generators = []
        self._restart(games, options)
        self._steps[games], self._finished[games], self._started = 0, False, True
        return self._observe()

    def step(self, actions: Any) -> tuple[NDArray[Any], Floats, Bools, Bools, Info]:
        self._check_started()
        rewards, terminated, truncated = self._advance(actions)
        if self._limit:
            self._steps = np.where(self._finished, 0, self._steps + 1)
            truncated |= self._steps >= self._limit
        self._finished = terminated | truncated
        observations, info = self._observe()
        return observations, rewards, terminated, truncated, info

    def _draw(self, games: Ints, draw: Callable[[np.random.Generator, int], NDArray[Any]]) -> Any:
        """A row of random numbers for each of some games."""
        if not self._generators or not len(games):
            return draw(self.np_random, len(games))
        return np.concatenate([draw(self._generators[game], 1) for game in games])

    def _check_started(self) -> None:
        if not self._started:
            raise ResetNeeded("call reset first")

    def _restart(self, games: Ints, options: Info) -> None:
        raise NotImplementedError

    def _advance(self, actions: Any) -> tuple[Floats, Bools, Bools]:
        """Restart the finished games, and step the others. It gives the rewards and endings."""
        raise NotImplementedError

    def _observe(self) -> tuple[NDArray[Any], Info]:
        raise NotImplementedError
