"""Tables of names, automatic names, declared types, and Booleans in either encoding."""

from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import relift
from examples import machines
from relift import ObjectTable
from relift.errors import ReliftError
from relift.logic.reader import read_clauses
from relift.logic.writer import term_text
from tests.users.toys import (
    Pick,
    Scripted,
    answers,
    facts_task,
    first_states,
    named_task,
    policy_of,
    two_numbers,
    worth_serving,
)

GRID = np.arange(6).reshape(3, 2)


def showing(observation, space, names=None, **options):
    def make_env():
        return Scripted(lambda *_: observation, space)

    return relift.make_task(make_env, observations=names, **options)


def entries(task):
    return dict(zip(map(term_text, task.entries), first_states(task, 1).values[0], strict=True))


def box(*shape):
    return spaces.Box(0, 9, shape)


@pytest.mark.parametrize(
    ("observation", "space", "names"),
    [
        (GRID, box(3, 2), ObjectTable("m", ["x", "y"])),
        (GRID.T, box(2, 3), ObjectTable("m", ["x", "y"], transposed=True)),
        (GRID.ravel(), box(6), ObjectTable(["m1", "m2", "m3"], ["x", "y"])),
        (GRID.T.ravel(), box(6), ObjectTable("m", ["x", "y"], transposed=True)),
        (np.insert(GRID, 1, 9, axis=1), box(3, 3), ObjectTable("m", ["x", None, "y"])),
        (
            {"a": 1, "b": GRID},
            spaces.Dict(a=box(), b=box(3, 2)),
            {"b": ObjectTable("m", ["x", "y"])},
        ),
        ((GRID, 1), spaces.Tuple([box(3, 2), box()]), {0: ObjectTable("m", ["x", "y"])}),
    ],
)
def test_a_table_names_each_cell(observation, space, names):
    expected = {f"{f}(m{m + 1})": GRID[m, c] for m in range(3) for c, f in enumerate("xy")}
    assert entries(showing(observation, space, names)) == expected


def test_tables_give_the_task_that_lists_do():
    task = relift.make_task(
        lambda: machines.Machines(4),
        observations=ObjectTable("m", ["queue", "jammed"], transposed=True),
        actions=ObjectTable("m", ["serve"]),
    )
    assert (task.entries, task.actions) == (machines.task(4).entries, machines.task(4).actions)


def test_a_name_in_a_table_may_have_arguments():
    task = showing(
        GRID, box(3, 2), ObjectTable(["Ann", "bob", 3], ["dist(home)", ("dist", "work")])
    )
    assert list(entries(task))[1::2] == ["dist('Ann', work)", "dist(bob, work)", "dist(3, work)"]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (ObjectTable("m", ["x", "y", "z"]), r"3 rows and 3 columns.*\(3, 2\); try transposed=True"),
        (ObjectTable("m", ["x", "y"], transposed=True), "try transposed=False"),
        (ObjectTable(["a", "b"], ["x", "y"]), "2 rows and 2 columns"),
        (ObjectTable("m", []), "0 columns"),
        (ObjectTable(3, ["x", "y"]), "`objects` in the table of `observations` must be its names"),
        (ObjectTable("m", {"x", "y"}), "in order"),
        (ObjectTable("m", ["x", "Y"]), "is a variable"),
        (ObjectTable([None, "a", "b"], ["x", "y"]), "neither a name nor a number"),
    ],
)
def test_a_bad_table_is_named(names, message):
    with pytest.raises(ReliftError, match=message):
        showing(GRID, box(3, 2), names)


def test_names_are_optional():
    task = relift.make_task(lambda: gymnasium.make("CartPole-v1"))
    assert task.entries == ("obs_0", "obs_1", "obs_2", "obs_3")
    assert task.actions == ("action_0", "action_1")
    rules = policy_of(
        "1 : bestAction(action_1) :- obs_2 + obs_3 > 0.", "0.5 : bestAction(action_0)."
    )
    assert relift.evaluate(rules, task, 3).score > 200


def test_learners_tell_automatic_names_apart():
    task = relift.make_task(Pick)
    rules = relift.distill(relift.FunctionSource(np.argmax, task), "mln-policy")
    assert relift.evaluate(rules, task, 50).score > 9


def test_automatic_names_follow_keys_and_indices():
    space = spaces.Dict(
        {"Top speed": box(1, 2), "action_mask": box(2), "n": box(), "note": spaces.Text(3)}
    )
    task = showing({"Top speed": [[7, 8]], "action_mask": [1, 1], "n": 2, "note": "a"}, space)
    assert entries(task) == {"'obs_Top speed_0_0'": 7, "'obs_Top speed_0_1'": 8, "obs_n": 2}
    shifted = relift.make_task(lambda: Scripted(two_numbers, actions=spaces.Discrete(2, start=-1)))
    assert shifted.actions == ("action_minus_1", "action_0")


@pytest.mark.parametrize("space", [box(200, 200), spaces.Text(3)], ids=str)
def test_an_observation_that_cannot_be_named_needs_a_function(space):
    with pytest.raises(ReliftError, match="give `observations` a function"):
        showing(None, space)


def shop(objects, as_facts=False, **options):
    def facts(observation):
        queues, jams = observation.reshape(2, -1).tolist()
        waiting = [("queue", m, queue) for m, queue in zip(objects, queues, strict=True)]
        return waiting + [("jammed", m) for m, jam in zip(objects, jams, strict=True) if jam]

    return relift.make_task(
        lambda: machines.Machines(len(objects)),
        observations=facts
        if as_facts
        else ObjectTable(objects, ["queue", "jammed"], transposed=True),
        actions=ObjectTable(objects, ["serve"]),
        **options,
    )


@pytest.mark.parametrize("as_facts", [False, True])
def test_with_declared_types_the_spelling_does_not_matter(as_facts):
    spellings = [["machine1", "machine2", "machine3"], ["oven", "Lathe", "x"], [7, "b2", "a9"]]
    tasks = [shop(names, as_facts, types={"machine": names}) for names in spellings]
    tasks.append(shop(spellings[0], as_facts))
    assert len(set(map(str, tasks))) == 1
    sources = (relift.FunctionSource(worth_serving, task) for task in tasks[:2])
    one, other = (relift.distill(source, "mln-policy").rules() for source in sources)
    assert one == other
    assert str(shop(spellings[1], as_facts)) != str(tasks[0])


def test_types_that_share_a_position_are_told_apart_by_is_a():
    types = {"coin": ["gold", "silver"], "ghost": ["blinky"]}
    task = named_task(["dist(gold)", "dist(blinky)", "dist(silver)"], ["go", "wait"], types=types)
    assert {str(mode) for mode in task.basic_modes} == {
        "dist(-dist_arg1)",
        "is_a(+dist_arg1, #kind)",
    }
    assert answers(task, first_states(task, 1), "is_a(X, coin)") == [{("gold",), ("silver",)}]


def test_a_declared_object_may_be_too_rare_for_random_play():
    task = facts_task(lambda rng: ["lit(hall)"], ["go", "wait"], types={"room": ["hall", "attic"]})
    assert answers(task, first_states(task, 1), "is_a(R, room), lit(R) < 0.5") == [{("attic",)}]


@pytest.mark.parametrize(
    ("types", "message"),
    [
        (["oven"], "must be a dictionary"),
        ({"machine": "oven"}, "a list of objects for machine"),
        ({"Big machine": ["oven"]}, "one word"),
        ({"machine": ["oven"], "tool": ["oven"]}, "under both machine and tool"),
        ({"machine": ["ovem"]}, "no entry, action or rule names; did you mean oven"),
        ({"machine": [None]}, "neither a name nor a number"),
    ],
)
def test_bad_types_are_named(types, message):
    with pytest.raises(ReliftError, match=message):
        shop(["oven", "lathe"], types=types)


@pytest.mark.parametrize("make", [machines.task, machines.task_of_facts])
def test_a_boolean_is_a_predicate_and_a_number_in_either_encoding(make):
    task = make(4)
    states, jams = first_states(task), first_states(machines.task(4)).values[:, 4:]
    on, off = (
        [{(f"m{n + 1}",) for n in np.flatnonzero(row)} for row in x] for x in (jams, 1 - jams)
    )
    for goal in "jammed(M)", "jammed(M) > 0.5", "jammed(M, 1)":
        assert answers(task, states, goal) == on
    for goal in "is_a(M, m), \\+ jammed(M)", "jammed(M) =< 0.5":
        assert answers(task, states, goal) == off


def test_every_mode_of_one_encoding_can_be_proved_in_the_other():
    names = ["alarm", "link(c1, c2)", "link(c2, c1)", *(f"{p}(c{n})" for p in "pq" for n in (1, 2))]

    def make(observations):
        def make_env():
            return Scripted(lambda rng, _: rng.integers(2, size=7), spaces.MultiBinary(7))

        return relift.make_task(
            make_env, observations=observations, actions=ObjectTable("c", ["flip"])
        )

    tasks = make(names), make(lambda bits: [names[place] for place in np.flatnonzero(bits)])
    tried = {mode.key for task in tasks for mode in task.vocabulary.modes}
    assert tried >= {("p_unlike_q", 1), ("p_minus_q", 2), ("alarm", 0), ("link", 2)}
    for name, arity in tried:
        goal = f"{name}({', '.join('ABC'[:arity])})" if arity else name
        named, facts = (answers(task, first_states(task), goal) for task in tasks)
        assert named == facts


@pytest.mark.parametrize(
    ("space", "is_proved"),
    [
        (spaces.MultiBinary(2), True),
        (spaces.MultiDiscrete([2, 2]), True),
        (spaces.Box(0, 1, (2,), np.int8), True),
        (spaces.Box(0, 1, (2,), np.bool_), True),
        (spaces.Tuple([spaces.Discrete(2)] * 2), True),
        (spaces.MultiDiscrete([2, 3]), False),
        (spaces.Box(0, 1, (2,)), False),
        (spaces.Box(-1, 1, (2,), np.int8), False),
    ],
    ids=str,
)
def test_only_its_space_takes_an_entrys_function_mode_away(space, is_proved):
    found = showing((0, 1), space, ObjectTable("c", ["on"])).basic_modes
    assert [mode.numeric for mode in found] == ([False] if is_proved else [False, True])


def test_a_rule_about_a_flag_still_runs_where_the_entry_counts():
    task = showing((0, 3), box(2), ObjectTable("c", ["stock"]))
    assert [mode.numeric for mode in task.basic_modes] == [True]
    assert answers(task, first_states(task, 1), "stock(C)") == [{("c2",)}]


def test_a_users_own_meaning_of_a_name_is_kept():
    task = showing((1, 3), box(2), ObjectTable("c", ["hot"]), background="hot(C) :- hot(C) > 2.")
    assert answers(task, first_states(task, 1), "hot(C)") == [{("c2",)}]
    task = showing((0, 1, 5), box(3), ["at(a1)", "at(a2)", "at(a1, a2)"])
    assert answers(task, first_states(task, 1), "at(A, V)") == [{("a1", 0), ("a2", 1)}]


def test_rules_that_come_with_knowledge_may_define_the_predicate_themselves():
    task = showing((1, 3), box(2), ObjectTable("c", ["hot"]))
    own = task.vocabulary.extended(read_clauses("hot(C) :- hot(C) > 2.", "options.pl"))
    states = first_states(task, 1)
    assert answers(task, states, "hot(C)") == [{("c1",), ("c2",)}]
    assert answers(SimpleNamespace(vocabulary=own), states, "hot(C)") == [{("c2",)}]
