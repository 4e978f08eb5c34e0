from dataclasses import replace

import numpy as np
import pytest

from relift.agents.exploration import EpsilonGreedy
from relift.agents.replay import ReplayBuffer
from relift.agents.sarsa.history import MAX_SNAPSHOTS, History
from relift.agents.sarsa.learner import Sarsa, SarsaSettings
from relift.agents.sarsa.tiles import TiledModels, Tiles
from relift.core.play import greedy_scores, play
from relift.core.policy import random_policy
from relift.errors import ReliftError
from tests.agents.toys import Doors, train


def sarsa(task, seed=0, **settings):
    return Sarsa(task, SarsaSettings(**settings), np.random.default_rng(seed))


@pytest.mark.parametrize(
    "task", [Doors(3), Doors(3, masked=True), Doors(3, prize=1e6, fee=2e4, unit=1e-5)]
)
def test_it_learns_whatever_the_scales(task):
    agent = sarsa(task)
    train(agent, 750)
    assert greedy_scores(task, agent.policy(), 500, agent.rng).mean() > 0.87 * task.prize


def test_units_do_not_change_what_is_played():
    plain = train(sarsa(Doors()), 300)
    np.testing.assert_array_equal(train(sarsa(Doors(prize=1024, unit=1 / 64)), 300), 1024 * plain)
    assert not np.array_equal(train(sarsa(Doors(), seed=1), 300), plain)


def test_targets_equal_the_forward_view():
    task, rng = Doors(1), np.random.default_rng(0)
    task.discount = 0.9
    played = play(task, random_policy(task), 40, rng)
    size, ends = len(played.before), played.terminated
    cut = ends & (played.episode % 2 == 0)
    played = replace(
        played,
        rewards=rng.normal(size=size),
        durations=rng.integers(1, 4, size),
        terminated=ends & ~cut,
        truncated=cut,
    )
    values, kept = rng.normal(size=size), np.flatnonzero(rng.random(size) < 0.8)

    def forward(step):
        total, discount, weight, mixed = 0.0, 1.0, 1.0, 0.0
        while True:
            total += discount * played.rewards[step]
            discount *= 0.9 ** played.durations[step] * (not played.terminated[step])
            n_step = total + discount * values[step]
            if ends[step] or step + 1 not in kept:
                return mixed + weight * n_step
            mixed, weight, step = mixed + 0.4 * weight * n_step, 0.6 * weight, step + 1

    targets = ReplayBuffer.of(played, 0.9).take(kept).lambda_returns(values[kept], 0.6)
    np.testing.assert_allclose(targets, list(map(forward, kept)))


def test_exploration_is_uniform_over_the_legal_actions():
    task, size = Doors(3, masked=True), 20_000
    states = task.observe(np.zeros((size, 3)), np.tile([True, False, True, True], (size, 1)))
    policy = EpsilonGreedy(task, lambda _: np.tile([1.0, 9, 1, 0], (size, 1)), 0.3)
    chosen = task.action_indices(policy.act(states, np.arange(size), np.random.default_rng(0)))
    np.testing.assert_allclose(np.bincount(chosen) / size, [0.45, 0, 0.45, 0.1], atol=0.01)


def test_a_teacher_is_the_agent_as_it_was_also_after_loading(tmp_path):
    task = Doors(masked=True)
    halfway, agent = sarsa(task, examples=100), sarsa(task, examples=100)
    train(halfway, 400)
    train(agent, 800)
    agent.save(tmp_path)
    loaded, expected = Sarsa.load(tmp_path, task), halfway.teacher()
    states, choices, targets = expected.examples
    assert np.bincount(task.action_indices(choices.actions)).max() == 100
    for teacher in agent.teacher(0.5), loaded.teacher(0.5):
        np.testing.assert_array_equal(teacher.q(states, choices), expected.q(states, choices))
        np.testing.assert_array_equal(teacher.examples.values, targets)
        np.testing.assert_array_equal(teacher.episodes.actions, expected.episodes.actions)
    np.testing.assert_array_equal(loaded.values(states), agent.values(states))


def history_of(task, batches):
    history, rng = History(), np.random.default_rng(0)
    played = play(task, random_policy(task), 25, rng)
    examples = ReplayBuffer.of(played, 1).examples(played.rewards)
    for now in range(1, batches + 1):
        history.record(
            now, TiledModels(Tiles(np.zeros((1, 1))), np.ones((1, 1, 1)), now), examples, played
        )
        yield history, played


def test_history_stays_small_and_even():
    for now, (history, _) in enumerate(history_of(Doors(), 300), start=1):
        assert len(history.snapshots) <= MAX_SNAPSHOTS
        assert history.at(1.0).model.offset == now
        assert abs(history.at(0.5).model.offset - now / 2) <= max(now / MAX_SNAPSHOTS, 0.5)


@pytest.mark.parametrize("part", [100, 2000])
def test_history_keeps_true_transitions_within_its_bytes(monkeypatch, part):
    monkeypatch.setattr("relift.agents.sarsa.history.PART_BYTES", part)
    monkeypatch.setattr("relift.agents.sarsa.history.MAX_BYTES", 10 * part)

    def steps(episodes):
        values = episodes.states.values
        columns = values[episodes.before], episodes.actions, values[episodes.after]
        return np.column_stack([*columns, episodes.scores[episodes.episode]])

    *_, (history, played) = history_of(Doors(), 100)
    assert 2 <= len(history.snapshots) <= 8
    (kept,) = history.at(1.0).episodes
    assert 0 < kept.states.nbytes <= part
    np.testing.assert_array_equal(steps(kept), steps(played)[-len(kept.before) :])


def test_a_long_wide_task_saves_in_under_50_megabytes(tmp_path):
    task, rng = Doors(100, patience=500), np.random.default_rng(0)
    waiting = EpsilonGreedy(task, lambda states: np.eye(101)[[100] * len(states)])
    agent, played = sarsa(task, tiles=1), play(task, waiting, 25, rng)
    for _ in range(16):
        agent.absorb(played)
    agent.save(tmp_path)
    assert (tmp_path / "sarsa.npz").stat().st_size < 50e6
    assert len(Sarsa.load(tmp_path, task).teacher(0.5).episodes) >= 5


def test_loading_names_the_cause(tmp_path):
    with pytest.raises(ReliftError, match="cannot read it"):
        Sarsa.load(tmp_path, Doors())
    train(agent := sarsa(Doors()), 25)
    agent.save(tmp_path)
    with pytest.raises(ReliftError, match="other features or actions"):
        Sarsa.load(tmp_path, Doors(3))
    whole = (path := tmp_path / "sarsa.npz").read_bytes()
    for content in b"", whole[:900], whole[:900] + bytes(500) + whole[1400:]:
        path.write_bytes(content)
        with pytest.raises(ReliftError, match=r"sarsa\.npz: this file is damaged"):
            Sarsa.load(tmp_path, Doors())
    np.savez(path, names=np.array([{"code": 1}], object))
    with pytest.raises(ReliftError, match="damaged"):
        Sarsa.load(tmp_path, Doors())
