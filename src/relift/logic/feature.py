"""A feature, which is a few goals of the rule language and the number that they give."""

from collections.abc import Container, Iterable
from typing import Any, NamedTuple

from relift.logic.names import free_name
from relift.logic.terms import (
    Key,
    Struct,
    Term,
    Var,
    arguments,
    conjunction,
    conjuncts,
    key_of,
    make,
    substitute,
    variables,
)

STATE = "any action"
"""In place of an action, for a feature that is the same whichever action is taken."""


class Feature(NamedTuple):
    """`queue(M)` is a feature of `serve(M)`, and so is the number of machines that M feeds.

    A feature has no value where its goals fail. A test has the value 1, and counts as 0 there.
    """

    action: Term
    goals: tuple[Term, ...]
    value: Term = 1
    """An arithmetic expression."""
    ranked: bool = False
    """Whether the value is rescaled, from 0 for the least among the legal actions to 1."""

    @property
    def is_test(self) -> bool:
        return self.value == 1

    def is_atom_of(self, functions: Container[Key]) -> bool:
        return not (self.is_test or self.goals or self.ranked) and key_of(self.value) in functions

    def for_rule(self, action: Term, taken: Iterable[Var] = ()) -> "Feature":
        """The same feature of an instance of its action. Its own variables avoid those `taken`."""
        given: dict[Any, Term] = dict(zip(arguments(self.action), arguments(action), strict=False))
        used = [variable.name for variable in (*taken, *variables(action))]
        for variable in variables(*self.goals):
            if variable not in given:
                used.append(free_name(variable.name, used))
                given[variable] = Var(used[-1])
        goals = tuple(substitute(goal, given) for goal in self.goals)
        return Feature(action, goals, substitute(self.value, given), self.ranked)

    def compared(self, operator: str, threshold: float) -> tuple[Term, ...]:
        """Goals by which a rule tests the value."""
        return (*self.goals, make(operator, self.value, threshold))

    def unbeaten(self, operator: str) -> tuple[Term, ...]:
        """Goals that test a rank: with `>`, that no legal action has a greater value."""
        own = variables(self.action, *self.goals)
        others: dict[Var, Term] = {v: Var(f"Other{v.name}") for v in own}
        beats = make(operator, substitute(self.value, others), self.value)
        rival = [substitute(goal, others) for goal in (make("legal", self.action), *self.goals)]
        return (*self.goals, make("\\+", conjunction([*rival, beats])))

    def term(self) -> Term:
        """As it is saved."""
        name = "rank" if self.ranked else "feature"
        return make(name, self.action, conjunction(self.goals), self.value)

    @classmethod
    def read(cls, term: Term) -> "Feature":
        match term:
            case Struct("feature" | "rank" as name, (action, goals, value)):
                return cls(action, conjuncts(goals), value, name == "rank")
        raise ValueError("expected feature(Action, Goals, Expression)")
