import random
import re

import numpy as np
import pytest
from scipy.special import expit, softmax

from relift.errors import ReliftError
from relift.knowledge.catalog import parse_knowledge
from relift.knowledge.stored_examples import fingerprint
from relift.logic.reader import read_clauses
from relift.settings import Settings
from relift.transfer.methods import METHODS
from relift.transfer.mln.distillation import MlnSettings
from tests.agents.toys import Doors

BRIGHT, RIVAL = "open(D) :- light(D) > 0.7.", "open(D) :- door(E), light(E) > 0.7."
NAMES = ", ".join(map(fingerprint, read_clauses(f"{BRIGHT} {RIVAL}")))
RULES = """relift(format(1), kind(mln_q)).
bins(open(Door), [-10, 30]).
2 : levelOfQvalue(open(D), 30) :- light(D) > 0.7.
-0.5 : levelOfQvalue(open(_), 30) :- door(E), light(E) > 0.7.
1 : levelOfQvalue(open(d0), -10).
"""
STORED = RULES + f"examples(open(_), 30, [{NAMES}], [36-xc0, 33-x40, 21-x00]).\n"
POLICY = """relift(format(1), kind(mln_policy)).
2 : bestAction(open(D)) :- light(D) > 0.7.
-0.5 : bestAction(open(_)) :- door(E), light(E) > 0.7.
0.25 : bestAction(wait).
"""
TASK = Doors(3)
STATE = TASK.observe(np.array([[0.1, 0.8, 0.9]]))
HIGH = expit([-1.5, 1.5, 1.5])


def values(text):
    return parse_knowledge(text, "k.pl").q(TASK)(STATE, TASK.legal(STATE))


def test_a_value_is_the_expected_level_and_a_body_variable_counts_once():
    assert values(RULES) == pytest.approx([*(HIGH * 30 - (1 - HIGH) * 10), -10])


def test_at_least_and_at_most_weigh_on_every_bin_on_their_side():
    rules = "1 : levelOfQvalue(wait, atLeast(2)). 0.5 : levelOfQvalue(wait, atMost(2))."
    text = parse_knowledge(f"{RULES} bins(wait, [4, 1, 2]). {rules}").text()
    assert values(text)[-1] == pytest.approx(softmax([0.5, 1.5, 1]) @ [1, 2, 4])


@pytest.mark.parametrize(("optimism", "gambles"), [(0, False), (1, True)])
def test_an_optimistic_demonstration_tries_the_less_certain_action(optimism, gambles):
    knowledge = parse_knowledge(RULES.split("bins")[0] + "bins(wait, [6]). bins(open(_), [0, 10]).")
    settings, rng = Settings([MlnSettings(optimism=optimism)]), np.random.default_rng(0)
    agent = METHODS["mln-q"].start(TASK, knowledge, settings, rng)
    assert agent.learn(25).any() == gambles


def test_a_bin_is_worth_its_nearest_example():
    assert values(STORED)[:3] == pytest.approx(HIGH * [33, 36, 36] - (1 - HIGH) * 10)


def test_examples_survive_renaming_reordering_and_new_weights(caplog):
    first, bins, bright, rival, *rest = (
        STORED.replace("D)", "X)").replace("2 :", "2.0:").split("\n")
    )
    assert values("\n".join([first, *rest, rival, bright, bins])) == pytest.approx(values(STORED))
    assert not caplog.text


def test_an_edited_rule_is_left_out_of_similarity_with_a_warning(caplog):
    found = values(STORED.replace("light(D) > 0.7", "light(D) > 0.75"))
    assert found[:3] == pytest.approx(HIGH * (33 + 36) / 2 - (1 - HIGH) * 10)
    assert "k.pl:3: this rule is newer than the stored examples" in caplog.text


def test_a_rule_about_an_action_that_is_not_listed_gets_a_warning(caplog):
    assert values(POLICY + "9 : bestAction(open(d7)).").tolist() == values(POLICY).tolist()
    assert caplog.messages == ["k.pl:5: doors:3 has no action open(d7); did you mean open(d2)?"]


def test_a_policy_scores_the_weights_of_the_rules_that_hold():
    assert values(POLICY).tolist() == [-0.5, 1.5, 1.5, 0.25]


@pytest.mark.parametrize("text", [STORED, POLICY], ids=["mln_q", "mln_policy"])
def test_reasons_and_text(text):
    knowledge = parse_knowledge(text)
    policy = knowledge.policy(TASK)
    action = policy.act(STATE, np.arange(1), np.random.default_rng(0))[0]
    reasons = policy.reasons(STATE, action)
    assert [rule.split(" : ")[0] for rule in reasons.rules] == ["2.0", "-0.5"]
    assert [value for _, value in reasons.values] == pytest.approx(values(text))
    assert values(knowledge.text()).tolist() == values(text).tolist()
    assert parse_knowledge(knowledge.text()).text() == knowledge.text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RULES + "1 : levelOfQvalue(open(D), 3).", r"6: open\(D\) has no bin 3.0; its levels"),
        (RULES + "1 : levelOfQvalue(wait, 30).", "6: wait has no bins"),
        (RULES + "levelOfQvalue(open(D), 30).", "6: expected Weight : levelOfQvalue"),
        (RULES + "big : levelOfQvalue(open(D), 30).", "6: a weight must be a number"),
        (RULES + "1e300 : levelOfQvalue(open(D), 30).", "6: a weight is beyond the limit"),
        (RULES + "1 : levelOfQvalue(open(D), 30) :- lite(D) > 1.", "6: .*did you mean light/2"),
        (RULES + "1 : levelOfQvalue(open(D), 30) :- light(D) > Y.", "6: .*the variable Y"),
        (RULES + "bins(open(d1), [1]).", r"6: open\(Door\) already has bins"),
        (RULES + "bins(wiat, [1]).", "6: the task has no action wiat/0; did you mean wait/0"),
        (RULES + "bins(wait, [1, 1]).", "6: the levels must be a list of different numbers"),
        (STORED.replace("x40", "x4"), "6: the stored example 33 - x4 is damaged"),
        ("relift(format(1), kind(mln_q)).", "1: this file declares no bins"),
        (POLICY + "1 : best(wait).", "5: expected Weight : bestAction"),
        (POLICY + "1 : bestAction(Any).", "5: expected a predicate, but found the variable"),
        (POLICY + "1 : bestAction(open(D)) :- locked(D).", "5: the task has no predicate locked"),
    ],
    ids=lambda text: text[-30:],
)
def test_damage_is_located(text, message):
    with pytest.raises(ReliftError, match=rf"k\.pl:{message}"):
        values(text)


@pytest.mark.parametrize("text", [STORED, POLICY], ids=["mln_q", "mln_policy"])
def test_any_damage_gives_values_or_a_located_error(text):
    rng, pieces = random.Random(0), re.findall(r"[\d.]*\d|\w+|:-|\S", text)
    for _ in range(400):
        changed, place = pieces.copy(), rng.randrange(13, len(pieces))
        changed[place : place + rng.choice([1, 1, 2, 4])] = [rng.choice([*pieces, "[]", "f(X)"])]
        try:
            assert np.isfinite(
                values("".join(changed).replace(".", ". ").replace("0. ", "0."))
            ).all()
        except ReliftError as error:
            assert error.where, changed
