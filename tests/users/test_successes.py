"""Which endings of a user's task, played or recorded, count as successes."""

import gymnasium
import numpy as np
import pytest

import relift
from relift.core.play import play
from relift.core.policy import random_policy


class Cliff(gymnasium.Env):
    """One step leads home or into a pit."""

    observation_space, action_space = gymnasium.spaces.Discrete(3), gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return 2, {}

    def step(self, action):
        return int(action), -1.0, True, False, {}


def facts(place):
    return [("at", ("home", "pit", "edge")[place]), ("goal_at", "home")]


@pytest.fixture
def task():
    return relift.make_task(Cliff, observations=facts, actions=["walk", "jump"])


def test_a_played_ending_succeeds_where_its_goal_holds(task):
    played = play(task, random_policy(task), 20, np.random.default_rng(0))
    assert np.array_equal(played.succeeded, task.action_indices(played.actions) == 0)
    assert 0 < played.succeeded.sum() < 20


def test_a_recorded_ending_succeeds_by_its_last_state_or_else_by_its_reward(task, tmp_path):
    edge, home, pit = (f'"at({place}), goal_at(home)"' for place in ("edge", "home", "pit"))
    rows = [f"1,{edge},0,0", f"1,{home},,", f"2,{edge},1,0", f"2,{pit},,"]
    rows += [f"3,{edge},0,1", f"4,{edge},1,0"]
    (file := tmp_path / "log.csv").write_text("\n".join(["episode,facts,action,reward", *rows]))
    episodes = relift.RecordedSource(file, task).episodes
    assert episodes.succeeded.tolist() == [True, False, True, False]
