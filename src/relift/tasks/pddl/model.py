"""Domains and problems, with their conditions written as goals of the logic engine.

A type is the static fact `isA(Object, Type)`, and a quantified variable starts with such a goal.
`hasValue_f(...)` is the static fact that a problem gives the function term `f(...)` a value.
PDDL names are read in lower case, so a name of ours that has a capital can never clash with one.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from relift.errors import Location
from relift.logic.goals import called
from relift.logic.terms import Struct, Term, Var, arguments, conjuncts, key_of, make, operands
from relift.logic.vocabulary import GOAL_PREFIX

IS_A = "isA"
ANY_TYPE = "object"
TOTAL_COST = "total-cost"
_CONNECTIVES = {"\\+", ",", ";", "==", "\\==", "true", "fail", IS_A}


class Literal(NamedTuple):
    atom: Term
    positive: bool = True

    @property
    def predicate(self) -> str:
        return key_of(self.atom)[0]

    @property
    def goal(self) -> Term:
        """The engine's goal that holds where the literal does."""
        return self.atom if self.positive else Struct("\\+", (self.atom,))

    @property
    def opposite(self) -> "Literal":
        return Literal(self.atom, not self.positive)

    @property
    def wanted(self) -> Term:
        """The fact by which a state says that this literal is a goal."""
        prefix = GOAL_PREFIX if self.positive else f"{GOAL_PREFIX}Not_"
        return make(prefix + self.predicate, *arguments(self.atom))

    def __str__(self) -> str:
        return pddl_text(self.atom) if self.positive else f"(not {pddl_text(self.atom)})"


class Effect(NamedTuple):
    literal: Literal
    condition: tuple[Term, ...] = ()
    """The effect takes place once for each solution of these goals."""


@dataclass(frozen=True)
class Schema:
    name: str
    parameters: tuple[Var, ...]
    types: tuple[str, ...]
    precondition: tuple[Term, ...]
    """It ends with the `cost_conditions`."""
    effects: tuple[Effect, ...]
    costs: tuple[Term, ...]
    """The numbers and function terms that the action adds to `total-cost`."""
    where: Location | None = field(default=None, compare=False)

    @property
    def action(self) -> Term:
        return make(self.name, *self.parameters)

    @property
    def typing(self) -> tuple[Term, ...]:
        return tuple(map(is_a, self.parameters, self.types))

    @property
    def cost_conditions(self) -> tuple[Term, ...]:
        """An action does not apply where its cost is undefined."""
        return in_order(has_value(cost) for cost in self.costs if not isinstance(cost, float))


@dataclass(frozen=True, eq=False)
class Domain:
    name: str
    supertypes: Mapping[str, tuple[str, ...]]
    """All the types that an object of each type has, that one included."""
    constants: Mapping[str, tuple[str, ...]]
    predicates: Mapping[str, tuple[str, ...]]
    """The types of each predicate's arguments."""
    functions: Mapping[str, tuple[str, ...]]
    schemas: Mapping[str, Schema]

    @cached_property
    def fluents(self) -> Collection[str]:
        """The predicates that some action changes, in order of name."""
        changed = {e.literal.predicate for schema in self.schemas.values() for e in schema.effects}
        return dict.fromkeys(sorted(changed))

    def pattern(self, predicate: str) -> Term:
        """An atom of the predicate, with a variable for each argument."""
        return make(predicate, *(Var(f"X{n + 1}") for n in range(len(self.predicates[predicate]))))

    def may_be_both(self, one: str, other: str) -> bool:
        """Whether an object could have two types."""
        return any(one in wide and other in wide for wide in self.supertypes.values())

    def changes(self, goal: Term) -> bool:
        """Whether actions can change any predicate of a goal."""
        return any(name in self.fluents for name, _ in called(goal))

    def fluent_literal(self, goal: Term) -> Literal | None:
        """The goal as a literal, if it is one that actions can change."""
        literal = as_literal(goal)
        return literal if literal and literal.predicate in self.fluents else None


@dataclass(frozen=True, eq=False)
class Problem:
    """Everything is sorted by name, so nothing can depend on the order in a file."""

    name: str
    objects: Mapping[str, tuple[str, ...]]
    """The objects of each type, constants included."""
    static: tuple[Term, ...]
    start: tuple[Term, ...]
    """The changing facts that hold at first."""
    values: Mapping[Term, float]
    """The value of each ground function term."""
    goals: tuple[Literal, ...]
    other_goals: tuple[Term, ...]
    """The parts of the goal that are not plain literals, such as a disjunction."""
    chosen: tuple[Literal, ...] = ()
    """Further literals that are one way to meet those. A task fills them in."""
    where: Location | None = field(default=None, compare=False)
    """The place of the goal."""

    @property
    def aims(self) -> tuple[Literal, ...]:
        return *self.goals, *self.chosen

    @property
    def typing(self) -> list[Term]:
        return [is_a(name, kind) for kind, names in self.objects.items() for name in names]


def is_a(term: Term, type_name: str) -> Term:
    return Struct(IS_A, (term, type_name))


def has_value(function: Term) -> Term:
    return make(f"hasValue_{key_of(function)[0]}", *arguments(function))


def as_literal(goal: Term) -> Literal | None:
    """The goal as a literal, if it is an atom of the domain or the negation of one."""
    positive = key_of(goal)[0] != "\\+"
    atom = goal if positive else arguments(goal)[0]
    return None if key_of(atom)[0] in _CONNECTIVES else Literal(atom, positive)


def in_running_order(goals: Iterable[Term]) -> tuple[Term, ...]:
    """Atoms first, so that facts give variables their values; then types, and then the tests."""

    def turn(goal: Term) -> int:
        name = key_of(goal)[0]
        return 0 if name not in _CONNECTIVES else 1 if name == IS_A else 2

    return tuple(sorted(goals, key=turn))


def in_order(terms: Iterable[Term]) -> tuple[Term, ...]:
    """Distinct terms in an order that depends only on their names."""
    return tuple(sorted(set(terms), key=str))


def pddl_text(atom: Term) -> str:
    """An atom or action as `(name argument ...)`."""
    return _bracketed(key_of(atom)[0].lower(), *map(_word, arguments(atom)))


def condition_text(goal: Term) -> str:
    """A condition in PDDL again, with `not` and `exists` in place of `forall`."""
    match goal:
        case Struct("\\+", (inner,)):
            return _bracketed("not", condition_text(inner))
        case Struct(";") | "fail":
            options = [option for option in operands(goal, ";") if option != "fail"]
            return _bracketed("or", *map(condition_text, options))
        case Struct("==", sides):
            return pddl_text(make("=", *sides))
        case Struct("\\==", sides):
            return _bracketed("not", pddl_text(make("=", *sides)))
    if as_literal(goal):
        return pddl_text(goal)
    typing = [arguments(part) for part in conjuncts(goal) if key_of(part)[0] == IS_A]
    parts = [condition_text(part) for part in conjuncts(goal) if key_of(part)[0] != IS_A]
    body = parts[0] if len(parts) == 1 else _bracketed("and", *parts)
    typed = [f"{_word(variable)} - {type_name}" for variable, type_name in typing]
    return _bracketed("exists", _bracketed(*typed), body) if typed else body


def _bracketed(*words: str) -> str:
    return f"({' '.join(words)})"


def _word(term: Term) -> str:
    """The reader puts a serial number after the name of each variable."""
    return term.name.split()[0] if isinstance(term, Var) else str(term)
