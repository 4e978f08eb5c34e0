import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import TransformReward

import relift
from examples import machines
from relift.agents.actor_critic import critic
from relift.agents.actor_critic.linear import TILES, Block, Coded, Contrasts, Linear
from relift.agents.actor_critic.plateau import LEAST_EFFORT, MOST_EFFORT, Plateau
from tests.agents.toys import Doors
from tests.users.toys import Scripted, facts_task, first_states, named_task, worth_serving


def score(what, task, episodes=200):
    return relift.evaluate(what, task, episodes).score


def test_conjugate_gradients_reach_the_ridge_regression():
    rng, linear = np.random.default_rng(0), Linear(3, 5)
    counts = rng.integers(1, 5, 60)
    owners, rows = np.repeat(np.arange(60), counts), counts.sum()

    def block(size, width):
        values = rng.normal(size=(size, width)).astype(np.float32)
        return Block(values, rng.integers(20, size=(size, 2), dtype=np.uint16))

    coded = Coded(block(60, 2), counts, rng.integers(3, size=rows), block(rows, 3))
    design = np.zeros((rows, 15 + 22))
    for row, (state, case) in enumerate(zip(owners, coded.cases, strict=True)):
        design[row, 5 * case : 5 * case + 5] = [
            *coded.states.values[state],
            *coded.choices.values[row],
        ]
        for tile in (*coded.states.tiles[state], *coded.choices.tiles[row]):
            design[row, 15 + tile + case] += 1
    mix, targets = rng.normal(size=rows).astype(np.float32), rng.normal(size=60)
    examples = np.add.reduceat(design * mix[:, None], coded.starts)
    penalties = linear.filled(2, 5)
    exact = np.linalg.solve(examples.T @ examples + np.diag(penalties[:37]), examples.T @ targets)
    weights = linear.fit(linear.filled(), [Contrasts(coded, mix, targets)], penalties, 80)
    assert len(weights) == 15 + TILES + 3
    np.testing.assert_allclose(weights[:37], exact, atol=1e-4)
    np.testing.assert_allclose(linear.predict(weights, coded), design @ exact, atol=1e-3)


@pytest.mark.parametrize("given_as", [machines.task, machines.task_of_facts])
def test_it_learns_either_encoding_and_plays_a_larger_size(given_as):
    agent, large = relift.train(given_as(3), 200), given_as(12)
    best, random = score(relift.FunctionSource(worth_serving, large), large), score("random", large)
    assert score(agent, large) > random + 0.9 * (best - random)


def test_it_learns_a_table_whose_states_are_labels():
    task = relift.make_task(lambda: gymnasium.make("FrozenLake8x8-v1", is_slippery=False))
    assert task.labels
    assert score(relift.train(task, 500), task) == 1


def test_it_balances_the_pole():
    task = relift.make_task(lambda: gymnasium.make("CartPole-v1"), discount=0.99)
    assert score(relift.train(task, 150), task, 25) > 200


def test_it_combines_features():
    class Parity(Scripted):
        def step(self, action):
            return self.seen, float(action == (self.seen.prod() > 0)), True, False, {}

        def reset(self, **options):
            self.seen, info = super().reset(**options)
            return self.seen, info

    task = relift.make_task(lambda: Parity(lambda rng, _: rng.uniform(-1, 1, 2)))
    assert score(relift.train(task, 1000), task) > 0.9


def test_curiosity_finds_a_reward_that_random_play_does_not():
    task = relift.make_task(lambda: gymnasium.make("MountainCar-v0"), discount=0.99)

    def reaches_the_flag(curiosity, seed):
        settings = {"actor_critic": {"curiosity": curiosity}}
        return relift.train(task, 150, seed=seed, settings=settings).curve.scores.max() > -200

    assert any(reaches_the_flag(0.4, seed) for seed in range(5))
    assert not reaches_the_flag(0, 0)


@pytest.mark.parametrize(("scale", "offset"), [(2.0**-300, 0), (2.0**300, 0), (1, 1024)])
def test_the_scale_and_offset_of_the_rewards_do_not_matter(scale, offset):
    def curve(scale, offset):
        task = relift.make_task(
            lambda: TransformReward(machines.Machines(3), lambda r: float(r) * scale + offset),
        )
        return (relift.train(task, 75).curve.scores - offset * machines.SHIFT) / scale

    np.testing.assert_allclose(curve(scale, offset), curve(1, 0))


def test_its_values_are_in_the_units_of_the_rewards():
    task = Doors(2, prize=50.0)
    states = first_states(task, 200)
    choices = task.legal(states)
    q = relift.train(task, 1000).agent.teacher().q
    values = q(states, choices)
    assert values.reshape(200, 3).max(axis=1).mean() == pytest.approx(50 * (1 - 0.7**12), rel=0.1)
    assert np.array_equal(q(states, choices.rows(np.arange(599, 0, -7))), values[599:0:-7])


def test_it_keeps_the_policy_that_it_had_before_its_scores_fell():
    task = Doors(3)
    training = relift.train(task, 600)
    before = training.agent.actor
    task.prize = -1.0
    training.learn(300)
    assert training.agent.notes()[0].startswith("Kept the policy of episode 6")
    assert training.agent.actor.coding is before.coding
    assert score(training, Doors(3)) > 0.85


def test_its_policy_leaves_a_loop():
    class Lever(Scripted):
        """Only the action that is never rewarded in training ends the episode."""

        def step(self, action):
            return np.zeros(2), float(not action), bool(action) and self.length == 0, False, {}

    def task(length):
        return relift.make_task(
            lambda: Lever(lambda *_: np.zeros(2), length=length),
            max_steps=1000 if length == 0 else 1,
        )

    assert 1 <= score(relift.train(task(1), 5), task(0), 25) < 1000


@pytest.mark.parametrize(
    ("rise", "least", "most"),
    [
        (lambda n: min(n, 10), LEAST_EFFORT, LEAST_EFFORT),
        (lambda n: min(n, 80), 150_000, 250_000),
        (lambda n: n, MOST_EFFORT, MOST_EFFORT),
        (lambda n: 0, MOST_EFFORT, MOST_EFFORT),
    ],
)
def test_it_stops_once_the_curve_has_risen_and_is_level(rise, least, most):
    plateau, batches = Plateau(), 0
    while not plateau.is_reached(1):
        plateau.add(rise(batches) + np.array([-1.0, 1.0]), 1000, 0)
        batches += 1
    assert least <= 1000 * batches <= most


def test_the_replay_buffer_keeps_to_its_limits(monkeypatch):
    monkeypatch.setattr(critic, "MAX_BYTES", 200_000)
    (kept,) = relift.train(machines.task(8), 200).agent._critics
    assert 50_000 < kept.steps.nbytes < 350_000


@pytest.mark.parametrize(
    "task",
    [
        lambda: named_task(["x"], ["go"]),
        lambda: named_task([None], ["go", "stay"]),
        lambda: facts_task(lambda rng: [], ["go(a1)", "go(a2)"]),
        lambda: facts_task(
            lambda rng: {("size", "a1"): 1e200 * rng.random()}, ["go(a1)", "go(a2)"]
        ),
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_task_with_nothing_to_learn_is_trained_saved_and_played(task, tmp_path):
    relift.train(task(), 100, tmp_path)
    assert score(tmp_path, task(), 5) == 3


def test_a_saved_agent_is_refused_if_damaged_or_for_other_actions(tmp_path):
    relift.train(named_task(["x"], ["go(left)"]), 25, tmp_path)
    with pytest.raises(relift.ReliftError, match=r"has not learned the action go\(right\)"):
        score(tmp_path, named_task(["x"], ["go(left)", "go(right)"]))
    with pytest.raises(relift.ReliftError, match="no predicate x/1"):
        score(tmp_path, named_task(["y"], ["go(left)"]))
    path = tmp_path / "agent" / "actor.npz"
    whole = dict(np.load(path))
    for name, array in whole.items():
        damages = [np.zeros((2, 3)), np.array(["X ("])]
        for damaged in damages + ([array + 99] if name == "coding/states/columns" else []):
            np.savez(path, **whole | {name: damaged})
            with pytest.raises(relift.ReliftError, match=r"actor\.npz"):
                score(tmp_path, named_task(["x"], ["go(left)"]), 1)


def test_settings_for_the_papers_learner_are_not_ignored_in_silence(caplog):
    relift.train(Doors(2), 25, settings={"sarsa": {"tiles": 4}})
    assert "[sarsa] is for the papers' learner" in caplog.text


def test_every_size_adds_its_features_and_actions():
    sizes = [
        named_task([f"x({who})" for who in whose], ["go"]) for whose in (["me"], ["me", "you"])
    ]
    assert "'you'" in str(relift.train(sizes, 200).agent.actor.coding.features)
    few, more = (named_task(["x"], [f"go({to})" for to in ways]) for ways in (["up"], ["up", "in"]))
    assert len(relift.train([few, more], 50).agent.actor.coding.cases) == 2


def test_sizes_with_other_names_are_refused_before_any_play():
    small, large = named_task(["x"], ["go"]), named_task(["x", "budget"], ["go"])
    with pytest.raises(relift.ReliftError, match="has budget, and another size"):
        relift.train([small, large], 50)
    assert not small.episodes_played
