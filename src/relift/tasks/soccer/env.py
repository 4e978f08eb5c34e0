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

import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from relift.arrays import Bools, Floats, Ints
from relift.errors import ReliftError, did_you_mean
from relift.tasks.environments import ONLY_GAME, ArrayVectorEnv, Info, SingleEnv
from relift.tasks.soccer.breakaway import breakaway_task
from relift.tasks.soccer.features import ANGLE, DISTANCE
from relift.tasks.soccer.keepaway import keepaway_task
from relift.tasks.soccer.movedownfield import movedownfield_task
from relift.tasks.soccer.state import CYCLES_PER_SECOND
from relift.tasks.soccer.task import SoccerGames, SoccerTask

Observation = NDArray[np.float32]

METADATA = {"render_modes": ["rgb_array"], "render_fps": 2}
LONGEST_DISTANCE = 170.0
_GAMES = {
    "breakaway": breakaway_task,
    "keepaway": keepaway_task,
    "movedownfield": movedownfield_task,
}


class SoccerEnv(SingleEnv):
    metadata = METADATA

    def __init__(
        self, game: str | SoccerTask, size: str = "3v2", render_mode: str | None = None
    ) -> None:
        self.task = _sized(game, size) if isinstance(game, str) else game
        super().__init__(_observations(self.task), len(self.task.actions), render_mode)

    def state(self) -> Info:
        """The present situation, as data that can be saved as JSON and given to `reset`."""
        self._check_started("state")
        return self._matches.situation(0)

    def _restart(self, options: Info) -> None:
        matches = self.task.start(self.np_random.integers(2**63, size=1))
        _arrange(matches, ONLY_GAME, options)
        self._matches = matches

    def _advance(self, actions: Ints) -> tuple[Floats, Bools, Bools, Info]:
        outcome = self._matches.take(ONLY_GAME, actions)
        return outcome.rewards, outcome.terminated, outcome.truncated, {}

    def _observe(self) -> tuple[Observation, Info]:
        return self._matches.values[0].astype(np.float32), {"action_mask": self._masks()}

    def _masks(self) -> NDArray[np.int8]:
        return np.ones(self._actions, np.int8)

    def _render(self) -> Any:
        return self._matches.render(0)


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
        self.task = task = _sized(game, size)
        super().__init__(num_envs, _observations(task), len(task.actions), render_mode, **options)
        self._matches = task.start(self._games)

    def _restart(self, games: Ints, options: Info) -> None:
        seeds = self._draw(games, lambda rng, count: rng.integers(2**63, size=count))
        self._matches.restart(games, seeds)
        _arrange(self._matches, games, options)

    def _advance(self, actions: Ints) -> tuple[Floats, Bools, Bools]:
        live, count = np.flatnonzero(~self._finished), self.num_envs
        outcome = self._matches.take(live, actions[live])
        if len(live) < count:
            self._restart(np.flatnonzero(self._finished), {})
        rewards, (terminated, truncated) = np.zeros(count), np.zeros((2, count), bool)
        rewards[live], _, terminated[live], truncated[live], _ = outcome
        return rewards, terminated, truncated

    def _observe(self) -> tuple[Observation, Info]:
        info = {"action_mask": self._masks(), "_action_mask": np.ones(self.num_envs, bool)}
        return self._matches.values.astype(np.float32), info

    def _masks(self) -> NDArray[np.int8]:
        return np.ones((self.num_envs, self._actions), np.int8)

    def _render(self) -> Any:
        return tuple(map(self._matches.render, range(self.num_envs)))


def _sized(game: str, size: str) -> SoccerTask:
    if not isinstance(size, str):
        raise ReliftError(f"size must be text such as '3v2', but is {size!r}")
    if game not in _GAMES:
        raise ReliftError(f"unknown game {game!r}{did_you_mean(game, _GAMES, 'the games are')}")
    return _GAMES[game](size)


def _observations(task: SoccerTask) -> Box:
    seconds = task.match[0].time_limit / CYCLES_PER_SECOND
    highest = {DISTANCE: LONGEST_DISTANCE, ANGLE: 180.0}
    high = np.array([highest.get(kind, seconds) for kind in task.feature_table["kind"]], np.float32)
    return Box(0 * high, high)


def _arrange(matches: SoccerGames, games: Ints, options: Info) -> None:
    for option, situation in options.items():
        if option != "state":
            raise ReliftError(f"the only option of reset is 'state', not {option!r}")
        for game in games.tolist():
            matches.arrange(game, situation)
