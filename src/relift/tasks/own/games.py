"""Games that are played side by side, each in its own copy of a user's environment."""

import weakref
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from relift.arrays import Bools, Floats, Ints
from relift.core.task import Games, Outcome
from relift.errors import ReliftError
from relift.logic.states import States

if TYPE_CHECKING:
    from relift.tasks.own.task import OwnTask

ENDLESS = 10_000
"""An episode with no limit of its own is refused after this many steps."""
MAX_REWARD = 1e100
_NUMBER = (float, int, np.number, np.bool_)


def read_mask(info: dict[str, Any], actions: int, finished: bool = False) -> Bools:
    """The legal actions. A last state needs none, and then counts as having them all."""
    given = info.get("action_mask")
    mask = np.array(() if given is None else given, np.bool_)
    if mask.shape == (actions,) and b"\x01" in mask.tobytes():
        return mask
    if finished:
        return np.ones(actions, np.bool_)
    if given is None:
        raise ReliftError('info["action_mask"] must come from `reset` and every `step`, or none')
    if mask.shape != (actions,):
        raise ReliftError(
            f"the action mask has shape {mask.shape}, but there are {actions} actions"
        )
    raise ReliftError("the action mask is empty: it allows no action, but the episode goes on")


def five_results(result: tuple[Any, ...]) -> tuple[Any, ...]:
    if len(result) != 5:
        raise ReliftError("`step` must return observation, reward, terminated, truncated and info")
    observation, reward, terminated, truncated, info = result
    number = reward.item() if isinstance(reward, np.ndarray) and reward.size == 1 else reward
    if not (isinstance(number, _NUMBER) and abs(float(number)) <= MAX_REWARD):
        cause = f"the environment gave a reward of {reward}"
        raise ReliftError(f"{cause}; it must be a number no larger than {MAX_REWARD:g}")
    return observation, number, bool(terminated), bool(truncated), info


class OwnGames(Games):
    def __init__(self, task: "OwnTask", seeds: Ints) -> None:
        self._task = task
        self._envs: list[gymnasium.Env] = [task.borrow_env() for _ in seeds]
        weakref.finalize(self, task.idle_envs.extend, self._envs)
        self._steps = np.zeros(len(seeds), np.int64)
        self._readings: list[Any] = [None] * len(seeds)
        self._masks = np.ones((len(seeds), len(task.actions)), np.bool_)
        for game, seed in enumerate((seeds % 2**31).tolist()):
            self._see(game, *self._envs[game].reset(seed=seed), False)

    def states(self, games: Ints) -> States:
        return self._task.states_of([self._readings[g] for g in games.tolist()], self._masks[games])

    def step(self, games: Ints, actions: Floats) -> Outcome:
        task = self._task
        results: list[float] = []
        numbers = task.action_indices(actions) + task.first_action
        for game, action in zip(games.tolist(), numbers.tolist(), strict=True):
            observation, reward, ended, cut, info = five_results(self._envs[game].step(action))
            self._see(game, observation, info, ended or cut)
            results += (reward, ended, cut, float(info.get("is_success", np.nan)))
        rewards, ended, cut, success = np.array(results, np.float64).reshape(-1, 4).T
        self._steps[games] += 1
        terminated, truncated = ended != 0, cut != 0
        if task.max_steps:
            truncated |= self._steps[games] >= task.max_steps
        elif (self._steps[games][~(terminated | truncated)] >= ENDLESS).any():
            cause = f"an episode has not ended after {ENDLESS:,} steps, and may never end"
            raise ReliftError(f"{cause}; give make_task `max_steps` to cut episodes short")
        succeeded, unstated = terminated & (success > 0), terminated & np.isnan(success)
        if unstated.any() and task.vocabulary.goal_predicates:
            succeeded[unstated] = task.at_goal(self.states(games[unstated]))
        durations = np.ones(len(games), np.int64)
        return Outcome(rewards, durations, terminated, truncated & ~terminated, succeeded)

    def render(self, game: int) -> NDArray[np.uint8] | None:
        env = self._envs[game]
        return np.asarray(env.render()) if env.render_mode == "rgb_array" else None

    def _see(self, game: int, observation: Any, info: dict[str, Any], finished: bool) -> None:
        self._readings[game] = self._task.read(observation)
        if self._task.masked:
            self._masks[game] = read_mask(info, len(self._task.actions), finished)
