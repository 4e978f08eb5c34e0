"""The 0-1 knapsack, as in OR-Gym, with new random items in each episode and room for 12 an item."""

import gymnasium
import numpy as np

from benchmarks.suite.problem import Description


class Knapsack(gymnasium.Env):
    def __init__(self, items: int) -> None:
        self.items = items
        self.action_space = gymnasium.spaces.Discrete(items)
        self.observation_space = gymnasium.spaces.Box(0, 12 * items + 99, (3 * items + 1,))

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.weights, self.values = self.np_random.integers(1, 100, (2, self.items))
        self.left, self.room = np.ones(self.items, np.bool_), 12 * self.items
        return self._look()

    def step(self, item):
        taken = self.left[item] and self.weights[item] <= self.room
        if taken:
            self.left[item] = False
            self.room -= self.weights[item]
        observation, info = self._look()
        ended = not (taken and info["action_mask"].any())
        return observation, float(taken * self.values[item]), ended, False, info

    def _look(self):
        fits = self.left & (self.weights <= self.room)
        entries = np.concatenate([self.weights, self.values, fits, [self.room]])
        return entries.astype(np.float32), {"action_mask": fits}


def describe(size: int) -> Description:
    items = [f"item{number}" for number in range(size)]
    entries = [(name, item) for name in ("weight", "value", "fits") for item in items]
    return {
        "make_env": lambda: Knapsack(size),
        "observations": [*entries, ("room",)],
        "actions": [("take", item) for item in items],
        "discount": 1.0,
    }


def heuristic(_size: int):
    """The most value for its weight."""

    def act(observation):
        weights, values, fits = observation[:-1].reshape(3, -1)
        return int(np.argmax(values / weights * fits))

    return act
