"""Inferred differences as features of SARSA."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import relift
from examples import machines
from relift.agents.sarsa.learner import Sarsa
from relift.logic.goals import as_relation
from relift.logic.terms import Var
from relift.logic.writer import term_text
from relift.tasks.own import inference
from tests.users.toys import answers, first_states, named_task


class Walk(gymnasium.Env):
    """A reward of 1 for reaching the food on a square grid."""

    def __init__(self, size):
        self.size = size
        self.observation_space = spaces.Box(0, size, (4,))
        self.action_space = spaces.Discrete(4)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.places = self.np_random.integers(self.size, size=4).astype(np.float32)
        return self.places.copy(), {}

    def step(self, action):
        axis, forward = divmod(action, 2)
        self.places[axis] = min(max(self.places[axis] + 2 * forward - 1, 0), self.size - 1)
        fed = self.places[:2].tolist() == self.places[2:].tolist()
        return self.places.copy(), float(fed), fed, False, {}


def walk(size):
    return relift.make_task(
        lambda: Walk(size),
        observations=["x(me)", "y(me)", "x(food)", "y(food)"],
        actions=["west", "east", "south", "north"],
        max_steps=3 * size,
    )


def differences(task):
    return [term_text(name) for name in task.features[len(task.entries) :]]


@pytest.fixture(scope="module")
def walker():
    return relift.train(walk(4), 400, seed=1, method="scratch")


def test_a_decision_on_two_entries_is_learned_and_transfers(walker):
    assert relift.evaluate("random", walk(4), 100).score < 0.5
    assert relift.evaluate(walker, walk(4), 100).score > 0.9
    assert relift.evaluate(relift.distill(walker), walk(8), 100).score > 0.9


def test_a_value_function_and_a_saved_agent_keep_the_differences(tmp_path):
    task = walk(4)
    trained = relift.train(task, 600, method="scratch", seed=1)
    trained.agent.standalone.save(tmp_path)
    states = first_states(task)
    values = trained.agent.values(states)
    np.testing.assert_array_equal(Sarsa.load(tmp_path, task).values(states), values)
    knowledge = relift.distill(trained, "value-function")
    assert "thresholds(x_minus(me, food)," in knowledge.body()
    np.testing.assert_allclose(knowledge.mapped(task).values(states), values, atol=0.01)
    assert "_minus(me, food) = " in str(relift.explain(knowledge, walk(6)))
    actions, _ = relift.Predictor(knowledge, task).predict(states.values.astype(np.float32))
    assert actions.tolist() == values.argmax(axis=1).tolist()


@pytest.mark.parametrize(
    ("observations", "actions", "expected"),
    [
        (["position", "goal"], ["left", "right"], ["goal_minus_position"]),
        (["x(me)", None, "x(food)"], ["left", "right"], ["x_minus(me, food)"]),
        (["x(c1)", "x(me)", "x(c2)"], ["go(c1)", "go(c2)"], ["x_minus(me, c1)", "x_minus(me, c2)"]),
        (
            ["cost(c1)", "gain(c1)", "cost(c2)", "gain(c2)"],
            ["buy(c1)", "buy(c2)"],
            ["cost_minus_gain(c1)", "cost_minus_gain(c2)"],
        ),
        (
            ["x(j1)", "x(j2)"],
            ["pour(j1, j2)", "pour(j2, j1)"],
            ["x_minus(j1, j2)", "x_minus(j2, j1)"],
        ),
    ],
)
def test_a_difference_has_the_value_that_rules_see(observations, actions, expected):
    task = named_task(observations, actions)
    assert differences(task) == expected
    states = first_states(task)
    for name, column in zip(task.features, task.feature_values(states).T, strict=True):
        goal = term_text(as_relation(name, Var("Value")))
        assert answers(task, states, goal) == [{(value,)} for value in column]


def test_some_tasks_get_none():
    assert not differences(machines.task(8))
    assert not differences(named_task(["a", "b", "a_minus_b", *"cdef"], ["go"]))
    assert not differences(named_task(["a", "b"], ["go"], background="a_minus_b(0)."))
    assert not differences(named_task(["a"], ["go"], background="b(B) :- a(A), B is 2 * A."))


def test_a_wide_task_keeps_only_the_groups_that_fit():
    jugs = [f"j{n}" for n in range(100)]
    task = named_task([f"x({j})" for j in ("tap", *jugs)], ["pour(j0, j1)", "pour(j1, j0)"])
    assert differences(task) == [f"x_minus(tap, {jug})" for jug in jugs]


def test_ranges_bound_the_differences_too():
    task = named_task(["a", "b"], ["go"], ranges={"a": (0, 1), "b": (0, 2)})
    sample = task.within_ranges(task.feature_values(task.observe(np.array([[1e6, -1e6]]))))
    assert sample[0].tolist() == [1, 0, 1]


def test_a_record_needs_no_column_for_a_difference(tmp_path):
    (path := tmp_path / "log.csv").write_text("episode,a,b,action,reward\n1,5,2,go,1\n")
    source = relift.RecordedSource(path, task := named_task(["a", "b"], ["go", "wait"]))
    assert task.feature_values(source.episodes.acted_in()).tolist() == [[5, 2, 3]]


class Lights(gymnasium.Env):
    """A reward of 1 for switching a light that is not as it is wanted."""

    def __init__(self, size):
        self.observation_space = spaces.MultiBinary((2, size))
        self.action_space = spaces.Discrete(size)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        lit = self.np_random.integers(2, size=self.action_space.n)
        self.lights = np.array([lit, lit ^ (self.np_random.permutation(len(lit)) == 0)])
        return self.lights, {}

    def step(self, action):
        return self.lights, float(np.ptp(self.lights[:, action])), True, False, {}


@pytest.mark.parametrize("as_facts", [False, True])
def test_whether_two_properties_of_an_object_agree_is_learned_and_transfers(as_facts):
    def lights(size):
        names = np.array([f"{name}(l{n})" for name in ("lit", "wanted") for n in range(size)])
        return relift.make_task(
            lambda: Lights(size),
            observations=(lambda on: names[on.ravel() == 1]) if as_facts else names,
            actions=[f"switch(l{n})" for n in range(size)],
        )

    rules = relift.distill(relift.train(lights(3), 300, method="scratch"), "mln-policy")
    assert relift.evaluate(rules, lights(8), 100).score > 0.9


def test_rules_that_compare_two_properties_play_a_task_with_many_more(tmp_path):
    (path := tmp_path / "rules.pl").write_text(
        """relift(format(1), kind(mln_policy)).
        1 : bestAction(buy(X)) :- lowest_a_minus_b(X), p_minus_q > -99."""
    )
    names = [f"{name}(i{n})" for name in "abcde" for n in range(3)]
    task = named_task([*names, *"pqrstuv"], [f"buy(i{n})" for n in range(3)])
    assert not differences(task)
    for step in relift.explain(path, task).steps:
        values = dict(line.split(" = ") for line in step.state)
        gaps = {f"buy(i{n})": int(values[f"a(i{n})"]) - int(values[f"b(i{n})"]) for n in range(3)}
        assert gaps[step.action] == min(gaps.values())


@pytest.mark.parametrize(("jugs", "gained"), [(3, 3), (6, -24)])
def test_a_saved_agent_acts_on_its_own_features(tmp_path, monkeypatch, jugs, gained):
    """Whichever differences the task that it is loaded into has chosen."""

    def pouring(size=jugs):
        entries = [f"{name}(j{n})" for name in ("level", "size") for n in range(size)]
        return named_task(entries, [f"pour(j{n}, j{(n + 1) % size})" for n in range(size)])

    with monkeypatch.context() as earlier:
        earlier.setattr(inference, "MAX_PAIRED", 0)
        agent = relift.train(pouring(), 25, tmp_path, method="scratch").agent
    loaded = Sarsa.load(tmp_path / "agent", pouring())
    assert len(loaded.task.features) == len(agent.task.features) + gained
    assert loaded.values(first_states(loaded.task)) == pytest.approx(
        agent.values(first_states(agent.task))
    )
    knowledge = relift.distill(loaded, "value-function")
    states = first_states(loaded.task)
    assert knowledge.mapped(loaded.task).values(states) == pytest.approx(
        loaded.values(states), abs=0.01
    )
    for size in (jugs - 1, jugs + 1):
        with pytest.raises(relift.ReliftError, match="learned other features"):
            Sarsa.load(tmp_path / "agent", pouring(size))


def test_the_relational_learner_pairs_each_direction_with_the_state():
    names = ["x(me)", "y(me)", "x(food)", "y(food)"]
    task = relift.make_task(
        lambda: Walk(4),
        observations=lambda places: dict(zip(names, places.tolist(), strict=True)),
        actions=[f"move({way})" for way in ("west", "east", "south", "north")],
        max_steps=12,
    )
    assert relift.evaluate(relift.train(task, 200, method="scratch"), task, 200).score > 0.9
