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

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from relift.arrays import Bools, Floats, Ints
from relift.errors import ReliftError, did_you_mean
from relift.tasks.soccer.breakaway import breakaway_task
from relift.tasks.soccer.features import ANGLE, DISTANCE
from relift.tasks.soccer.keepaway import keepaway_task
from relift.tasks.soccer.movedownfield import movedownfield_task
from relift.tasks.soccer.state import CYCLES_PER_SECOND
from relift.tasks.soccer.task import SoccerGames, SoccerTask
from relift.tasks.vector import ArrayVectorEnv, Info

Observation = NDArray[np.float32]

METADATA = {"render_modes": ["rgb_array"], "render_fps": 2}
LONGEST_DISTANCE = 170.0
_GAMES = {
    "breakaway": breakaway_task,
    "keepaway": keepaway_task,
    "movedownfield": movedownfield_task,
}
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
        self._games = self.task.start(self.np_random.integers(2**63, size=1))
        _arrange(self._games, _ONLY_GAME, options)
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


class SoccerVectorEnv(ArrayVectorEnv):
    """All its games advance in one kernel call."""

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        game: str,
        num_envs: int,
        size: str = "3v2",
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self.task = _sized(game, size)
        self.render_mode = _checked(render_mode)
        super().__init__(num_envs, *_spaces(self.task), **options)
        self._matches = self.task.start(self._games)

    def render(self) -> Any:
        self._check_started()
        return tuple(map(self._matches.render, range(self.num_envs))) if self.render_mode else None

    def _restart(self, games: Ints, options: Info) -> None:
        seeds = self._draw(games, lambda rng, count: rng.integers(2**63, size=count))
        self._matches.restart(games, seeds)
        _arrange(self._matches, games, options)

    def _advance(self, actions: Any) -> tuple[Floats, Bools, Bools]:
        live, count = np.flatnonzero(~self._finished), self.num_envs
        outcome = self._matches.take(live, _action_array(self.task, actions, count)[live])
        self._restart(np.flatnonzero(self._finished), {})
        rewards, (terminated, truncated) = np.zeros(count), np.zeros((2, count), bool)
        rewards[live], _, terminated[live], truncated[live], _ = outcome
        return rewards, terminated, truncated

    def _observe(self) -> tuple[Observation, Info]:
        mask = np.ones((self.num_envs, len(self.task.actions)), np.int8)
        info = {"action_mask": mask, "_action_mask": np.ones(self.num_envs, bool)}
        return self._matches.values.astype(np.float32), info


def _sized(game: str, size: str) -> SoccerTask:
    if not isinstance(size, str):
        raise ReliftError(f"size must be text such as '3v2', but is {size!r}")
    if game not in _GAMES:
        raise ReliftError(f"unknown game {game!r}{did_you_mean(game, _GAMES, 'the games are')}")
    return _GAMES[game](size)


def _spaces(task: SoccerTask) -> tuple[gymnasium.spaces.Box, gymnasium.spaces.Discrete]:
    seconds = task.match[0].time_limit / CYCLES_PER_SECOND
    highest = {DISTANCE: LONGEST_DISTANCE, ANGLE: 180.0}
    high = np.array([highest.get(kind, seconds) for kind in task.feature_table["kind"]], np.float32)
    return gymnasium.spaces.Box(0 * high, high), gymnasium.spaces.Discrete(len(task.actions))


def _checked(render_mode: str | None) -> str | None:
    if render_mode not in (None, "rgb_array"):
        raise ReliftError(f"the only render mode is 'rgb_array', not {render_mode!r}")
    return render_mode


def _arrange(matches: SoccerGames, games: Ints, options: Info | None) -> None:
    for option, situation in (options or {}).items():
        if option != "state":
            raise ReliftError(f"the only option of reset is 'state', not {option!r}")
        for game in games.tolist():
            matches.arrange(game, situation)


def _started(games: SoccerGames | None) -> SoccerGames:
    if games is None:
        raise gymnasium.error.ResetNeeded("call reset first")
    return games


def _action_array(task: SoccerTask, actions: Any, count: int) -> NDArray[np.int64]:
    array = np.asarray(actions)
    if array.size != count or array.dtype.kind not in "iu":
        raise ReliftError(f"{task.name} needs one whole number for each game, not {actions!r}")
    return array.astype(np.int64).reshape(count)
