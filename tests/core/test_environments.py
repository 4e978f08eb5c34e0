"""Every built-in Gymnasium environment has masks, and answers misuse in the same way."""

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded

import relift
from tests.pddl.test_env import EAST, task_of

IDS = [f"relift/{name}-v0" for name in ("Blocks", "BreakAway", "KeepAway", "MoveDownfield")]


@pytest.fixture(params=["blocks:on:4", "breakaway:3v2", "keepaway:3v2", "movedownfield:2v1", ""])
def task(request):
    return relift.load_task(request.param) if request.param else task_of(EAST)


def test_only_a_running_episode_can_be_stepped(task):
    env = task.make_env()
    for early in (lambda: env.step(0), env.action_masks, env.render):
        with pytest.raises(ResetNeeded, match="call reset before"):
            early()
    env.action_space.seed(0)
    for seed in range(2):
        info, endings = env.reset(seed=seed)[1], []
        while not any(endings):
            assert env.action_masks().dtype == bool
            assert np.array_equal(env.action_masks(), info["action_mask"])
            _, _, *endings, info = env.step(env.action_space.sample(info["action_mask"]))
        with pytest.raises(relift.ReliftError, match="the episode has ended"):
            env.step(0)


def test_a_bad_action_or_render_mode_is_named(task):
    env = task.make_env()
    env.reset()
    for action in (-1, env.action_space.n, 1.5, "up", None, [0, 1]):
        with pytest.raises(relift.ReliftError, match="expected an action in Discrete"):
            env.step(action)
    with pytest.raises(relift.ReliftError, match="not 'human'"):
        task.make_env("human")


@pytest.mark.parametrize("name", IDS)
def test_a_vector_is_checked_too(name):
    envs = gymnasium.make_vec(name, 2)
    for early in (lambda: envs.step([0, 0]), envs.action_masks, envs.render):
        with pytest.raises(ResetNeeded, match="call reset before"):
            early()
    assert np.array_equal(envs.reset(seed=0)[1]["action_mask"], envs.action_masks())
    for actions in ([0], [0, -1], [0, 1.5], [0, envs.single_action_space.n]):
        with pytest.raises(relift.ReliftError, match="for each game"):
            envs.step(actions)
