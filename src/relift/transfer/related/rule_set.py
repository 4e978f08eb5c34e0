"""Skill rules (Torrey et al. 2006): for each action, the states in which the source takes it."""

import numpy as np
from pydantic import Field

from relift.arrays import Bools
from relift.core.cases import cases_of
from relift.core.source import Source
from relift.core.task import Task
from relift.errors import ReliftError
from relift.induction.clauses.search import ClauseSearch, SearchSettings
from relift.knowledge.rule_set import RuleSet
from relift.knowledge.weighted import WeightedRule
from relift.logic.terms import Clause, Term
from relift.settings import Section, Settings
from relift.transfer.labels import Labels, best_actions, case_search, ruleset

MIN_RECALL = 0.02
"""The share of the positives that a rule must add to those of surer rules."""


class RuleSetSettings(Section):
    progress: float = Field(1.0, gt=0, le=1)
    """The point of the source's training to transfer from."""
    states: int = Field(2000, ge=1)
    """The most states to learn from."""


def distill_rule_set(source: Source, settings: Settings, rng: np.random.Generator) -> RuleSet:
    own = settings[RuleSetSettings]
    labelled = best_actions(source.teacher(own.progress), own.states, rng)
    if labelled.chosen.all():
        raise ReliftError("the source prefers no action to any other; train it for longer")
    return RuleSet(tuple(take_rules(source.task, labelled, settings[SearchSettings], rng)))


def take_rules(
    task: Task, labelled: Labels, settings: SearchSettings, rng: np.random.Generator
) -> list[WeightedRule]:
    states, choices, chosen = labelled
    rules = []
    for case in cases_of(task, choices):
        if (labels := chosen[case.select(choices)[0]]).any():
            bodies = graded_bodies(case_search(task, case, states, choices, settings), labels, rng)
            rules += [WeightedRule(confidence, Clause(case.action, b)) for confidence, b in bodies]
    return rules


def graded_bodies(
    search: ClauseSearch, labels: Bools, rng: np.random.Generator
) -> list[tuple[float, tuple[Term, ...]]]:
    """A ruleset, surest first, and then an empty body for all that it leaves.

    Only the best rule that holds has a say. So a rule's confidence is the Laplace estimate of its
    precision among the examples that no surer rule covers.
    """
    candidates = {rule.body: rule.covered for rule in ruleset(search, labels, rng)}
    candidates[()] = left = np.ones(len(labels), np.bool_)
    graded, ceiling = [], 1.0
    while () in candidates:
        shares = {
            body: ((labels & left & covered).sum() + 1) / ((left & covered).sum() + 2)
            for body, covered in candidates.items()
            if not body or (labels & left & covered).sum() >= MIN_RECALL * labels.sum()
        }
        body = max(shares, key=shares.__getitem__)
        ceiling = min(ceiling, round(float(shares[body]), 3))
        graded.append((ceiling, body))
        left = left & ~candidates.pop(body)
    return graded
