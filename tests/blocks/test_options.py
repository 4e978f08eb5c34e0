import numpy as np
import pytest

import relift
from relift.core.options.runner import OptionRunner
from relift.knowledge.catalog import parse_knowledge
from relift.logic.reader import read_term
from relift.logic.states import States
from relift.logic.symbols import decode, encode_all
from relift.logic.terms import conjuncts

TASK = relift.load_task("blocks:on:5-15")
TOWER = "on(a, floor), on(b, a), on(c, b), on(d, floor), on(e, d), goal_on(d, a)"


def options(text):
    return parse_knowledge(f"relift(format(1), kind(options)).\n{text}", "mine.pl")


def first_moves(text, args, copies=1, steps=1):
    """What the first option does, step after step, in copies of a state that never changes."""
    runner = OptionRunner(TASK, options(text).option_set)
    states = States.from_facts(TASK.world, [conjuncts(read_term(TOWER))] * copies)
    runner.begin(copies)
    for game in range(copies):
        runner.call(game, 0, encode_all(args).tolist())
    rng = np.random.default_rng(0)
    return [runner.step(states, np.arange(copies), rng) for _ in range(steps)][-1]


def first_action(text, *args):
    return TASK.codec.decode(first_moves(text, args).actions[0])


@pytest.mark.parametrize(
    ("file", "task"),
    [("clear", "clear:100"), ("on", "on:2-15"), ("on", "on:100"), ("on", "on:9:slip=0.5")],
)
def test_the_papers_options_are_optimal(file, task):
    path = TASK.given_options.with_stem(file)
    assert relift.evaluate(path, f"blocks:{task}", 100).score == 1


def test_a_misspelt_constant_is_warned_of_at_its_first_use(caplog):
    text = "option(on(A, B)).\non(X, A) -> move(X, {0}).\non(A, {0}) -> move(A, B)."
    options(text.format("floor")).policy(TASK)
    options(text.format("flor")).policy(TASK)
    assert caplog.messages == [f"mine.pl:3: {TASK.name} has no object flor; did you mean floor?"]


def test_a_file_survives_being_written_and_read():
    text = r"""
:- table depth(_, max).
depth(X, N) :- blocks_above(X, N).

option(dig(X, Y)).
goal(on(X, Y)).
initiation :- above(_, X).
termination(1) :- clear(X).
termination(0.05).
clear(Y), \+ on(X, Y) : above(A, X) -> 0.8 : move(A, _).
height(X) > 2 : \+ clear(X), on(Z, X) -> dig(Z, Y).
on(X, Y) : height(Y) < 3 -> move(X, floor).
true -> random_action.
""".replace(r": \+ clear(X)", r": (\+ clear(X))")
    once = options(text)
    assert [rule.state_tests for rule in once.option_set.options[0].rules] == [2, 1, 1, 0]
    assert parse_knowledge(once.text()).text() == once.text()
    assert "above(A, X) -> 0.8 : move(A, _)." in str(once)


def test_a_call_rebinds_the_goal_even_inside_background_rules():
    text = """
    in_the_way(Y) :- goal_on(X, _), above(Y, X).
    option(put(A, B)). GOAL
    in_the_way(Y) -> move(Y, floor).
    """
    assert first_action(text.replace("GOAL", "goal(on(A, B))."), "a", "d").args[0] == "c"
    assert first_action(text.replace("GOAL", ""), "a", "d").args[0] == "e"


def test_a_negation_waits_for_the_action_to_bind_its_variable():
    text = r"option(o(X)). above(A, X), \+ is_floor(B) -> move(A, B)."
    assert first_action(text, "a") == read_term("move(c, e)")


def test_a_call_that_cannot_start_or_would_stop_at_once_is_skipped():
    text = """
    option(o). true -> inner(c). true -> inner(a). true -> inner(d).
    option(inner(X)). initiation :- X \\== a. termination(1) :- clear(X).
    above(A, X) -> move(A, floor).
    """
    assert first_action(text) == read_term("move(e, floor)")


def test_only_calls_that_would_do_something_are_offered():
    runner = OptionRunner(TASK, relift.load_knowledge(TASK.given_options).option_set)
    states = States.from_facts(TASK.world, [conjuncts(read_term(TOWER))])
    offered = runner.programs[0].offers.solutions(states).values[:, 0]
    assert sorted(map(decode, offered)) == ["a", "b", "d"]


def test_termination_and_rules_follow_their_probabilities():
    text = "option(o). termination(0.25). true -> 0.7 : move(c, floor). true -> move(e, floor)."
    first, second = (first_moves(text, [], 2000, steps) for steps in (1, 2))
    assert first.acted.all()
    assert (first.actions[:, 1] == encode_all(["c"])).mean() == pytest.approx(0.7, abs=0.04)
    assert second.acted.mean() == pytest.approx(0.75, abs=0.04)
    assert not second.stuck.any()


def test_an_option_with_no_rule_that_applies_is_stuck():
    moves = first_moves("option(o). true -> p. option(p). clear(a) -> move(a, floor).", [])
    assert moves.stuck.all() and not moves.acted.any()


def test_explain_gives_the_chain_of_calls():
    steps = relift.explain(TASK.given_options, "blocks:clear:30", steps=1, seed=1).steps
    assert steps[0].rules[-1].endswith("on(Y, X), clear(Y) -> move(Y, floor).")
    assert steps[0].rules[0].startswith("top_level: goal_clear(X)")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("option(o).\ntrue -> o.", "mine.pl:3: o is called again before any action"),
        ("option(o).\ntrue -> p(0). option(p(N)).\nM is N + 1 -> p(M).", ":4: .* calls deep"),
        ("option(o).\nclaer(X) -> move(X, floor).", ":3: .* did you mean clear/1"),
        ("option(o).\nclear(X) -> move(Y, floor).", ":3: nothing gives Y a value"),
        ("option(o).\nclear(X) -> mvoe(X, floor).", ":3: .* did you mean move/2"),
        ("option(o).\nX > 1 -> random_action.", ":3: nothing gives the variable X"),
        ("option(o).\nterminaton(1).", ":3: expected goal"),
        ("option(o).\ntermination(2).", ":3: a probability"),
        ("option(o).\ninitiation :- nope.\ntrue -> random_action.", ":3: .* no predicate nope"),
        ("option(o).\n\\+ X -> random_action.", ":3: expected a predicate"),
        ("option(o(a)).", ":2: an option is a name and distinct variables"),
        ("option(o).", ":2: o has no rules"),
        ("option(o). true -> o.\noption(o(X)).", ":3: there is already an option"),
        ("option(o). true -> o. option(move(A, B)). true -> o.", "already an action"),
        ("true -> random_action.", ":2: this rule needs a line"),
        ("option(clear(X)). true -> random_action.", "achieves a goal of blocks:on"),
        ("", "there is no option"),
    ],
)
def test_a_faulty_file_gets_a_message_with_its_line(text, message):
    with pytest.raises(relift.ReliftError, match=message):
        relift.evaluate(options(text), TASK, 1)
