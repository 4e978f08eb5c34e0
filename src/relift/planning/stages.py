"""The rules that regression gives a skill, before their goals are ordered and compiled."""

from typing import NamedTuple

from relift.logic.names import fresh_variables
from relift.logic.terms import Term, arguments, make
from relift.tasks.pddl.model import Literal

UNBOUNDED = 1000
"""The length given to a plan whose start is left to another skill, so that it ranks late."""
LAST_RESORT = 2 * UNBOUNDED


class Stage(NamedTuple):
    """`conditions -> action`, in the skill for `goal`, whose arguments are its parameters."""

    goal: Literal
    conditions: tuple[Term, ...]
    action: Term
    actions_left: int
    """How many actions it takes from here to the goal, travel aside."""
    trips: int
    """How many trips come before the next of those actions."""
    purposes: tuple[str, ...]
    """The schemas of the next action and of the last one."""
    first: tuple[Term, ...] = ()
    """Goals that must be tried before the conditions."""
    long_trips: int = 0
    """How many of those trips may take more than one step."""

    @property
    def rank(self) -> tuple[int, ...]:
        return self.actions_left, self.long_trips, self.trips, len(self.conditions)


class Recipe(NamedTuple):
    """The rules from one plan, last action first. They reach the goal wherever `conditions` hold.

    A handover is a recipe of one rule, which calls another skill in place of the plan's start.
    """

    conditions: tuple[Term, ...]
    stages: tuple[Stage, ...]
    is_spare: bool = False
    """Whether it is a handover kept as a fallback. Examples that it covers are still searched."""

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
