import gymnasium
import numpy as np
import pytest

import relift
from examples.machines import Machines
from relift.agents.centring import RewardCentre
from relift.agents.replay import ReplayBuffer
from relift.core.play import play
from relift.core.policy import random_policy
from tests.agents.toys import Doors

STEPS = 20
NAMES = [f"{name}(m{number})" for name in ("queue", "jammed") for number in range(3)]


class Shifted(gymnasium.Wrapper):
    def __init__(self, offset, terminates):
        super().__init__(Machines(3))
        self.offset, self.terminates = offset, terminates

    def step(self, action):
        observation, reward, _, over, info = self.env.step(action)
        ending = (over, False) if self.terminates else (False, over)
        return observation, reward + self.offset, *ending, info


def facts(observation):
    return dict(zip(NAMES, observation.tolist(), strict=True))


@pytest.mark.parametrize("terminates", [False, True])
@pytest.mark.parametrize(
    ("method", "observations"), [("scratch", NAMES), ("auto-scratch", NAMES), ("scratch", facts)]
)
def test_a_constant_in_every_reward_of_a_fixed_length_changes_nothing(
    method, observations, terminates
):
    def level(offset):
        task = relift.make_task(
            lambda: Shifted(offset, terminates),
            observations=observations,
            actions=[f"serve(m{number})" for number in range(3)],
        )
        return relift.train(task, 125, method=method).curve.scores[75:].mean() - STEPS * offset

    assert level(100) == pytest.approx(level(0), abs=1.5)
    assert level(0) > -22  # Random play has about -45.


@pytest.mark.parametrize("earlier_mean", [None, -0.1, 7.0])
def test_where_the_agent_decides_when_to_stop_every_return_moves_alike(earlier_mean):
    task, centre = Doors(fee=0.1), RewardCentre(0.9, earlier_mean or 0.0, bool(earlier_mean))
    centre.update(played := play(task, random_policy(task), 25, np.random.default_rng(0)))
    kept, nothing = ReplayBuffer.of(played, 0.9), np.zeros(len(played.before))
    moved = kept.lambda_returns(nothing, 1.0) - centre(kept).lambda_returns(nothing, 1.0)
    np.testing.assert_allclose(moved, (earlier_mean or 0) / (1 - 0.9), atol=1e-9)
