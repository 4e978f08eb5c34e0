import numpy as np
import pytest

import relift
from relift.core.play import play
from relift.core.policy import random_policy
from relift.features.grammar import Grammar
from relift.features.measuring import Meter
from relift.features.selection import SelectionData, forward_selection, select_features
from relift.knowledge.action_rules import ActionRules
from relift.logic.feature import STATE, Feature
from relift.logic.reader import read_clauses, read_term
from relift.logic.symbols import decode
from relift.logic.terms import Clause, Var
from relift.logic.writer import clause_text, term_text
from tests.users.toys import facts_task, first_states, named_task

NODES = [f"n{number}" for number in range(5)]
REBOOT = read_term("reboot(N)")


def network(rng):
    facts = [("link", a, b) for a in NODES for b in NODES if a != b and rng.random() < 0.4]
    facts += [("up", node) for node in NODES if rng.random() < 0.6]
    facts += [("load", node, int(rng.integers(-3, 7))) for node in NODES]
    return [*facts, ("room", int(rng.integers(9)))]


TASK = facts_task(network, [*(("reboot", node) for node in NODES), "wait"])
STATES = first_states(TASK)
CHOICES = TASK.legal(STATES)
REBOOTS = np.array([decode(name) == "reboot" for name in CHOICES.actions[:, 0]])


def every_feature(task, states, action):
    choices, grammar = task.legal(states), Grammar(task, states)

    def measure(features):
        return Meter(task, features)(states, choices)[action != STATE].astype(float)

    return grammar.atoms(action) + grammar.compounds(action, measure)


def text(feature):
    return term_text(feature.term())


FEATURES = {text(feature): feature for feature in every_feature(TASK, STATES, REBOOT)}


def by_hand(work):
    """`work` is given a node, the links, the nodes that are up, and each node's load."""
    values = []
    for state, action in zip(*CHOICES.rows(REBOOTS), strict=True):
        facts = STATES.facts_of(state)
        links, up, loads = ([f.args for f in facts if f.name == n] for n in ("link", "up", "load"))
        values.append(work(decode(action[1]), links, {node for (node,) in up}, dict(loads)))
    return values


def mean(values):
    return np.mean(values) if values else np.nan


@pytest.mark.parametrize(
    ("name", "work"),
    [
        ("feature(reboot(N), up(N), 1)", lambda n, links, up, loads: n in up),
        ("feature(reboot(N), load(N) < 0, 1)", lambda n, links, up, loads: loads[n] < 0),
        (
            r"feature(reboot(N), aggregate_all(count, (link(N, N2), \+ up(N2)), Count), Count)",
            lambda n, links, up, loads: sum(a == n and b not in up for a, b in links),
        ),
        (
            "feature(reboot(N), (aggregate_all(sum(Number), (link(N2, N), load(N2, Number)), "
            "Result), aggregate_all(count, (link(N2, N), load(N2, Number)), Count)), "
            "Result / Count)",
            lambda n, links, up, loads: mean([loads[a] for a, b in links if b == n]),
        ),
        (
            "rank(reboot(N), true, load(N))",
            lambda n, links, up, loads: (
                (loads[n] - min(loads.values())) / np.ptp([*loads.values()])
            ),
        ),
    ],
)
def test_the_grammar_has_these_features_and_they_have_these_values(name, work):
    values = Meter(TASK, [FEATURES[name]])(STATES, CHOICES).of_choices[REBOOTS, 0]
    np.testing.assert_allclose(values, by_hand(work), rtol=1e-6)


def test_a_rule_can_test_every_feature():
    features, action = list(FEATURES.values()), read_term("reboot(N2)")
    values = Meter(TASK, features)(STATES, CHOICES).of_choices[REBOOTS]
    rules, expected = [], []
    for feature, column in zip(features, values.T, strict=True):
        own = feature.for_rule(action, [Var("Count")])
        body = own.unbeaten(">") if own.ranked else own.compared(">", 0.123)
        rules += read_clauses(clause_text(Clause(action, body)))
        expected.append(column == 1 if own.ranked else column > 0.123)
    holds = ActionRules(TASK, rules).table(STATES, CHOICES)[REBOOTS]
    has_value = ~np.isnan(values)
    assert len(features) > 100
    assert np.array_equal(holds[has_value], np.transpose(expected)[has_value])


def test_a_feature_is_read_back_from_its_text():
    assert all(text(Feature.read(read_term(name))) == name for name in FEATURES)


def test_entries_and_facts_give_the_same_features():
    entries = [(name, node) for name in ("load", "speed") for node in NODES]
    actions = [("reboot", node) for node in NODES]
    named = named_task(entries, actions)
    given = facts_task(lambda rng: {e: int(rng.integers(-5, 6)) for e in entries}, actions)
    for action in (STATE, REBOOT):
        one, other = ({*every_feature(t, first_states(t), action)} for t in (named, given))
        assert one == other


def test_declared_distances_give_the_steps_to_the_nearest():
    background = ":- distances(steps/3, link/2). :- function(steps(-n, -n))."
    task = facts_task(network, [("reboot", node) for node in NODES], background=background)
    names = map(text, every_feature(task, first_states(task), REBOOT))
    assert any("min(Number), (up(N2), steps(N, N2, Number))" in name for name in names)


def test_selection_finds_the_feature_that_made_the_targets():
    targets = np.zeros((len(REBOOTS), 1))
    targets[REBOOTS, 0] = by_hand(lambda n, links, up, _: sum(b == n and a in up for a, b in links))
    data = SelectionData(STATES, CHOICES, np.empty((len(STATES), 0)), targets)
    *_, chosen = select_features(TASK, data, 0, 1)
    values = Meter(TASK, [chosen])(STATES, CHOICES).of_choices
    assert np.array_equal(values[REBOOTS], targets[REBOOTS])


def test_with_no_evidence_the_first_columns_that_repeat_no_other_are_taken():
    columns = np.random.default_rng(0).normal(size=(300, 6))
    columns[:, 1], columns[:, 3] = -columns[:, 0], 0
    columns -= columns.mean(axis=0)
    columns /= np.maximum(np.linalg.norm(columns, axis=0), 1e-9)
    assert forward_selection(columns, np.empty((300, 0)), 1, 2) == [0, 2, 4]
    assert forward_selection(columns, columns[:, 5:], 1, 2) == [0, 5, 2]


def test_the_grammar_of_a_built_in_task_is_bounded():
    task = relift.load_task("blocks:on:8")
    states = play(task, random_policy(task), 5, np.random.default_rng(0)).states
    (_, move) = Grammar(task, states).actions
    assert 100 < len(every_feature(task, states, move)) < 800
