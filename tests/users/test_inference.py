import numpy as np
import pytest

import relift
from examples import machines
from relift.errors import ReliftError
from tests.users.toys import (
    Scripted,
    answers,
    facts_task,
    first_states,
    modes,
    named_task,
)


@pytest.mark.parametrize("make", [machines.task, machines.task_of_facts])
def test_the_vocabulary_is_the_same_at_every_size(make):
    small, large = make(2), make(12)
    assert small.vocabulary.background.predicates == large.vocabulary.background.predicates
    assert modes(small) == modes(large) >= {"serve(+m)", "queue(-m)", "highest_queue(-m)"}


def test_comparisons_agree_with_numpy():
    task = named_task([f"offset(c{n})" for n in range(5)], ["left", "right"])
    states = first_states(task)

    def best(rows):
        return [{(f"c{n}",) for n in np.flatnonzero(row == row.max())} for row in rows]

    values = states.values
    assert answers(task, states, "highest_offset(X)") == best(values)
    assert answers(task, states, "lowest_offset(X)") == best(-values)
    assert answers(task, states, "lowest_abs_offset(X)") == best(-abs(values))
    for goal, expected in {
        "offset_below_highest(c1, V)": values.max(axis=1) - values[:, 1],
        "offset_above_lowest(c1, V)": values[:, 1] - values.min(axis=1),
        "offset_minus(c1, c3, V)": values[:, 1] - values[:, 3],
    }.items():
        assert answers(task, states, goal) == [{(value,)} for value in expected]


def test_objects_are_compared_at_one_place_while_the_others_stay():
    task = named_task(["d(a1, b1)", "d(a1, b2)", "d(a2, b1)", "d(a2, b2)"], ["wait", "go"])
    state = task.observe(np.array([[1.0, 2, 4, 3]]))
    assert answers(task, state, "lowest_d(A, B)") == [{("a1", "b1"), ("a2", "b2")}]
    assert answers(task, state, "lowest_d_arg1(A, B)") == [{("a1", "b1"), ("a1", "b2")}]


def test_a_masked_task_also_compares_among_the_legal_actions():
    task = relift.make_task(
        lambda: Scripted(lambda rng, time: [9, 4], info=lambda: {"action_mask": [0, 1]}),
        observations=["queue(m1)", "queue(m2)"],
        actions=["serve(m1)", "serve(m2)"],
    )
    assert answers(task, first_states(task, 1), "highest_usable_queue(M)") == [{("m2",)}]
    assert "highest_usable_queue(-m)" in modes(task)


def test_an_argument_is_lifted_only_if_observations_name_its_objects():
    task = named_task(["load(t1)", "load(t2)"], ["drive(t1, fast)", "drive(t2, slow)"])
    assert "drive(+t, #drive_arg2)" in modes(task)


@pytest.mark.parametrize("mates", [1, 3])
def test_a_role_stays_a_constant(mates):
    names = [f"a{n}" for n in range(1, mates + 1)]
    observations = [f"dist(a0, {x})" for x in (*names, "goalie")]
    task = named_task(observations, ["shoot", *(f"pass({x})" for x in names)])
    assert modes(task) >= {"pass(+a)", "dist(a0, -a)", "dist(a0, goalie)"}
    assert not any("a1" in mode for mode in modes(task))


def test_rules_can_tell_kinds_of_one_type_apart():
    task = named_task(["dist(coin1)", "dist(coin2)", "dist(ghost1)"], ["go", "wait"])
    assert "is_a(+dist_arg1, #kind)" in modes(task)
    assert answers(task, first_states(task, 1), "is_a(X, coin)") == [{("coin1",), ("coin2",)}]


def test_plain_functions_and_roles_get_differences():
    assert "goal_minus_position" in modes(named_task(["position", "goal"], ["left", "right"]))
    assert "x_minus(agent, -x_arg1)" in modes(named_task(["x(agent)", "x(c1)"], ["left", "right"]))


@pytest.mark.parametrize(
    "spell",
    [
        lambda queue: [f"queue(m1, {queue})", "broken(m2)"],
        lambda queue: [f"queue(m1) = {queue}", ("broken(m2)",)],
        lambda queue: {("queue", "m1", np.float32(queue)), ("broken", "m2")},
        lambda queue: ([*fact] for fact in [("queue(m1)", queue), ("broken", np.str_("m2"))]),
    ],
)
def test_facts_can_be_spelt_in_several_ways(spell):
    task = facts_task(lambda rng: list(spell(-2.5)), ["serve(m1)", "serve(m2)"])
    states = first_states(task, 1)
    assert answers(task, states, "queue(M, Q), broken(B)") == [{("m1", -2.5, "m2")}]
    assert modes(task) >= {"queue(-m)", "broken(-m)", "serve(+m)"}


def test_each_of_several_numbers_becomes_a_function():
    task = facts_task(lambda rng: [("at", "robot", *rng.integers(9, size=2))], ["up", "down"])
    states = first_states(task)
    pairs = answers(task, states, "at_arg2(robot, X), at_arg3(robot, Y)")
    assert pairs == answers(task, states, "at(robot, X, Y)")
    assert modes(task) >= {"at_arg2(robot)", "at_arg3(robot)"}


def test_numbers_can_be_objects():
    def draw(rng):
        return [("broken", rng.integers(3)), *(("queue", n, rng.integers(9)) for n in range(3))]

    task = facts_task(draw, [f"serve({n})" for n in range(3)])
    assert modes(task) >= {"serve(+number)", "queue(-number)", "broken(-number)"}


def test_a_rare_predicate_is_declared_by_an_example_or_else_warned_of(caplog):
    facts = [["calm"]]
    task = facts_task(lambda rng: facts[0], ["go", "wait"])
    facts[0] = ["storm(s1)"]
    first_states(task)
    assert [record.message.count("storm/1") for record in caplog.records] == [1]
    assert "storm(-s)" in modes(facts_task(lambda rng: [], ["go"], examples=["storm(s1)"]))


def test_knowledge_may_use_a_predicate_that_the_sample_missed_but_not_a_typo():
    facts = [["weather(calm)"]]
    task = facts_task(lambda rng: facts[0], ["go", "wait"])
    facts[0] = ["storm(s1)"]
    assert answers(task, first_states(task, 1), "storm(S)") == [{("s1",)}]
    with pytest.raises(ReliftError, match="did you mean weather/1"):
        answers(task, first_states(task, 1), "wether(W)")


def test_background_rules_get_modes_and_comparisons():
    background = """
        next(m1, m2).
        work(M, W) :- queue(M, Q), W is 2 * Q.
        urgent(M) :- highest_work(M).
    """
    task = named_task(["queue(m1)", "queue(m2)"], ["serve(m1)", "serve(m2)"], background=background)
    assert modes(task) >= {"work(-m)", "highest_work(-m)", "urgent(-m)"}
    states = first_states(task)
    assert answers(task, states, "urgent(M)") == answers(task, states, "highest_queue(M)")


def test_declarations_replace_inferred_ones_and_name_types():
    background = ":- action(serve(#machine)). :- function(queue(+machine))."
    task = named_task(["queue(m1)", "queue(m2)"], ["serve(m1)", "serve(m2)"], background=background)
    assert modes(task) >= {"serve(#machine)", "queue(+machine)", "highest_queue(-machine)"}
    assert not modes(task) & {"serve(+machine)", "queue(-machine)"}


@pytest.mark.parametrize(
    ("background", "message"),
    [
        ("\nbusy(M) :- queu(M, _).", "background:2.*did you mean queue/2"),
        ("big(X) :- X > 3.\n:- mode(big(+thing)).", "background:2.*no object has the type thing"),
        ("legal(serve(m1)).", "action_mask"),
        ("absent.pl", "absent.pl: cannot read it"),
    ],
)
def test_a_mistake_in_the_background_is_named_at_once(background, message):
    with pytest.raises(ReliftError, match=message):
        named_task(["queue(m1)"], ["serve(m1)"], background=background)


def test_basic_modes_leave_out_the_inferred_comparisons():
    shop = relift.make_task(
        lambda: machines.Machines(2),
        observations=["queue(m1)", "queue(oven)", "jammed(m1)", "jammed(oven)"],
        actions=["serve(m1)", "serve(oven)"],
        background=":- mode(lowest_queue(-machine)). busy(M) :- queue(M) > 2.",
    )
    basic = {mode.name for mode in shop.basic_modes}
    assert basic == {"queue", "jammed", "busy", "lowest_queue", "is_a"}
    assert "highest_queue" in {mode.name for mode in shop.vocabulary.modes}
    blocks = relift.load_task("blocks:on:3")
    assert blocks.basic_modes == blocks.vocabulary.modes
