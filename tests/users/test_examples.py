import gymnasium
import pytest

import relift
from examples import machines


def test_rules_from_three_machines_start_eight_ahead():
    rules = relift.distill(relift.train(machines.task(3), 300, method="scratch"), "mln-policy")
    helped = relift.train(machines.task(8), 100, from_=rules, method="mln-policy")
    alone = relift.train(machines.task(8), 100, method="scratch")
    assert helped.curve.scores.mean() > alone.curve.scores.mean() + 15


def test_rules_from_a_small_minigrid_fetch_in_a_large_one():
    pytest.importorskip("minigrid")
    rules = relift.distill(relift.train("examples.fetch:task", 500, seed=1))
    large = relift.load_task("examples.fetch:task:size=8,objects=3")
    assert (
        relift.evaluate(rules, large, 50).score > relift.evaluate("random", large, 50).score + 0.2
    )


@pytest.mark.parametrize("name", ["BreakAway", "KeepAway", "MoveDownfield", "Blocks"])
def test_our_environments_train_under_ppo_as_they_are(name):
    library = pytest.importorskip("stable_baselines3")
    model = library.PPO("MlpPolicy", gymnasium.make(f"relift/{name}-v0"), n_steps=64, n_epochs=1)
    before = model.policy.parameters_to_vector()
    assert (model.learn(128).policy.parameters_to_vector() != before).any()
    assert len(model.ep_info_buffer) > 0
