"""An MLN policy: weighted rules for which one of a state's legal actions is the best."""

import numpy as np

from relift.arrays import Bools, Floats
from relift.errors import ReliftError
from relift.knowledge.syntax import read_number, rule_for
from relift.knowledge.weighted import WeightedRule, WeightedRules
from relift.logic.terms import Clause, Struct

GUIDE = """\
A Markov Logic Network that says which action is best.

  Weight : bestAction(Action) :- Conditions.

An action scores the weights of its rules that hold, and the highest score is taken. A variable
that is not in the action means "for some object". Change, add or delete any rule."""


class MlnPolicy(WeightedRules):
    kind = "mln_policy"
    guide = GUIDE
    functor = "bestAction"

    @staticmethod
    def read_rule(clause: Clause) -> WeightedRule:
        match clause.head:
            case Struct(":", (weight, Struct("bestAction", (action,)))):
                return WeightedRule(read_number(weight, "a weight"), rule_for(action, clause))
        raise ReliftError("expected Weight : bestAction(Action) :- Conditions.")

    @staticmethod
    def combine(holds: Bools, weights: Floats) -> Floats:
        """The log of the probability that each action is best, up to a constant for its state."""
        return np.einsum("cr,r->c", holds, weights)
