"""What regression makes of a plan: the rules of a skill, each one stage on the way to its goal."""

from typing import NamedTuple

from relift.logic.names import fresh_variables
from relift.logic.terms import Term, arguments, make
from relift.tasks.pddl.model import Literal

UNBOUNDED = 1000
"""Stands for the length of a plan whose first part is left to another skill."""
LAST_RESORT = 2 * UNBOUNDED


class Stage(NamedTuple):
    """A rule of the skill for `goal`, whose arguments are the skill's parameters."""

    goal: Literal
    conditions: tuple[Term, ...]
    action: Term
    actions_left: int
    """How many actions it takes from here to the goal, travel aside."""
    travels: int
    """How many things must travel before the next of those."""
    purposes: tuple[str, ...]
    """The schemas of the next action and of the last one."""
    first: tuple[Term, ...] = ()
    """Goals that must be tried before the conditions."""
    journeys: int = 0
    """How many of the travels may be long ones."""

    @property
    def rank(self) -> tuple[int, ...]:
        return self.actions_left, self.journeys, self.travels, len(self.conditions)


class Recipe(NamedTuple):
    """Stages that lead, from the last to the first, from wherever `conditions` hold to a goal."""

    conditions: tuple[Term, ...]
    stages: tuple[Stage, ...]
    is_spare: bool = False
    """Whether it is a handover that is kept just in case, and is not counted on to cover aims."""

    @property
    def hands_over(self) -> bool:
        return self.stages[-1].actions_left >= UNBOUNDED


def skill_pattern(literal: Literal) -> Literal:
    """The literal with the parameters A, B and so on as its arguments."""
    parameters = fresh_variables(len(arguments(literal.atom)))
    return Literal(make(literal.predicate, *parameters), literal.positive)


def skill_call(literal: Literal) -> Term:
    verb = "makeTrue" if literal.positive else "makeFalse"
    return make(f"{verb}_{literal.predicate}", *arguments(literal.atom))
