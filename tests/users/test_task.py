import pickle
from functools import partial
from typing import Literal

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import relift
from examples import machines
from relift.core.play import play
from relift.core.policy import random_policy
from relift.errors import ReliftError
from relift.tasks.own import games
from tests.users.toys import Scripted, answers, first_states, named_task, two_numbers


def make(observe=two_numbers, observations=("x", "y"), names=("go", "wait"), options=(), **env):
    return relift.make_task(
        lambda: Scripted(observe, **env), observations=observations, actions=names, **dict(options)
    )


def played(task, episodes=4, seed=0):
    return play(task, random_policy(task), episodes, np.random.default_rng(seed))


def test_games_side_by_side_match_the_environment_played_alone():
    task, seeds = machines.task(4), np.array([5, 6, 7])
    batch, everyone = task.start(seeds), np.arange(3)
    envs = [machines.Machines(4) for _ in seeds]
    seen = [env.reset(seed=int(seed))[0] for env, seed in zip(envs, seeds, strict=True)]
    for actions in np.random.default_rng(0).integers(4, size=(machines.SHIFT, 3)):
        assert np.array_equal(batch.states(everyone).values, seen)
        outcome = batch.step(everyone, task.action_rows[actions])
        seen, rewards, *_ = zip(*map(machines.Machines.step, envs, actions), strict=True)
        assert np.array_equal(outcome.rewards, rewards)
    assert outcome.truncated.all()
    assert not outcome.terminated.any()


def test_environments_are_reused_and_a_seed_repeats():
    made = []
    task = relift.make_task(
        lambda: made.append(0) or Scripted(two_numbers), observations=["x", "y"], actions=["a", "b"]
    )
    first, second = played(task, 60), played(task, 60)
    assert np.array_equal(first.states.values, second.states.values)
    assert len(made) == task.max_games


def test_one_shared_environment_plays_one_game_at_a_time():
    env = Scripted(two_numbers)
    task = relift.make_task(lambda: env, observations=["x", "y"], actions=["a", "b"])
    assert played(task).scores.tolist() == [3, 3, 3, 3]


def test_a_task_survives_the_way_to_another_process():
    task = relift.make_task(
        partial(Scripted, two_numbers), observations=["x", "y"], actions=["a", "b"], name="mine"
    )
    copy = pickle.loads(pickle.dumps(task))
    assert copy.name == "mine"
    assert np.array_equal(played(copy).states.values, played(task).states.values)


NESTED = spaces.Dict({"b": spaces.Box(0, 9, (1, 2)), "a": spaces.Discrete(5)})


@pytest.mark.parametrize(
    ("space", "observation", "names", "expected"),
    [
        (spaces.Discrete(5), 3, ["x"], [3]),
        (spaces.MultiDiscrete([5, 5, 5]), [1, 2, 3], ["x", None, "y"], [1, 3]),
        (spaces.Tuple([spaces.Discrete(5), spaces.MultiBinary(1)]), (4, [1]), ["x", "y"], [4, 1]),
        (NESTED, {"b": [[7, 8]], "a": 2}, ["x", "y", "z"], [2, 7, 8]),
        (NESTED, {"b": [[7, 8]], "a": 2}, {"b": ["y", "z"], "a": "x"}, [2, 7, 8]),
        (NESTED, {"b": [[7, 8]], "a": 2}, {"b": ["x", "y"]}, [7, 8]),
    ],
)
def test_entries_of_each_kind_of_space(space, observation, names, expected):
    task = make(lambda rng, time: observation, names, space=space)
    assert task.features == ("x", "y", "z")[: len(expected)]
    assert first_states(task, 1).values.tolist() == [expected]


def test_observations_of_varying_length_come_as_facts():
    task = make(
        lambda rng, time: tuple(range(time)),
        lambda jobs: {f"size(j{job})": job for job in jobs},
        space=spaces.Sequence(spaces.Discrete(9)),
    )
    found = answers(task, played(task, 1).states, "size(J, S)")
    assert found == [{(f"j{job}", job) for job in range(time)} for time in range(4)]


def test_masks_and_action_numbers_are_respected():
    task = make(actions=spaces.Discrete(2, start=-1), info=lambda: {"action_mask": [0, 1]})
    assert {task.codec.decode(row) for row in played(task).actions} == {"wait"}


def test_loosely_typed_results_are_read_as_meant():
    class Loose(Scripted):
        def step(self, action):
            observation, reward, ended, _, info = super().step(action)
            return observation, np.array([reward]), ended or None, None, info

    task = relift.make_task(lambda: Loose(two_numbers), observations=["x", "y"], actions=["a", "b"])
    assert played(task).scores.tolist() == [3, 3, 3, 3]


def test_max_steps_truncates_but_an_ending_terminates():
    cut, ended = (played(make(length=n, options={"max_steps": 3}), 1) for n in (9, 3))
    assert cut.truncated.tolist() == ended.terminated.tolist() == [False, False, True]
    assert not cut.terminated.any()
    assert not ended.truncated.any()


def test_an_endless_environment_is_named(monkeypatch):
    monkeypatch.setattr(games, "ENDLESS", 100)
    with pytest.raises(ReliftError, match=r"not ended after 100 steps.*max_steps"):
        played(make(length=None))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"observations": ["x"]}, "1 name, but the observation has 2 entries"),
        ({"observations": ["x", "x"]}, "lists 'x' twice"),
        ({"observations": ["x", "cart speed"]}, "cannot read 'cart speed'"),
        ({"observations": ["x", "queue(M1)"]}, "M1 .* is a variable"),
        ({"observations": ["x", "max(a, b)"]}, "means something else"),
        ({"observations": {"a": ["x"]}}, "has the keys"),
        ({"observations": lambda o: None}, "must return a list of facts"),
        ({"observations": lambda o: [("x", o)]}, "neither a name nor a number"),
        ({"observations": lambda o: [("x", np.nan)]}, "NaN"),
        ({"observations": lambda o: ["x(nan)"]}, "NaN"),
        ({"space": spaces.Sequence(spaces.Discrete(2))}, "no fixed entries"),
        ({"observe": lambda rng, time: [1, np.nan if time == 2 else 0]}, "y is NaN"),
        ({"observe": lambda rng, time: [0] * (2 + time)}, "has 3 entries"),
        ({"names": ["go"]}, "1 name, but the environment has 2 actions"),
        ({"names": ["go", "go(a)"]}, "same number of arguments"),
        ({"actions": spaces.Box(0, 1)}, "continuous"),
        ({"info": lambda: {"action_mask": [0, 0]}}, "mask is empty"),
        ({"info": lambda: {"action_mask": [1]}}, "mask has shape"),
        ({"names": {"go", "wait"}}, "in order"),
        ({"observations": 3}, "in order"),
        ({"reward": None}, "reward of None"),
        ({"reward": 1e200}, "no larger than"),
        ({"reward": np.nan}, "reward of nan"),
        ({"options": {"discount": 2}}, "discount"),
        ({"options": {"discount": "high"}}, "discount"),
        ({"options": {"max_steps": 2.5}}, "`max_steps` must be a whole number"),
        ({"options": {"background": ["a."]}}, "`background` must be Prolog text"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ReliftError, match=message):
        played(make(**arguments))


def test_a_mask_that_reset_forgets_is_named():
    infos = iter([{}, {}, {"action_mask": [1, 0]}])
    with pytest.raises(ReliftError, match="`reset` must give it too"):
        make(info=lambda: next(infos))


def test_an_environment_in_place_of_its_maker_is_named():
    with pytest.raises(ReliftError, match="must be a function"):
        relift.make_task(gymnasium.make("CartPole-v1"), observations=[], actions=[])


@pytest.mark.parametrize("name", ["task:size=5", "task:5", "task: size = 5"])
def test_a_name_gives_its_function_arguments(name):
    task = relift.load_task(f"examples.machines:{name}")
    assert (len(task.actions), task.name) == (5, f"examples.machines:{name}")


def switches(hard=False, limit=3, mode="plain", anything=None, **others):
    task = machines.task(2)
    task.given = hard, limit, mode, anything, others
    return task


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("hard=false,limit=NONE,anything=True", (False, None, "plain", True, {})),
        ("TRUE,null,none,fAlSe", (True, None, "none", False, {})),
        ("hard=off,anything=no,more=false", (False, 3, "plain", "no", {"more": False})),
    ],
)
def test_words_for_truth_and_nothing_mean_what_they_say(arguments, expected):
    assert relift.load_task(f"tests.users.test_task:switches:{arguments}").given == expected


def annotated(hard: bool | None, noise: Literal["none", "low"], log: str | None, walls=1):
    return switches(hard, noise, log, walls)


def test_words_follow_the_annotation():
    task = relift.load_task("tests.users.test_task:annotated:no,none,none,off")
    assert task.given == (False, "none", None, False, {})


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("tests.users.test_task:switches:hard=flase", "hard is true or false, not 'flase'"),
        ("breakway:3v2", "did you mean breakaway"),
        ("examples.machines:tsk", "did you mean task"),
        ("examples.machines:task:sise=3", "unexpected keyword argument 'sise'"),
        ("examples.machines:SHIFT", "has no function"),
        ("examples.machines:Machines:3", "must return what relift.make_task gives"),
        ("../elsewhere:task", "not the name of a module"),
    ],
)
def test_a_bad_name_is_explained(name, message):
    with pytest.raises(ReliftError, match=message):
        relift.load_task(name)


def test_tiles_span_a_declared_range():
    def task(ranges):
        names = {"observations": ["queue(m1)", "jammed(m1)"], "actions": ["serve(m1)"]}
        return relift.make_task(lambda: machines.Machines(1), **names, ranges=ranges)

    trained = relift.train(task({"queue": (2, 34)}), 25, method="scratch")
    queue, jammed = trained.agent.model.tiles.thresholds
    assert (queue.min(), queue.max(), jammed.max()) == (2, 33, 1)
    with pytest.raises(ReliftError, match="did you mean queue"):
        task({"queues": (0, 1)})
    with pytest.raises(ReliftError, match="the lower one first"):
        task({"queue": (1, 0)})


def test_the_keys_of_a_dictionary_are_names_in_order():
    task = named_task({"b": 0, "a": 1}.keys(), {"stop": 0, "go": 1}.keys())
    assert (task.entries, task.actions) == (("b", "a"), ("stop", "go"))
