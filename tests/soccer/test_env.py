import json

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from relift import ReliftError

IDS = [f"relift/{game}-v0" for game in ("BreakAway", "KeepAway", "MoveDownfield")]
AT_THE_POST = {
    "ball": {"pos": [50.5, 3]},
    "players": [{"pos": [50, 3]}, {"pos": [30, 0]}, {"pos": [50, -20]}],
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", IDS)
def test_gymnasiums_checker_passes(name):
    check_env(gymnasium.make(name, size="4v3", render_mode="rgb_array").unwrapped)


@pytest.mark.filterwarnings("error:::stable_baselines3")
@pytest.mark.parametrize("name", IDS)
def test_stable_baselines_checker_passes(name):
    pytest.importorskip("stable_baselines3.common.env_checker").check_env(gymnasium.make(name))


def rest_of_episode(env):
    steps = [env.step(0)]
    while not any(steps[-1][2:4]):
        steps.append(env.step(0))
    return [(step[0].tolist(), *step[1:4]) for step in steps]


@pytest.mark.parametrize("name", IDS)
def test_a_saved_state_starts_the_same_game_again(name):
    env = gymnasium.make(name)
    env.reset(seed=1)
    observation, *_, info = env.step(0)
    assert info["action_mask"].dtype == np.int8
    state = json.loads(json.dumps(env.unwrapped.state()))
    endings = []
    for seed in (2, 2, 3):
        assert env.reset(seed=seed, options={"state": state})[0].tolist() == observation.tolist()
        endings.append(rest_of_episode(env))
    assert endings[0] == endings[1] != endings[2]


def test_a_shot_at_an_open_goal_scores_and_ends_the_game():
    env = gymnasium.make(IDS[0], size="2v1")
    env.reset(seed=0, options={"state": AT_THE_POST})
    assert env.step(6)[1:4] == (1.0, True, False)
    with pytest.raises(ReliftError, match="the episode has ended"):
        env.step(6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"ball": {"pos": [float("nan"), 0]}}, r"state\.ball\.pos\.0"),
        ({"ball": {"pos": [40, 3]}}, "no attacker"),
        ({"ball": {"pos": [0, 0]}}, "outside the field"),
        ({"players": AT_THE_POST["players"][:2]}, "2 players, not 3"),
        ({"cycle": 100}, "below 100"),
        ({"bal": 1}, r"state\.bal:"),
    ],
)
def test_a_bad_state_is_refused(change, message):
    with pytest.raises(ReliftError, match=message):
        gymnasium.make(IDS[0], size="2v1").reset(options={"state": AT_THE_POST | change})


@pytest.mark.parametrize("action", [-1, 9, 1.5, "pass(a1)", [0, 1]])
def test_a_bad_action_is_refused(action):
    env = gymnasium.make(IDS[0]).unwrapped
    env.reset()
    with pytest.raises(ReliftError):
        env.step(action)


@pytest.mark.parametrize("name", IDS)
def test_a_vector_of_one_plays_as_the_single_environment(name):
    vector, single = (
        gymnasium.make_vec(name, 1),
        gymnasium.vector.SyncVectorEnv([lambda: gymnasium.make(name)]),
    )
    np.testing.assert_equal(vector.reset(seed=5), single.reset(seed=5))
    vector.action_space.seed(0)
    endings = 0
    for _ in range(100):
        action = vector.action_space.sample()
        np.testing.assert_equal(step := vector.step(action), single.step(action))
        endings += step[2].sum()
    assert endings > 3


def test_a_vector_stays_in_its_space_and_draws_each_game():
    envs = gymnasium.make_vec(IDS[1], 20, size="5v4", render_mode="rgb_array")
    envs.reset(seed=0)
    envs.action_space.seed(0)
    assert all(
        envs.step(envs.action_space.sample())[0] in envs.observation_space for _ in range(50)
    )
    assert len({frame.tobytes() for frame in envs.render()}) == 20


@pytest.mark.parametrize(
    ("make", "arguments", "message"),
    [
        (gymnasium.make, {"size": (3, 2)}, "size must be text"),
        (gymnasium.make_vec, {"num_envs": "3"}, "num_envs must be a whole number"),
    ],
)
def test_an_argument_of_the_wrong_type_is_named(make, arguments, message):
    with pytest.raises(ReliftError, match=message):
        make(IDS[0], **arguments)
