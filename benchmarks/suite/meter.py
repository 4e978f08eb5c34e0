"""What learning costs, measured from the environment's side, and so alike for every learner."""

import math
from time import process_time
from typing import NamedTuple

import gymnasium
import numpy as np

from benchmarks.suite.problem import MakeEnv

SHORTEST_WINDOW = 20
WINDOW_ERROR = 0.05
"""The standard error of a window's mean, as a share of the gain over random play."""


class Log(NamedTuple):
    """Each episode's score, and the steps and the learner's CPU seconds so far when it ended."""

    scores: np.ndarray
    steps: np.ndarray
    seconds: np.ndarray

    def last_scores(self) -> np.ndarray:
        """Those of the last tenth of the steps. Their mean is the final score."""
        return self.scores[self.steps >= 0.9 * self.steps[-1]]

    def cost_of(self, score: float, window: int) -> tuple[float, float]:
        """The steps and seconds until a centred moving mean first reaches a score, or infinity."""
        window = min(window, len(self.scores))
        sums = np.concatenate([[0], np.cumsum(self.scores - score)])
        reached = np.flatnonzero(sums[window:] - sums[:-window] >= -1e-9)
        if not len(reached):
            return math.inf, math.inf
        middle = reached[0] + window // 2
        return float(self.steps[middle]), float(self.seconds[middle])


def final_score(logs: list[Log]) -> tuple[float, float]:
    """A run's final score and its standard error. Both are medians, since PPO may collapse."""
    lasts = [log.last_scores() for log in logs]
    errors = [scores.std() / math.sqrt(max(len(scores) - 1, 1)) for scores in lasts]
    return float(np.median([scores.mean() for scores in lasts])), float(np.median(errors))


def window_for(logs: list[Log], random: float) -> int:
    """Enough episodes that luck does not reach these runs' final score, up to a fifth of a run."""
    spread = np.median([log.last_scores().std() for log in logs])
    gain = max(final_score(logs)[0] - random, 1e-9)
    longest = min(len(log.scores) for log in logs) // 5
    return max(SHORTEST_WINDOW, min(math.ceil((spread / (WINDOW_ERROR * gain)) ** 2), longest))


class Meter:
    """Counts the play of all the instances that it builds. Its clock stops while they work.

    `limit` is the number of steps at which the learner cuts an episode short, if it does.
    """

    def __init__(self, limit: int | None = None) -> None:
        self.limit = limit
        self.steps = 0
        self.episodes: list[tuple[float, int, float]] = []
        self.origin = process_time()
        """It moves on by the time that the environment takes."""

    def seconds(self) -> float:
        return process_time() - self.origin

    def build(self, make_env: MakeEnv) -> gymnasium.Env:
        start = process_time()
        env = _Metered(make_env(), self)
        self.origin += process_time() - start
        return env

    def log(self) -> Log:
        return Log(*np.array(self.episodes).T)


class _Metered(gymnasium.Wrapper):
    def __init__(self, env: gymnasium.Env, meter: Meter) -> None:
        super().__init__(env)
        self._meter, self._score, self._steps = meter, 0.0, 0

    def reset(self, *, seed=None, options=None):
        start = process_time()
        result = self.env.reset(seed=seed, options=options)
        self._score, self._steps = 0.0, 0
        self._meter.origin += process_time() - start
        return result

    def step(self, action):
        start, meter = process_time(), self._meter
        _, reward, ended, cut, _ = result = self.env.step(action)
        meter.steps += 1
        self._steps += 1
        self._score += float(reward)
        if ended or cut or self._steps == meter.limit:
            meter.episodes.append((self._score, meter.steps, start - meter.origin))
        meter.origin += process_time() - start
        return result
