"""FrozenLake on a new random map in each episode, not slippery, seen by where each move leads."""

import gymnasium
import numpy as np
from gymnasium.envs.toy_text.frozen_lake import FrozenLakeEnv, generate_random_map

from benchmarks.suite.problem import Description

MOVES = {"left": (0, -1), "down": (1, 0), "right": (0, 1), "up": (-1, 0)}


class Lake(gymnasium.Env):
    def __init__(self, size: int) -> None:
        self.size = size
        self.action_space = gymnasium.spaces.Discrete(len(MOVES))
        self.observation_space = gymnasium.spaces.Box(0, 2 * size, (3 * len(MOVES),))

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        layout = generate_random_map(self.size, 0.8, int(self.np_random.integers(2**31)))
        self.lake = FrozenLakeEnv(desc=layout, is_slippery=False)
        return self._look(self.lake.reset(seed=seed)[0]), {}

    def step(self, action):
        place, reward, ended, _, _ = self.lake.step(int(action))
        return self._look(place), reward, ended, False, {}

    def _look(self, place):
        last, (row, column) = self.size - 1, divmod(place, self.size)
        cells = [(row + down, column + right) for down, right in MOVES.values()]
        edge = [not (0 <= r <= last and 0 <= c <= last) for r, c in cells]
        hole = [not off and self.lake.desc[at] == b"H" for off, at in zip(edge, cells, strict=True)]
        distance = [abs(last - r) + abs(last - c) for r, c in cells]
        return np.array(hole + edge + distance, np.float32)


def describe(size: int) -> Description:
    return {
        "make_env": lambda: Lake(size),
        "observations": [(name, move) for name in ("hole", "edge", "goal_dist") for move in MOVES],
        "actions": [("move", move) for move in MOVES],
        "max_steps": 6 * size,
    }


def heuristic(_size: int):
    """A safe move, usually one towards the goal. Without the noise it would walk in circles."""
    rng = np.random.default_rng(0)

    def act(observation):
        hole, edge, distance = observation.reshape(3, -1)
        return int(np.argmax(-99 * (hole + edge) - distance + rng.gumbel(size=len(MOVES))))

    return act
