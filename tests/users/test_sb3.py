import sys

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import relift
from examples import machines
from relift.core.policy import Policy
from relift.errors import ReliftError
from relift.interop.sb3 import predictor
from tests.users.toys import Scripted, first_states, worth_serving


@pytest.fixture(scope="module")
def sb3():
    return pytest.importorskip("stable_baselines3")


@pytest.fixture(scope="module")
def knowledge():
    return relift.distill(relift.FunctionSource(worth_serving, machines.task(3)), "mln-policy")


def build(sb3, algorithm, task, normalise=False):
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.vec_env import VecNormalize

    env = make_vec_env(task.make_env, 2, seed=0)
    options = {"buffer_size": 5000} if algorithm == "DQN" else {"n_steps": 64}
    env = VecNormalize(env) if normalise else env
    return getattr(sb3, algorithm)("MlpPolicy", env, seed=0, gamma=0.9, **options)


def score(sb3, model, task, env=None):
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.evaluation import evaluate_policy

    return evaluate_policy(model, env or make_vec_env(task.make_env, 5, seed=1), 20)[0]


@pytest.mark.parametrize("make", [machines.task, machines.task_of_facts])
@pytest.mark.parametrize("algorithm", ["DQN", "PPO"])
def test_a_model_as_a_source_acts_as_its_own_predict_does(sb3, algorithm, make):
    model = build(sb3, algorithm, task := make(4), normalise=True).learn(128)
    teacher = relift.Sb3Source(model, task).teacher()
    actions = teacher.policy.act(
        first_states(teacher.task), np.arange(20), np.random.default_rng(0)
    )
    seen = np.array([machines.Machines(4).reset(seed=seed)[0] for seed in range(20)])
    expected, _ = model.predict(model.get_env().normalize_obs(seen), deterministic=True)
    assert task.action_indices(actions).tolist() == expected.tolist()
    assert (teacher.q is not None) == (algorithm == "DQN")


@pytest.mark.parametrize(("algorithm", "normalise"), [("DQN", False), ("PPO", True)])
def test_a_started_agent_plays_well_before_and_after_it_learns(
    sb3, knowledge, algorithm, normalise
):
    model = build(sb3, algorithm, task := machines.task(5), normalise)
    before = score(sb3, model, task, model.get_env())
    started = relift.warm_start(model, knowledge, task, episodes=50)
    assert len(started.scores) == 50
    threshold = before + 0.8 * (started.scores.mean() - before)
    assert score(sb3, model, task, model.get_env()) > threshold
    assert score(sb3, model.learn(256), task, model.get_env()) > threshold


def test_practice_overcomes_misleading_knowledge(sb3):
    task = machines.task(3)
    worst = relift.FunctionSource(lambda observation: -worth_serving(observation), task)
    model, scores = relift.warm_start(
        "ppo", relift.distill(worst, "mln-policy"), task, practice=210
    )
    assert len(scores) == 260
    assert score(sb3, model, task) > relift.evaluate("random", task, 50).score + 10


def test_a_model_is_built_by_name_for_dict_observations(sb3, knowledge, monkeypatch):
    monkeypatch.setattr("relift.interop.sb3.cloning.UPDATES", 2)
    space = spaces.Dict({"jams": spaces.Box(0, 1, (2,)), "queues": spaces.Box(0, 9, (2,))})

    def make_env():
        return gymnasium.wrappers.TransformObservation(
            machines.Machines(2), lambda both: {"queues": both[:2], "jams": both[2:]}, space
        )

    names = {"queues": ["queue(m1)", "queue(m2)"], "jams": ["jammed(m1)", "jammed(m2)"]}
    task = relift.make_task(make_env, observations=names, actions=["serve(m1)", "serve(m2)"])
    model = relift.warm_start("dqn", knowledge, task, episodes=3).model
    assert model.replay_buffer.size() == 3 * machines.SHIFT
    assert model.replay_buffer.timeouts.sum() == 3
    assert score(sb3, relift.Predictor(knowledge, task), task) > -10


def test_knowledge_runs_in_the_librarys_own_evaluation(sb3, knowledge):
    task = machines.task(8)
    expected = relift.evaluate(knowledge, task, 100).score
    assert score(sb3, relift.Predictor(knowledge, task), task) == pytest.approx(expected, abs=4)


def test_predict_takes_one_observation_or_several_and_masks(knowledge):
    predict = relift.Predictor(knowledge, machines.task(3)).predict
    assert predict(np.array([1, 9, 2, 0, 0, 0]))[0] == 1
    assert predict([[1, 9, 2, 0, 0, 0], [9, 1, 2, 0, 0, 0]])[0].tolist() == [1, 0]
    with pytest.raises(ReliftError, match=r"shape \(4,\)"):
        predict(np.zeros(4))
    with pytest.raises(ReliftError, match="without the info"):
        predict(machines.Machines(3).reset())


def test_a_policy_with_a_memory_starts_afresh_in_each_episode(knowledge, monkeypatch):
    task = machines.task(3)

    class InTurn(Policy):
        def begin(self, games):
            self.turns = np.full(games, -1)

        def act(self, states, games, rng):
            self.turns[games] += 1
            return task.action_rows[self.turns[games] % 3]

    monkeypatch.setattr(type(knowledge), "policy", lambda self, task: InTurn())
    monkeypatch.setattr(predictor, "GAMES_PER_POLICY", 2)
    predict = relift.Predictor(knowledge, task).predict
    starts = [[1, 1], [0, 0], [1, 0], [1, 0], [0, 0], [1, 1]]
    actions = [predict(np.zeros((2, 6)), episode_start=start)[0].tolist() for start in starts]
    assert actions == [[0, 0], [1, 1], [0, 2], [0, 0], [1, 1], [0, 0]]


def test_a_model_that_does_not_fit_is_named(sb3):
    model = build(sb3, "PPO", machines.task(2))
    other = relift.make_task(
        lambda: Scripted(lambda rng, time: [0, 0]), observations=["x", "y"], actions=["a", "b"]
    )
    for given, task, message in [
        (model, machines.task(3), r"acts in Discrete\(2\)"),
        (model, other, "the model observes"),
        ("model.zip", other, "does not open a saved model"),
        (print, other, "expected a Stable-Baselines3"),
    ]:
        with pytest.raises(ReliftError, match=message):
            relift.Sb3Source(given, task)


def test_the_absent_extra_is_named(knowledge, monkeypatch):
    monkeypatch.setitem(sys.modules, "stable_baselines3", None)
    with pytest.raises(ReliftError, match=r"relift\[sb3\]"):
        relift.warm_start("ppo", knowledge, machines.task(3))
