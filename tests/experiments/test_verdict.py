"""The comparison with random play that ends a training."""

import gymnasium
import numpy as np
import pytest

import relift
from relift.core.policy import Greedy, random_policy
from relift.experiments import judging
from relift.experiments.judging import Trained, judge
from relift.experiments.verdict import verdict_lines
from tests.agents.toys import Doors


class Corridor(gymnasium.Env):
    """Each step to the right leads on. Any step pays `reward`, plus noise that no action sways."""

    observation_space = gymnasium.spaces.Box(0, 1000, (1,))
    action_space = gymnasium.spaces.Discrete(2)
    steps = 0

    def __init__(self, length, reward, noise):
        self.length, self.reward, self.noise = length, reward, noise

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = 0
        return np.float32([0]), {}

    def step(self, action):
        Corridor.steps += 1
        self.place += int(action)
        reward = self.reward + self.noise * self.np_random.normal()
        return np.float32([self.place]), reward, self.place == self.length, False, {}


def corridor(length=1000, reward=-1.0, noise=0.0, max_steps=None):
    return relift.make_task(
        lambda: Corridor(length, reward, noise),
        observations=["place"],
        actions=["stay", "right"],
        max_steps=max_steps,
    )


def test_an_agent_that_has_learned_beats_random_play_and_the_record_says_so(tmp_path):
    training = relift.train(Doors(), 300, tmp_path, method="scratch")
    (verdict,) = training.verdicts
    assert verdict.beats_random
    assert verdict.score == pytest.approx(
        relift.evaluate(training, training.task).score, abs=3 * verdict.standard_error + 0.02
    )
    assert verdict.random_score == pytest.approx(0.3, abs=3 * verdict.random_error)
    assert "Try" not in repr(training)
    assert relift.report(tmp_path).runs[0].verdicts == [verdict]


def test_both_players_meet_the_same_luck():
    training = relift.train(corridor(noise=1.0, max_steps=5), 50, method="scratch")
    (verdict,) = training.verdicts
    assert verdict.score == verdict.random_score
    assert "no better than random" in repr(training)
    assert "never saw" not in repr(training)


def test_random_play_is_seldom_taken_for_better():
    task, trained = Doors(), Trained(100, 0, 1)
    rngs = map(np.random.default_rng, range(60))
    assert sum(judge(task, random_policy(task), trained, rng).beats_random for rng in rngs) <= 4


def test_a_reward_that_never_varies_is_no_reward():
    training = relift.train(corridor(max_steps=5), 25, method="scratch")
    assert "never saw a reward to learn from: every training episode" in repr(training)
    assert "--from" in repr(training)
    assert training.verdicts[0].only_reward == -5


def test_an_agent_that_always_wins_has_seen_a_reward():
    task = Doors()
    verdict = judge(task, random_policy(task), Trained(100, 1, 1), np.random.default_rng(0))
    assert verdict.only_reward is None


def test_rewards_are_read_from_the_training_and_not_from_its_tests():
    training = relift.train("blocks:on:5", 25, method="scratch")
    assert len(training.curve.scores) == 1
    assert training.verdicts[0].only_reward is None


def test_it_takes_a_small_share_of_the_steps():
    task = corridor(max_steps=100)
    Corridor.steps = 0
    training = relift.train(task, 100, method="scratch")
    assert Corridor.steps == 10_000
    assert training.verdicts[0].episodes == 5
    assert Corridor.steps == 11_000


def test_an_episode_that_never_ends_is_cut(monkeypatch):
    monkeypatch.setattr(judging, "LONGEST_EPISODE", 50)
    task = corridor(length=3)
    stay = Greedy(task, lambda _, choices: -1.0 * task.action_indices(choices.actions))
    verdict = judge(task, stay, Trained(10_000, -20, -3), np.random.default_rng(0))
    assert (verdict.score, verdict.episodes, verdict.unended) == (-50, 4, 4)
    assert "steps of 4 episodes" in verdict_lines([verdict])[1]


@pytest.mark.parametrize("task", ["movedownfield:2v1", "blocks:on:5"])
def test_it_leaves_the_training_as_it_was(task):
    whole, parts = relift.train(task, 50), relift.train(task, 25)
    early = parts.verdicts
    parts.learn(25)
    assert np.array_equal(parts.curve, whole.curve)
    assert parts.task.episodes_played == whole.task.episodes_played
    assert early != parts.verdicts == whole.verdicts
