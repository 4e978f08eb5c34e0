import numpy as np
import pytest

from relift.core.actions import Choices
from relift.core.listed import ListedTask
from relift.core.play import Episodes, greedy_scores, play
from relift.core.policy import Greedy, random_policy, softened
from relift.core.task import Games, Outcome, Task
from relift.logic.reader import read_clauses, read_term

STEPS = {"walk(short)": 1, "walk(long)": 2, "rest": 0}


class Corridor(ListedTask):
    """Walk down to 0 without passing it. Resting truncates the episode."""

    max_games = 4

    def __init__(self):
        clauses = read_clauses(":- action(walk(#length)). :- action(rest).")
        super().__init__("corridor", clauses, ["left"], [*map(read_term, STEPS)], masked=True)

    def start(self, seeds, test=False):
        return Walks(self, 1 + seeds % 7)

    def make_env(self, render_mode=None):
        raise NotImplementedError


class Walks(Games):
    lengths = np.array(list(STEPS.values()))

    def __init__(self, task, left):
        self.task, self.left = task, left

    def states(self, games):
        left = self.left[games, None]
        return self.task.observe(left, self.lengths <= left)

    def step(self, games, actions):
        lengths = self.lengths[self.task.action_indices(actions)]
        self.left[games] -= lengths
        over = self.left[games] == 0
        return Outcome(lengths * 1.0, lengths + 1, over, lengths == 0, over)


def test_the_record_links_each_transition_to_the_state_it_led_to():
    task, rng = Corridor(), np.random.default_rng(0)
    played = Episodes.concatenate([play(task, random_policy(task), n, rng) for n in (11, 3)])
    left = played.states.values[:, 0]
    assert len(played) == task.episodes_played == 14
    assert np.array_equal(left[played.before] - played.rewards, left[played.after])
    assert np.array_equal(played.terminated, left[played.after] == 0)
    assert np.array_equal(np.diff(played.episode), (played.terminated | played.truncated)[:-1])
    assert np.array_equal(played.scores, np.bincount(played.episode, played.rewards))


def test_a_greedy_policy_keeps_to_the_mask():
    task = Corridor()
    longest = Greedy(task, lambda _, choices: Walks.lengths[task.action_indices(choices.actions)])
    starts = 1 + np.random.default_rng(1).integers(2**63, size=4) % 7
    assert np.array_equal(greedy_scores(task, longest, 4, np.random.default_rng(1)), starts)


def test_the_mask_and_the_preconditions_give_the_same_actions():
    task = Corridor()
    states = Walks(task, np.array([2, 0, 1])).states(np.arange(3))
    by_mask, by_rule = task.legal(states), Task.legal(task, states)
    assert by_mask.states.tolist() == by_rule.states.tolist() == [0, 0, 0, 1, 2, 2]
    assert np.array_equal(by_mask.actions, by_rule.actions)


def test_an_unlisted_action_is_refused():
    task = Corridor()
    with pytest.raises(ValueError, match="does not list"):
        task.action_indices(task.codec.encode([read_term("walk(back)")]))


def test_ties_are_broken_evenly_among_the_best():
    choices = Choices(np.repeat(np.arange(3000) * 2, 3), np.zeros((9000, 1)))
    best = choices.best(np.tile([1.0, 0.0, 1.0], 3000), np.random.default_rng(0))
    assert np.array_equal(best // 3, np.arange(3000))
    assert np.bincount(best % 3) / 3000 == pytest.approx([0.5, 0, 0.5], abs=0.03)


def test_returns_are_discounted_by_the_time_since_the_episode_began():
    task = Corridor()
    played = play(task, random_policy(task), 10, np.random.default_rng(0))
    expected, weights = np.zeros(10), np.ones(10)
    for game, reward, duration in zip(
        played.episode, played.rewards, played.durations, strict=True
    ):
        expected[game] += weights[game] * reward
        weights[game] *= 0.5**duration
    assert expected.any()
    assert played.returns(0.5) == pytest.approx(expected)


def test_a_softened_policy_follows_the_boltzmann_distribution():
    task, rng = Corridor(), np.random.default_rng(0)
    states = task.observe(np.zeros((6000, 1)), np.ones((6000, 3), np.bool_))
    greedy = Greedy(task, lambda _, choices: np.tile([5.0, 7.0, 6.0], 6000))
    taken = task.action_indices(softened(greedy, 0.5, rng).act(states, np.arange(6000), rng))
    odds = np.exp([5.0, 7.0, 6.0])
    assert np.bincount(taken) / 6000 == pytest.approx(odds / odds.sum(), abs=0.02)
