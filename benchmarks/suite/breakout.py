"""MinAtar's Breakout as objects: the paddle and the ball by their coordinates."""

import gymnasium
import numpy as np

from benchmarks.suite.problem import Description

STAY, LEFT, RIGHT = range(3)


class Objects(gymnasium.ObservationWrapper):
    observation_space = gymnasium.spaces.Box(-9, 9, (5,))

    def observation(self, image):
        (_, paddle), (y, x), (trail_y, trail_x) = (np.argwhere(image[..., c])[0] for c in range(3))
        return np.array([paddle, x, y, x - trail_x, y - trail_y], np.float32)


def describe(_size: None) -> Description:
    from minatar.gym import BaseEnv

    return {
        "make_env": lambda: Objects(BaseEnv("breakout", use_minimal_action_set=True)),
        "observations": ["x(paddle)", "x(ball)", "y(ball)", "vx(ball)", "vy(ball)"],
        "actions": ["stay", "move(left)", "move(right)"],
        "max_steps": 500,
    }


def heuristic(_size: None):
    """Follow the ball's next column."""

    def act(observation):
        paddle, x, _, speed, _ = observation
        column = np.clip(x + speed, 0, 9)
        return STAY if column == paddle else LEFT if column < paddle else RIGHT

    return act
