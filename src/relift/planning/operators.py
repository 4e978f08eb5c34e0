"""A domain's actions as operators: with conjunctive preconditions, for search and regression."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import NamedTuple

from relift.logic.terms import (
    Term,
    Var,
    arguments,
    conjuncts,
    key_of,
    operands,
    substitute,
    variables,
)
from relift.tasks.pddl.model import IS_A, Domain, Literal, Schema

MAX_CASES = 16
"""The most disjuncts that one condition is split into."""


class Disjunct(NamedTuple):
    """One conjunction in the disjunctive normal form of a condition."""

    variables: tuple[Var, ...] = ()
    needs: tuple[Literal, ...] = ()
    """The literals that actions can change."""
    statics: tuple[Term, ...] = ()
    tests: tuple[Term, ...] = ()
    """The other goals about changing facts, such as a `forall`. Search assumes that they hold."""

    def renamed(self, names: Mapping[Var, Term]) -> "Disjunct":
        return Disjunct(
            tuple(new for old in self.variables if isinstance(new := names.get(old, old), Var)),
            tuple(renamed(need, names) for need in self.needs),
            tuple(substitute(goal, names) for goal in self.statics),
            tuple(substitute(goal, names) for goal in self.tests),
        )


class LiftedEffect(NamedTuple):
    """A literal that an action makes true if its condition holds."""

    literal: Literal
    condition: Disjunct = Disjunct()

    @property
    def is_certain(self) -> bool:
        return not any(self.condition)


@dataclass(frozen=True, eq=False)
class Operator:
    """An action schema with one disjunct of its precondition."""

    action: Term
    precondition: Disjunct
    results: tuple[LiftedEffect, ...]

    @property
    def name(self) -> str:
        return key_of(self.action)[0]


def operators_of(domain: Domain) -> list[Operator]:
    return [
        Operator(schema.action, case, _results(schema, domain))
        for schema in domain.schemas.values()
        for case in _cases([*schema.typing, *schema.precondition], domain)
    ]


def renamed(literal: Literal, names: Mapping[Var, Term]) -> Literal:
    return Literal(substitute(literal.atom, names), literal.positive)


def violations(case: Disjunct, domain: Domain) -> Iterator[tuple[tuple[Term, ...], Literal]]:
    """For each `forall` over one changing literal: goals that find a counterexample, and its cure.

    For "every lamp is off", the goals find a lamp L that is on, and the cure is `not on(L)`.
    """
    for test in case.tests:
        breach = conjuncts(arguments(test)[0]) if key_of(test)[0] == "\\+" else ()
        changing = [goal for goal in breach if domain.changes(goal)]
        if len(changing) == 1 and (literal := domain.fluent_literal(changing[0])):
            yield breach, literal.opposite


def threats(operators: Sequence[Operator], goal: Literal) -> Iterator[tuple[Literal, Literal]]:
    """Each goal literal that a conditional effect can undo, with the condition that lets it.

    If a truck moves whatever is loaded on it, then `at(P, L)` is threatened by `loaded(P)`.
    """
    for operator in operators:
        for literal, condition in operator.results:
            if (literal.predicate, literal.positive) == (goal.predicate, not goal.positive):
                for cause in condition.needs:
                    is_about = set(variables(cause.atom)) <= set(variables(literal.atom))
                    if is_about and cause.predicate != goal.predicate:
                        yield literal.opposite, cause


def _results(schema: Schema, domain: Domain) -> tuple[LiftedEffect, ...]:
    return tuple(
        LiftedEffect(effect.literal, case)
        for effect in schema.effects
        for case in _cases(effect.condition, domain)
    )


def _cases(goals: Sequence[Term], domain: Domain) -> list[Disjunct]:
    choices = [operands(goal, ";") if domain.changes(goal) else (goal,) for goal in goals]
    if prod(map(len, choices)) > MAX_CASES:
        choices = [(goal,) for goal in goals]
    cases = []
    for chosen in product(*choices):
        parts = [part for option in chosen for part in conjuncts(option)]
        typed = [arguments(part)[0] for part in parts if key_of(part)[0] == IS_A]
        literals = {part: domain.fluent_literal(part) for part in parts}
        case = Disjunct(
            tuple(variable for variable in typed if isinstance(variable, Var)),
            tuple(literal for literal in literals.values() if literal),
            tuple(part for part in parts if not domain.changes(part)),
            tuple(part for part in parts if domain.changes(part) and not literals[part]),
        )
        cases.append(case)
    return cases
