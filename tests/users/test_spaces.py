"""Every Gymnasium space, and every algorithm of sb3-contrib that has discrete actions."""

import gc

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector.utils import concatenate, create_empty_array

import relift
from relift.core.play import play
from relift.errors import ReliftError
from relift.interop.batches import split_batch
from tests.users.toys import HIGHEST, NAMES, PICKS, Masked, Pick, pick_task

BOX, DIGIT, TEXT = spaces.Box(0, 1, (2,)), spaces.Discrete(4), spaces.Text(3)
READABLE = [
    BOX,
    spaces.Box(0, 9, (2, 2), np.int64),
    spaces.Box(0, 255, (5, 4, 3), np.uint8),
    DIGIT,
    spaces.MultiDiscrete([3, 4]),
    spaces.MultiBinary(3),
    spaces.MultiBinary((2, 2)),
    spaces.Dict(a=BOX, b=DIGIT),
]
UNREADABLE = [
    spaces.Box(0, 1, ()),
    spaces.Discrete(4, start=-1),
    spaces.MultiDiscrete([[2, 3], [4, 5]]),
    spaces.MultiDiscrete([3, 4], start=[1, 1]),
    spaces.Tuple([DIGIT, DIGIT]),
    spaces.Tuple([TEXT, spaces.Dict(a=BOX)]),
    spaces.Dict(a=spaces.Dict(b=BOX), c=spaces.Tuple([DIGIT])),
    spaces.Dict(a=spaces.Sequence(DIGIT), b=BOX),
    spaces.Dict(a=TEXT),
    TEXT,
    spaces.Sequence(DIGIT),
    spaces.Sequence(BOX, stack=True),
    spaces.Graph(BOX, DIGIT),
    spaces.OneOf([DIGIT, BOX]),
]


def task_in(space):
    class Sampled(Pick):
        observation_space = space

        def show(self):
            space.seed(int(self.np_random.integers(99)))
            return space.sample()

    def facts(observation):
        return {name: float(len(repr(observation)) % 3 == n) for n, name in enumerate(NAMES)}

    return pick_task(Sampled, facts, max_steps=2)


@pytest.fixture
def sb3(monkeypatch):
    library = pytest.importorskip("stable_baselines3")
    monkeypatch.setattr("relift.interop.sb3.cloning.UPDATES", 2)
    return library


@pytest.fixture
def contrib():
    return pytest.importorskip("sb3_contrib")


@pytest.mark.parametrize("space", READABLE + UNREADABLE, ids=str)
@pytest.mark.parametrize("size", [1, 2, 3])
def test_a_batch_is_split_into_what_gymnasium_stacked(space, size):
    space.seed(size)
    alone = [space.sample() for _ in range(size)]
    assert all(split_batch(one, space) is None for one in alone)
    batch = concatenate(space, alone, create_empty_array(space, size))
    np.testing.assert_equal(split_batch(batch, space), alone)


@pytest.mark.parametrize("space", READABLE + UNREADABLE, ids=str)
def test_each_space_is_predicted_and_cloned_or_refused(space, sb3):
    task = task_in(space)
    predict = relift.Predictor(HIGHEST, task).predict
    assert predict(space.sample())[0].shape == ()
    batch = concatenate(space, [space.sample()] * 2, create_empty_array(space, 2))
    assert predict(batch)[0].shape == (2,)
    for name in "ppo", "dqn":
        if space in UNREADABLE:
            with pytest.raises(ReliftError, match="Stable-Baselines3 cannot observe"):
                relift.warm_start(name, HIGHEST, task, 2)
            continue
        source = relift.Sb3Source(model := relift.warm_start(name, HIGHEST, task, 2).model, task)
        episodes = play(source.task, source.teacher().policy, 2, np.random.default_rng(0))
        own = [model.predict(x, deterministic=True)[0] for x in episodes.acted_in().observations]
        assert task.action_indices(episodes.actions).tolist() == own


@pytest.mark.parametrize("names", [{"v": NAMES}, NAMES])
@pytest.mark.parametrize("part", [TEXT, spaces.Sequence(DIGIT), spaces.Graph(BOX, None)], ids=str)
def test_a_part_with_no_entries_is_skipped(part, names):
    class Noted(Pick):
        observation_space = spaces.Dict(v=Pick.observation_space, note=part)

        def show(self):
            return {"v": self.values, "note": part.sample()}

    assert relift.evaluate(HIGHEST, pick_task(Noted, names), 5).score == 10


def test_the_callers_mask_counts_in_a_task_without_one():
    predict = relift.Predictor(HIGHEST, pick_task(Pick)).predict
    assert {predict([0.1, 0.9, 0.5], action_masks=[1, 0, 1])[0] for _ in range(20)} <= {0, 2}


@pytest.mark.parametrize(
    ("learned", "given"),
    [
        (DIGIT, spaces.Discrete(9)),
        (spaces.MultiDiscrete([3, 4]), spaces.MultiDiscrete([4, 3])),
        (spaces.Box(0, 1, (2, 3)), spaces.Box(0, 1, (3, 2))),
        (spaces.Dict(a=DIGIT), spaces.Dict(b=DIGIT)),
        (BOX, TEXT),
    ],
    ids=str,
)
def test_a_model_of_another_space_is_refused(sb3, learned, given):
    kind = "MultiInputPolicy" if isinstance(learned, spaces.Dict) else "MlpPolicy"
    with pytest.raises(ReliftError, match="the model observes"):
        relift.Sb3Source(sb3.PPO(kind, task_in(learned).make_env()), task_in(given))


def test_actions_that_start_from_one_are_shifted_for_the_library(sb3):
    closed = []

    class FromOne(Pick):
        action_space = spaces.Discrete(3, start=1)

        def pay(self, action):
            return action

        def close(self):
            closed.append(True)

    task = pick_task(FromOne)
    env = relift.warm_start("ppo", HIGHEST, task, 3).model.get_env()
    env.reset()
    assert [env.step([index])[1][0] for index in range(3)] == [1, 2, 3]
    del env
    gc.collect()
    assert len(closed) == 1
    with pytest.raises(ReliftError, match="needs start=0"):
        relift.Sb3Source(sb3.PPO("MlpPolicy", FromOne()), task)


@pytest.mark.parametrize("name", ["MaskablePPO", "RecurrentPPO", "QRDQN", "TRPO", "ARS"])
def test_a_contrib_model_acts_as_its_own_predict_does(contrib, name):
    kind = Masked if name == "MaskablePPO" else Pick
    policy = "MlpLstmPolicy" if name == "RecurrentPPO" else "MlpPolicy"
    model = getattr(contrib, name)(policy, kind(), seed=0)
    for weights in model.policy.parameters():
        weights.data.normal_(std=0.5)
    source = relift.Sb3Source(model, task := pick_task(kind))
    episodes = play(source.task, source.teacher().policy, 3, np.random.default_rng(0))
    states, expected, memory = episodes.acted_in(), [], None
    for step, (observation, mask) in enumerate(zip(states.values, task.mask(states), strict=True)):
        masks = {"action_masks": mask} if kind is Masked else {}
        start = np.array([step % 10 == 0])
        action, memory = model.predict(observation, memory, start, deterministic=True, **masks)
        expected.append(action)
    assert task.action_indices(episodes.actions).tolist() == expected


@pytest.mark.parametrize("name", ["MaskablePPO", "QRDQN", "TRPO"])
def test_a_contrib_model_is_started(contrib, name, monkeypatch):
    monkeypatch.setattr("relift.interop.sb3.cloning.UPDATES", 100)
    task, options = (
        pick_task(Pick),
        {"policy_kwargs": {"n_quantiles": 5}} if name == "QRDQN" else {},
    )
    model = getattr(contrib, name)("MlpPolicy", Pick(), seed=0, **options)
    relift.warm_start(model, HIGHEST, task, 20)
    assert relift.evaluate(relift.Sb3Source(model, task), task, 20).score > 8


@pytest.mark.parametrize(
    ("name", "policy"), [("RecurrentPPO", "MlpLstmPolicy"), ("ARS", "MlpPolicy")]
)
def test_a_model_that_cannot_be_started_is_named(contrib, name, policy):
    with pytest.raises(ReliftError, match=f"does not suit {name}"):
        relift.warm_start(getattr(contrib, name)(policy, Pick()), HIGHEST, pick_task(Pick))


@pytest.mark.parametrize("space", [BOX, spaces.Tuple([DIGIT, BOX]), spaces.Text(3)], ids=str)
def test_other_action_spaces_are_refused(space):
    with pytest.raises(ReliftError, match="ActionWrapper"):
        relift.make_task(
            type("Other", (Pick,), {"action_space": space}), observations=NAMES, actions=PICKS
        )


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("relift/BreakAway-v0", {}),
        ("relift/KeepAway-v0", {"max_episode_steps": 3}),
        ("relift/Blocks-v0", {"blocks": 3, "slip": 0.3, "disable_env_checker": True}),
        ("relift/Blocks-v0", {"blocks": 3, "max_episode_steps": 4}),
    ],
)
def test_our_vector_environments_play_as_gymnasiums_do(name, options):
    both = [gymnasium.make_vec(name, 3, mode, **options) for mode in (None, "sync")]
    np.testing.assert_equal(*(envs.reset(seed=[4, 1, 2]) for envs in both))
    both[0].action_space.seed(0)
    for step in range(80):
        if step == 30:
            chosen = np.array([True, False, True])
            seen = (envs.reset(seed=[7, 8, None], options={"reset_mask": chosen}) for envs in both)
            np.testing.assert_equal(*(observations for observations, _ in seen))
        actions = both[0].action_space.sample()
        np.testing.assert_equal(*(envs.step(actions) for envs in both))
