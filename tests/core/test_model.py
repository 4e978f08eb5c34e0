"""Each task's `Model` against its ordinary games, and play from given states."""

from types import SimpleNamespace

import numpy as np
import pytest

import relift
from relift.core.model import Model, ModelGames, state_hashes
from relift.core.options.rollouts import Rollouts
from relift.core.options.runner import OptionRunner
from relift.core.play import play, play_from
from relift.core.policy import random_policy
from relift.errors import ReliftError
from relift.logic.states import States
from relift.tasks.pddl.task import PddlTask
from tests.pddl.worlds import write_world

EVERYONE = np.arange(30)
NAMES = ["blocks:on:3-6", "blocks:clear:5", "breakaway:3v2", "keepaway:3v2", "movedownfield:2v1"]


@pytest.fixture(params=[*NAMES, "raft"])
def model(request, tmp_path):
    if request.param == "raft":
        return PddlTask.load(*write_world("raft", tmp_path, [1, 2]))
    return relift.load_task(request.param)


def rng(seed=0):
    return np.random.default_rng(seed)


def starts(task, seeds=EVERYONE):
    return task.initial_states(seeds)


def shown(states):
    return [(set(states.facts_of(n)), states.values[n].tolist()) for n in range(len(states))]


def test_a_model_does_what_its_games_do(model):
    assert isinstance(model, Model)
    games, live, policy, choices = model.start(EVERYONE), EVERYONE, random_policy(model), rng()
    limits, steps = model.step_limits(games.states(live)), 0
    while len(live):
        states, chance = games.full_states(live), rng()
        if hasattr(games, "matches"):  # Lend the model the noise that these games will have.
            noise = games.matches["random"][live].view(np.int64)
            chance = SimpleNamespace(integers=lambda *_, noise=noise, **__: noise)
        actions, before = policy.act(states, live, choices), shown(states)
        after, predicted = model.step(states, actions, chance)
        outcome, steps = games.step(live, actions), steps + 1
        late = (steps == limits[live]) & ~predicted.terminated
        np.testing.assert_equal(predicted._replace(truncated=predicted.truncated | late), outcome)
        assert shown(after) == shown(games.states(live)) and shown(states) == before
        live = live[~(outcome.terminated | outcome.truncated)]


def test_play_from_given_states_scores_as_ordinary_play_does(model):
    policy, given = random_policy(model), starts(model, np.arange(400))
    played, usual = play_from(model, policy, given, rng()), play(model, policy, 400, rng(1))
    first = np.flatnonzero(np.diff(played.episode, prepend=-1))
    assert np.array_equal(state_hashes(played.acted_in(first)), state_hashes(given))
    error = np.hypot(played.scores.std(), usual.scores.std()) / 20
    assert abs(played.scores.mean() - usual.scores.mean()) < 4 * error
    assert len(play_from(model, policy, played.acted_in(np.arange(50)), rng())) == 50


def test_a_slip_has_its_stated_chance():
    task = relift.load_task("blocks:on:4:slip=0.3")
    states = starts(task).take(np.zeros(4000, int))
    after = task.step(states, task.legal(states).actions[[0] * 4000], rng()).states
    assert np.mean(state_hashes(after) == state_hashes(states)) == pytest.approx(0.3, abs=0.03)


def test_soccer_draws_new_noise_and_records_no_snapshot():
    task = relift.load_task("breakaway:3v2")
    states, actions = starts(task).take([0, 0]), task.action_rows[[0, 0]]
    one, again = (task.step(states, actions, rng()).states.values for _ in range(2))
    assert np.array_equal(one, again) and not np.array_equal(*one)
    played = play(task, random_policy(task), 200, rng())
    assert np.array_equal(played.succeeded, played.rewards == 1) and played.succeeded.any()
    assert played.states.observations is None
    with pytest.raises(ReliftError, match="only a full state can be stepped"):
        task.step(played.acted_in(), played.actions, rng())


def test_games_may_take_their_turns_in_any_order():
    task, draws = relift.load_task("blocks:on:30"), rng()
    ours, theirs = ModelGames(task, starts(task), rng()), task.start(EVERYONE)
    for _ in range(10):
        some, asked = draws.permutation(30)[:8], draws.integers(30, size=10)
        actions = random_policy(task).act(ours.states(some), some, draws)
        ours.step(some, actions), theirs.step(some, actions)
        assert shown(ours.states(asked)) == shown(theirs.states(asked))


def test_an_option_is_rolled_out_in_any_model():
    task = relift.load_task("blocks:clear:8")
    given = starts(task)
    runner = OptionRunner(task, relift.load_knowledge(task.given_options).option_set)
    calls = [(0, row[1:]) for row in given.facts["goal_clear", 1].tolist()]
    rollouts = Rollouts(task, runner, given, calls, rng())
    assert task.unmet_goals(given).all() and task.at_goal(rollouts.ends()).all()
    assert np.array_equal(rollouts.steps, task.step_limits(given) - 10)
    assert not rollouts.gave_up.any()


def test_slips_are_not_taken_for_a_loop():
    task = relift.load_task("blocks:clear:4:slip=0.4")
    given = starts(task, np.arange(200))
    runner = OptionRunner(task, relift.load_knowledge(task.given_options).option_set)
    calls = [(0, row[1:]) for row in given.facts["goal_clear", 1].tolist()]
    assert task.at_goal(Rollouts(task, runner, given, calls, rng()).ends()).mean() > 0.98


@pytest.mark.parametrize("order", [[], [3], [7, 7, 0, 29, 7, 2], range(59, -1, -1)])
def test_a_state_steps_alike_in_any_batch(model, order):
    def step(states, actions):
        same_noise = SimpleNamespace(random=np.ones, integers=lambda _, size: np.ones(size, int))
        return model.step(states, actions, same_noise)

    policy, first = random_policy(model), starts(model)
    after, outcome = step(first, policy.act(first, EVERYONE, rng()))
    going_on = np.resize(np.flatnonzero(~outcome.terminated), 30)
    states, order = States.concatenate([after.take(going_on), first]), np.array(order, int)
    actions = policy.act(states, np.arange(60), rng())
    whole, some = step(states, actions), step(states.take(order), actions[order])
    assert shown(some.states) == shown(whole.states.take(order))
    np.testing.assert_equal(list(some.outcome), [column[order] for column in whole.outcome])
    assert len(starts(model, order)) == len(order)
