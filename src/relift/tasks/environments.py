"""What the built-in Gymnasium environments share: checks, seeds, options and a time limit."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium import Env, spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from relift.arrays import Bools, Floats, Ints
from relift.errors import ReliftError, check_range

MAX_ENVS = 100_000
ONLY_GAME = np.zeros(1, np.int64)

Info = dict[str, Any]


class NoEpisode(ReliftError, ResetNeeded):
    """The environment was used before `reset`, or stepped after its episode's end."""


class _Checked:
    """What a single and a vector environment both do. A subclass supplies the game."""

    metadata: dict[str, Any]
    render_mode: str | None
    _started = False

    def action_masks(self) -> Bools:
        """The legal actions, under the name that sb3-contrib's MaskablePPO looks for."""
        self._check_started("action_masks")
        return self._masks() != 0

    def render(self) -> Any:
        self._check_started("render")
        return self._render() if self.render_mode else None

    def _set_render_mode(self, mode: str | None) -> None:
        if mode not in (None, *(modes := self.metadata["render_modes"])):
            raise ReliftError(f"render_mode is {' or '.join(modes)}, not {mode!r}")
        self.render_mode = mode

    def _check_started(self, call: str) -> None:
        if not self._started:
            raise NoEpisode(f"call reset before {call}")

    def _observe(self) -> tuple[NDArray[Any], Info]:
        raise NotImplementedError

    def _masks(self) -> NDArray[np.int8]:
        raise NotImplementedError

    def _render(self) -> Any:
        raise NotImplementedError


class SingleEnv(_Checked, Env):
    """One game with numbered actions, which can be stepped only while its episode lasts."""

    def __init__(self, observation_space: spaces.Space, actions: int, mode: str | None) -> None:
        self.observation_space, self.action_space = observation_space, spaces.Discrete(actions)
        self._set_render_mode(mode)
        self._actions, self._ended = actions, False

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        super().reset(seed=seed)
        self._restart(options or {})
        self._started, self._ended = True, False
        return self._observe()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        self._check_started("step")
        if self._ended:
            raise NoEpisode("the episode has ended: call reset before the next step")
        given = np.asarray(action)
        if given.size != 1 or given.dtype.kind not in "iu" or not 0 <= given.item() < self._actions:
            raise ReliftError(f"expected an action in {self.action_space}, not {action!r}")
        rewards, terminated, truncated, more = self._advance(given.astype(np.int64).reshape(1))
        endings = bool(terminated[0]), bool(truncated[0])
        self._ended, (observation, info) = any(endings), self._observe()
        return observation, float(rewards[0]), *endings, info | more

    def _restart(self, options: Info) -> None:
        raise NotImplementedError

    def _advance(self, actions: Ints) -> tuple[Floats, Bools, Bools, Info]:
        """Step a batch of one game. It gives the reward, the endings and any further info."""
        raise NotImplementedError


class ArrayVectorEnv(_Checked, VectorEnv):
    """All its games are in one set of arrays. A finished game restarts on the next step.

    One seed serves all the games. With a list of seeds, each plays as a single environment would.
    """

    def __init__(
        self,
        num_envs: int,
        observation_space: spaces.Space,
        actions: int,
        render_mode: str | None,
        max_episode_steps: int | None = None,
        disable_env_checker: bool | None = None,
    ) -> None:
        check_range("num_envs", num_envs, 1, MAX_ENVS)
        self._limit = None if max_episode_steps == -1 else max_episode_steps
        if self._limit is not None:
            check_range("max_episode_steps", self._limit, 1)
        self._set_render_mode(render_mode)
        self.num_envs, self._actions, action_space = num_envs, actions, spaces.Discrete(actions)
        self.single_observation_space, self.single_action_space = observation_space, action_space
        self.observation_space = batch_space(observation_space, num_envs)
        self.action_space = batch_space(action_space, num_envs)
        self._games = np.arange(num_envs)
        self._steps = np.zeros(num_envs, np.int64)
        self._finished = np.zeros(num_envs, np.bool_)
        self._generators: list[np.random.Generator] = []

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[NDArray[Any], Info]:
        options, games = dict(options or {}), self._games
        if (chosen := options.pop("reset_mask", None)) is not None:
            self._check_started("a reset with reset_mask")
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
        self._check_started("step")
        given = np.ravel(actions)
        is_whole = len(given) == self.num_envs and given.dtype.kind in "iu"
        if not (is_whole and 0 <= given.min() <= given.max() < self._actions):
            raise ReliftError(f"expected an action in {self.single_action_space} for each game")
        rewards, terminated, truncated = self._advance(given.astype(np.int64))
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

    def _restart(self, games: Ints, options: Info) -> None:
        raise NotImplementedError

    def _advance(self, actions: Ints) -> tuple[Floats, Bools, Bools]:
        """Restart the finished games, and step the others. It gives the rewards and endings."""
        raise NotImplementedError
