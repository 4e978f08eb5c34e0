"""Reading typed lists, conditions and effects."""

import math
from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count

from relift.errors import did_you_mean
from relift.logic.goals import BUILT_IN
from relift.logic.terms import Struct, Term, Var, conjunction, disjunction, make, negation
from relift.logic.vocabulary import GOAL_PREFIX
from relift.tasks.pddl.limits import MAX_VARIABLES, over
from relift.tasks.pddl.model import (
    ANY_TYPE,
    TOTAL_COST,
    Effect,
    Literal,
    in_order,
    in_running_order,
    is_a,
)
from relift.tasks.pddl.syntax import SExpression

EITHER = " or "
"""Joins the members of an `either` into the name of one type."""

_BRANCHES = 4
"""Longer disjunctions are bracketed in groups, since each `;` in a row nests a term deeper."""
_RESERVED = {name for name, _ in BUILT_IN} | {"legal"}


def predicate_name(word: str) -> str:
    """A predicate's name in the engine: with a capital if the engine has a use for the word."""
    return word.capitalize() if word in _RESERVED or word.startswith(GOAL_PREFIX) else word


def typed_list(
    node: SExpression, start: int = 0, prefix: str = ""
) -> Iterator[tuple[str, str, int]]:
    """Each name in `a b - type c ...`, with its type and the position where that is given."""
    waiting: list[int] = []
    positions = iter(range(start, len(node)))
    for position in positions:
        word = node.word(position)
        if not word.startswith("-"):
            waiting.append(position)
            continue
        type_name = word[1:] or _type_name(node, position := next(positions, len(node)))
        yield from ((node.name(place, prefix), type_name, position) for place in waiting)
        waiting = []
    yield from ((node.name(place, prefix), ANY_TYPE, place) for place in waiting)


def _type_name(node: SExpression, position: int) -> str:
    if position == len(node) or isinstance(node.items[position], str):
        return node.name(position)
    either = node.child(position)
    if either.head != "either" or len(either) < 2:
        raise either.error("expected a type or (either TYPE ...)")
    return EITHER.join(sorted({either.name(member) for member in range(1, len(either))}))


def function_term(node: SExpression, position: int) -> SExpression:
    """The function term at a position. One with no arguments may be written without brackets."""
    if position < len(node) and isinstance(word := node.items[position], str):
        return SExpression(node.file, node.where(position).line or node.line, [word])
    return node.child(position)


def read_number(node: SExpression, position: int) -> float:
    try:
        if 0 <= (number := float(node.word(position))) < math.inf:
            return number
    except ValueError:
        pass
    raise node.error(f"expected a number from 0 up, but found {node.word(position)}", position)


@dataclass(frozen=True)
class FormulaScope:
    """The names that a formula may use."""

    parents: dict[str, set[str]]
    """The types just above each type. It gains every `either` that is read."""
    predicates: Mapping[str, tuple[str, ...]]
    functions: Mapping[str, tuple[str, ...]]
    terms: Mapping[str, Term]
    """The objects and variables."""
    serials: Iterator[int] = field(default_factory=count)
    quantified: int = 0
    """How many variables the quantifiers round the formula have."""

    def typed(self, node: SExpression, start: int = 0, prefix: str = "") -> list[tuple[str, str]]:
        """A typed list, all of whose types are declared."""
        pairs = []
        for name, type_name, position in typed_list(node, start, prefix):
            members = type_name.split(EITHER)
            for member in members:
                if member not in self.parents:
                    hint = did_you_mean(member, self.parents)
                    raise node.error(f"the type {member} is not declared{hint}", position)
            if len(members) > 1:
                self.parents.setdefault(type_name, {ANY_TYPE})
                for member in members:
                    self.parents[member].add(type_name)
            pairs.append((name, type_name))
        if prefix and len(pairs) > MAX_VARIABLES:
            raise node.error(over("variables", MAX_VARIABLES))
        return pairs

    def with_variables(self, node: SExpression) -> tuple["FormulaScope", dict[Var, str]]:
        """The scope inside a list of variables, and their types."""
        pairs = self.typed(node, prefix="?")
        fresh = {name: Var(f"{name} {next(self.serials)}") for name, _ in pairs}
        if len(fresh) < len(pairs):
            raise node.error("this list has the same variable twice")
        if (depth := self.quantified + len(pairs)) > MAX_VARIABLES:
            raise node.error(over("quantified variables in force", MAX_VARIABLES))
        inner = replace(self.within(fresh), quantified=depth)
        return inner, {fresh[name]: type_name for name, type_name in pairs}

    def within(self, terms: Mapping[str, Term]) -> "FormulaScope":
        return replace(self, terms=ChainMap(terms, self.terms))  # type: ignore[arg-type]

    def atom(self, node: SExpression) -> Term:
        return self._application(node, predicate_name(node.word(0)), self.predicates, "predicate")

    def function(self, node: SExpression) -> Term:
        return self._application(node, node.word(0), self.functions, "function")

    def condition(self, node: SExpression, positive: bool = True) -> tuple[Term, ...]:
        """The goals that hold together where a formula does, or else where it does not."""
        match node.head if node.items else "and":
            case "not":
                node.expect(1)
                return self.condition(node.child(1), not positive)
            case "and" | "or" as connective:
                parts = [self.condition(part, positive) for part in node.children()]
                return _join(parts, every=(connective == "and") == positive)
            case "imply":
                node.expect(2)
                cause = self.condition(node.child(1), not positive)
                return _join([cause, self.condition(node.child(2), positive)], every=not positive)
            case "exists" | "forall" as quantifier:
                node.expect(2)
                inner, types = self.with_variables(node.child(1))
                exists = quantifier == "exists"
                body = inner.condition(node.child(2), exists)
                witness = in_running_order([*map(is_a, types, types.values()), *body])
                return witness if exists == positive else (negation(witness),)
            case "=":
                node.expect(2)
                if any(map(self._is_numeric, node.items[1:])):
                    raise node.error("numeric conditions (=) are not supported")
                sides = self._term(node, 1), self._term(node, 2)
                return (Struct("==" if positive else "\\==", sides),)
        return (Literal(self.atom(node), positive).goal,)

    def effects(
        self, node: SExpression, condition: tuple[Term, ...], costs: list[Term]
    ) -> list[Effect]:
        """The literals that an effect makes true. What it adds to the cost goes into `costs`."""
        match node.head if node.items else "and":
            case "and":
                parts = [self.effects(part, condition, costs) for part in node.children()]
                return [effect for part in parts for effect in part]
            case "forall":
                node.expect(2)
                inner, types = self.with_variables(node.child(1))
                typing = map(is_a, types, types.values())
                return inner.effects(node.child(2), (*condition, *typing), costs)
            case "when":
                node.expect(2)
                more = self.condition(node.child(1))
                return self.effects(node.child(2), in_running_order([*condition, *more]), costs)
            case "not":
                node.expect(1)
                return [Effect(Literal(self.atom(node.child(1)), False), condition)]
            case "increase" if "increase" not in self.predicates:
                costs.append(self._cost(node, condition))
                return []
        return [Effect(Literal(self.atom(node)), condition)]

    def _cost(self, node: SExpression, condition: tuple[Term, ...]) -> Term:
        node.expect(2)
        if function_term(node, 1).items != [TOTAL_COST]:
            raise node.error(f"numeric fluents are not supported, except for ({TOTAL_COST})")
        if condition:
            raise node.error("a cost inside when or forall is not supported")
        if (amount := function_term(node, 2)).head == TOTAL_COST:
            raise node.error(f"a cost that depends on ({TOTAL_COST}) is not supported")
        return self.function(amount) if self._is_numeric(node.items[2]) else read_number(node, 2)

    def _is_numeric(self, item: SExpression | str) -> bool:
        """Whether an item is a function term or an expression."""
        return not isinstance(item, str) or (item in self.functions and item not in self.terms)

    def _application(
        self, node: SExpression, name: str, known: Mapping[str, tuple[str, ...]], noun: str
    ) -> Term:
        if name not in known:
            raise node.unknown(f"the {noun} {node.head} is not declared{did_you_mean(name, known)}")
        if len(node) != len(known[name]) + 1:
            wanted = len(known[name])
            raise node.error(f"{node.head} takes {wanted} argument(s), but has {len(node) - 1}")
        args = list(map(self.terms.get, node.items[1:]))  # type: ignore[arg-type]
        return make(name, *[arg or self._term(node, place) for place, arg in enumerate(args, 1)])

    def _term(self, node: SExpression, position: int) -> Term:
        word = node.word(position)
        if word not in self.terms:
            noun = "variable" if word.startswith("?") else "object"
            hint = did_you_mean(word, self.terms)
            raise node.error(f"the {noun} {word} is not declared{hint}", position)
        return self.terms[word]


def _join(parts: list[tuple[Term, ...]], every: bool) -> tuple[Term, ...]:
    """Goals for all of some conjunctions, or for any of them."""
    if every or len(parts) == 1:
        return tuple(goal for part in sorted(parts, key=str) for goal in part)
    branches = in_order(map(conjunction, parts))
    while len(branches) > _BRANCHES:
        starts = range(0, len(branches), _BRANCHES)
        branches = tuple(disjunction(branches[start : start + _BRANCHES]) for start in starts)
    return (disjunction(branches),)
