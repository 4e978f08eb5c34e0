"""Lifted rules for when each action is taken, each with a confidence."""

from relift.arrays import Bools, Floats
from relift.errors import ReliftError
from relift.knowledge.syntax import rule_for, split_confidence
from relift.knowledge.weighted import WeightedRule, WeightedRules
from relift.logic.terms import Clause, Struct

GUIDE = """\
Rules for when each action is taken.

  Confidence : take(Action) :- Conditions.

The most confident rule that holds chooses the action, and the others break ties. Confidence runs
from 0 to 1, and is 1 if you leave it out. A variable that is not in the action means
"for some object"."""

TIE_BREAK = 1e-6


class RuleSet(WeightedRules):
    kind = "rule_set"
    guide = GUIDE
    functor = "take"

    @staticmethod
    def read_rule(clause: Clause) -> WeightedRule:
        match split_confidence(clause.head):
            case confidence, Struct("take", (action,)):
                return WeightedRule(confidence, rule_for(action, clause))
        raise ReliftError("expected Confidence : take(Action) :- Conditions.")

    @staticmethod
    def combine(holds: Bools, weights: Floats) -> Floats:
        return support(holds * weights)


def support(confidences: Floats) -> Floats:
    """Each row's highest confidence. Its mean breaks ties, which are common with many objects."""
    return confidences.max(axis=1) + TIE_BREAK * confidences.mean(axis=1)
