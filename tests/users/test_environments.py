"""Environments that have masks, share state, keep statistics or need closing."""

import gc
import random
import socket
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces, wrappers

import relift
from relift.core.play import play
from relift.core.policy import Greedy, random_policy
from relift.errors import ReliftError
from tests.users.toys import HIGHEST, NAMES, Masked, Pick, Scripted, pick_task, two_numbers


def score(task, what=HIGHEST, episodes=30):
    return relift.evaluate(what, task, episodes).score


def played(task, episodes=30):
    return play(task, random_policy(task), episodes, np.random.default_rng(0))


class InObservation(Masked):
    observation_space = spaces.Dict(v=Pick.observation_space, action_mask=spaces.MultiBinary(3))
    action_masks = property()

    def show(self):
        return {"v": self.values, "action_mask": Masked.action_masks(self)}


@pytest.mark.parametrize(
    ("make_env", "names"),
    [
        (Masked, NAMES),
        (lambda: wrappers.RecordEpisodeStatistics(wrappers.TimeLimit(Masked(), 99)), NAMES),
        (
            lambda: wrappers.TransformAction(Masked(), lambda a: 2 - a, spaces.Discrete(3)),
            NAMES[::-1],
        ),
        (InObservation, {"v": NAMES}),
    ],
)
def test_every_kind_of_mask_is_followed(make_env, names):
    """The lower two of three uniform numbers have the mean 3/8."""
    task = pick_task(make_env, names)
    assert played(task).rewards.min() >= 0
    assert score(task, episodes=100) == pytest.approx(3.75, abs=0.3)


def test_a_wrappers_mask_narrows_that_of_the_info():
    class Narrowed(gymnasium.Wrapper):
        def action_masks(self):
            return [0, 1, 1]

    def make_env():
        return Narrowed(Scripted(two_numbers, actions=3, info=lambda: {"action_mask": [1, 1, 0]}))

    task = pick_task(make_env, ["x", "y"])
    assert set(task.action_indices(played(task).actions)) == {1}


def test_a_mask_of_other_actions_is_named():
    class Fewer(gymnasium.Wrapper):
        action_space = spaces.Discrete(2)

    with pytest.raises(ReliftError, match="give that wrapper an action_masks"):
        relift.make_task(lambda: Fewer(Masked()), observations=NAMES, actions=["a", "b"])


@pytest.mark.parametrize("at_first", [2, 3])
def test_an_action_space_that_changes_is_a_mask(at_first):
    class Changing(Pick):
        action_space = spaces.Discrete(at_first)

        def show(self):
            self.action_space = spaces.Discrete(2 + int(self.values[0] > 0.5))
            return self.values

        def pay(self, action):
            return float(action == 2) if action in self.action_space else -1.0

    assert set(played(pick_task(Changing)).rewards) == {0, 1}


def test_an_action_space_that_changes_only_later_is_named():
    class Late(Pick):
        def reset(self, *, seed=None, options=None):
            self.action_space = spaces.Discrete(2 if seed > 10**6 else 3)
            return super().reset(seed=seed)

    with pytest.raises(ReliftError, match="give the environment a method action_masks"):
        played(pick_task(Late))


SIMULATOR = {}


class InClass(Pick):
    buffer = np.zeros(3)

    def draw(self):
        self.buffer[:] = super().draw()
        return self.buffer


class InModule(Pick):
    values = property(lambda _: SIMULATOR["values"], lambda _, new: SIMULATOR.update(values=new))


class Licensed(Pick):
    """Only the newest instance works."""

    def __init__(self):
        SIMULATOR["holder"] = id(self)

    def draw(self):
        assert SIMULATOR["holder"] == id(self)
        return super().draw()


def unseeded(kind):
    """No seed reaches its numbers."""

    class Unseeded(kind):
        def draw(self):
            self.np_random = np.random.default_rng()
            return super().draw()

    return Unseeded


@pytest.mark.parametrize("kind", [InClass, InModule, Licensed])
@pytest.mark.parametrize("change", [lambda kind: kind, unseeded])
def test_instances_that_share_state_play_one_at_a_time(kind, change):
    task = pick_task(change(kind))
    assert (task.max_games, score(task)) == (1, 10)


def test_an_unseeded_environment_with_a_connection_plays_one_at_a_time():
    one, other = socket.socketpair()
    with one, other:
        assert pick_task(type("Remote", (unseeded(Pick),), {"link": one})).max_games == 1


def test_a_sound_environment_is_played_little_beyond_the_sample(caplog):
    steps = []

    class Counting(Pick):
        def pay(self, action):
            steps.append(action)
            return 0.0

    assert pick_task(Counting).max_games == 25
    assert len(steps) <= 20 * 10 + 60 and not caplog.messages


def test_the_trial_stops_at_max_steps():
    class Prices(Pick):
        def step(self, action):
            self.time += 1
            return self.values, np.ones(101)[self.time], False, False, {}

    task = pick_task(Prices, max_steps=100)
    assert (task.max_games, score(task)) == (25, 100)


def test_the_trial_leaves_no_episode_unfinished():
    class Strict(Pick):
        time = 10

        def reset(self, **options):
            assert self.time == 10
            return super().reset(**options)

    task = pick_task(Strict)
    assert (task.max_games, score(task)) == (25, 10)


def test_sharing_that_shows_only_at_a_late_end_is_found():
    class Till(Pick):
        def reset(self, **options):
            SIMULATOR["takings"] = 0
            return super().reset(**options)

        def step(self, action):
            SIMULATOR["takings"] += 1
            self.time += 1
            ended = self.time == 200
            return self.values, SIMULATOR["takings"] * ended, ended, False, {}

    assert score(pick_task(Till), episodes=3) == 200


def test_an_action_masks_of_none_is_no_mask():
    assert score(pick_task(type("Open", (Pick,), {"action_masks": None}))) == 10


def test_a_mask_may_run_out_at_the_time_limit():
    class Scheduled(Pick):
        def action_masks(self):
            return np.ones((5, 3))[self.time]

    assert score(pick_task(lambda: wrappers.TimeLimit(Scheduled(), 5))) == 5


def test_instances_that_differ_are_not_mixed(caplog):
    class Bandit(Pick):
        def __init__(self):
            self.prize = np.random.default_rng().random()

        def pay(self, action):
            return self.prize

    assert len(set(played(pick_task(Bandit)).scores)) == 1
    assert "Instances of the environment differ" in caplog.text


def test_an_environment_that_seeds_the_global_generator_plays_as_it_does_alone():
    class Global(Pick):
        def reset(self, *, seed=None, options=None):
            random.seed(seed)
            return super().reset()

        def draw(self):
            return np.array([random.random() for _ in range(3)])

    class Own(Pick):
        def reset(self, *, seed=None, options=None):
            self.rng = random.Random(seed)
            return super().reset()

        def draw(self):
            return np.array([self.rng.random() for _ in range(3)])

    shared, alone = (played(pick_task(kind)).acted_in().values for kind in (Global, Own))
    assert np.array_equal(shared, alone)


class FromNumpy(Pick):
    def draw(self):
        return np.random.rand(3)  # noqa: NPY002


class FromRandom(Pick):
    def draw(self):
        return np.array([random.random() for _ in range(3)])


class Forgetful(Pick):
    def reset(self, *, seed=None, options=None):
        return super().reset()


class FixedGenerator(Pick):
    def __init__(self):
        self.rng = np.random.default_rng(0)

    def draw(self):
        return self.rng.random(3)


@pytest.mark.parametrize("kind", [FromNumpy, FromRandom, Forgetful, FixedGenerator])
def test_an_unseeded_environment_is_seeded_and_played_side_by_side(kind):
    task, twin = pick_task(kind), pick_task(kind)
    outside = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    first, again, anew = (played(one).states.values for one in (task, task, twin))
    assert task.max_games == 25
    assert np.array_equal(first, again) and np.array_equal(first, anew)
    assert len(np.unique(first)) == first.size
    assert outside == (random.getstate(), np.random.get_state()[1].tolist())  # noqa: NPY002


def test_noise_that_no_seed_reaches_is_not_taken_for_sharing():
    task = pick_task(unseeded(Pick))
    assert (task.max_games, score(task)) == (25, 10)


class Centred(gymnasium.RewardWrapper):
    total = steps = 0

    def reward(self, reward):
        self.total, self.steps = self.total + reward, self.steps + 1
        return reward - self.total / self.steps / 2


class Scaled(gymnasium.ObservationWrapper):
    """Its statistic soon stops changing."""

    highest = 0

    def observation(self, values):
        self.highest = max(self.highest, values.max().round(1))
        return values / self.highest


@pytest.mark.parametrize(
    "wrapper", [wrappers.NormalizeObservation, wrappers.NormalizeReward, Centred, Scaled]
)
def test_a_seed_gives_one_result_whatever_a_wrapper_has_seen(wrapper):
    used, new = (pick_task(lambda: wrapper(Pick())) for _ in range(2))
    score(used, episodes=7)
    one, other = played(used), played(new)
    assert np.array_equal(one.states.values, other.states.values)
    assert np.array_equal(one.rewards, other.rewards)
    assert used.max_games == 25


def test_normalised_observations_are_normal_from_the_first_step():
    task = pick_task(lambda: wrappers.NormalizeObservation(Pick()))
    firsts = task.start(np.arange(25)).states(np.arange(25)).values
    assert firsts.std() == pytest.approx(1, abs=0.15)
    assert task.make_env().reset(seed=3)[0] == pytest.approx(firsts[3])


@pytest.mark.parametrize("levels", [2, 4, 7])
@pytest.mark.parametrize("seeded", [False, True])
def test_levels_that_come_in_turn_are_all_played(levels, seeded):
    class InTurn(Pick):
        level = 0

        def reset(self, *, seed=None, options=None):
            self.level = (self.level + 1) % levels
            return super().reset(seed=seed if seeded else 0)

        def pay(self, action):
            return self.level

    counts = np.bincount(played(pick_task(InTurn, max_steps=1), 280).scores.astype(int))
    assert counts == pytest.approx([280 / levels] * levels, abs=20 if seeded else 0)


def test_an_inner_time_limit_counts_its_own_steps():
    class TwoChoices(gymnasium.Wrapper):
        def reset(self, **options):
            self.first = False
            return self.env.reset(**options)

        def step(self, action):
            self.first = not self.first
            return (np.ones(2), 0.0, False, False, {}) if self.first else self.env.step(action)

    spec = gymnasium.envs.registration.EnvSpec(
        "Walk-v0", lambda: Scripted(two_numbers, actions=3, length=None), max_episode_steps=20
    )
    task = pick_task(lambda: TwoChoices(gymnasium.make(spec, disable_env_checker=True)), ["x", "y"])
    assert score(task, "random", 2) == 20


@pytest.fixture
def counted():
    class Counted(Pick):
        open = 0

        def __init__(self):
            Counted.open += 1

        def close(self):
            Counted.open -= 1

    return Counted


@pytest.mark.parametrize("wrapper", [gymnasium.Wrapper, Centred])
def test_every_environment_is_closed_once(counted, wrapper):
    task = pick_task(lambda: wrapper(counted()))
    score(task, episodes=100)
    relift.evaluate(relift.FunctionSource(np.argmax, task), task, 30)
    relift.Predictor(HIGHEST, task)
    assert 0 < counted.open <= 25
    task.close()
    assert counted.open == 0
    assert score(task) > 0
    del task
    gc.collect()
    assert counted.open == 0


def test_a_refused_task_leaves_nothing_open(counted):
    for options in {"observations": ["x"]}, {"ranges": {"w": (0, 1)}}:
        with pytest.raises(ReliftError) as caught:
            pick_task(counted, **options)
        assert caught.value and counted.open == 0


def test_an_environment_that_the_program_made_outlives_the_task(counted):
    env = counted()
    pick_task(lambda: env).close()
    assert counted.open == 1


def test_workers_and_the_end_of_the_program_close_environments(tmp_path):
    (tmp_path / "mine.py").write_text(
        f"""import sys
sys.path.append({str(Path(__file__).parents[2])!r})
from tests.users.toys import Pick, pick_task
def note(mark):
    with open("marks", "a") as marks:
        marks.write(mark)
class Noted(Pick):
    def __init__(self): note("+")
    def close(self): note("-")
def task(): return pick_task(Noted)
"""
    )
    program = """import mine, relift
relift.evaluate("random", kept := mine.task(), 30)
plan = dict(source="mine:task", target="mine:task", episodes=25, methods=["scratch"])
relift.run(plan, "out", runs=1, jobs=2)"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    marks = (tmp_path / "marks").read_text()
    assert marks.count("+") == marks.count("-") > 50


@pytest.mark.parametrize(
    ("rewards", "info", "expected"),
    [
        ([0, 0, 1], {}, True),
        ([0, 0, 0], {}, False),
        ([-0.1, -0.1, -0.1, -0.1], {}, True),
        ([-1, -1, -100], {}, False),
        ([1, 1, 1], {}, False),
        ([0, 0, 1], {"is_success": False}, False),
        ([1, 1, 1], {"is_success": np.float32(1)}, True),
    ],
)
def test_an_ending_is_a_success_if_it_says_so_or_pays_off(rewards, info, expected, tmp_path):
    class Paying(Pick):
        def step(self, action):
            self.time += 1
            return self.values, rewards[self.time - 1], self.time == len(rewards), False, info

    stated = int(info["is_success"]) if info else ""
    rows = "".join(f"1,0,0,0,0,{reward},{stated}\n" for reward in rewards)
    (log := tmp_path / "log.csv").write_text(
        f"episode,{','.join(NAMES)},action,reward,is_success\n{rows}"
    )
    task = pick_task(Paying)
    for episodes in played(task, 1), relift.RecordedSource(log, task).episodes:
        assert episodes.succeeded.tolist() == [False] * (len(rewards) - 1) + [expected]


def test_a_state_holds_its_mask_and_observation_apart_from_its_facts():
    source = relift.FunctionSource(lambda values: -values, pick_task(Masked))
    task = source.task
    states = play(task, Greedy(task, source.teacher().q), 3, np.random.default_rng(0)).acted_in()
    assert not states.facts
    assert np.array_equal(np.stack(states.observations), states.values)
    assert np.array_equal(states.mask, states.values < states.values.max(axis=1, keepdims=True))
