"""The papers' other methods, from two doors to six."""

from dataclasses import replace

import numpy as np
import pytest

from relift.agents.sarsa.learner import Sarsa, SarsaSettings
from relift.core.play import greedy_scores
from relift.core.policy import Greedy
from relift.core.source import Source
from relift.errors import ReliftError
from relift.experiments.catalog import AGENTS
from relift.knowledge.catalog import parse_knowledge
from relift.settings import Settings
from relift.tasks.catalog import load_task
from relift.transfer.methods import METHODS
from relift.transfer.mln.demonstration import DemonstrationSettings
from relift.transfer.related.advice import AdviceSettings
from tests.agents.toys import Doors, train

TRANSFERS = ["macro", "value-function", "advice", "policy-reuse", "q-bonus", "guidance"]


def rng(seed=0):
    return np.random.default_rng(seed)


def rule_set(text):
    return parse_knowledge(f"relift(format(1), kind(rule_set)).\n{text}")


GOOD = rule_set("take(open(D)) :- light(D) > 0.7.  0.5 : take(wait).")
BAD = rule_set("take(open(D)) :- light(D) < 0.6.")


@pytest.fixture(scope="module")
def source():
    train(agent := Sarsa(Doors(), SarsaSettings(), rng()), 750)
    return agent


class Lacking(Source):
    def __init__(self, source, *parts):
        self.task = source.task
        teacher = source.teacher()
        teacher = replace(teacher, policy=Greedy(self.task, teacher.q))
        self._teacher = replace(teacher, examples=None, **dict.fromkeys(parts))

    def teacher(self, progress=1.0):
        return self._teacher


@pytest.mark.parametrize("name", TRANSFERS)
def test_it_starts_ahead_of_scratch_and_saves_as_a_plain_agent(name, source, tmp_path):
    method, task = METHODS[name], Doors(6, masked=True)
    text = method.distill(source, Settings(), rng()).text()
    knowledge = parse_knowledge(text)
    assert knowledge.text() == text
    agent = method.start(task, knowledge, Settings(), rng())
    scores, scratch = (
        train(agent, 900),
        train(METHODS["scratch"].start(task, Settings(), rng()), 50),
    )
    assert scores[:50].mean() > scratch.mean() + 0.15
    assert scores[-200:].mean() > 0.88
    agent.standalone.save(tmp_path)
    loaded = AGENTS[agent.standalone.kind].load(tmp_path, task)
    played = [greedy_scores(task, each.policy(), 200, rng()) for each in (agent, loaded)]
    np.testing.assert_array_equal(*played)


@pytest.mark.parametrize("name", ["macro", "value-function", "advice"])
@pytest.mark.parametrize("lacks", [("episodes",), ("q", "episodes"), ("q", "policy")])
def test_any_source_will_do(name, lacks, source):
    knowledge = METHODS[name].distill(Lacking(source, *lacks), Settings(), rng())
    assert greedy_scores(source.task, knowledge.policy(source.task), 500, rng()).mean() > 0.7


@pytest.mark.parametrize("name", ["macro", "advice", "policy-reuse", "q-bonus", "guidance"])
def test_data_overrule_bad_knowledge(name):
    scores = train(METHODS[name].start(Doors(3), BAD, Settings(), rng()), 1500)
    assert scores[:25].mean() < 0.2
    assert scores[-300:].mean() > 0.85


def test_advice_acts_through_the_regression():
    def late_score(weight):
        settings = Settings([AdviceSettings(weight=weight, half_life=1e6)])
        return train(METHODS["advice"].start(Doors(3), BAD, settings, rng()), 500)[-200:].mean()

    assert late_score(1e4) < late_score(0) - 0.3


def test_each_new_example_replaces_a_demonstrated_one():
    settings = Settings([DemonstrationSettings(episodes=90)])
    train(agent := METHODS["macro"].start(Doors(), GOOD, settings, rng()), 100)
    shown = len(agent.learner.replay)
    agent.learn(25)
    born = agent.learner.replay.born
    assert len(born) == shown
    assert 0 < np.count_nonzero(born <= 100) < shown
    train(agent, 300)
    assert agent.learner.replay.born.min() > 100


def test_a_use_says_why_it_cannot_take_some_knowledge():
    macro = parse_knowledge("relift(format(1), kind(macro)). node(1, wait).")
    for name in "advice", "q-bonus":
        with pytest.raises(ReliftError, match="cannot advise"):
            METHODS[name].start(Doors(), macro, Settings(), rng())
    with pytest.raises(ReliftError, match="no weights to start from"):
        METHODS["value-function"].start(Doors(), macro, Settings(), rng())


def test_the_relational_learner_takes_help_too():
    task = load_task("blocks:clear:4")
    unstack = rule_set("take(move(X, floor)) :- goal_clear(Y), above(X, Y).")
    for name in "macro", "policy-reuse", "q-bonus", "guidance":
        agent = METHODS[name].start(task, unstack, Settings(), rng())
        assert agent.standalone.kind == "rrl"
        assert agent.learn(25).mean() > 0.9
    with pytest.raises(ReliftError, match="needs a fixed list of features"):
        METHODS["advice"].start(task, unstack, Settings(), rng())
