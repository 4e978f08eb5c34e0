"""The three games as Gymnasium environments, single and vector.

| Part        | Meaning                                                                       |
| ----------- | ----------------------------------------------------------------------------- |
| Action      | A place in `task.actions`. All are legal, as `info["action_mask"]` says.      |
| Observation | The values of `task.features`, in metres, degrees and seconds.                |
| Step        | From one decision of the attacker with the ball to the next.                  |
| Reward      | 1 for a goal, seconds of possession, or metres gained.                        |
| Ending      | KeepAway's time limit truncates. Every other ending terminates.               |
| Start       | Drawn from the seed, or `reset(options={"state": ...})` as `state()` gives it. |
"""

from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from relift.errors import ReliftError, check_range
from relift.tasks.catalog import load_task
from relift.tasks.soccer.features import ANGLE, DISTANCE
from relift.tasks.soccer.state import CYCLES_PER_SECOND, PLAY_ON
from relift.tasks.soccer.task import SoccerGames, SoccerTask

Observation = NDArray[np.float32]
Info = dict[str, Any]

METADATA = {"render_modes": ["rgb_array"], "render_fps": 2}
LONGEST_DISTANCE = 170.0
MAX_ENVS = 100_000
_ONLY_GAME = np.zeros(1, np.int64)


class SoccerEnv(gymnasium.Env):
    metadata = METADATA

    def __init__(
        self, game: str | SoccerTask, size: str = "3v2", render_mode: str | None = None
    ) -> None:
        self.task = task = _sized(game, size) if isinstance(game, str) else game
        self.render_mode = _checked(render_mode)
        self.observation_space, self.action_space = _spaces(task)
        self._games: SoccerGames | None = None

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        self._games = _start(self.task, self.np_random, 1, options)
        return self._games.values[0].astype(np.float32), self._info()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        games = _started(self._games)
        outcome = games.take(_ONLY_GAME, _action_array(self.task, action, 1))
        endings = bool(outcome.terminated[0]), bool(outcome.truncated[0])
        return games.values[0].astype(np.float32), float(outcome.rewards[0]), *endings, self._info()

    def render(self) -> Any:
        return _started(self._games).render(0) if self.render_mode else None

    def state(self) -> Info:
        """The present situation, as data that can be saved as JSON and given to `reset`."""
        return _started(self._games).situation(0)

    def _info(self) -> Info:
        return {"action_mask": np.ones(len(self.task.actions), np.int8)}


class SoccerVectorEnv(VectorEnv):
    """All its games advance in one kernel call. A finished game restarts on the next step."""

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self, game: str, num_envs: int, size: str = "3v2", render_mode: str | None = None
    ) -> None:
        check_range("num_envs", num_envs, 1, MAX_ENVS)
        self.task = task = _sized(game, size)
        self.num_envs = num_envs
        self.render_mode = _checked(render_mode)
        self.single_observation_space, self.single_action_space = _spaces(task)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._games: SoccerGames | None = None

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        self._games = _start(self.task, self.np_random, self.num_envs, options)
        return self._games.values.astype(np.float32), self._info()

    def step(self, actions: Any) -> tuple[Observation, Any, Any, Any, Info]:
        games, actions = _started(self._games), _action_array(self.task, actions, self.num_envs)
        playing = games.matches["call"] == PLAY_ON
        live, over = np.flatnonzero(playing), np.flatnonzero(~playing)
        outcome = games.take(live, actions[live])
        games.restart(over, self.np_random.integers(2**63, size=len(over)))
        rewards, (terminated, truncated) = np.zeros(len(playing)), np.zeros((2, len(playing)), bool)
        rewards[live], _, terminated[live], truncated[live], _ = outcome
        return games.values.astype(np.float32), rewards, terminated, truncated, self._info()

    def render(self) -> Any:
        games = _started(self._games)
        return tuple(map(games.render, range(self.num_envs))) if self.render_mode else None

    def _info(self) -> Info:
        mask = np.ones((self.num_envs, len(self.task.actions)), np.int8)
        return {"action_mask": mask, "_action_mask": np.ones(self.num_envs, bool)}


def _sized(game: str, size: str) -> SoccerTask:
    if not isinstance(size, str):
        raise ReliftError(f"size must be text such as '3v2', but is {size!r}")
    return cast(SoccerTask, load_task(f"{game}:{size}"))


def _spaces(task: SoccerTask) -> tuple[gymnasium.spaces.Box, gymnasium.spaces.Discrete]:
    seconds = task.match[0].time_limit / CYCLES_PER_SECOND
    highest = {DISTANCE: LONGEST_DISTANCE, ANGLE: 180.0}
    high = np.array([highest.get(kind, seconds) for kind in task.feature_table["kind"]], np.float32)
    return gymnasium.spaces.Box(0 * high, high), gymnasium.spaces.Discrete(len(task.actions))


def _checked(render_mode: str | None) -> str | None:
    if render_mode not in (None, "rgb_array"):
        raise ReliftError(f"the only render mode is 'rgb_array', not {render_mode!r}")
    return render_mode


def _start(
    task: SoccerTask, rng: np.random.Generator, count: int, options: Info | None
) -> SoccerGames:
    games = task.start(rng.integers(2**63, size=count))
    for option, situation in (options or {}).items():
        if option != "state":
            raise ReliftError(f"the only option of reset is 'state', not {option!r}")
        for game in range(count):
            games.arrange(game, situation)
    return games


def _started(games: SoccerGames | None) -> SoccerGames:
    if games is None:
        raise gymnasium.error.ResetNeeded("call reset first")
    return games


def _action_array(task: SoccerTask, actions: Any, count: int) -> NDArray[np.int64]:
    array = np.asarray(actions)
    if array.size != count or array.dtype.kind not in "iu":
        raise ReliftError(f"{task.name} needs one whole number for each game, not {actions!r}")
    return array.astype(np.int64).reshape(count)
