"""The task of `tests/stored/masked`, which has a mask and differences between its entries."""

import gymnasium
import numpy as np

import relift


class Gaps(gymnasium.Env):
    """Buy the item whose worth most exceeds its price, of the two that are on sale."""

    observation_space = gymnasium.spaces.Box(0, 1, (6,))
    action_space = gymnasium.spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.shown = self.np_random.random(6, np.float32)
        self.mask = np.arange(3) != self.np_random.integers(3)
        return self.shown, {"action_mask": self.mask}

    def step(self, action):
        assert self.mask[action]
        return self.shown, float(self.shown[3 + action] - self.shown[action]), True, False, {}


def task():
    names = [f"{name}(i{item})" for name in ("price", "worth") for item in range(3)]
    return relift.make_task(Gaps, observations=names, actions=[f"buy(i{n})" for n in range(3)])
