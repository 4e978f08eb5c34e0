"""Rule sets, macros and value functions that are small enough to work out on paper."""

from itertools import combinations_with_replacement, pairwise

import numpy as np
import pytest

from relift.agents.sarsa.learner import Sarsa, SarsaSettings
from relift.agents.sarsa.tiles import Tiles
from relift.errors import ReliftError
from relift.knowledge.catalog import parse_knowledge
from relift.logic.reader import read_term
from relift.logic.writer import term_text
from relift.settings import Settings
from relift.transfer.methods import METHODS
from relift.transfer.related.macro_plan import _explained, won_games
from relift.transfer.related.value_function import MappingSettings
from tests.agents.toys import Doors, train

RNG = np.random.default_rng

VALUES = """
thresholds(light(d0), [0.5]).
thresholds(light(d1), [0.2, 0.7]).
thresholds(noise, [3]).
base(open(d0), 10). base(open(d1), 20). base(wait, 5).
adds(open(d1), light(d0), [0, 0.75]).
adds(open(d1), light(d1), [-1, 0, 2]).
adds(open(d1), noise, [100, 200]).
adds(wait, light(d1), [4, 3, 1]).
"""

MACRO = """
node(1, wait).
node(2, open(_)).
0.5 : loop(1).
0.9 : next(1) :- door(Door), light(Door) > 0.7.
take(2, open(Door)) :- light(Door) > 0.7.
next(2).
"""


def read(kind, text):
    return parse_knowledge(f"relift(format(1), kind({kind})). {text}", "k.pl")


def decide(task, policy, lights):
    state = task.observe(np.array([lights]))
    action = policy.act(state, np.arange(1), RNG(0))[0]
    return term_text(task.codec.decode(action)), policy.reasons(state, action).rules


def test_a_new_action_reads_the_features_of_its_own_object():
    task, knowledge = Doors(3), read("value_function", VALUES)
    values = knowledge.mapped(task).values(task.observe(np.array([[0.6, 0.1, 0.9]])))
    np.testing.assert_allclose(values, [[10, 19.75, 20.75 + 2 - 1 + 1, 9]])
    assert decide(task, knowledge.policy(task), [0.6, 0.1, 0.9]) == (
        "open(d2)",
        (
            "valued as the source's open(d1)",
            "light(d2) = 0.9 adds +1 to its lead",
            "light(d0) = 0.6 adds +0.5 to its lead",
        ),
    )


def test_what_all_actions_share_does_not_move_with_the_object():
    adds = "".join(f"adds({action}, light(d0), [0, -9]). " for action in ("open(d0)", "wait"))
    text = f"thresholds(light(d0), [0.5]). base(open(d0), 1). base(wait, 0). {adds}"
    task = Doors(2)
    values = read("value_function", text).mapped(task).values(task.observe(np.eye(2)))
    np.testing.assert_allclose(values, [[-8, -8, -9], [1, 1, 0]])


def test_overrides_come_before_the_derived_mapping():
    task = Doors(3)
    overrides = "same_action(open(d2), wait). same_feature(light(d2), light(d1))."
    mapped = read("value_function", VALUES + overrides).mapped(task)
    values = mapped.values(task.observe(np.array([[0.6, 0.1, 0.9]])))
    np.testing.assert_allclose(values, [[10, 22.75, 6, 6]])


def test_a_value_function_is_the_same_on_finer_tiles():
    task = Doors(3)
    mapped = read("value_function", VALUES).mapped(task)
    tiles, lights = Tiles(np.tile([0.1, 0.2, 0.2, 0.5, 0.7], (3, 1))), RNG(0).random((200, 3))
    np.testing.assert_allclose(mapped.on(tiles)(lights), mapped.values(task.observe(lights)))


def test_a_distilled_value_function_keeps_the_values_and_the_settings():
    task = Doors(prize=300, unit=0.001)
    train(agent := Sarsa(task, SarsaSettings(), RNG(0)), 300)
    knowledge = METHODS["value-function"].distill(agent, Settings(), RNG(0))
    states = agent.teacher().episodes.states
    errors = abs(knowledge.mapped(task).values(states) - agent.values(states))
    assert np.quantile(errors, 0.95) < 0.2
    mapping = MappingSettings(actions={"open(d5)": "open(d0)"})
    mapped = METHODS["value-function"].distill(agent, Settings([mapping]), RNG(0))
    assert read_term("same_action(open(d5), open(d0))") == mapped.overrides[0].head
    with pytest.raises(ReliftError, match=r"value_function.actions.*did you mean wait"):
        misspelt = MappingSettings(actions={"wait": "wiat"})
        METHODS["value-function"].distill(agent, Settings([misspelt]), RNG(0))


def test_the_most_confident_rule_chooses():
    task = Doors(3)
    policy = read("rule_set", "0.6 : take(open(D)) :- light(D) > 0.7. 0.5 : take(wait).").policy(
        task
    )
    assert decide(task, policy, [0.1, 0.8, 0.3]) == (
        "open(d1)",
        ("0.6 : take(open(D)) :- light(D) > 0.7.",),
    )
    assert decide(task, policy, [0.1, 0.6, 0.3]) == ("wait", ("0.5 : take(wait).",))


def test_further_rules_break_ties():
    text = "take(open(D)) :- light(D) > 0.2.  0.1 : take(open(D)) :- light(D) > 0.7."
    policy = read("rule_set", text).policy(task := Doors(3))
    assert [decide(task, policy, row)[0][-2] for row in 0.5 + np.eye(3) / 2] == ["0", "1", "2"]


def test_a_macro_loops_moves_on_and_starts_again():
    task = Doors(3)
    policy = read("macro", MACRO).policy(task)
    policy.begin(1)
    assert decide(task, policy, [0.1, 0.2, 0.3]) == ("wait", ("0.5 : loop(1).", "node(1, wait)."))
    action, reasons = decide(task, policy, [0.1, 0.2, 0.8])
    assert action == "open(d2)"
    assert [text[:13] for text in reasons] == ["0.9 : next(1)", "node(2, open(", "1.0 : take(2,"]
    assert decide(task, policy, [0.9, 0.9, 0.9])[0] == "wait"


def test_each_game_has_its_own_node_and_passes_nodes_with_no_legal_action():
    task = Doors(3, masked=True)
    policy = read("macro", "node(1, open(d0)). node(2, open(d1)). node(3, wait).").policy(task)
    policy.begin(3)
    mask = np.array([[1, 1, 1, 1], [0, 1, 1, 1], [0, 0, 1, 1]], bool)
    for expected, legal in ([0, 1, 3], mask), ([0, 1, 3], np.ones_like(mask)):
        actions = policy.act(task.observe(np.zeros((3, 3)), legal), np.arange(3), RNG(0))
        assert task.action_indices(actions).tolist() == expected


def test_a_plan_explains_as_many_moves_as_the_best_split_does():
    nodes = list(RNG(0).random((3, 20, 7)) < 0.4)

    def explained(game, cuts):
        stretches = zip(nodes, pairwise([0, *cuts, 7]), strict=True)
        return sum(fits[game, start:stop].sum() for fits, (start, stop) in stretches)

    splits = list(combinations_with_replacement(range(8), 2))
    expected = [max(explained(game, cuts) for cuts in splits) for game in range(20)]
    assert _explained(nodes).tolist() == expected


def test_games_are_won_on_any_scale():
    assert won_games(np.array([1.0, 1, 1, 0])).tolist() == [True, True, True, False]
    assert won_games(np.array([-30.0, -5, -9])).tolist() == [False, True, True]
    assert won_games(np.full(3, 0.1)).all()


def test_a_macro_is_learned_in_the_order_of_won_games():
    train(agent := Sarsa(Doors(), SarsaSettings(), RNG(0)), 750)
    macro = METHODS["macro"].distill(agent, Settings(), RNG(0))
    assert list(map(macro.node_text, macro.nodes)) == ["node(1, wait).", "node(2, open(_))."]


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        ("rule_set", "", "1: this file has no rules"),
        ("rule_set", "\n2 : take(wait).", "2: a confidence runs from 0 to 1"),
        ("rule_set", "\nhigh : take(wait).", "2: a confidence must be a number"),
        ("rule_set", "\nwait :- true.", "2: expected Confidence : take"),
        ("rule_set", "\ntake(X).", "2: expected a predicate"),
        ("rule_set", "\ntake(wiat).", "2: the task has no action wiat/0; did you mean wait/0"),
        ("rule_set", "\ntake(wait) :- dark(d0).", "2: .*dark/1"),
        ("macro", "\nloop(1).", "1: a macro needs a node"),
        ("macro", "node(1, wait).\nnode(1, wait).", "2: there is already a node 1"),
        ("macro", "node(1, wait).\nnext(2).", "2: there is no node 2"),
        ("macro", "node(1, wait).\ntake(1, open(_)).", "2: node 1 is wait, so it cannot take"),
        ("macro", "node(1, wait).\nnode(2, fly).", "2: the task has no action fly"),
        ("macro", "node(1, wait).\nloop(1) :- dark(d0).", "2: .*dark/1"),
        ("macro", "\nnode(one, wait).", "2: expected node"),
        ("value_function", "", "1: a value function needs thresholds"),
        ("value_function", "\n7.", "2: expected"),
        ("value_function", "\nthresholds(f, [2, 1]).", "2: .*in rising order"),
        ("value_function", "\nthresholds(f, [a]).", "2: each item of the list must be a number"),
        ("value_function", "\nthresholds(f, 3).", "2: expected a list"),
        ("value_function", VALUES + "base(wait, 1).", "10: an earlier line"),
        ("value_function", VALUES + "adds(wait, noise, [1]).", "10: expected 2 values"),
        ("value_function", VALUES + "adds(wait, nois, [1]).", "10: .*did you mean noise"),
        ("value_function", VALUES + "same_action(fly, wait).", "10: the task has no action fly"),
        ("value_function", "thresholds(f, []). base(wait, 1).", "no feature of this value"),
        ("value_function", "thresholds(f, []). base(fly, 1).", "no action of this value"),
    ],
)
def test_bad_files_name_the_line_and_the_cause(kind, text, message):
    with pytest.raises(ReliftError) as error:
        read(kind, text).policy(Doors())
    where = error.value.where
    assert error.match(message.partition(": ")[2] if message[0].isdigit() else message)
    assert not message[0].isdigit() or where.line == int(message.partition(":")[0])
