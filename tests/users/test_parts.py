"""Action spaces that are chosen part by part."""

import pickle
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import relift
from relift.agents.replay import ReplayBuffer
from relift.core.play import play
from relift.core.policy import random_policy
from relift.errors import ReliftError
from relift.logic.writer import term_text
from tests.users.toys import (
    Repairs,
    Scripted,
    answers,
    modes,
    policy_of,
    repairs,
    two_numbers,
)

MEND = policy_of("1 : bestAction(repair(M)) :- broken(M).", "0.5 : bestAction(skip(_)).")
NESTED = spaces.Dict(
    aim=spaces.Discrete(3, start=-1),
    guns=spaces.Tuple([spaces.MultiBinary(2), spaces.MultiDiscrete([2, 3], start=[1, 5])]),
)
SPACES = [
    spaces.MultiBinary(3),
    spaces.MultiBinary((2, 2)),
    spaces.MultiDiscrete([3, 1, 2], np.int8),
    spaces.MultiDiscrete([[2, 3], [4, 2]]),
    spaces.Tuple([spaces.Discrete(2), spaces.Discrete(3)]),
    NESTED,
]
encodings = pytest.mark.parametrize("as_facts", [False, True], ids=["entries", "facts"])


def played(task, episodes=6):
    return play(task, random_policy(task), episodes, np.random.default_rng(0))


def scripted(space, names=None, **env):
    return relift.make_task(lambda: Scripted(two_numbers, actions=space, **env), actions=names)


def taken(task):
    return {term_text(task.codec.decode(row)) for row in played(task, 20).actions}


@pytest.mark.parametrize("space", SPACES, ids=str)
def test_the_environment_gets_what_was_chosen(space):
    """Gymnasium's flattening has the same order, but one flag for each bit of a MultiBinary."""
    received = []

    class Noting(Scripted):
        def step(self, action):
            received.append(action)
            return super().step(action)

    def one_hot(space, action):
        if isinstance(space, spaces.MultiBinary):
            return np.eye(2)[action.ravel()].ravel()
        if isinstance(space, spaces.Dict | spaces.Tuple):
            keys = space.keys() if isinstance(space, spaces.Dict) else range(len(space))
            return np.concatenate([one_hot(space[key], action[key]) for key in keys])
        return spaces.flatten(space, action)

    task = relift.make_task(lambda: Noting(two_numbers, actions=space))
    received.clear()
    chosen = task.action_indices(played(task, 1).actions).reshape(3, -1)
    assert [np.flatnonzero(one_hot(space, x)).tolist() for x in received] == chosen.tolist()


def test_games_match_the_environment_even_when_they_are_out_of_step():
    task, rng = repairs(), np.random.default_rng(0)
    games, envs = task.start(np.arange(2)), [Repairs(), Repairs()]
    seen, bits = [env.reset(seed=seed)[0] for seed, env in enumerate(envs)], [[], []]
    for some in [[0], [0, 1], [0, 1], [1], [1], [0, 1], [0, 1], [0]]:
        assert np.array_equal(games.states(np.arange(2)).values[:, :3], seen)
        for game in some:
            bits[game].append(rng.integers(2))
        places = [2 * len(bits[game]) - 2 + bits[game][-1] for game in some]
        outcome = games.step(np.array(some), task.action_rows[places])
        for game, *result in zip(some, outcome.rewards, outcome.durations, strict=True):
            if len(bits[game]) < 3:
                assert result == [0, 0]
            else:
                seen[game], reward, *_ = envs[game].step(bits[game])
                assert result == [reward, 1]
                bits[game] = []


def test_the_discount_and_the_step_limit_count_real_steps():
    episodes = played(repairs(4, max_steps=3), 1)
    assert episodes.durations.tolist() == [0, 0, 0, 1] * 3
    assert np.flatnonzero(episodes.truncated).tolist() == [11]
    expected = episodes.rewards[3::4] @ [1, 0.5, 0.25]
    assert episodes.returns(0.5).tolist() == [expected]
    assert ReplayBuffer.of(episodes, 0.5).lambda_returns(np.zeros(12), 1.0)[0] == expected


@encodings
def test_a_state_shows_the_part_in_hand_and_what_was_chosen(as_facts):
    background = "crews(N) :- aggregate_all(count, chosen_repair(_), N)."
    task = repairs(3, as_facts, background=background)
    assert modes(task) >= {"repair(+m)", "choosing(-m)", "chosen_repair(-m)", "crews"}
    games, only, shown = task.start(np.arange(1)), np.arange(1), []
    goals = "choosing(M)", "chosen_repair(M)", "chosen_skip(M)", "crews(N)"
    for action in 1, 2, 5, 0:
        state = games.states(only)
        shown.append([[x for (x,) in answers(task, state, goal)[0]] for goal in goals])
        assert task.mask(state).tolist() == [[place // 2 == action // 2 for place in range(6)]]
        games.step(only, task.action_rows[[action]])
    assert shown == [
        [["m1"], [], [], [0]],
        [["m2"], ["m1"], [], [1]],
        [["m3"], ["m1"], ["m2"], [1]],
        [["m1"], [], [], [0]],
    ]


@encodings
def test_the_vocabulary_is_the_same_at_every_size_and_grows_by_parts(as_facts):
    small, large = repairs(2, as_facts), repairs(70, as_facts)
    assert modes(small) == modes(large)
    assert len(large.actions) == 140


def test_parts_are_named_by_key_and_values_that_nothing_describes_stay_constants():
    space = spaces.Dict(power=spaces.MultiDiscrete([2, 2]), turn=spaces.Discrete(2))
    task = relift.make_task(
        lambda: Scripted(two_numbers, actions=space),
        observations=relift.ObjectTable("m", ["heat"]),
        actions={
            "power": relift.ObjectTable("m", ["set(0)", "set(1)"]),
            "turn": ["go(in)", "go(out)"],
        },
    )
    assert {str(mode) for mode in task.vocabulary.schemas} == {
        "set(+m, #number)",
        "go(#chosen_go_arg1)",
    }
    assert modes(task) >= {"choosing_power(-m)", "choosing_turn", "chosen_set(-m, #number)"}


@pytest.mark.parametrize(
    "mask",
    [
        np.array([1, 0, 0, 1, 1, 0], np.bool_),
        [[1, 0], [0, 1], [1, 0]],
        tuple(np.array([[1, 0], [0, 1], [1, 0]], np.int8)),
    ],
)
def test_a_mask_has_a_flag_for_each_value_of_each_part(mask):
    task = scripted(spaces.MultiBinary(3), info=lambda: {"action_mask": mask})
    assert taken(task) == {"action_0_is_0", "action_1_is_1", "action_2_is_0"}


def test_a_mask_may_come_by_key_or_in_the_observation():
    space = spaces.Dict(a=spaces.Discrete(2), b=spaces.Discrete(3))
    by_key = scripted(space, info=lambda: {"action_mask": {"b": [0, 0, 1], "a": [1, 0]}})
    shown = spaces.Dict(action_mask=spaces.MultiBinary(5), x=spaces.Discrete(2))
    observation = {"action_mask": np.array([1, 0, 0, 0, 1]), "x": 0}
    within = relift.make_task(lambda: Scripted(lambda *_: observation, shown, space))
    assert taken(by_key) == taken(within) == {"action_a_is_0", "action_b_is_2"}
    assert relift.Predictor(policy_of("1 : bestAction(action_a_is_1)."), within).predict(
        observation
    ) == ({"a": 0, "b": 2}, None)


class FirstIsLocked(Repairs):
    def action_masks(self):
        return np.arange(2 * self.observation_space.n) != 1

    def step(self, action):
        assert not action[0]
        return super().step(action)


@encodings
def test_rules_a_function_and_a_predictor_all_play_the_best_policy(as_facts):
    task = repairs(4, as_facts)
    function = relift.FunctionSource(lambda broken: broken, task)
    values = relift.FunctionSource(lambda broken: np.column_stack([1 - broken, broken]), task)
    assert len({relift.evaluate(x, task, 20).score for x in (MEND, function, values)}) == 1
    episodes = play(task, MEND.policy(task), 5, np.random.default_rng(0))
    real = episodes.durations == 1
    broken = answers(task, episodes.acted_in(np.flatnonzero(real)), "broken(M)")
    assert episodes.rewards[real].tolist() == list(map(len, broken))

    predictor, batch = relift.Predictor(MEND, task), np.array([[1, 0, 0, 1], [0, 1, 1, 1]], np.int8)
    assert predictor.predict(batch[0])[0] in task.make_env().action_space
    assert np.array_equal(predictor.predict(batch[0])[0], batch[0])
    assert np.array_equal(predictor.predict(batch)[0], batch)
    masks = np.tile(FirstIsLocked(4).action_masks(), (2, 1))
    assert np.array_equal(predictor.predict(batch, action_masks=masks)[0], batch * [0, 1, 1, 1])
    assert predictor.predict(batch[0], action_masks=masks[0])[0].tolist() == [0, 0, 0, 1]

    steps = relift.explain(MEND, task, steps=20).steps
    assert [step.action[-4:] for step in steps] == ["(m1)", "(m2)", "(m3)", "(m4)"] * 5


@pytest.mark.parametrize("space", SPACES, ids=str)
def test_whole_actions_of_any_space_come_from_a_function_and_a_predictor(space):
    task = scripted(space)
    space.seed(0)
    assert (
        relift.evaluate(relift.FunctionSource(lambda _: space.sample(), task), task, 2).score == 3
    )
    predictor = relift.Predictor(policy_of(f"1 : bestAction({task.actions[0]})."), task)
    assert predictor.predict(np.zeros(2))[0] in space
    assert predictor.predict(np.zeros((3, 2)))[0] in gymnasium.vector.utils.batch_space(space, 3)


def test_a_function_is_asked_once_a_step_and_gets_the_whole_mask():
    masks = []

    def mend(broken, action_mask):
        masks.append(action_mask.tolist())
        return broken * action_mask[1::2]

    task = repairs(make_env=FirstIsLocked)
    policy = (source := relift.FunctionSource(mend, task)).teacher().policy
    masks.clear()
    play(source.task, policy, 1, np.random.default_rng(0))
    assert masks == [FirstIsLocked().action_masks().tolist()] * 5
    with pytest.raises(ReliftError, match=r"chose repair\(m1\) where it is illegal"):
        relift.evaluate(relift.FunctionSource(lambda _: [1, 1, 1], task), task, 1)


@pytest.mark.parametrize("answer", [[1, 0], [0, 2, 0], [0, 0.5, 0], "repair(m1)", None, {"a": 1}])
def test_a_function_that_returns_no_whole_action_is_named(answer):
    with pytest.raises(ReliftError, match=r"is not an action of MultiBinary\(3\)"):
        relift.evaluate(relift.FunctionSource(lambda _: answer, task := repairs()), task, 1)


@encodings
def test_rules_distilled_from_few_parts_play_many_in_the_other_encoding(as_facts):
    rules = relift.distill(relift.FunctionSource(lambda x: x, repairs(3, as_facts)), "mln-policy")
    large = repairs(12, not as_facts)
    assert relift.evaluate(rules, large, 10).score == relift.evaluate(MEND, large, 10).score


def test_a_learner_learns_it():
    task = repairs(discount=0.5)
    best = relift.evaluate(MEND, task, 100).score
    assert relift.evaluate(relift.train(task, 200, method="scratch"), task, 100).score > 0.9 * best


def test_the_task_survives_the_way_to_another_process():
    task = relift.make_task(
        partial(Repairs, 2), actions=relift.ObjectTable("m", ["skip", "repair"])
    )
    copy = pickle.loads(pickle.dumps(task))
    assert np.array_equal(played(copy).states.values, played(task).states.values)


@pytest.mark.parametrize("space", [spaces.MultiBinary(3), spaces.MultiDiscrete([2, 2, 2])], ids=str)
@pytest.mark.parametrize("masked", [False, True])
def test_a_stable_baselines_model_teaches_what_it_predicts(space, masked):
    library = pytest.importorskip("sb3_contrib" if masked else "stable_baselines3")

    def make_env(size):
        env = (FirstIsLocked if masked else Repairs)(size)
        env.action_space = space
        return env

    task = repairs(make_env=make_env)
    model = getattr(library, "MaskablePPO" if masked else "PPO")("MlpPolicy", make_env(3), seed=0)
    source = relift.Sb3Source(model, task)
    episodes = play(source.task, source.teacher().policy, 4, np.random.default_rng(0))
    observations = episodes.acted_in().values[::3, :3]
    options = {"action_masks": np.tile(FirstIsLocked().action_masks(), (20, 1))} if masked else {}
    expected = model.predict(observations, deterministic=True, **options)[0]
    chosen = task.action_indices(episodes.actions).reshape(-1, 3) % 2
    untied = observations.any(axis=1)  # A new network rates all actions alike if it sees only 0s.
    assert np.array_equal(chosen[untied], expected[untied])
    with pytest.raises(ReliftError, match="part by part, but warm_start"):
        relift.warm_start(model, MEND, task)


def test_a_csv_file_is_refused():
    with pytest.raises(ReliftError, match="part by part, but a recorded step"):
        relift.RecordedSource("log.csv", repairs())


@pytest.mark.parametrize(
    ("space", "names", "mask", "message"),
    [
        (spaces.MultiBinary(2), ["a", "b"], None, "2 names, but .* needs 4: one for each value"),
        (spaces.MultiBinary(2), relift.ObjectTable("m", ["on"]), None, "name each value of a part"),
        (NESTED, {"gun": None}, None, "has the keys"),
        (NESTED, {"aim": 3}, None, "names in order"),
        (spaces.MultiBinary(5001), None, None, "limit of 10,000 actions"),
        (spaces.Tuple([]), None, None, "not discrete"),
        (spaces.Dict(a=spaces.Discrete(2), b=spaces.Box(0, 1)), None, None, "continuous"),
        (spaces.MultiBinary(2), None, [1, 1], "has 2 flags, but .* needs 4"),
        (spaces.MultiBinary(2), None, [1, 1, 0, 0], "no value of part 1"),
        (NESTED, None, {"aim": [1, 1, 1]}, "mask has the keys"),
    ],
)
def test_bad_input_is_named(space, names, mask, message):
    with pytest.raises(ReliftError, match=message):
        scripted(space, names, info=lambda: {"action_mask": mask})


def test_a_clash_of_names_and_a_changing_space_are_named():
    with pytest.raises(ReliftError, match="choosing says how much"):
        relift.make_task(
            Repairs,
            observations=relift.ObjectTable("m", ["choosing"]),
            actions=relift.ObjectTable("m", ["a", "b"]),
        )

    class Growing(Scripted):
        def step(self, action):
            result = super().step(action)
            self.action_space = spaces.MultiBinary(3)
            return result

    with pytest.raises(ReliftError, match="has changed from MultiBinary"):
        relift.make_task(lambda: Growing(two_numbers, actions=spaces.MultiBinary(2)))
