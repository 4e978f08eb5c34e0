import random

import numpy as np
import pytest

from relift.core.play import play
from relift.core.policy import random_policy
from relift.errors import ReliftError
from relift.knowledge.action_rules import ActionRules
from relift.knowledge.catalog import parse_knowledge
from relift.logic.query import Query
from relift.logic.reader import read_clauses
from relift.logic.terms import arguments, key_of
from tests.agents.toys import Doors

HEADS = ["open(D)", "open(X)", "open(d1)", "wait"]
TESTS = ["light(D) > 0.4", "light(E) < 0.5", "light(F) > light(E)", "E \\= D", "light(d0) > 0.3"]


def test_splitting_bodies_changes_no_answer():
    task, rng = Doors(4, masked=True), random.Random(0)
    states = play(task, random_policy(task), 20, np.random.default_rng(0)).states
    choices = task.legal(states)
    text = "".join(
        f"{rng.choice(HEADS)} :- door(E), door(D), door(F), {', '.join(rng.sample(TESTS, 3))}.\n"
        for _ in range(40)
    )
    rules = read_clauses(text)
    expected = np.zeros((len(choices.states), len(rules)), bool)
    for column, (head, body, _) in enumerate(rules):
        places, given = choices.of_schema(*key_of(head))
        query = Query(task.vocabulary.background, body, arguments(head))
        expected[places, column] = query.holds(states, given)
    assert 0.05 < expected.mean() < 0.5
    assert ActionRules(task, rules).table(states, choices).tolist() == expected.tolist()


def test_a_misspelt_constant_is_named_once_with_its_line(caplog):
    text = """open(D) :- light(D) > 0.5, light(d1, X), X < light(d0).
        open(d9).
        wait :- \\+ light(dd0) > 0.5.
        wait :- light(dd0) < 0.1, light(nowhere, _)."""
    ActionRules(Doors(2), read_clauses(text, "k.pl"))
    assert [message.partition(" has no ")[2][:18] for message in caplog.messages] == [
        "action open(d9); d",
        "feature light(dd0)",
        "feature light(nowh",
    ]
    assert [message[:6] for message in caplog.messages] == ["k.pl:2", "k.pl:3", "k.pl:4"]
    assert caplog.messages[1].endswith("did you mean light(d0)?")


def test_a_function_with_too_few_arguments_is_explained():
    with pytest.raises(ReliftError, match="light/2\\? A function's value counts as its last"):
        ActionRules(Doors(2), read_clauses("wait :- light > 0.5."))


def test_a_weight_may_have_a_plus_sign():
    knowledge = parse_knowledge("relift(format(1), kind(mln_policy)).\n+1.5 : bestAction(wait).")
    assert knowledge.rules() == ["1.5 : bestAction(wait)."]
