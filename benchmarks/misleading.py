"""Knowledge that misleads: from a source that learned to lose, or with its actions shuffled."""

import numpy as np

from relift.knowledge.action_rules import renamed
from relift.knowledge.mln_policy import MlnPolicy
from relift.knowledge.weighted import WeightedRule
from relift.logic.terms import Clause, variables
from relift.logic.vocabulary import precondition


def with_negated_rewards(task):
    """Change a task in place, and return it."""
    start = task.start

    def start_negated(seeds, test=False):
        games = start(seeds, test)
        step = games.step

        def step_negated(which, actions):
            outcome = step(which, actions)
            return outcome._replace(rewards=-outcome.rewards)

        games.step = step_negated
        return games

    task.start = start_negated
    return task


def with_shuffled_actions(knowledge, rng):
    """The same rules, with those of each action given to another."""
    rules = [(rule.weight, renamed(rule.clause)) for rule in knowledge.formulas]
    heads = list(dict.fromkeys(clause.head for _, clause in rules))
    order = rng.permutation(len(heads))
    other = {heads[i]: heads[j] for i, j in zip(order, np.roll(order, 1), strict=True)}
    return MlnPolicy(tuple(WeightedRule(w, _given_to(other[c.head], c)) for w, c in rules))


def _given_to(action, rule):
    """A variable that the new action lacks comes to mean some legal argument of the old one."""
    lost = set(variables(rule.head)) - set(variables(action))
    return Clause(action, (precondition(rule.head), *rule.body) if lost else rule.body)
